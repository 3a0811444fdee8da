//! The discriminant: class means, whitened by a shrunken covariance of the weighted genes.

use rayon::prelude::*;

use super::algebra::{Symmetric, add_scaled, dot};
use super::moments::Moments;
use crate::{Job, Result, Rows, memory};

/// The samples' worth of independent genes that the covariance starts from. This is most of the
/// ridge for a short signature, and fades as samples are added.
const PRIOR_SAMPLES: f64 = 50.0;

/// A class scores the sum of `coefficient × value + intercept` over the genes that a sample has.
#[derive(Debug)]
pub struct Discriminant {
    /// Classes × genes.
    pub coefficients: Vec<f64>,
    /// Classes × genes.
    pub intercepts: Vec<f64>,
    /// The weight of each gene, as [`weights`](super::weights) gives it.
    pub weights: Vec<f64>,
}

/// Fits all of `genes`. `ridge` is in units of the mean eigenvalue of the scatter within classes.
pub fn fit(
    genes: Rows<f64>,
    codes: &[u8],
    power: f64,
    ridge: f64,
    job: &Job,
) -> Result<Discriminant> {
    let moments = Moments::of(genes, codes, job)?;
    let weights = moments.weights(power, job)?;
    let scales: Vec<f64> = (moments.scales.iter().zip(&weights))
        .map(|(scale, weight)| scale * (weight * genes.len() as f64).sqrt())
        .collect();
    let means = moments.contrasts(&scales);
    let (directions, noise) = whitened(genes, codes, &moments, &scales, &means, ridge, job)?;

    // Dividing by this puts the scores of every split on one scale, which one factor calibrates.
    let separation = mean_separation(&directions, &means, job);
    let unit = if separation > 0.0 {
        1.0 / separation
    } else {
        0.0
    };
    let (mut coefficients, mut intercepts) = (Vec::new(), Vec::new());
    for ((direction, mean), &size) in directions.iter().zip(&means).zip(&moments.sizes) {
        // The mean of a small class lies far from every sample by its error alone.
        let allowance = noise / (2 * size) as f64;
        for gene in 0..genes.len() {
            let coefficient = direction[gene] * scales[gene];
            let at_centre = allowance * weights[gene] - direction[gene] * mean[gene] / 2.0;
            coefficients.push(unit * coefficient);
            intercepts.push(unit * (at_centre - coefficient * moments.centres[gene]));
        }
    }
    Ok(Discriminant {
        coefficients,
        intercepts,
        weights,
    })
}

/// Each of `means` times λ(EᵀE + λ)⁻¹, for the residuals E; and the squared length that the noise
/// of one sample has in that metric. The system solved is that of the shorter side of E.
fn whitened(
    genes: Rows<f64>,
    codes: &[u8],
    moments: &Moments,
    scales: &[f64],
    means: &[Vec<f64>],
    ridge: f64,
    job: &Job,
) -> Result<(Vec<Vec<f64>>, f64)> {
    let by_sample = codes.len() < genes.len();
    let (width, gene_step, sample_step) = match by_sample {
        true => (genes.len(), 1, genes.len()),
        false => (codes.len(), codes.len(), 1),
    };
    let mut cells = memory::filled(genes.values().len(), 0.0, "the residuals")?;
    for (gene, values) in genes.iter().enumerate() {
        let residuals = moments.residuals(gene, values, codes, scales[gene]);
        for (sample, residual) in residuals.enumerate() {
            cells[gene * gene_step + sample * sample_step] = residual;
        }
        job.check()?;
    }
    let residuals = Rows::new(&cells, width)?;
    let scatter = Symmetric::gram(residuals, job)?;
    let freedom = moments.freedom() as f64;
    let lambda = ridge * scatter.trace() / freedom + PRIOR_SAMPLES;
    let inverse = scatter.inverse_with_ridge(lambda, job)?;

    let directions = means.par_iter().map(|mean| {
        let mut direction = mean.clone();
        if by_sample {
            let mut loads: Vec<f64> = residuals.iter().map(|row| dot(row, mean, job)).collect();
            inverse.apply(&mut loads, job);
            for (row, load) in residuals.iter().zip(loads) {
                add_scaled(&mut direction, -load, row);
            }
        } else {
            inverse.apply(&mut direction, job);
            direction.iter_mut().for_each(|value| *value *= lambda);
        }
        job.check().map(|()| direction)
    });
    // Either system has the same eigenvalues but for zeros, of which only `freedom` in all count.
    let trace = inverse.trace(job)? + (freedom - residuals.len() as f64) / lambda;
    Ok((directions.collect::<Result<_>>()?, freedom / trace - lambda))
}

/// The squared distance between two classes' means, averaged over the pairs of classes.
fn mean_separation(directions: &[Vec<f64>], means: &[Vec<f64>], job: &Job) -> f64 {
    // The means sum to zero, so the cross terms of the pairs cancel.
    let lengths = directions.iter().zip(means).map(|(a, b)| dot(a, b, job));
    2.0 * lengths.sum::<f64>() / (means.len() - 1) as f64
}
