//! Eight numbers at a time. Every SIMD level works on eight lanes and never fuses a
//! multiplication with an addition, so all give the same bits.

use fearless_simd::prelude::*;
use fearless_simd::{f64x8, u64x8};

use crate::{Result, memory};

pub const LANES: usize = 8;
/// A sum of squares this small, relative to the sums it came from, is rounding noise.
pub const NOISE: f64 = 1e-13;

/// Eight numbers in one cache line.
#[derive(Debug, Clone, Copy, Default)]
#[repr(align(64))]
pub struct Lanes(pub [f64; LANES]);

impl Lanes {
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> f64x8<S> {
        f64x8::load_array_ref(simd, &self.0)
    }

    #[inline(always)]
    pub fn store<S: Simd>(&mut self, values: f64x8<S>) {
        values.store_array(&mut self.0);
    }

    #[inline(always)]
    pub fn add<S: Simd>(&mut self, values: f64x8<S>) {
        self.store(self.load(values.simd) + values);
    }
}

/// A matrix whose rows are padded with zeros to whole [`Lanes`].
#[derive(Debug, Clone)]
pub struct Grid {
    pub cells: Vec<Lanes>,
    /// The [`Lanes`] in a row.
    pub width: usize,
}

impl Grid {
    pub fn zeros(rows: usize, columns: usize) -> Result<Self> {
        let width = columns.div_ceil(LANES);
        let cells = memory::filled(rows.saturating_mul(width), Lanes::default(), "the mixture")?;
        Ok(Self { cells, width })
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[Lanes] {
        &self.cells[row * self.width..][..self.width]
    }

    #[inline(always)]
    pub fn row_mut(&mut self, row: usize) -> &mut [Lanes] {
        &mut self.cells[row * self.width..][..self.width]
    }

    #[inline(always)]
    pub fn rows(&self, first: usize, count: usize) -> &[Lanes] {
        &self.cells[first * self.width..][..count * self.width]
    }

    #[inline(always)]
    pub fn get(&self, row: usize, column: usize) -> f64 {
        self.cells[row * self.width + column / LANES].0[column % LANES]
    }

    #[inline(always)]
    pub fn set(&mut self, row: usize, column: usize, value: f64) {
        self.cells[row * self.width + column / LANES].0[column % LANES] = value;
    }

    /// Adds `other` to the first rows.
    pub fn add(&mut self, other: &Self) {
        for (sums, terms) in self.cells.iter_mut().zip(&other.cells) {
            for (sum, term) in sums.0.iter_mut().zip(terms.0) {
                *sum += term;
            }
        }
    }
}

/// The sums of neighbouring lanes of `a`, then of `b`. Three rounds total eight vectors.
#[inline(always)]
pub fn add_neighbours<S: Simd>(a: f64x8<S>, b: f64x8<S>) -> f64x8<S> {
    let (even, odd) = a.deinterleave(b);
    even + odd
}

/// ln 2 in two parts, of which the first has an exact product with any exponent.
const LN_2: (f64, f64) = (0.693_147_180_369_123_8, 1.908_214_929_270_587_7e-10);
/// Adding this rounds a small number to a whole one, which lands in the low bits.
const ROUNDER: f64 = (3u64 << 51) as f64;

/// eˣ for x in −700..700, by Taylor's series about the nearest power of two.
#[inline(always)]
pub fn exp<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    const TERMS: [f64; 14] = {
        let (mut terms, mut power) = ([1.0; 14], 1);
        while power < terms.len() {
            terms[power] = terms[power - 1] / power as f64;
            power += 1;
        }
        terms
    };
    let rounded = x * std::f64::consts::LOG2_E + ROUNDER;
    let exponent = rounded - ROUNDER;
    let rest = x - exponent * LN_2.0 - exponent * LN_2.1;
    let series: u64x8<S> = polynomial(rest, TERMS).bitcast();
    (series + (rounded.bitcast::<u64x8<S>>() << 52)).bitcast()
}

/// ln x for a positive normal x, by the series of artanh on a mantissa between √½ and √2.
#[inline(always)]
pub fn ln<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    const TERMS: [f64; 10] = {
        let (mut terms, mut power) = ([0.0; 10], 0);
        while power < terms.len() {
            terms[power] = 2.0 / (2 * power + 1) as f64;
            power += 1;
        }
        terms
    };
    let least = std::f64::consts::FRAC_1_SQRT_2.to_bits();
    let shifted = x.bitcast::<u64x8<S>>() + (1f64.to_bits() - least);
    let mantissa: f64x8<S> = ((shifted & ((1u64 << 52) - 1)) + least).bitcast();
    let exponent = ((shifted >> 52) + ROUNDER.to_bits()).bitcast::<f64x8<S>>() - (ROUNDER + 1023.0);
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    exponent * LN_2.0 + (ratio * polynomial(ratio * ratio, TERMS) + exponent * LN_2.1)
}

/// Horner's rule on the even and the odd terms, which halves the chain of dependent steps.
#[inline(always)]
fn polynomial<S: Simd, const N: usize>(x: f64x8<S>, terms: [f64; N]) -> f64x8<S> {
    let square = x * x;
    let mut even = f64x8::splat(x.simd, terms[N - 2]);
    let mut odd = f64x8::splat(x.simd, terms[N - 1]);
    for pair in (0..N / 2 - 1).rev() {
        even = even * square + terms[2 * pair];
        odd = odd * square + terms[2 * pair + 1];
    }
    even + odd * x
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};

    use super::*;

    #[test]
    fn exp_and_ln_agree_with_libm() {
        for step in -7000..7000 {
            let x = f64::from(step) / 10.01;
            let power = libm::exp(x);
            let (our_power, our_log) = dispatch!(Level::new(), simd => {
                (exp(f64x8::splat(simd, x))[0], ln(f64x8::splat(simd, power))[0])
            });
            assert!((our_power / power - 1.0).abs() < 1e-15, "exp {x}");
            assert!(
                (our_log - libm::log(power)).abs() <= 1e-15 * x.abs(),
                "ln {power}"
            );
        }
    }
}
