//! The similarity of two rows, by definition.
//!
//! Sums use eight accumulators and no fused arithmetic, so every SIMD level gives the same bits,
//! and every formula is symmetric in its two rows.

use fearless_simd::{Level, dispatch, f64x8, prelude::*};

use super::profiles::{LANES, replace_by_ranks};
use super::{Profile, Score, score_of};
use crate::simd::{ones, total};

/// Which correlation.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Pearson's r.
    Pearson,
    /// Pearson's r of the ranks within the shared columns.
    Spearman,
    /// The least of r and each r with one column left out (Heyer, Kruglyak and Yooseph 1999).
    Jackknife,
}

/// How rows are compared.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Measure {
    /// Which correlation.
    pub kind: Kind,
    /// Whether a pair with a negative r is scored as if one of its rows were negated.
    pub absolute: bool,
    /// The number of columns.
    pub width: usize,
    /// Rows that share fewer columns have no similarity.
    pub min_overlap: usize,
}

/// How alike two rows are.
#[derive(Debug, Clone, Copy)]
pub struct Match {
    /// Their similarity.
    pub score: Score,
    /// Whether the score is that of one row with the other negated.
    pub inverse: bool,
    /// The number of columns that they share.
    pub overlap: usize,
}

impl Measure {
    /// Compares two rows, unless they share too few columns or one is constant on them.
    pub fn compare(&self, level: Level, a: &Profile, b: &Profile) -> Option<Match> {
        dispatch!(level, simd => self.compare_with(simd, a, b))
    }

    /// The score of [`compare`](Self::compare).
    #[inline]
    pub fn score(&self, level: Level, a: &Profile, b: &Profile) -> Option<Score> {
        self.compare(level, a, b).map(|found| found.score)
    }

    #[inline(always)]
    fn compare_with<S: Simd>(&self, simd: S, a: &Profile, b: &Profile) -> Option<Match> {
        let fit = if a.moments.present.min(b.moments.present) == self.width {
            complete(simd, a, b)
        } else if self.kind == Kind::Spearman {
            let (a, b) = (a.values, b.values);
            pearson(simd, &reranked(simd, a, b), &reranked(simd, b, a))?
        } else {
            pearson(simd, a.values, b.values)?
        };
        if fit.overlap < self.min_overlap {
            return None;
        }
        let inverse = self.absolute && fit.r < 0.0;
        let sign = if inverse { -1.0 } else { 1.0 };
        let similarity = match self.kind {
            Kind::Jackknife => jackknife(simd, a.values, b.values, &fit, sign)?,
            _ => sign * fit.r,
        };
        Some(Match {
            score: score_of(similarity),
            inverse,
            overlap: fit.overlap,
        })
    }
}

/// Pearson's r, with the means and unit scales of both rows on their shared columns.
struct Fit {
    r: f64,
    overlap: usize,
    means: [f64; 2],
    scales: [f64; 2],
}

#[inline(always)]
fn chunks<'a>(
    a: &'a [f64],
    b: &'a [f64],
) -> impl Iterator<Item = (&'a [f64; LANES], &'a [f64; LANES])> {
    a.as_chunks().0.iter().zip(b.as_chunks().0)
}

#[inline(always)]
fn complete<S: Simd>(simd: S, a: &Profile, b: &Profile) -> Fit {
    let means = [a.moments.mean, b.moments.mean];
    let scales = [a.moments.scale, b.moments.scale];
    let zero = f64x8::splat(simd, 0.0);
    let mut sum = zero;
    for (x, y) in chunks(a.values, b.values) {
        let (x, y) = (f64x8::from_slice(simd, x), f64x8::from_slice(simd, y));
        let product = (x - means[0]) * (y - means[1]);
        sum += product.is_nan().select(zero, product);
    }
    Fit {
        r: total(sum) * (scales[0] * scales[1]),
        overlap: a.moments.present,
        means,
        scales,
    }
}

