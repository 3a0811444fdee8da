//! Each sample's mean and spread over its genes, beside those of the training samples.

use fearless_simd::dispatch;
use rayon::prelude::*;

use super::algebra::add_scaled;
use crate::{Job, Result, Rows, ensure};

const SAMPLES_PER_TASK: usize = 256;

/// For each sample, over the genes that it has: their number, its mean and variance, and the mean
/// and variance to expect of a sample whose genes have these `means` and `variances`.
///
/// A sample's figures depend on no other sample.
pub fn sample_levels(
    genes: Rows<f64>,
    means: &[f64],
    variances: &[f64],
    job: &Job,
) -> Result<Vec<[f64; 5]>> {
    ensure!(
        means.len() == genes.len() && variances.len() == genes.len(),
        "each gene needs a mean and a variance"
    );
    // What each gene adds to the count, and to the mean and mean square to expect.
    let usual = |gene: usize| {
        [
            1.0,
            means[gene],
            means[gene] * means[gene] + variances[gene],
        ]
    };
    let mut totals = [0.0; 3];
    for gene in 0..genes.len() {
        add_scaled(&mut totals, 1.0, &usual(gene));
    }
    let mut levels = vec![[0.0; 5]; genes.width()];
    let tasks = levels.par_chunks_mut(SAMPLES_PER_TASK).enumerate();
    tasks.try_for_each(|(task, levels)| {
        let (mut sums, mut squares) = (vec![0.0; levels.len()], vec![0.0; levels.len()]);
        let mut present = vec![totals; levels.len()];
        dispatch!(job.level(), _ => for (gene, values) in genes.iter().enumerate() {
            let values = &values[task * SAMPLES_PER_TASK..][..levels.len()];
            let mut has_missing = false;
            for ((sum, square), &value) in sums.iter_mut().zip(&mut squares).zip(values) {
                has_missing |= value.is_nan();
                let value = if value.is_nan() { 0.0 } else { value };
                *sum += value;
                *square += value * value;
            }
            if has_missing {
                let lacking = present.iter_mut().zip(values).filter(|(_, value)| value.is_nan());
                lacking.for_each(|(present, _)| add_scaled(present, -1.0, &usual(gene)));
            }
        });
        for (sample, level) in levels.iter_mut().enumerate() {
            let [count, usual_sum, usual_squares] = present[sample];
            let moments =
                |sum: f64, squares: f64| (sum / count, (squares - sum * sum / count) / count);
            let (mean, variance) = moments(sums[sample], squares[sample]);
            let (usual_mean, usual_variance) = moments(usual_sum, usual_squares);
            *level = [count, mean, variance, usual_mean, usual_variance];
        }
        job.check()
    })?;
    Ok(levels)
}
