//! Cox's proportional hazards model for each gene, with Breslow's rule for ties.

use std::ops::Range;

use fearless_simd::{dispatch, f64x8, prelude::*};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::dense::DenseGenes;
use super::model::runs;
use super::sweep::Bordered;
use super::{LANES, put, reciprocal};
use crate::{Job, Result, Rows, ensure, memory};

const GENES_PER_TASK: usize = 64;
const MAX_ITERATIONS: usize = 25;
/// A fit ends with the step that would add less than half of this to the log-likelihood.
const CONVERGED: f64 = 1e-9;

/// Genes × 2: the z of the score test for each gene beside the covariates, and the logarithm of
/// its hazard ratio. Each stratum has its own baseline hazard.
///
/// `covariates` holds one covariate after another. Both numbers are NaN if they explain the gene.
pub fn cox(
    genes: Rows<f64>,
    times: &[f64],
    events: &[bool],
    strata: &[u32],
    covariates: Rows<f64>,
    job: &Job,
) -> Result<Vec<f64>> {
    let lengths = [times.len(), events.len(), strata.len(), covariates.width()];
    ensure!(
        lengths == [genes.width(); 4],
        "each sample needs a time, an event, a stratum and its covariates"
    );
    let cohort = Cohort::new(times, events, strata, covariates);
    let mut fits = memory::filled(2 * genes.len(), 0.0, "the fits")?;
    job.begin(genes.len() as u64);
    (fits.par_chunks_mut(2 * GENES_PER_TASK).enumerate()).try_for_each(|(task, fits)| {
        let first = task * GENES_PER_TASK;
        dispatch!(job.level(), simd => fit_task(simd, genes, &cohort, first, fits, job))
    })?;
    Ok(fits)
}

/// The samples by stratum, from the latest time to the earliest, so that a risk set only grows.
struct Cohort<'a> {
    order: Vec<usize>,
    /// For each stratum, the places in `order` that share each time.
    strata: Vec<Vec<Range<usize>>>,
    events: &'a [bool],
    covariates: Rows<'a, f64>,
}

impl<'a> Cohort<'a> {
    fn new(times: &[f64], events: &'a [bool], strata: &[u32], covariates: Rows<'a, f64>) -> Self {
        let mut order: Vec<usize> = (0..times.len()).collect();
        order.sort_by(|&a, &b| (strata[a].cmp(&strata[b])).then(times[b].total_cmp(&times[a])));
        let ties = |stratum: Range<usize>| {
            runs(&order[stratum.clone()], |&a, &b| times[a] == times[b])
                .map(|run| stratum.start + run.start..stratum.start + run.end)
                .collect()
        };
        Self {
            strata: runs(&order, |&a, &b| strata[a] == strata[b])
                .map(ties)
                .collect(),
            order,
            events,
            covariates,
        }
    }
}

#[simd]
fn fit_task<S: Simd>(
    simd: S,
    rows: Rows<f64>,
    cohort: &Cohort,
    first: usize,
    fits: &mut [f64],
    job: &Job,
) -> Result<()> {
    let (zero, gene) = (f64x8::splat(simd, 0.0), cohort.covariates.len());
    let mut likelihood = Likelihood {
        simd,
        cohort,
        genes: DenseGenes::new(simd),
        equations: Bordered::new(simd),
    };
    for (at, fits) in fits.chunks_mut(2 * LANES).enumerate() {
        (likelihood.genes).load(rows, first + at * LANES, &cohort.order, None);
        let mut coefficients = vec![zero; gene];
        if gene > 0 {
            likelihood.maximise(&mut coefficients, job)?;
        }
        coefficients.push(zero);
        likelihood.evaluate(&coefficients);
        let variance = likelihood.equations[(gene, gene)];
        let z = likelihood.equations[(gene, gene + 1)] / variance.sqrt();
        likelihood.maximise(&mut coefficients, job)?;
        let slope = variance.simd_gt(zero).select(coefficients[gene], z);
        put(fits, 2, 0, z);
        put(fits, 2, 1, slope);
        job.advance(fits.len() as u64 / 2)?;
    }
    Ok(())
}

/// The partial likelihood of eight genes. The gene is the column after the covariates.
struct Likelihood<'a, S: Simd> {
    simd: S,
    cohort: &'a Cohort<'a>,
    genes: DenseGenes<S>,
    /// After an evaluation: the inverse of the information, and Newton's step beside it.
    equations: Bordered<S>,
}

