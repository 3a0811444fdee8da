//! Quick bounds on the entropy that is left in a tile's genes within some groups of samples.
//!
//! A group of m samples, of which c are in some state, adds c ln(m/c) for that state. In small
//! groups this is a byte looked up by a shuffle. In large ones it takes an approximate logarithm.

use fearless_simd::{f32x16, i8x64, i32x16, prelude::*, u8x16, u8x64, u16x32};
use fearless_simd_macros::simd;

use super::counts::{ByteLanes, Count, Counts, LANES, Lanes, narrowed};

const STEPS_PER_NAT: f32 = 8.0;
/// The largest group whose terms fit in a byte.
const MAX_SMALL: usize = 86;
/// log₂(x) − x for x from 1 to 2, highest power first, and more than its greatest error.
const LOG2_LESS_X: [f32; 5] = [
    -0.081_615_81,
    0.645_142_4,
    -2.120_675,
    3.070_090_8,
    -2.512_854_6,
];
const LOG2_ERROR: f32 = 1.2e-4;

/// The terms of the small groups, all rounded one way.
#[derive(Debug)]
pub(super) struct Terms(Vec<TermsOfSize>);

#[derive(Debug)]
struct TermsOfSize {
    /// By count, sixteen to a shuffle.
    steps: [[u8; 16]; MAX_SMALL / 16 + 1],
    /// No three terms add up to more.
    most: u32,
}

impl Terms {
    pub fn new(round: fn(f64) -> f64) -> Self {
        let of_size = |size: usize| {
            let mut steps = [[0; 16]; MAX_SMALL / 16 + 1];
            for (count, term) in (1..size).zip(&mut steps.as_flattened_mut()[1..]) {
                let nats = count as f64 * libm::log(size as f64 / count as f64);
                *term = round(nats * f64::from(STEPS_PER_NAT)) as u8;
            }
            let largest = steps
                .as_flattened()
                .iter()
                .fold(0, |a: u32, &b| a.max(b.into()));
            TermsOfSize {
                steps,
                most: 3 * largest,
            }
        };
        Self((0..=MAX_SMALL).map(of_size).collect())
    }
}

/// More than a difference of entropies over this many samples can be off by, in nats.
pub(super) fn slack(samples: usize, groups: usize) -> f32 {
    let samples = samples as f32;
    let roundings = (groups as f32 + 8.0 * samples.log2()) * 4.0 * f32::EPSILON;
    samples * (2.0 * LOG2_ERROR + roundings)
}

/// Sets `nats` to the entropy within `groups`, which have these `sizes`.
#[simd]
pub(super) fn entropy_within<S: Simd, C: Count, const P: usize>(
    simd: S,
    groups: &[Counts<C, P>],
    sizes: &[u32],
    terms: &Terms,
    nats: &mut Lanes<f32>,
) {
    let mut sum = Entropy {
        simd,
        pending: [u8x64::splat(simd, 0); 2],
        room: u8::MAX.into(),
        steps: [u16x32::splat(simd, 0); LANES / 32],
    };
    let mut has_large = false;
    for (group, &size) in sizes.iter().enumerate() {
        match terms.0.get(size as usize) {
            // One sample has one state.
            _ if size <= 1 => {}
            Some(terms) => sum.add_small_group(&groups[group], size as u8, terms),
            None => has_large = true,
        }
    }
    sum.add_steps(sum.pending);
    for part in 0..LANES / 16 {
        let (low, high) = sum.steps[part / 2].widen();
        let steps: i32x16<S> = if part % 2 == 0 { low } else { high }.bitcast();
        let small = steps.to_float::<f32x16<S>>() * (1.0 / STEPS_PER_NAT);
        small.store_slice(&mut nats.0[16 * part..][..16]);
    }
    if has_large {
        for (group, &size) in sizes.iter().enumerate() {
            if size as usize > MAX_SMALL {
                add_large_group(simd, nats, &groups[group], size);
            }
        }
    }
}

/// A sum of entropies, for each gene of a tile.
struct Entropy<S: Simd> {
    simd: S,
    /// Terms add up in bytes for as long as they surely fit, which is while there is `room`.
    pending: ByteLanes<S>,
    room: u32,
    /// Saturating can only lower the sum within classes, and nine cells cannot saturate.
    steps: [u16x32<S>; LANES / 32],
}

