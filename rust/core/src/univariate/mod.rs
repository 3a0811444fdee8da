//! One-gene statistics of the contrast between classes, under many labellings at once.
//!
//! Each statistic comes from the count, mean and sum of squares of every class, or from the slope
//! on a numeric outcome, taken over the cells that are not missing. Lanes are genes, so every SIMD
//! level adds in the same order.

use fearless_simd::{dispatch, f64x8, prelude::*};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use crate::{Job, Result, Rows, ensure, memory};

mod tally;

pub use tally::Tally;

const LANES: usize = 16;
const GENES_PER_TASK: usize = 16 * LANES;

/// The ratio given to a difference with no spread to divide it by. An F gets its square.
pub const CEILING: f64 = 1e6;

/// A sum of squares this small, relative to the sums it came from, is rounding noise.
const NOISE: f64 = 1e-13;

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
}

/// The outcomes under which to score the genes: a row of them for each labelling.
#[derive(Debug, Clone, Copy)]
pub enum Labellings<'a> {
    /// Class codes.
    Classes(Rows<'a, u8>),
    /// Numbers. The slope then stands for the difference between two classes.
    Numbers(Rows<'a, f64>),
}

/// Labellings × genes: the statistic of each row of `genes` under each labelling.
///
/// The result is NaN where missing cells leave too few samples.
pub fn scores(
    genes: Rows<f64>,
    labellings: Labellings,
    statistic: Statistic,
    job: &Job,
) -> Result<Vec<f64>> {
    let (outcomes, samples): (Vec<Outcome>, _) = match labellings {
        Labellings::Classes(rows) => (rows.iter().map(Outcome::classes).collect(), rows.width()),
        Labellings::Numbers(rows) => (rows.iter().map(Outcome::Numbers).collect(), rows.width()),
    };
    ensure!(
        samples == genes.width() && !genes.is_empty(),
        "each sample needs one outcome"
    );
    let mut scores = memory::filled(genes.len() * outcomes.len(), 0.0, "the scores")?;
    let mut tiles: Vec<Vec<&mut [f64]>> = Vec::new();
    tiles.resize_with(genes.len().div_ceil(GENES_PER_TASK), Vec::new);
    for row in scores.chunks_mut(genes.len()) {
        for (tile, part) in tiles.iter_mut().zip(row.chunks_mut(GENES_PER_TASK)) {
            tile.push(part);
        }
    }
    (tiles.into_par_iter())
        .zip(genes.values().par_chunks(GENES_PER_TASK * samples))
        .try_for_each_init(Vec::new, |block, (mut tile, values)| {
            for (at, values) in values.chunks(LANES * samples).enumerate() {
                dispatch!(job.level(), simd => {
                    load(simd, values, samples, block);
                    score_block(simd, block, &outcomes, statistic, &mut tile, at * LANES);
                });
                job.check()?;
            }
            Ok(())
        })?;
    Ok(scores)
}

enum Outcome<'a> {
    Classes(Partition),
    Numbers(&'a [f64]),
}

/// The samples of each class.
struct Partition {
    classes: Vec<Vec<u32>>,
    /// The class whose sums are those of all samples, less the others'.
    largest: usize,
    /// For SAM with more than two classes: what scales the two sums of squares' roots.
    sam_scales: (f64, f64),
}

impl Outcome<'_> {
    fn classes(codes: &[u8]) -> Self {
        let count = codes.iter().max().map_or(0, |&last| usize::from(last) + 1);
        let mut classes = vec![Vec::new(); count];
        for (sample, &code) in codes.iter().enumerate() {
            classes[usize::from(code)].push(sample as u32);
        }
        let sizes = classes.iter().map(|class| class.len().max(1) as f64);
        let between = (sizes.clone()).fold((codes.len() as f64).sqrt(), |f, n| f / n.sqrt());
        let within = sizes.map(f64::recip).sum::<f64>().sqrt();
        let largest = (0..count).max_by_key(|&code| classes[code].len());
        Self::Classes(Partition {
            largest: largest.unwrap_or(0),
            classes,
            sam_scales: (between, within),
        })
    }
}

