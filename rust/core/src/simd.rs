//! The SIMD levels that this processor can run, and the small steps that kernels share.

use fearless_simd::{Level, f64x8, prelude::*};

/// The f32 values in the widest vector.
pub(crate) const MAX_LANES: usize = 16;

/// Every usable level with its name, the fastest first.
pub fn levels() -> Vec<(&'static str, Level)> {
    let best = Level::new();
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    let levels = [
        ("avx512", best.as_avx512().map(Level::Avx512)),
        ("avx2", best.as_avx2().map(Level::Avx2)),
        ("sse4.2", best.as_sse4_2().map(Level::Sse4_2)),
        ("baseline", Some(Level::baseline())),
    ];
    #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
    let levels = [("baseline", Some(best))];
    levels
        .into_iter()
        .filter_map(|(name, level)| Some((name, level?)))
        .collect()
}

/// The positions of the set bits of a word, from the lowest.
#[inline(always)]
pub(crate) fn ones(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = (word != 0).then_some(word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        position
    })
}

/// `values` where `cells` holds a number, and 0 where it is missing.
#[inline(always)]
pub(crate) fn where_present<S: Simd>(cells: f64x8<S>, values: f64x8<S>) -> f64x8<S> {
    let zeros = f64x8::splat(cells.simd, 0.0);
    cells.simd_eq(cells).select(values, zeros)
}

/// Zero in place of NaN.
#[inline(always)]
pub(crate) fn or_zero<S: Simd>(cells: f64x8<S>) -> f64x8<S> {
    where_present(cells, cells)
}

/// One for a number, and zero for NaN.
#[inline(always)]
pub(crate) fn presence<S: Simd>(cells: f64x8<S>) -> f64x8<S> {
    where_present(cells, f64x8::splat(cells.simd, 1.0))
}

/// The sum of the lanes, in one order at every level.
#[inline(always)]
pub(crate) fn total<S: Simd>(lanes: f64x8<S>) -> f64 {
    let [a, b, c, d, e, f, g, h] = lanes.to_array();
    ((a + e) + (c + g)) + ((b + f) + (d + h))
}

/// Transposes a square as wide as a vector, by log₂(lanes) perfect shuffles of its rows.
/// Written out, they stay in registers.
#[inline(always)]
pub(crate) fn transposed<S: Simd>(square: [S::f32s; MAX_LANES]) -> [S::f32s; MAX_LANES] {
    let mut square = shuffled::<S>(shuffled::<S>(square));
    if S::f32s::LEN >= 8 {
        square = shuffled::<S>(square);
    }
    if S::f32s::LEN >= 16 {
        square = shuffled::<S>(square);
    }
    square
}

#[inline(always)]
fn shuffled<S: Simd>(square: [S::f32s; MAX_LANES]) -> [S::f32s; MAX_LANES] {
    let (mut next, middle) = (square, S::f32s::LEN / 2);
    for pair in 0..middle {
        (next[2 * pair], next[2 * pair + 1]) = square[pair].interleave(square[pair + middle]);
    }
    next
}
