//! The hypergeometric test of the overlap between two sets.

use libm::{exp, lgamma};
use rayon::prelude::*;

use crate::{Job, Result, Rows, ensure};

/// For each row `[overlap, first size, second size]`, the chance that two random sets of those
/// sizes, among `population` items, share at least as many.
///
/// ```
/// use genesift_core::{Job, Rows, enrichment::overlap_p_values};
///
/// let p = overlap_p_values(Rows::new(&[2, 2, 2], 3)?, 5, &Job::default())?;
/// assert!((p[0] - 0.1).abs() < 1e-12);
/// # Ok::<(), genesift_core::Error>(())
/// ```
pub fn overlap_p_values(overlaps: Rows<usize>, population: usize, job: &Job) -> Result<Vec<f64>> {
    ensure!(overlaps.width() == 3, "an overlap has three counts");
    let ln_factorial: Vec<f64> = (0..=population).map(|n| lgamma(n as f64 + 1.0)).collect();
    let ln_choose = |n: usize, k: usize| ln_factorial[n] - ln_factorial[k] - ln_factorial[n - k];
    let rows = overlaps.values().as_chunks().0.par_iter();
    rows.map(|&[overlap, first, second]| {
        job.check()?;
        ensure!(
            overlap <= first.min(second) && first + second <= population + overlap,
            "the overlap does not fit its sets"
        );
        let ways = ln_choose(population, second);
        let mut tail = 0.0;
        for shared in overlap..=first.min(second) {
            let others = ln_choose(population - first, second - shared);
            let term = exp(ln_choose(first, shared) + others - ways);
            tail += term;
            // The terms rise to one peak, so a negligible one is past it.
            if term < f64::EPSILON * tail {
                break;
            }
        }
        Ok(tail.min(1.0))
    })
    .collect()
}