/// One sample's values for sixteen genes.
#[derive(Clone, Default)]
#[repr(align(64))]
struct Sample([f64; LANES]);

/// Turns genes into lanes. Each is shifted by its first value, which keeps the sums of squares
/// accurate and makes a constant gene exactly zero. Spare lanes repeat the last gene.
#[simd]
fn load<S: Simd>(_: S, values: &[f64], samples: usize, block: &mut Vec<Sample>) {
    block.resize(samples, Sample::default());
    let genes: [&[f64]; LANES] = std::array::from_fn(|lane| {
        &values[(lane * samples).min(values.len() - samples)..][..samples]
    });
    let shifts = genes.map(|gene| *gene.iter().find(|value| !value.is_nan()).unwrap_or(&0.0));
    for (index, sample) in block[..samples].iter_mut().enumerate() {
        sample.0 = each(|lane| genes[lane][index] - shifts[lane]);
    }
}

/// Writes sixteen columns of the tile, from `first` on.
#[simd]
fn score_block<S: Simd>(
    simd: S,
    block: &[Sample],
    outcomes: &[Outcome],
    statistic: Statistic,
    tile: &mut [&mut [f64]],
    first: usize,
) {
    let all = Sums::of::<S, true, true>(simd, block.iter());
    let complete = all.count == [block.len() as f64; LANES];
    let mut classes = Vec::new();
    for (outcome, row) in outcomes.iter().zip(tile) {
        let lanes = match outcome {
            Outcome::Numbers(numbers) => of_numbers(block, numbers, &all, complete, statistic),
            Outcome::Classes(partition) => {
                let is_pooled = partition.classes.len() != 2
                    || !matches!(statistic, Statistic::T | Statistic::SignalToNoise);
                classes.clear();
                let mut rest = all;
                for (code, members) in partition.classes.iter().enumerate() {
                    let members = members.iter().map(|&sample| &block[sample as usize]);
                    let sums = match (complete, is_pooled) {
                        _ if code == partition.largest => Sums::default(),
                        (true, true) => Sums::of::<S, false, false>(simd, members),
                        (true, false) => Sums::of::<S, false, true>(simd, members),
                        (false, true) => Sums::of::<S, true, false>(simd, members),
                        (false, false) => Sums::of::<S, true, true>(simd, members),
                    };
                    rest = rest.less(&sums);
                    classes.push(sums);
                }
                classes[partition.largest] = rest;
                match &classes[..] {
                    [a, b] => of_two_classes(a, b, &all, statistic),
                    _ => of_many_classes(&classes, &all, partition.sam_scales, statistic),
                }
            }
        };
        match row[first..].first_chunk_mut() {
            Some(whole) => *whole = lanes,
            None => (row[first..].iter_mut().zip(lanes)).for_each(|(cell, score)| *cell = score),
        }
    }
}

/// The number of values of sixteen genes in some samples, their sum, and their sum of squares.
#[derive(Clone, Copy, Default)]
struct Sums {
    count: [f64; LANES],
    sum: [f64; LANES],
    squares: [f64; LANES],
}

