//! Size factors: how far each sample lies above the usual level of some genes.
//!
//! A zero has no logarithm, so it counts as `floor`.

use fearless_simd::{dispatch, f64x8, prelude::*};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::{padded, rows_per_task};
use crate::lanes::{LANES, ln};
use crate::simd::{or_zero, presence, total, where_present};
use crate::{Job, Result, Rows, ensure};

/// Over the samples, once each is divided by its size: the geometric mean of each `chosen` gene
/// (a row), and the variance of its logarithm.
pub fn levels(
    genes: Rows<f64>,
    chosen: &[usize],
    floor: f64,
    sizes: &[f64],
    job: &Job,
) -> Result<Vec<[f64; 2]>> {
    ensure!(sizes.len() == genes.width(), "each sample needs one size");
    let scales: Vec<f64> = sizes.iter().map(|size| size.recip()).collect();
    let mut found = vec![[0.0; 2]; chosen.len()];
    let step = rows_per_task(genes.width());
    found.par_chunks_mut(step).zip(chosen.par_chunks(step)).try_for_each(|(found, chosen)| {
        dispatch!(job.level(), simd => log_moments(simd, genes, chosen, (floor, &scales), found));
        job.check()
    })?;
    Ok(found)
}

#[simd]
fn log_moments<S: Simd>(
    simd: S,
    genes: Rows<f64>,
    chosen: &[usize],
    (floor, scales): (f64, &[f64]),
    found: &mut [[f64; 2]],
) {
    let (zero, floor) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, floor));
    let mut logs = vec![zero; scales.len().div_ceil(LANES)];
    for (&gene, found) in chosen.iter().zip(found) {
        let (mut present, mut sum, mut squares) = (zero, zero, zero);
        let cells = genes.row(gene).chunks(LANES).zip(scales.chunks(LANES));
        for ((values, scales), log) in cells.zip(&mut logs) {
            let x = padded(simd, values);
            let x = x.simd_le(zero).select(floor, x) * padded(simd, scales);
            // Adding 0 · x keeps a missing cell missing.
            *log = ln(x) + zero * x;
            present += presence(x);
            sum += where_present(x, *log);
        }
        let present = total(present);
        let mean = total(sum) / present;
        for &log in &logs {
            let deviation = or_zero(log - mean);
            squares += deviation * deviation;
        }
        *found = [libm::exp(mean), total(squares) / (present - 1.0)];
    }
}

/// Each sample's median ratio of the `chosen` genes (rows) to their `levels`.
///
/// It is NaN where half of the sample's values are zero, since it would measure the floor.
pub fn median_ratios(
    genes: Rows<f64>,
    chosen: &[usize],
    levels: &[f64],
    floor: f64,
    job: &Job,
) -> Result<Vec<f64>> {
    ensure!(chosen.len() == levels.len(), "each gene needs one level");
    let mut medians = vec![f64::NAN; genes.width()];
    // A band of samples shares its cache lines.
    medians
        .par_chunks_mut(LANES)
        .enumerate()
        .try_for_each_init(<[Vec<u64>; LANES]>::default, |ratios, (band, medians)| {
            let mut floored = [0; LANES];
            ratios.iter_mut().for_each(Vec::clear);
            for (&gene, level) in chosen.iter().zip(levels) {
                let (values, scale) = (&genes.row(gene)[band * LANES..], level.recip());
                for ((&value, ratios), floored) in values.iter().zip(&mut *ratios).zip(&mut floored)
                {
                    if !value.is_nan() {
                        *floored += usize::from(value <= 0.0);
                        // Positive numbers sort as their bits do, and those sort faster.
                        ratios.push((if value > 0.0 { value } else { floor } * scale).to_bits());
                    }
                }
            }
            for ((median, ratios), floored) in medians.iter_mut().zip(ratios).zip(floored) {
                if 2 * floored < ratios.len() {
                    *median = geometric_median(ratios);
                }
            }
            job.check()
        })?;
    Ok(medians)
}

/// The median on the log scale.
fn geometric_median(bits: &mut [u64]) -> f64 {
    let count = bits.len();
    let (below, &mut upper, _) = bits.select_nth_unstable(count / 2);
    match below.iter().max().filter(|_| count.is_multiple_of(2)) {
        Some(&lower) => (f64::from_bits(lower) * f64::from_bits(upper)).sqrt(),
        None => f64::from_bits(upper),
    }
}
