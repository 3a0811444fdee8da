//! Each statistic of eight genes, from their sums.

use fearless_simd::{f64x8, mask64x8, prelude::*};

use crate::lanes::NOISE;

/// The ratio given to a difference with no spread to divide it by. An F gets its square.
const CEILING: f64 = 1e6;

/// What to compute. With two classes, a positive value means higher in class 1 than in class 0.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Statistic {
    /// Golub's difference of means over the sum of standard deviations. Two classes only.
    SignalToNoise,
    /// Welch's t, or the F of a one-way analysis of variance for more classes.
    T,
    /// Pearson's r with the class vector, or the correlation ratio for more classes.
    Correlation,
    /// SAM's relative difference d, with this s0.
    Sam(f64),
    /// SAM's gene-specific scatter s.
    Scatter,
}

impl Statistic {
    /// The statistic that Python calls `name`. Only SAM uses `s0`.
    pub fn named(name: &str, s0: f64) -> Option<Self> {
        Some(match name {
            "s2n" => Self::SignalToNoise,
            "t" => Self::T,
            "correlation" => Self::Correlation,
            "sam" => Self::Sam(s0),
            "scatter" => Self::Scatter,
            _ => return None,
        })
    }

    /// Whether it pools the variances of two classes.
    pub(super) fn is_pooled(self) -> bool {
        !matches!(self, Self::T | Self::SignalToNoise)
    }
}

/// The number of values in some samples, their sum, and their sum of squares.
#[derive(Clone, Copy)]
pub struct Sums<S: Simd> {
    pub count: f64x8<S>,
    pub sum: f64x8<S>,
    pub squares: f64x8<S>,
}

impl<S: Simd> Sums<S> {
    #[inline(always)]
    pub fn zero(simd: S) -> Self {
        let zero = f64x8::splat(simd, 0.0);
        Self {
            count: zero,
            sum: zero,
            squares: zero,
        }
    }

    #[inline(always)]
    pub fn remove(&mut self, other: &Self) {
        self.count -= other.count;
        self.sum -= other.sum;
        self.squares -= other.squares;
    }

    /// Zero, but for rounding, where there is no value.
    #[inline(always)]
    fn mean(&self) -> f64x8<S> {
        self.sum / self.count.max(1.0)
    }

    /// A sum of squared deviations among these samples, or 0 if it is rounding noise.
    #[inline(always)]
    fn denoised(&self, squares: f64x8<S>) -> f64x8<S> {
        let is_noise = squares.simd_le(self.squares * NOISE);
        is_noise.select(f64x8::splat(squares.simd, 0.0), squares)
    }
}

#[inline(always)]
pub fn of_two_classes<S: Simd>(
    a: &Sums<S>,
    b: &Sums<S>,
    all: &Sums<S>,
    statistic: Statistic,
) -> f64x8<S> {
    let (a_mean, b_mean) = (a.mean(), b.mean());
    if statistic.is_pooled() {
        let slope = provided(a.count.min(b.count).simd_gt(0.0), b_mean - a_mean);
        let leverage = all.count / (a.count * b.count);
        return of_slope(
            slope,
            leverage,
            a.sum * a_mean + b.sum * b_mean,
            all,
            statistic,
        );
    }
    let a_squares = all.denoised(a.squares - a.sum * a_mean);
    let b_squares = all.denoised(b.squares - b.sum * b_mean);
    let (a_df, b_df) = (a.count - 1.0, b.count - 1.0);
    let noise = match statistic {
        Statistic::SignalToNoise => (a_squares / a_df).sqrt() + (b_squares / b_df).sqrt(),
        _ => {
            let (a_pairs, b_pairs) = (a.count * a_df, b.count * b_df);
            ((a_squares * b_pairs + b_squares * a_pairs) / (a_pairs * b_pairs)).sqrt()
        }
    };
    let score = ratio(b_mean - a_mean, noise, CEILING);
    provided(a_df.min(b_df).simd_gt(0.0), score)
}

/// From the sums of the outcome, and the sum of its products with the gene.
#[inline(always)]
pub fn of_numbers<S: Simd>(
    outcome: &Sums<S>,
    products: f64x8<S>,
    all: &Sums<S>,
    statistic: Statistic,
) -> f64x8<S> {
    let mean = all.mean();
    let spread = outcome.denoised(outcome.squares - outcome.sum * outcome.sum / all.count);
    let leverage = provided(spread.simd_gt(0.0), 1.0 / spread);
    let slope = (products - outcome.sum * mean) * leverage;
    let explained = all.sum * mean + slope * slope * spread;
    of_slope(slope, leverage, explained, all, statistic)
}

/// A statistic of a fitted line, which explains so much of the squares. The variance of its slope
/// is `leverage` times that of the residuals.
#[inline(always)]
fn of_slope<S: Simd>(
    slope: f64x8<S>,
    leverage: f64x8<S>,
    explained: f64x8<S>,
    all: &Sums<S>,
    statistic: Statistic,
) -> f64x8<S> {
    let noise = leverage * all.denoised(all.squares - explained);
    let noise = provided(all.count.simd_gt(2.0), noise);
    if statistic == Statistic::Correlation {
        return ratio(slope, (slope * slope + noise).sqrt(), 1.0);
    }
    let scatter = (noise / (all.count - 2.0)).sqrt();
    match statistic {
        Statistic::T => ratio(slope, scatter, CEILING),
        Statistic::Sam(s0) => ratio(slope, scatter + s0, CEILING),
        Statistic::Scatter => scatter,
        _ => slope + f64::NAN,
    }
}

/// `sam` scales the roots of the sums of squares between and within the classes.
#[inline(always)]
pub fn of_many_classes<S: Simd>(
    classes: &[Sums<S>],
    all: &Sums<S>,
    sam: (f64, f64),
    statistic: Statistic,
) -> f64x8<S> {
    let [mut present, mut explained, mut between] = [f64x8::splat(all.sum.simd, 0.0); 3];
    let overall = all.mean();
    for class in classes {
        let mean = class.mean();
        present += class.count.min(1.0);
        explained += class.sum * mean;
        between += class.count * (mean - overall) * (mean - overall);
    }
    let is_scored = present.simd_gt(1.0) & all.count.simd_gt(present);
    let within = provided(is_scored, all.denoised(all.squares - explained));
    let variance = within / (all.count - present);
    match statistic {
        Statistic::SignalToNoise => within + f64::NAN,
        Statistic::T => ratio(between / (present - 1.0), variance, CEILING * CEILING),
        Statistic::Correlation => ratio(between, between + within, 1.0).sqrt(),
        Statistic::Sam(s0) => ratio(
            between.sqrt() * sam.0,
            variance.sqrt() * sam.1 + s0,
            CEILING,
        ),
        Statistic::Scatter => variance.sqrt() * sam.1,
    }
}

/// A quotient within ±`ceiling`, where 0 ÷ 0 is 0.
#[inline(always)]
fn ratio<S: Simd>(signal: f64x8<S>, noise: f64x8<S>, ceiling: f64) -> f64x8<S> {
    let quotient = signal / (noise + f64::MIN_POSITIVE);
    provided(
        quotient.simd_eq(quotient),
        quotient.max(-ceiling).min(ceiling),
    )
}

#[inline(always)]
fn provided<S: Simd>(condition: mask64x8<S>, values: f64x8<S>) -> f64x8<S> {
    condition.select(values, f64x8::splat(values.simd, f64::NAN))
}
