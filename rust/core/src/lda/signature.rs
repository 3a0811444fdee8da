//! A short signature, whose genes each add what the earlier ones lack.

use rayon::prelude::*;

use super::algebra::{add_scaled, dot};
use super::class_pairs;
use super::moments::Moments;
use crate::{Job, Result, Rows};

/// The first `count` genes of a forward selection. Each most lowers the Bhattacharyya bound on the
/// error, Σ exp(−D²/8) over the Mahalanobis distances D between class means.
///
/// The covariance is that of the scaled residuals, plus the identity. Choosing a gene regresses it
/// out of the rest, as one step of a Cholesky factorisation does.
pub fn forward_selection(
    genes: Rows<f64>,
    codes: &[u8],
    count: usize,
    job: &Job,
) -> Result<Vec<usize>> {
    let moments = Moments::of(genes, codes, job)?;
    let root_freedom = (moments.freedom() as f64).sqrt();
    let residuals: Vec<Vec<f64>> = (genes.iter().zip(&moments.scales).enumerate())
        .map(|(gene, (values, scale))| {
            let residuals = moments.residuals(gene, values, codes, scale / root_freedom);
            residuals.collect()
        })
        .collect();
    let mut variances: Vec<f64> = residuals.iter().map(|r| dot(r, r, job) + 1.0).collect();
    let mut means = moments.contrasts(&moments.scales);
    let pairs = class_pairs(means.len());
    let mut distances = vec![0.0; pairs.len()];
    let mut factor: Vec<Vec<f64>> = Vec::new();
    let mut unused: Vec<usize> = (0..genes.len()).collect();
    let mut chosen = Vec::new();

    while chosen.len() < count.min(genes.len()) {
        let gain = |(a, b): (usize, usize), gene: usize| {
            let difference = means[a][gene] - means[b][gene];
            difference * difference / variances[gene]
        };
        // Measured from the closest pair, the bound cannot underflow.
        let closest = distances.iter().copied().fold(f64::INFINITY, f64::min);
        let bounds = unused.par_iter().map(|&gene| {
            let terms = pairs.iter().zip(&distances);
            let terms = terms.map(|(&pair, so_far)| (closest - so_far - gain(pair, gene)) / 8.0);
            job.check().map(|()| terms.map(libm::exp).sum())
        });
        let bounds: Vec<f64> = bounds.collect::<Result<_>>()?;
        let place = (0..bounds.len()).min_by(|&a, &b| bounds[a].total_cmp(&bounds[b]));
        let best = unused.remove(place.unwrap_or(0));
        chosen.push(best);
        for (distance, &pair) in distances.iter_mut().zip(&pairs) {
            *distance += gain(pair, best);
        }

        let sd = variances[best].sqrt();
        let covariances = residuals
            .iter()
            .map(|gene| dot(gene, &residuals[best], job));
        let mut column: Vec<f64> = covariances.map(|covariance| covariance / sd).collect();
        for earlier in &factor {
            add_scaled(&mut column, -earlier[best] / sd, earlier);
        }
        for mean in &mut means {
            let load = mean[best] / sd;
            add_scaled(mean, -load, &column);
        }
        for (variance, loading) in variances.iter_mut().zip(&column) {
            *variance -= loading * loading;
        }
        factor.push(column);
    }
    Ok(chosen)
}
