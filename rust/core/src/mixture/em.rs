//! EM from one start.

use std::ops::Range;

use fearless_simd::dispatch;

use super::density::{score, share_out};
use super::model::{Model, Parameters, log_prior, maximise, training_log_likelihood};
use super::samples::{BLOCK, Samples};
use super::sums::{Sums, add_shares};
use crate::lanes::{Grid, LANES};
use crate::{Job, Result, ensure};

/// A component with less than this many samples is empty.
const EMPTY: f64 = 1e-6;
/// A pass over fewer samples × genes × components is not worth sharing between threads.
const WORK_TO_SPLIT: usize = 1 << 20;

/// How EM runs.
#[derive(Debug, Clone, Copy)]
pub struct Settings {
    /// Whether variances and weights have their prior; without it, plain maximum likelihood.
    pub prior: bool,
    /// The most iterations.
    pub max_iterations: usize,
    /// Stop when the objective changes by less than this for each sample.
    pub tolerance: f64,
}

/// Where EM ended.
#[derive(Debug, Clone)]
pub struct Fit {
    /// Where it began.
    pub start: Parameters,
    /// The final parameters.
    pub parameters: Parameters,
    /// Of all samples, under the final parameters.
    pub log_likelihood: f64,
    /// The log-likelihood plus the log prior, which no iteration lowers.
    pub objective: f64,
    /// The iterations that ran.
    pub iterations: usize,
    /// Whether the tolerance stopped it.
    pub converged: bool,
    /// Whether a component lost all its samples.
    pub emptied: bool,
}

/// Runs EM from the given parameters, whose first components are the known classes.
pub fn fit_from(
    samples: &Samples,
    start: &Parameters,
    settings: Settings,
    job: &Job,
) -> Result<Fit> {
    ensure!(
        start.weights.len() >= samples.classes(),
        "each known class needs a component"
    );
    job.begin(settings.max_iterations as u64);
    let model = Model::new(start, samples.genes, &samples.centre)?;
    iterate(samples, model, settings, job, 1)
}

/// Runs EM with one component for each known class, from the training samples' statistics.
pub fn fit_from_training(samples: &Samples, settings: Settings, job: &Job) -> Result<Fit> {
    let classes = samples.classes();
    ensure!(classes > 0, "there are no training samples to start from");
    job.begin(settings.max_iterations as u64);
    let mut model = model_of_partition(samples, classes, &[], settings.prior, job)?;
    model.weigh_equally();
    iterate(samples, model, settings, job, 1)
}

/// The M step for test samples that belong wholly to the components in `labels`.
pub fn model_of_partition(
    samples: &Samples,
    components: usize,
    labels: &[usize],
    prior: bool,
    job: &Job,
) -> Result<Model> {
    let mut model = Model::zeros(components, samples.genes)?;
    let mut sums = Sums::zeros(components, samples.genes, samples.has_missing)?;
    dispatch!(job.level(), simd => {
        sums.add_members(simd, &samples.test, labels, job)
            .map(|()| maximise(simd, &mut model, &mut sums, samples, prior))
    })?;
    Ok(model)
}

/// Alternates E and M steps. Each iteration counts as `steps` of the job's progress.
pub fn iterate(
    samples: &Samples,
    mut model: Model,
    settings: Settings,
    job: &Job,
    steps: u64,
) -> Result<Fit> {
    let start = model.parameters(samples);
    let mut pass = Pass::new(samples, model.components())?;
    let least_change = settings.tolerance * (samples.trained + samples.tested) as f64;
    let (mut previous, mut iterations, mut emptied) = (f64::NEG_INFINITY, 0, false);
    loop {
        pass.run(samples, &model, 0..samples.tested, job)?;
        let (trained, prior) = dispatch!(job.level(), simd => {
            let prior = if settings.prior { log_prior(simd, &model, samples) } else { 0.0 };
            (training_log_likelihood(simd, &model, samples), prior)
        });
        let log_likelihood = trained + pass.sums.log_likelihood;
        ensure!(
            log_likelihood.is_finite(),
            "The starting values give a sample no likelihood; use larger standard deviations."
        );
        emptied |= pass.sums.sizes[samples.classes()..]
            .iter()
            .any(|&size| size < EMPTY);
        let objective = log_likelihood + prior;
        let converged = (objective - previous).abs() < least_change;
        if converged || iterations == settings.max_iterations {
            let parameters = model.parameters(samples);
            return Ok(Fit {
                start,
                parameters,
                log_likelihood,
                objective,
                iterations,
                converged,
                emptied,
            });
        }
        dispatch!(job.level(), simd => maximise(simd, &mut model, &mut pass.sums, samples, settings.prior));
        (previous, iterations) = (objective, iterations + 1);
        if steps > 0 {
            job.advance(steps)?;
        }
    }
}

/// The E step and the sums for the next M step, in one reading of the test samples.
struct Pass {
    sums: Sums,
    shares: Grid,
}

impl Pass {
    fn new(samples: &Samples, components: usize) -> Result<Self> {
        Ok(Self {
            sums: Sums::zeros(components, samples.genes, samples.has_missing)?,
            shares: Grid::zeros(components, BLOCK)?,
        })
    }

    /// The halving depends on the sizes alone, so any number of threads adds in the same order.
    fn run(
        &mut self,
        samples: &Samples,
        model: &Model,
        rows: Range<usize>,
        job: &Job,
    ) -> Result<()> {
        let components = model.components();
        if rows.len() > 4 * BLOCK && rows.len() * samples.genes * components > WORK_TO_SPLIT {
            let middle = rows.start + (rows.len() / 2).next_multiple_of(BLOCK);
            let (first, second) = rayon::join(
                || self.run(samples, model, rows.start..middle, job),
                || -> Result<Sums> {
                    let mut other = Self::new(samples, components)?;
                    other.run(samples, model, middle..rows.end, job)?;
                    Ok(other.sums)
                },
            );
            self.sums.add(&second?);
            return first;
        }
        self.sums.clear();
        for first in rows.clone().step_by(BLOCK) {
            let count = BLOCK.min(rows.end - first);
            let block = samples.test.rows(first, count.next_multiple_of(LANES));
            dispatch!(job.level(), simd => {
                score(simd, model, block, samples.has_missing, &mut self.shares);
                self.sums.log_likelihood += share_out(simd, &mut self.shares, count);
                add_shares(simd, &mut self.sums, block, &self.shares);
            });
            job.check()?;
        }
        Ok(())
    }
}
