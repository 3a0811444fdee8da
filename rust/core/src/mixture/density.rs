//! The E step: how well each component explains each sample.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f64x8};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::model::{Model, Parameters};
use super::samples::{BLOCK, View};
use crate::lanes::{Grid, LANES, Lanes, add_neighbours, exp, ln};
use crate::simd::where_present;
use crate::{Job, Result, memory};

/// A share under e⁻⁵⁰ of the largest changes no sum, and counts as none.
const NEGLIGIBLE: f64 = -50.0;

/// Fills `scores` (components × [`BLOCK`]) with ln w + ln f for a block of whole groups of eight.
#[simd]
pub fn score<S: Simd>(
    simd: S,
    model: &Model,
    block: &[Lanes],
    has_missing: bool,
    scores: &mut Grid,
) {
    // Four rows at a time meet every component, so that they stay in the nearest cache.
    for (half, rows) in block
        .chunks_exact(LANES / 2 * model.means.width)
        .enumerate()
    {
        for component in 0..model.components() {
            let (mut sums, log_volume) = if has_missing {
                (deviances::<S, true>(simd, model, component, rows), 0.0)
            } else {
                (
                    deviances::<S, false>(simd, model, component, rows),
                    model.log_volumes[component],
                )
            };
            let cell = &mut scores.row_mut(component)[half / 2];
            if half % 2 == 1 {
                let deviances = add_neighbours(cell.load(simd), sums) + log_volume;
                sums = deviances * -0.5 + model.log_weights[component];
            }
            cell.store(sums);
        }
    }
}

/// Σ (x − μ)²/v of four rows, in two lanes each. If `MISSING`, each cell brings its own ln 2πv.
#[inline(always)]
fn deviances<S: Simd, const MISSING: bool>(
    simd: S,
    model: &Model,
    component: usize,
    rows: &[Lanes],
) -> f64x8<S> {
    let width = model.means.width;
    let row = |row: usize| &rows[row * width..][..width];
    let rows = [row(0), row(1), row(2), row(3)];
    let means = &model.means.row(component)[..width];
    let precisions = &model.precisions.row(component)[..width];
    let log_scales = &model.log_scales.row(component)[..width];
    let mut totals = [f64x8::splat(simd, 0.0); 4];
    for position in 0..width {
        let (mean, precision) = (means[position].load(simd), precisions[position].load(simd));
        for (total, row) in totals.iter_mut().zip(rows) {
            let gap = row[position].load(simd) - mean;
            let term = gap * gap * precision;
            *total += if MISSING {
                where_present(gap, term + log_scales[position].load(simd))
            } else {
                term
            };
        }
    }
    add_neighbours(
        add_neighbours(totals[0], totals[1]),
        add_neighbours(totals[2], totals[3]),
    )
}

/// Turns the scores of a block's `samples` into shares, and returns their log-likelihood.
#[simd]
pub fn share_out<S: Simd>(simd: S, scores: &mut Grid, samples: usize) -> f64 {
    let zero = f64x8::splat(simd, 0.0);
    let lane = f64x8::load_array(simd, std::array::from_fn(|lane| lane as f64));
    let mut log_likelihood = zero;
    for group in 0..samples.div_ceil(LANES) {
        let is_sample = lane.simd_lt((samples - group * LANES) as f64);
        let mut best = f64x8::splat(simd, f64::NEG_INFINITY);
        for row in scores.cells.chunks_exact(BLOCK / LANES) {
            best = best.max(row[group].load(simd));
        }
        let mut total = zero;
        for row in scores.cells.chunks_exact_mut(BLOCK / LANES) {
            let gap = row[group].load(simd) - best;
            let odds = gap
                .simd_gt(NEGLIGIBLE)
                .select(exp(gap.max(NEGLIGIBLE)), zero);
            row[group].store(odds);
            total += odds;
        }
        let scale = is_sample.select(1.0 / total, zero);
        for row in scores.cells.chunks_exact_mut(BLOCK / LANES) {
            let odds = row[group].load(simd);
            row[group].store(odds * scale);
        }
        log_likelihood += is_sample.select(best + ln(total), zero);
    }
    log_likelihood.reduce_sum()
}

/// The log posteriors, samples × components. Each sample is scored on its own, with no copy.
pub fn predict(view: View, parameters: &Parameters, job: &Job) -> Result<Vec<f64>> {
    let genes = view.genes();
    let model = Model::new(parameters, genes, &Grid::zeros(1, genes)?)?;
    let components = model.components();
    let mut log_posteriors = memory::filled(view.samples() * components, 0.0, "the posteriors")?;
    let blocks = log_posteriors.par_chunks_mut(BLOCK * components);
    blocks.enumerate().try_for_each(|(block, posteriors)| {
        let samples = posteriors.len() / components;
        let mut rows = Grid::zeros(samples.next_multiple_of(LANES), genes)?;
        let mut scores = Grid::zeros(components, BLOCK)?;
        view.copy(block * BLOCK, &mut rows.cells);
        // One way of summing for all, or a sample's last bits would depend on its neighbours.
        dispatch!(job.level(), simd => score(simd, &model, &rows.cells, true, &mut scores));
        for (row, posteriors) in posteriors.chunks_exact_mut(components).enumerate() {
            for (component, posterior) in posteriors.iter_mut().enumerate() {
                *posterior = scores.get(component, row);
            }
            normalise(posteriors);
        }
        job.check()
    })?;
    Ok(log_posteriors)
}

/// Takes ln Σ exp from each score.
fn normalise(scores: &mut [f64]) {
    let best = scores.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let near = scores
        .iter()
        .map(|score| score - best)
        .filter(|&gap| gap > NEGLIGIBLE);
    let excess = libm::log(near.map(libm::exp).sum());
    for score in scores {
        *score = *score - best - excess;
    }
}
