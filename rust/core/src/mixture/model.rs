//! The parameters of a mixture, and the M step.

use std::f64::consts::TAU;

use fearless_simd::f64x8;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::samples::Samples;
use super::sums::Sums;
use crate::lanes::{Grid, ln};
use crate::{Result, ensure};

/// No variance falls below this share of the gene's variance over all samples.
const VARIANCE_FLOOR: f64 = 1e-6;
/// With less than this summed share, a component has no data on a gene.
const NO_DATA: f64 = 1e-12;

/// A mixture of diagonal normals, in the units of the data.
#[derive(Debug, Clone, PartialEq)]
pub struct Parameters {
    /// One for each component.
    pub weights: Vec<f64>,
    /// Components × genes.
    pub means: Vec<f64>,
    /// Components × genes.
    pub sds: Vec<f64>,
}

/// A mixture as the passes need it. The padding past the last gene is zero throughout.
#[derive(Debug, Clone)]
pub struct Model {
    weights: Vec<f64>,
    pub log_weights: Vec<f64>,
    /// Less the genes' centres.
    pub means: Grid,
    /// 1 / v.
    pub precisions: Grid,
    /// ln 2πv.
    pub log_scales: Grid,
    /// The sum of each row of `log_scales`.
    pub log_volumes: Vec<f64>,
}

impl Model {
    /// A model that awaits its first M step.
    pub fn zeros(components: usize, genes: usize) -> Result<Self> {
        Ok(Self {
            weights: vec![0.0; components],
            log_weights: vec![0.0; components],
            means: Grid::zeros(components, genes)?,
            precisions: Grid::zeros(components, genes)?,
            log_scales: Grid::zeros(components, genes)?,
            log_volumes: vec![0.0; components],
        })
    }

    /// `parameters`, for samples from which `centre` was taken.
    pub fn new(parameters: &Parameters, genes: usize, centre: &Grid) -> Result<Self> {
        let Parameters {
            weights,
            means,
            sds,
        } = parameters;
        ensure!(
            !weights.is_empty() && means.len() == weights.len() * genes && sds.len() == means.len(),
            "the mixture needs a mean and an SD for each of its components and {genes} genes"
        );
        let mut model = Self::zeros(weights.len(), genes)?;
        for (component, &weight) in weights.iter().enumerate() {
            model.set_weight(component, weight);
            for gene in 0..genes {
                let (mean, sd) = (
                    means[component * genes + gene],
                    sds[component * genes + gene],
                );
                let log_scale = libm::log(TAU * sd * sd);
                model.means.set(component, gene, mean - centre.get(0, gene));
                model.precisions.set(component, gene, 1.0 / (sd * sd));
                model.log_scales.set(component, gene, log_scale);
                model.log_volumes[component] += log_scale;
            }
        }
        Ok(model)
    }

    pub fn components(&self) -> usize {
        self.weights.len()
    }

    pub fn parameters(&self, samples: &Samples) -> Parameters {
        let cells = || (0..self.components()).flat_map(|m| (0..samples.genes).map(move |g| (m, g)));
        Parameters {
            weights: self.weights.clone(),
            means: cells()
                .map(|(m, g)| self.means.get(m, g) + samples.centre.get(0, g))
                .collect(),
            sds: cells()
                .map(|(m, g)| self.precisions.get(m, g).recip().sqrt())
                .collect(),
        }
    }

    pub fn weigh_equally(&mut self) {
        for component in 0..self.components() {
            self.set_weight(component, 1.0 / self.components() as f64);
        }
    }

    fn set_weight(&mut self, component: usize, weight: f64) {
        self.weights[component] = weight;
        self.log_weights[component] = libm::log(weight);
    }
}

/// ν: the number of imagined samples, of half the gene's variance, that each component gets.
fn prior_strength(genes: usize) -> f64 {
    (genes as f64 / 10.0).clamp(0.1, 20.0)
}

/// The M step. `sums` holds the test samples', and gains the training samples'.
#[simd]
pub fn maximise<S: Simd>(
    simd: S,
    model: &mut Model,
    sums: &mut Sums,
    samples: &Samples,
    prior: bool,
) {
    let (strength, imagined) = if prior {
        (prior_strength(samples.genes), 1.0)
    } else {
        (0.0, 0.0)
    };
    let total = samples.tested as f64 + imagined * model.components() as f64;
    for (component, size) in sums.sizes.iter().enumerate() {
        model.set_weight(component, (size + imagined) / total);
    }
    sums.add(&samples.known);
    let zero = f64x8::splat(simd, 0.0);
    for component in 0..model.components() {
        let mut log_volume = zero;
        for (position, spread) in samples.spread.row(0).iter().enumerate() {
            let cell = component * model.means.width + position;
            let [count, values, squares] = sums.load(simd, component, position);
            let (spread, seen) = (spread.load(simd), count.simd_gt(NO_DATA));
            let mean = seen.select(values / count, model.means.cells[cell].load(simd));
            let scatter = squares - mean * values + spread * (strength / 2.0);
            let variance = seen
                .select(scatter / (count + strength), spread * 0.5)
                .max(spread * VARIANCE_FLOOR);
            let is_gene = spread.simd_gt(0.0);
            let log_scale = is_gene.select(ln(variance * TAU), zero);
            model.means.cells[cell].store(mean);
            model.precisions.cells[cell].store(is_gene.select(1.0 / variance, zero));
            model.log_scales.cells[cell].store(log_scale);
            log_volume += log_scale;
        }
        model.log_volumes[component] = log_volume.reduce_sum();
    }
}

/// The training samples' part of the log-likelihood.
#[inline(always)]
pub fn training_log_likelihood<S: Simd>(simd: S, model: &Model, samples: &Samples) -> f64 {
    let mut total = f64x8::splat(simd, 0.0);
    for class in 0..samples.classes() {
        for position in 0..model.means.width {
            let [count, values, squares] = samples.known.load(simd, class, position);
            let mean = model.means.row(class)[position].load(simd);
            let scatter = squares - mean * (values * 2.0 - count * mean);
            total += count * model.log_scales.row(class)[position].load(simd)
                + scatter * model.precisions.row(class)[position].load(simd);
        }
    }
    -0.5 * total.reduce_sum()
}

/// What the prior adds to the log-likelihood: Σ ln w − (ν/2) Σ (ln v + τ/v).
#[inline(always)]
pub fn log_prior<S: Simd>(simd: S, model: &Model, samples: &Samples) -> f64 {
    let mut total = 0.0;
    for component in 0..model.components() {
        let mut ratios = f64x8::splat(simd, 0.0);
        for (spread, precision) in samples
            .spread
            .row(0)
            .iter()
            .zip(model.precisions.row(component))
        {
            ratios += spread.load(simd) * precision.load(simd);
        }
        let log_variances = model.log_volumes[component] - samples.genes as f64 * libm::log(TAU);
        total += model.log_weights[component]
            - prior_strength(samples.genes) / 2.0 * (log_variances + ratios.reduce_sum() / 2.0);
    }
    total
}
