//! The logarithm of counts that are scaled to one depth.
//!
//! A value x, in units u, of a sample with scale p is the count m = p·x/u at the common depth.
//! The mean of log₂(m + 1) still depends on p, through the variance of m, so the leading term of
//! that dependence is subtracted. A sample whose scale is NaN becomes missing.

use std::f64::consts::LOG2_E;

use fearless_simd::{dispatch, f64x8, prelude::*};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::{Sparse, padded, rows_per_task};
use crate::lanes::{LANES, ln};
use crate::random::{Key, Stream};
use crate::{Job, Result, ensure};

/// Past this scale the leading term is no guide, and the sample may be in other units.
const MAX_CORRECTED: f64 = 4.0;

/// Transforms rows of genes in place, with one of `scales` for each sample.
pub fn dense(values: &mut [f64], unit: f64, scales: &[f64], job: &Job) -> Result<()> {
    require_rows(values, scales)?;
    let task = rows_per_task(scales.len()) * scales.len();
    values.par_chunks_mut(task).try_for_each(|genes| {
        dispatch!(job.level(), simd => transform_genes(simd, genes, unit, scales));
        job.check()
    })
}

/// Transforms the stored cells of a sparse table in place. A zero stays zero.
pub fn sparse(
    table: Sparse,
    mut values: &mut [f64],
    unit: f64,
    scales: &[f64],
    job: &Job,
) -> Result<()> {
    ensure!(
        scales.len() == table.samples().len(),
        "each sample needs one scale"
    );
    let samples: Vec<_> = table
        .samples()
        .filter_map(|cells| values.split_off_mut(..cells.len()))
        .collect();
    samples
        .into_par_iter()
        .zip(scales)
        .try_for_each(|(sample, &scale)| {
            dispatch!(job.level(), simd => transform_sample(simd, sample, unit, scale));
            job.check()
        })
}

/// Turns rows of genes into whole counts, and keeps each count with its sample's share.
///
/// Row *i* draws from stream *i* of `key`.
pub fn thin(values: &mut [f64], unit: f64, shares: &[f64], key: Key, job: &Job) -> Result<()> {
    require_rows(values, shares)?;
    let genes = values
        .par_chunks_mut(shares.len())
        .with_min_len(rows_per_task(shares.len()));
    genes.enumerate().try_for_each(|(gene, values)| {
        let mut stream = key.stream(gene as u64);
        for (value, &share) in values
            .iter_mut()
            .zip(shares)
            .filter(|(value, _)| **value > 0.0)
        {
            *value = thinned(*value / unit, share, &mut stream);
        }
        job.check()
    })
}

/// The same for a sparse table, with the same draws.
pub fn thin_sparse(
    table: Sparse,
    values: &mut [f64],
    unit: f64,
    shares: &[f64],
    key: Key,
    job: &Job,
) -> Result<()> {
    let mut streams: Vec<Stream> = (0..table.width as u64)
        .map(|gene| key.stream(gene))
        .collect();
    for (cells, &share) in table.samples().zip(shares) {
        for (&gene, value) in table.genes[cells.clone()].iter().zip(&mut values[cells]) {
            if *value > 0.0 {
                *value = thinned(*value / unit, share, &mut streams[gene as usize]);
            }
        }
        job.check()?;
    }
    Ok(())
}

fn thinned(count: f64, share: f64, stream: &mut Stream) -> f64 {
    let whole = (count + stream.unit()).floor();
    stream.binomial(whole, share)
}

fn require_rows(values: &[f64], scales: &[f64]) -> Result<()> {
    ensure!(
        !scales.is_empty() && values.len().is_multiple_of(scales.len()),
        "each sample needs one scale"
    );
    Ok(())
}

#[simd]
fn transform_genes<S: Simd>(simd: S, genes: &mut [f64], unit: f64, scales: &[f64]) {
    for gene in genes.chunks_exact_mut(scales.len()) {
        for (values, scales) in gene.chunks_mut(LANES).zip(scales.chunks(LANES)) {
            transform(values, unit.recip(), padded(simd, scales));
        }
    }
}

#[simd]
fn transform_sample<S: Simd>(simd: S, sample: &mut [f64], unit: f64, scale: f64) {
    for values in sample.chunks_mut(LANES) {
        transform(values, unit.recip(), f64x8::splat(simd, scale));
    }
}

#[inline(always)]
fn transform<S: Simd>(values: &mut [f64], per_unit: f64, scales: f64x8<S>) {
    let simd = scales.simd;
    let (zero, one, x) = (
        f64x8::splat(simd, 0.0),
        f64x8::splat(simd, 1.0),
        padded(simd, values),
    );
    let m = x.simd_lt(zero).select(zero, x) * per_unit * scales;
    let p = scales.min(f64x8::splat(simd, MAX_CORRECTED));
    let shrink = one / (m + 1.0);
    let logs = ((ln(m + 1.0) - m * shrink * (one - p) * shrink * 0.5) * LOG2_E).to_array();
    match values.first_chunk_mut() {
        Some(whole) => *whole = logs,
        None => values.copy_from_slice(&logs[..values.len()]),
    }
}
