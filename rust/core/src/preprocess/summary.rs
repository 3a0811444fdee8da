//! What size factors and filters need to know of each gene.

use fearless_simd::{dispatch, f64x8, prelude::*};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::{Sparse, padded, rows_per_task};
use crate::lanes::LANES;
use crate::simd::{or_zero, presence, total};
use crate::{Job, Result, Rows, ensure};

/// A gene's number of values, and of those above some level; its least value, its least above
/// the level, and its greatest. Without such values the last three are infinite.
pub type Range = [f64; 5];
/// A gene's mean, and its sample variance, which is 0 with fewer than two values.
pub type Moments = [f64; 2];

/// The range of each gene (a row).
pub fn ranges(genes: Rows<f64>, level: f64, job: &Job) -> Result<Vec<Range>> {
    each_gene(
        genes,
        job,
        |genes, out| dispatch!(job.level(), simd => fill_ranges(simd, genes, level, out)),
    )
}

/// The moments of each gene (a row), once each sample is multiplied by its number in `scales`.
pub fn moments(genes: Rows<f64>, scales: &[f64], job: &Job) -> Result<Vec<Moments>> {
    ensure!(scales.len() == genes.width(), "each sample needs one scale");
    each_gene(
        genes,
        job,
        |genes, out| dispatch!(job.level(), simd => fill_moments(simd, genes, scales, out)),
    )
}

fn each_gene<const N: usize>(
    genes: Rows<f64>,
    job: &Job,
    fill: impl Fn(Rows<f64>, &mut [[f64; N]]) + Sync,
) -> Result<Vec<[f64; N]>> {
    let mut found = vec![[0.0; N]; genes.len()];
    let step = rows_per_task(genes.width());
    let tasks = found
        .par_chunks_mut(step)
        .zip(genes.values().par_chunks(step * genes.width()));
    tasks.try_for_each(|(found, values)| {
        fill(Rows::new(values, genes.width())?, found);
        job.check()
    })?;
    Ok(found)
}

#[simd]
fn fill_ranges<S: Simd>(simd: S, genes: Rows<f64>, level: f64, out: &mut [Range]) {
    let [zero, one, level, infinity] =
        [0.0, 1.0, level, f64::INFINITY].map(|x| f64x8::splat(simd, x));
    for (gene, range) in genes.iter().zip(out) {
        let (mut present, mut above) = (zero, zero);
        let (mut least, mut least_above, mut greatest) = (infinity, infinity, -infinity);
        for values in gene.chunks(LANES) {
            let x = padded(simd, values);
            present += presence(x);
            least = x.simd_lt(least).select(x, least);
            greatest = x.simd_gt(greatest).select(x, greatest);
            above += x.simd_gt(level).select(one, zero);
            least_above = least_above.min(x.simd_gt(level).select(x, infinity));
        }
        *range = [
            total(present),
            total(above),
            lowest(least),
            lowest(least_above),
            -lowest(-greatest),
        ];
    }
}

#[simd]
fn fill_moments<S: Simd>(simd: S, genes: Rows<f64>, scales: &[f64], out: &mut [Moments]) {
    let zero = f64x8::splat(simd, 0.0);
    for (gene, moments) in genes.iter().zip(out) {
        let (mut present, mut sum, mut squares) = (zero, zero, zero);
        let cells = || gene.chunks(LANES).zip(scales.chunks(LANES));
        for (values, scales) in cells() {
            let x = padded(simd, values) * padded(simd, scales);
            present += presence(x);
            sum += or_zero(x);
        }
        let present = total(present);
        let mean = total(sum) / present;
        for (values, scales) in cells() {
            let deviation = or_zero(padded(simd, values) * padded(simd, scales) - mean);
            squares += deviation * deviation;
        }
        *moments = [mean, total(squares) / (present - 1.0).max(1.0)];
    }
}

#[inline(always)]
fn lower(a: f64, b: f64) -> f64 {
    if b < a { b } else { a }
}

#[inline(always)]
fn lowest<S: Simd>(lanes: f64x8<S>) -> f64 {
    let [a, b, c, d, e, f, g, h] = lanes.to_array();
    lower(
        lower(lower(a, e), lower(c, g)),
        lower(lower(b, f), lower(d, h)),
    )
}

/// [`ranges`] for a sparse table, which has no missing cell.
pub fn sparse_ranges(table: Sparse, values: &[f64], level: f64, job: &Job) -> Result<Vec<Range>> {
    let mut tallies = vec![Tally::EMPTY; table.width];
    for cells in table.samples() {
        for (&gene, &value) in table.genes[cells.clone()].iter().zip(&values[cells]) {
            tallies[gene as usize].add(value, 1, level);
        }
        job.check()?;
    }
    let samples = table.samples().len() as u32;
    let with_zeros = |mut gene: Tally| {
        if gene.present < samples {
            gene.add(0.0, samples - gene.present, level);
        }
        [
            gene.present.into(),
            gene.above.into(),
            gene.least,
            gene.least_above,
            gene.greatest,
        ]
    };
    Ok(tallies.into_iter().map(with_zeros).collect())
}

/// A [`Range`] in half a cache line.
#[derive(Clone, Copy)]
#[repr(align(32))]
struct Tally {
    present: u32,
    above: u32,
    least: f64,
    least_above: f64,
    greatest: f64,
}

impl Tally {
    const EMPTY: Self = Self {
        present: 0,
        above: 0,
        least: f64::INFINITY,
        least_above: f64::INFINITY,
        greatest: f64::NEG_INFINITY,
    };

    #[inline(always)]
    fn add(&mut self, x: f64, times: u32, level: f64) {
        self.present += times;
        self.least = lower(self.least, x);
        self.greatest = if x > self.greatest { x } else { self.greatest };
        if x > level {
            self.above += times;
            self.least_above = lower(self.least_above, x);
        }
    }
}

/// [`moments`] for a sparse table. Its zeros keep the sums of squares from cancelling.
pub fn sparse_moments(
    table: Sparse,
    values: &[f64],
    scales: &[f64],
    job: &Job,
) -> Result<Vec<Moments>> {
    ensure!(
        scales.len() == table.samples().len(),
        "each sample needs one scale"
    );
    let (mut sums, mut samples) = (vec![[0.0; 2]; table.width], 0.0f64);
    for (cells, scale) in table
        .samples()
        .zip(scales)
        .filter(|(_, scale)| !scale.is_nan())
    {
        samples += 1.0;
        for (&gene, value) in table.genes[cells.clone()].iter().zip(&values[cells]) {
            let (x, [sum, squares]) = (value * scale, &mut sums[gene as usize]);
            (*sum, *squares) = (*sum + x, *squares + x * x);
        }
        job.check()?;
    }
    let moments = |[sum, squares]: [f64; 2]| {
        [
            sum / samples,
            (squares - sum * sum / samples).max(0.0) / (samples - 1.0).max(1.0),
        ]
    };
    Ok(sums.into_iter().map(moments).collect())
}