#[inline(always)]
fn pearson<S: Simd>(simd: S, a: &[f64], b: &[f64]) -> Option<Fit> {
    let (zero, one) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 1.0));
    let [mut count, mut sum_a, mut sum_b, mut aa, mut bb, mut ab] = [zero; 6];
    for (x, y) in chunks(a, b) {
        let (x, y) = (f64x8::from_slice(simd, x), f64x8::from_slice(simd, y));
        let missing = (x + y).is_nan();
        count += missing.select(zero, one);
        sum_a += missing.select(zero, x);
        sum_b += missing.select(zero, y);
    }
    let count = total(count);
    let means = [total(sum_a) / count, total(sum_b) / count];
    for (x, y) in chunks(a, b) {
        let (x, y) = (f64x8::from_slice(simd, x), f64x8::from_slice(simd, y));
        let missing = (x + y).is_nan();
        let (x, y) = (
            missing.select(zero, x - means[0]),
            missing.select(zero, y - means[1]),
        );
        aa += x * x;
        bb += y * y;
        ab += x * y;
    }
    let (aa, bb) = (total(aa), total(bb));
    // The rounding of a mean leaves a constant row a little spread, so its values must decide.
    let flat = |squares: f64, mean: f64, row: &[f64], other: &[f64]| {
        squares == 0.0 || (squares <= 1e-18 * count * mean * mean && is_constant(row, other))
    };
    if flat(aa, means[0], a, b) || flat(bb, means[1], b, a) {
        return None;
    }
    let scales = [1.0 / aa.sqrt(), 1.0 / bb.sqrt()];
    Some(Fit {
        r: total(ab) * (scales[0] * scales[1]),
        overlap: count as usize,
        means,
        scales,
    })
}

#[cold]
fn is_constant(row: &[f64], other: &[f64]) -> bool {
    let mut shared = row.iter().zip(other).filter(|&(x, y)| !(x + y).is_nan());
    let first = shared.next().map(|(x, _)| x);
    shared.all(|(x, _)| Some(x) == first)
}

/// The ranks of a row among the columns that `other` has too, up to a constant.
#[inline(always)]
fn reranked<S: Simd>(simd: S, ranks: &[f64], other: &[f64]) -> Vec<f64> {
    /// With more values to drop than this, sorting again is quicker than a pass for each.
    const FEW: usize = 128;
    let mut dropped = [0.0; FEW + LANES];
    let mut count = 0;
    for (x, y) in chunks(ranks, other) {
        let x = f64x8::from_slice(simd, x);
        let lost = f64x8::from_slice(simd, y).is_nan() & !x.is_nan();
        x.compress(lost)
            .store_slice(&mut dropped[count.min(FEW)..][..LANES]);
        count += lost.to_bitmask().count_ones() as usize;
    }
    let mut shared = ranks.to_vec();
    if count > FEW {
        for (rank, partner) in shared.iter_mut().zip(other) {
            *rank += partner * 0.0;
        }
        replace_by_ranks(&mut shared);
    } else if count > 0 {
        for chunk in shared.as_chunks_mut::<LANES>().0 {
            let old = f64x8::from_slice(simd, chunk);
            let mut new = old;
            for &gone in &dropped[..count] {
                // Distinct ranks differ by at least 1, so a rank above `gone` falls by 1 more
                // than one below it, and a tie by half.
                new -= (old - gone).max(-0.5).min(0.5);
            }
            new.store_slice(chunk);
        }
    }
    shared
}

/// The least of `sign` times r and each leave-one-out r; none if one of these is undefined.
///
/// For unit rows x and y on p columns and c = p / (p − 1), leaving out column k gives
/// (r − c·xₖ·yₖ) / √((1 − c·xₖ²)(1 − c·yₖ²)).
#[inline(always)]
fn jackknife<S: Simd>(simd: S, a: &[f64], b: &[f64], fit: &Fit, sign: f64) -> Option<f64> {
    /// When a column leaves less of the spread than this, the formula cancels too many digits.
    const FRAGILE: f64 = 1e-3;
    let c = fit.overlap as f64 / (fit.overlap - 1) as f64;
    let one = f64x8::splat(simd, 1.0);
    let mut least = f64x8::splat(simd, sign * fit.r);
    for (chunk, (x, y)) in chunks(a, b).enumerate() {
        let x = (f64x8::from_slice(simd, x) - fit.means[0]) * fit.scales[0];
        let y = (f64x8::from_slice(simd, y) - fit.means[1]) * fit.scales[1];
        let (rest_x, rest_y) = (one - x * x * c, one - y * y * c);
        let mut without = (x * y * c - fit.r) / (rest_x * rest_y).sqrt() * -sign;
        let fragile = (rest_x.simd_lt(FRAGILE) | rest_y.simd_lt(FRAGILE)) & !(x + y).is_nan();
        for lane in ones(fragile.to_bitmask()) {
            let mut fewer = a.to_vec();
            fewer[chunk * LANES + lane] = f64::NAN;
            without[lane] = sign * pearson(simd, &fewer, b)?.r;
        }
        least = without.simd_lt(least).select(without, least);
    }
    Some(least.reduce_min())
}
