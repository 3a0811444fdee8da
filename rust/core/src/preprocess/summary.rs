//! What scale detection, size factors and filters need to know of each gene.

use fearless_simd::{dispatch, f64x8, prelude::*};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::{Sparse, padded, rows_per_task};
use crate::lanes::LANES;
use crate::simd::{or_zero, presence, total};
use crate::{Job, Result, Rows, ensure};

/// One gene's values, without the missing ones. With none, the mean and extremes are NaN.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Summary {
    /// The number of values.
    pub present: f64,
    /// The number that exceed the level asked for.
    pub above: f64,
    /// The least value.
    pub least: f64,
    /// The least value above that level; infinity without one.
    pub least_above: f64,
    /// The greatest value.
    pub greatest: f64,
    /// The mean.
    pub mean: f64,
    /// The sample variance; 0 with fewer than two values.
    pub variance: f64,
}

/// The summary of each gene (a row), once each sample is multiplied by its number in `scales`.
pub fn dense(genes: Rows<f64>, scales: &[f64], level: f64, job: &Job) -> Result<Vec<Summary>> {
    ensure!(scales.len() == genes.width(), "each sample needs one scale");
    let mut summaries = vec![Summary::EMPTY; genes.len()];
    let step = rows_per_task(genes.width());
    summaries
        .par_chunks_mut(step)
        .zip(genes.values().par_chunks(step * genes.width()))
        .try_for_each(|(summaries, values)| {
            dispatch!(job.level(), simd => summarise(simd, values, scales, level, summaries));
            job.check()
        })?;
    Ok(summaries)
}

#[simd]
fn summarise<S: Simd>(simd: S, values: &[f64], scales: &[f64], level: f64, out: &mut [Summary]) {
    let [zero, one, level, infinity] =
        [0.0, 1.0, level, f64::INFINITY].map(|x| f64x8::splat(simd, x));
    for (gene, summary) in values.chunks_exact(scales.len()).zip(out) {
        let (mut present, mut above, mut sum, mut squares) = (zero, zero, zero, zero);
        let (mut least, mut least_above, mut greatest) = (infinity, infinity, -infinity);
        for (values, scales) in gene.chunks(LANES).zip(scales.chunks(LANES)) {
            let x = padded(simd, values) * padded(simd, scales);
            present += presence(x);
            sum += or_zero(x);
            least = x.simd_lt(least).select(x, least);
            greatest = x.simd_gt(greatest).select(x, greatest);
            above += x.simd_gt(level).select(one, zero);
            least_above = least_above.min(x.simd_gt(level).select(x, infinity));
        }
        let (present, sum) = (total(present), total(sum));
        let mean = sum / present;
        for (values, scales) in gene.chunks(LANES).zip(scales.chunks(LANES)) {
            let deviation = or_zero(padded(simd, values) * padded(simd, scales) - mean);
            squares += deviation * deviation;
        }
        if present > 0.0 {
            *summary = Summary {
                present,
                above: total(above),
                least: lowest(least),
                least_above: lowest(least_above),
                greatest: -lowest(-greatest),
                mean,
                variance: total(squares) / (present - 1.0).max(1.0),
            };
        }
    }
}

#[inline(always)]
fn lowest<S: Simd>(lanes: f64x8<S>) -> f64 {
    let lower = |a: f64, b: f64| if b < a { b } else { a };
    let [a, b, c, d, e, f, g, h] = lanes.to_array();
    lower(
        lower(lower(a, e), lower(c, g)),
        lower(lower(b, f), lower(d, h)),
    )
}

/// The same for a sparse table of `width` genes, which has no missing cell.
pub fn sparse(
    table: Sparse,
    (genes, values): (&[i32], &[f64]),
    width: usize,
    (scales, level): (&[f64], f64),
    job: &Job,
) -> Result<Vec<Summary>> {
    ensure!(
        scales.len() == table.samples().len(),
        "each sample needs one scale"
    );
    // Until the end, a mean holds a sum and a variance a sum of squares.
    let start = Summary {
        least: f64::INFINITY,
        greatest: f64::NEG_INFINITY,
        mean: 0.0,
        ..Summary::EMPTY
    };
    let mut summaries = vec![start; width];
    let mut samples = 0.0;
    for (cells, scale) in table
        .samples()
        .zip(scales)
        .filter(|(_, scale)| !scale.is_nan())
    {
        samples += 1.0;
        for (&gene, value) in genes[cells.clone()].iter().zip(&values[cells]) {
            summaries[gene as usize].add(value * scale, 1.0, level);
        }
        job.check()?;
    }
    for gene in &mut summaries {
        if gene.present < samples {
            gene.add(0.0, samples - gene.present, level);
        }
        let sum = gene.mean;
        gene.mean = sum / samples;
        gene.variance = (gene.variance - sum * gene.mean).max(0.0) / (samples - 1.0).max(1.0);
    }
    Ok(summaries)
}

impl Summary {
    const EMPTY: Self = Self {
        present: 0.0,
        above: 0.0,
        least: f64::NAN,
        least_above: f64::INFINITY,
        greatest: f64::NAN,
        mean: f64::NAN,
        variance: 0.0,
    };

    #[inline(always)]
    fn add(&mut self, x: f64, times: f64, level: f64) {
        self.present += times;
        self.mean += x * times;
        self.variance += x * x * times;
        self.least = if x < self.least { x } else { self.least };
        self.greatest = if x > self.greatest { x } else { self.greatest };
        if x > level {
            self.above += times;
            self.least_above = if x < self.least_above {
                x
            } else {
                self.least_above
            };
        }
    }
}
