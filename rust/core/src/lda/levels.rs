//! Each sample's mean and spread over its genes, beside those of the training samples.

use rayon::prelude::*;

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
    let mut levels = vec![[0.0; 5]; genes.width()];
    let tasks = levels.par_chunks_mut(SAMPLES_PER_TASK).enumerate();
    tasks.try_for_each(|(task, levels)| {
        let mut sums = [[0.0; SAMPLES_PER_TASK]; 5];
        for (gene, values) in genes.iter().enumerate() {
            let (mean, square) = (means[gene], means[gene] * means[gene] + variances[gene]);
            let values = &values[task * SAMPLES_PER_TASK..][..levels.len()];
            for (sample, &value) in values.iter().take(SAMPLES_PER_TASK).enumerate() {
                let terms = [1.0, value, value * value, mean, square];
                for (sums, term) in sums.iter_mut().zip(terms) {
                    sums[sample] += if value.is_nan() { 0.0 } else { term };
                }
            }
            job.check()?;
        }
        for (sample, level) in levels.iter_mut().enumerate() {
            let count = sums[0][sample];
            let [_, mean, square, usual, usual_square] = sums.each_ref().map(|s| s[sample] / count);
            let (variance, usual_variance) = (square - mean * mean, usual_square - usual * usual);
            *level = [count, mean, variance, usual, usual_variance];
        }
        job.check()
    })?;
    Ok(levels)
}