impl Sums {
    /// A statistic that pools the variances needs the `SQUARES` of no single class.
    #[inline(always)]
    fn of<'a, S: Simd, const MISSING: bool, const SQUARES: bool>(
        simd: S,
        samples: impl ExactSizeIterator<Item = &'a Sample>,
    ) -> Self {
        let zero = f64x8::splat(simd, 0.0);
        let (mut sum, mut squares) = ([zero; 2], [zero; 2]);
        let mut count = [f64x8::splat(simd, samples.len() as f64); 2];
        for sample in samples {
            for (half, values) in sample.0.as_chunks().0.iter().enumerate() {
                let mut values = f64x8::load_array_ref(simd, values);
                if MISSING {
                    let present = values.simd_eq(values);
                    count[half] -= present.select(zero, f64x8::splat(simd, 1.0));
                    values = present.select(values, zero);
                }
                sum[half] += values;
                if SQUARES {
                    squares[half] += values * values;
                }
            }
        }
        Self {
            count: joined(count),
            sum: joined(sum),
            squares: joined(squares),
        }
    }

    #[inline(always)]
    fn less(&self, other: &Self) -> Self {
        Self {
            count: each(|i| self.count[i] - other.count[i]),
            sum: each(|i| self.sum[i] - other.sum[i]),
            squares: each(|i| self.squares[i] - other.squares[i]),
        }
    }

    /// Zero, but for rounding, where there is no value.
    #[inline(always)]
    fn means(&self) -> [f64; LANES] {
        each(|i| self.sum[i] / self.count[i].max(1.0))
    }

    /// A sum of squared deviations among these samples, or 0 if it is rounding noise.
    #[inline(always)]
    fn denoised(&self, i: usize, squares: f64) -> f64 {
        if squares <= NOISE * self.squares[i] {
            0.0
        } else {
            squares
        }
    }
}

#[inline(always)]
fn of_two_classes(a: &Sums, b: &Sums, all: &Sums, statistic: Statistic) -> [f64; LANES] {
    let (a_means, b_means) = (a.means(), b.means());
    let difference = each(|i| provided(a.count[i] * b.count[i] > 0.0, b_means[i] - a_means[i]));
    let squares = |class: &Sums, means: &[f64; LANES], i: usize| {
        let squares = all.denoised(i, class.squares[i] - class.sum[i] * means[i]);
        provided(class.count[i] > 1.0, squares)
    };
    match statistic {
        Statistic::SignalToNoise => each(|i| {
            let noise = (squares(a, &a_means, i) / (a.count[i] - 1.0)).sqrt()
                + (squares(b, &b_means, i) / (b.count[i] - 1.0)).sqrt();
            ratio(difference[i], noise, CEILING)
        }),
        Statistic::T => each(|i| {
            let [a_pairs, b_pairs] = [a.count[i], b.count[i]].map(|n| n * (n - 1.0));
            let spread = squares(a, &a_means, i) * b_pairs + squares(b, &b_means, i) * a_pairs;
            ratio(
                difference[i],
                (spread / (a_pairs * b_pairs)).sqrt(),
                CEILING,
            )
        }),
        _ => {
            let explained = each(|i| a.sum[i] * a_means[i] + b.sum[i] * b_means[i]);
            let leverage = each(|i| all.count[i] / (a.count[i] * b.count[i]));
            of_slope(difference, leverage, explained, all, statistic)
        }
    }
}

#[inline(always)]
fn of_numbers(
    block: &[Sample],
    numbers: &[f64],
    all: &Sums,
    complete: bool,
    statistic: Statistic,
) -> [f64; LANES] {
    let [mut sum, mut squares, mut products] = [[0.0; LANES]; 3];
    if complete {
        let (mut total, mut total_squares) = (0.0, 0.0);
        for (sample, &z) in block.iter().zip(numbers) {
            products = each(|i| products[i] + z * sample.0[i]);
            (total, total_squares) = (total + z, total_squares + z * z);
        }
        (sum, squares) = ([total; LANES], [total_squares; LANES]);
    } else {
        for (sample, &z) in block.iter().zip(numbers) {
            let if_present = |i: usize, term: f64| if sample.0[i].is_nan() { 0.0 } else { term };
            products = each(|i| products[i] + if_present(i, z * sample.0[i]));
            sum = each(|i| sum[i] + if_present(i, z));
            squares = each(|i| squares[i] + if_present(i, z * z));
        }
    }
    let means = all.means();
    let spread = each(|i| squares[i] - sum[i] * sum[i] / all.count[i]);
    let leverage = each(|i| provided(spread[i] > NOISE * squares[i], 1.0 / spread[i]));
    let slope = each(|i| (products[i] - sum[i] * means[i]) * leverage[i]);
    let explained = each(|i| all.sum[i] * means[i] + slope[i] * slope[i] * spread[i]);
    of_slope(slope, leverage, explained, all, statistic)
}

