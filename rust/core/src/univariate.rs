//! One-gene statistics of the contrast between classes, under many labellings at once.
//!
//! Each statistic comes from the count, mean and sum of squares of every class, taken over the
//! cells that are not missing. Lanes are genes, so every SIMD level adds in the same order.

use fearless_simd::{dispatch, f64x8, prelude::*};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use crate::{Job, Result, Rows, ensure, memory};

const LANES: usize = 16;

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

/// Genes × labellings: the statistic of each row of `genes` under each row of `labellings`.
///
/// The result is NaN where missing cells leave too few samples.
pub fn scores(
    genes: Rows<f64>,
    labellings: Rows<u8>,
    statistic: Statistic,
    job: &Job,
) -> Result<Vec<f64>> {
    ensure!(
        labellings.width() == genes.width() && !labellings.is_empty(),
        "each sample needs one class"
    );
    let partitions: Vec<Partition> = labellings.iter().map(Partition::new).collect();
    ensure!(
        statistic != Statistic::SignalToNoise || partitions.iter().all(|p| p.classes.len() == 2),
        "signal-to-noise compares two classes"
    );
    let mut scores = memory::filled(genes.len() * partitions.len(), 0.0, "the scores")?;
    scores
        .par_chunks_mut(LANES * partitions.len())
        .zip(genes.values().par_chunks(LANES * genes.width()))
        .try_for_each_init(Vec::new, |block, (scores, values)| {
            dispatch!(job.level(), simd => {
                load(simd, values, genes.width(), block);
                score_block(simd, block, &partitions, statistic, scores);
            });
            job.check()
        })?;
    Ok(scores)
}

/// The samples of each class.
struct Partition {
    classes: Vec<Vec<u32>>,
    /// For SAM with more than two classes: what scales the two sums of squares' roots.
    sam_scales: (f64, f64),
}

impl Partition {
    fn new(codes: &[u8]) -> Self {
        let count = codes.iter().max().map_or(0, |&last| usize::from(last) + 1);
        let mut classes = vec![Vec::new(); count];
        for (sample, &code) in codes.iter().enumerate() {
            classes[usize::from(code)].push(sample as u32);
        }
        let sizes = classes.iter().map(|class| class.len().max(1) as f64);
        let between = (sizes.clone()).fold((codes.len() as f64).sqrt(), |f, n| f / n.sqrt());
        let within = sizes.map(f64::recip).sum::<f64>().sqrt();
        Self {
            classes,
            sam_scales: (between, within),
        }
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

#[simd]
fn score_block<S: Simd>(
    simd: S,
    block: &[Sample],
    partitions: &[Partition],
    statistic: Statistic,
    scores: &mut [f64],
) {
    let mut totals = [0.0; LANES];
    for sample in block {
        totals = each(|i| totals[i] + sample.0[i]);
    }
    let complete = !totals.iter().any(|total| total.is_nan());
    let mut classes = Vec::new();
    for (column, partition) in partitions.iter().enumerate() {
        classes.clear();
        for members in &partition.classes {
            classes.push(match complete {
                true => Moments::of::<S, false>(simd, block, members),
                false => Moments::of::<S, true>(simd, block, members),
            });
        }
        let lanes = match &classes[..] {
            [first, second] => of_two_classes(first, second, statistic),
            _ => of_many_classes(&classes, partition.sam_scales, statistic),
        };
        for (gene, score) in scores.chunks_exact_mut(partitions.len()).zip(lanes) {
            gene[column] = score;
        }
    }
}

/// One class of sixteen genes. An empty class has mean 0.
struct Moments {
    count: [f64; LANES],
    mean: [f64; LANES],
    /// The sum of squared deviations from the mean.
    squares: [f64; LANES],
}

impl Moments {
    #[inline(always)]
    fn of<S: Simd, const MISSING: bool>(simd: S, block: &[Sample], members: &[u32]) -> Self {
        let zero = f64x8::splat(simd, 0.0);
        let (mut sum, mut raw) = ([zero; 2], [zero; 2]);
        let mut count = [f64x8::splat(simd, members.len() as f64); 2];
        for &sample in members {
            for (half, values) in block[sample as usize].0.as_chunks().0.iter().enumerate() {
                let mut values = f64x8::load_array_ref(simd, values);
                if MISSING {
                    let present = values.simd_eq(values);
                    count[half] -= present.select(zero, f64x8::splat(simd, 1.0));
                    values = present.select(values, zero);
                }
                sum[half] += values;
                raw[half] += values * values;
            }
        }
        let (count, sum, raw) = (joined(count), joined(sum), joined(raw));
        let mean = each(|i| sum[i] / count[i].max(1.0));
        let squares = each(|i| {
            let squares = raw[i] - sum[i] * mean[i];
            if squares <= NOISE * raw[i] {
                0.0
            } else {
                squares
            }
        });
        Self {
            count,
            mean,
            squares,
        }
    }

    /// NaN for fewer than two values.
    #[inline(always)]
    fn variance(&self, i: usize) -> f64 {
        provided(self.count[i] > 1.0, self.squares[i] / (self.count[i] - 1.0))
    }
}

#[inline(always)]
fn of_two_classes(a: &Moments, b: &Moments, statistic: Statistic) -> [f64; LANES] {
    let difference = each(|i| provided(a.count[i] * b.count[i] > 0.0, b.mean[i] - a.mean[i]));
    let within = each(|i| provided(a.count[i] + b.count[i] > 2.0, a.squares[i] + b.squares[i]));
    let harmonic = |i: usize| (a.count[i] + b.count[i]) / (a.count[i] * b.count[i]);
    let scatter = |i: usize| (harmonic(i) * within[i] / (a.count[i] + b.count[i] - 2.0)).sqrt();
    match statistic {
        Statistic::SignalToNoise => each(|i| {
            let noise = a.variance(i).sqrt() + b.variance(i).sqrt();
            ratio(difference[i], noise, CEILING)
        }),
        Statistic::T => each(|i| {
            let error = (a.variance(i) / a.count[i] + b.variance(i) / b.count[i]).sqrt();
            ratio(difference[i], error, CEILING)
        }),
        Statistic::Correlation => each(|i| {
            let total = difference[i] * difference[i] + harmonic(i) * within[i];
            ratio(difference[i], total.sqrt(), 1.0)
        }),
        Statistic::Sam(s0) => each(|i| ratio(difference[i], scatter(i) + s0, CEILING)),
        Statistic::Scatter => each(scatter),
    }
}

#[inline(always)]
fn of_many_classes(classes: &[Moments], sam: (f64, f64), statistic: Statistic) -> [f64; LANES] {
    let [mut present, mut samples, mut sum, mut within, mut between] = [[0.0; LANES]; 5];
    for class in classes {
        present = each(|i| present[i] + class.count[i].min(1.0));
        samples = each(|i| samples[i] + class.count[i]);
        sum = each(|i| sum[i] + class.count[i] * class.mean[i]);
        within = each(|i| within[i] + class.squares[i]);
    }
    let mean = each(|i| sum[i] / samples[i]);
    for class in classes {
        let shift = each(|i| class.mean[i] - mean[i]);
        between = each(|i| between[i] + class.count[i] * shift[i] * shift[i]);
    }
    let within = each(|i| provided(present[i] > 1.0 && samples[i] > present[i], within[i]));
    let variance = |i: usize| within[i] / (samples[i] - present[i]);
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