impl<S: Simd> Likelihood<'_, S> {
    /// Newton's method, which halves a step that lowers the likelihood.
    #[inline(always)]
    fn maximise(&mut self, coefficients: &mut [f64x8<S>], job: &Job) -> Result<()> {
        let (zero, border) = (f64x8::splat(self.simd, 0.0), coefficients.len());
        let (mut best, mut best_value) = (coefficients.to_vec(), zero + f64::NEG_INFINITY);
        let mut is_running = zero.simd_eq(zero);
        for _ in 0..MAX_ITERATIONS {
            job.check()?;
            let value = self.evaluate(coefficients);
            let is_better = value.simd_ge(best_value) & value.simd_lt(f64::INFINITY) & is_running;
            let has_converged = is_better & self.equations[(border, border)].simd_gt(-CONVERGED);
            best_value = is_better.select(value, best_value);
            for (i, (current, best)) in coefficients.iter_mut().zip(&mut best).enumerate() {
                let (step, half) = (self.equations[(i, border)], (*current + *best) * 0.5);
                *best = is_better.select(*current, *best);
                *current = is_better.select(*current + step, half);
                *best = has_converged.select(*current, *best);
            }
            is_running &= !has_converged;
            if !is_running.any_true() {
                break;
            }
        }
        coefficients.copy_from_slice(&best);
        Ok(())
    }

    /// The log-likelihood of the model with as many columns as there are coefficients.
    #[inline(always)]
    fn evaluate(&mut self, coefficients: &[f64x8<S>]) -> f64x8<S> {
        let (simd, cohort, width) = (self.simd, self.cohort, coefficients.len());
        let zero = f64x8::splat(simd, 0.0);
        let equations = &mut self.equations;
        equations.reset(width);
        let (mut value, mut columns) = (zero, vec![zero; width]);
        // The risk set's sums of xxᵀ, bordered by those of x and of 1, each times the risk.
        let mut at_risk = Bordered::new(simd);
        for stratum in &cohort.strata {
            at_risk.reset(width);
            for tied in stratum {
                let (mut events, mut has_event) = (zero, false);
                for place in tied.clone() {
                    let (cell, sample) = (self.genes.cells[place], cohort.order[place]);
                    let mut predictor = zero;
                    for (i, column) in columns.iter_mut().enumerate() {
                        *column = match i < cohort.covariates.len() {
                            true => f64x8::splat(simd, cohort.covariates.row(i)[sample]),
                            false => cell.value,
                        };
                        predictor += *column * coefficients[i];
                    }
                    let risk = f64x8::from_fn(simd, |i| libm::exp(predictor[i])) * cell.weight;
                    at_risk[(width, width)] += risk;
                    for i in 0..width {
                        at_risk[(i, width)] += risk * columns[i];
                        for j in i..width {
                            at_risk[(i, j)] += risk * columns[i] * columns[j];
                        }
                    }
                    if cohort.events[sample] {
                        (events, has_event) = (events + cell.weight, true);
                        value += predictor * cell.weight;
                        for i in 0..width {
                            equations[(i, width)] += columns[i] * cell.weight;
                        }
                    }
                }
                if has_event {
                    value -= count_events(equations, &at_risk, events);
                }
            }
        }
        equations.mirror();
        for column in 0..width {
            equations.sweep(column);
        }
        value
    }
}

/// Takes from the score, and adds to the information, what the events of one time would be
/// expected to. Gives what they take from the log-likelihood.
#[inline(always)]
fn count_events<S: Simd>(
    equations: &mut Bordered<S>,
    at_risk: &Bordered<S>,
    events: f64x8<S>,
) -> f64x8<S> {
    let width = equations.border;
    let total = at_risk[(width, width)];
    let inverse = reciprocal(total);
    for i in 0..width {
        let mean = at_risk[(i, width)] * inverse;
        equations[(i, width)] -= events * mean;
        equations.scales[i] += events * at_risk[(i, i)] * inverse;
        for j in i..width {
            equations[(i, j)] += events * (at_risk[(i, j)] - mean * at_risk[(j, width)]) * inverse;
        }
    }
    let logarithm = f64x8::from_fn(total.simd, |lane| libm::log(total[lane]));
    events.simd_gt(0.0).select(events * logarithm, events)
}