impl<S: Simd> Entropy<S> {
    #[inline(always)]
    fn add_small_group<C: Count, const P: usize>(
        &mut self,
        counts: &Counts<C, P>,
        size: u8,
        terms: &TermsOfSize,
    ) {
        let simd = self.simd;
        let mut states = [[u8x64::splat(simd, size); 2]; 3];
        for state in 0..P {
            let [low, high] = narrowed(simd, &counts.0[state]);
            states[state + 1] = [low, high];
            states[0] = [states[0][0] - low, states[0][1] - high];
        }
        if size < 16 {
            self.make_room(terms.most);
            let table = table(simd, &terms.steps[0]);
            for [low, high] in &states[..=P] {
                self.pending[0] += table.swizzle_dyn_within_blocks(*low);
                self.pending[1] += table.swizzle_dyn_within_blocks(*high);
            }
        } else if terms.most <= u8::MAX.into() {
            self.make_room(terms.most);
            for &counts in &states[..=P] {
                let [low, high] = look_up(simd, &terms.steps[..2], counts);
                self.pending = [self.pending[0] + low, self.pending[1] + high];
            }
        } else {
            for &counts in &states[..=P] {
                self.add_steps(look_up(
                    simd,
                    &terms.steps[..=usize::from(size / 16)],
                    counts,
                ));
            }
        }
    }

    #[inline(always)]
    fn make_room(&mut self, needed: u32) {
        if self.room < needed {
            self.add_steps(self.pending);
            (self.pending, self.room) = ([u8x64::splat(self.simd, 0); 2], u8::MAX.into());
        }
        self.room -= needed;
    }

    #[inline(always)]
    fn add_steps(&mut self, terms: ByteLanes<S>) {
        for (half, terms) in terms.iter().enumerate() {
            let (low, high) = terms.widen();
            self.steps[2 * half] = self.steps[2 * half].saturating_add(low);
            self.steps[2 * half + 1] = self.steps[2 * half + 1].saturating_add(high);
        }
    }
}

/// The lanes from 16 × `part` on.
#[inline(always)]
pub(super) fn sixteen<S: Simd>(simd: S, lanes: &Lanes<f32>, part: usize) -> f32x16<S> {
    f32x16::from_slice(simd, &lanes.0[16 * part..][..16])
}

/// The entries of `table` at positions below 128.
#[inline(always)]
fn look_up<S: Simd>(simd: S, table: &[[u8; 16]], positions: ByteLanes<S>) -> ByteLanes<S> {
    let mut entries = shuffle(simd, &table[0], positions);
    for (part, sixteen) in table[1..].iter().enumerate() {
        let later = shuffle(simd, sixteen, positions);
        for half in 0..2 {
            let reaches = (positions[half].bitcast::<i8x64<S>>()).simd_gt(16 * part as i8 + 15);
            entries[half] = reaches.select(later[half], entries[half]);
        }
    }
    entries
}

#[inline(always)]
fn shuffle<S: Simd>(simd: S, sixteen: &[u8; 16], [low, high]: ByteLanes<S>) -> ByteLanes<S> {
    let table = table(simd, sixteen);
    [
        table.swizzle_dyn_within_blocks(low & 15),
        table.swizzle_dyn_within_blocks(high & 15),
    ]
}

#[inline(always)]
fn table<S: Simd>(simd: S, sixteen: &[u8; 16]) -> u8x64<S> {
    u8x64::block_splat(u8x16::from_slice(simd, sixteen))
}

#[inline(always)]
fn add_large_group<S: Simd, C: Count, const P: usize>(
    simd: S,
    nats: &mut Lanes<f32>,
    counts: &Counts<C, P>,
    size: u32,
) {
    let size = f32x16::splat(simd, size as f32);
    let whole = size * log2(size);
    for part in 0..LANES / 16 {
        let (mut bits, mut rest) = (whole, size);
        for state in &counts.0 {
            let mut wide = [0; 16];
            for (lane, wide) in wide.iter_mut().enumerate() {
                *wide = state.0[16 * part + lane].into() as i32;
            }
            let count: f32x16<S> = i32x16::from_slice(simd, &wide).to_float();
            bits = (-count).mul_add(log2(count), bits);
            rest -= count;
        }
        bits = (-rest).mul_add(log2(rest), bits);
        let sum = bits.mul_add(std::f32::consts::LN_2, sixteen(simd, nats, part));
        sum.store_slice(&mut nats.0[16 * part..][..16]);
    }
}

/// A float's bits, read as a number, are its exponent plus its mantissa. Zero gives a number too.
#[inline(always)]
fn log2<S: Simd>(x: f32x16<S>) -> f32x16<S> {
    let bits: i32x16<S> = x.bitcast();
    let mantissa: f32x16<S> = (bits & 0x007f_ffff | 1f32.to_bits() as i32).bitcast();
    let [a, b, c, d, e] = LOG2_LESS_X;
    let excess = mantissa
        .mul_add(a, b)
        .mul_add(mantissa, c)
        .mul_add(mantissa, d);
    let linear = (bits.to_float::<f32x16<S>>()).mul_add(1.0 / (1 << 23) as f32, e - 126.0);
    excess.mul_add(mantissa, linear)
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};

    use super::*;

    #[test]
    fn the_logarithm_keeps_within_its_stated_error() {
        for x in (1..100_000).map(|count| count as f32) {
            let found = dispatch!(Level::new(), simd => log2(f32x16::splat(simd, x))[0]);
            assert!((found - x.log2()).abs() < LOG2_ERROR);
        }
    }
}