/// A statistic of a fitted line, which explains so much of the squares. The variance of its slope
/// is `leverage` times that of the residuals.
#[inline(always)]
fn of_slope(
    slope: [f64; LANES],
    leverage: [f64; LANES],
    explained: [f64; LANES],
    all: &Sums,
    statistic: Statistic,
) -> [f64; LANES] {
    let within = each(|i| all.denoised(i, all.squares[i] - explained[i]));
    let noise = each(|i| provided(all.count[i] > 2.0, leverage[i] * within[i]));
    let scatter = |i: usize| (noise[i] / (all.count[i] - 2.0)).sqrt();
    match statistic {
        Statistic::SignalToNoise => [f64::NAN; LANES],
        Statistic::T => each(|i| ratio(slope[i], scatter(i), CEILING)),
        Statistic::Correlation => {
            each(|i| ratio(slope[i], (slope[i] * slope[i] + noise[i]).sqrt(), 1.0))
        }
        Statistic::Sam(s0) => each(|i| ratio(slope[i], scatter(i) + s0, CEILING)),
        Statistic::Scatter => each(scatter),
    }
}

#[inline(always)]
fn of_many_classes(
    classes: &[Sums],
    all: &Sums,
    sam: (f64, f64),
    statistic: Statistic,
) -> [f64; LANES] {
    let [mut present, mut explained, mut between] = [[0.0; LANES]; 3];
    let overall = all.means();
    for class in classes {
        let means = class.means();
        let deviation = each(|i| means[i] - overall[i]);
        present = each(|i| present[i] + class.count[i].min(1.0));
        explained = each(|i| explained[i] + class.sum[i] * means[i]);
        between = each(|i| between[i] + class.count[i] * deviation[i] * deviation[i]);
    }
    let within = each(|i| {
        let within = all.denoised(i, all.squares[i] - explained[i]);
        provided(present[i] > 1.0 && all.count[i] > present[i], within)
    });
    let variance = |i: usize| within[i] / (all.count[i] - present[i]);
    let scatter = |i: usize| sam.1 * variance(i).sqrt();
    match statistic {
        Statistic::SignalToNoise => [f64::NAN; LANES],
        Statistic::T => each(|i| {
            let mean_square = between[i] / (present[i] - 1.0);
            ratio(mean_square, variance(i), CEILING * CEILING)
        }),
        Statistic::Correlation => each(|i| ratio(between[i], between[i] + within[i], 1.0).sqrt()),
        Statistic::Sam(s0) => each(|i| ratio(sam.0 * between[i].sqrt(), scatter(i) + s0, CEILING)),
        Statistic::Scatter => each(scatter),
    }
}

/// A quotient within ±`ceiling`, where 0 ÷ 0 is 0.
#[inline(always)]
fn ratio(signal: f64, noise: f64, ceiling: f64) -> f64 {
    let noise = if noise == 0.0 {
        f64::MIN_POSITIVE
    } else {
        noise
    };
    (signal / noise).clamp(-ceiling, ceiling)
}

#[inline(always)]
fn provided(condition: bool, value: f64) -> f64 {
    if condition { value } else { f64::NAN }
}

#[inline(always)]
fn joined<S: Simd>(halves: [f64x8<S>; 2]) -> [f64; LANES] {
    let halves = [halves[0].to_array(), halves[1].to_array()];
    each(|i| halves[i / 8][i % 8])
}

/// `array::from_fn`, but certain to be inlined, and so compiled for the caller's SIMD level.
#[inline(always)]
fn each(value: impl Fn(usize) -> f64) -> [f64; LANES] {
    let mut lanes = [0.0; LANES];
    for (i, lane) in lanes.iter_mut().enumerate() {
        *lane = value(i);
    }
    lanes
}
