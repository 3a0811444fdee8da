//! k-means: Lloyd's algorithm, from given centres or from k-means++ starts.
//!
//! The answer is defined in f64: a row joins the centre at the least squared distance over the
//! values that it has, the lower centre on a tie. Two shortcuts leave that answer as it is. A bound
//! per row skips those that cannot have changed centre (Hamerly 2010), and an f32 screen with a
//! known error settles nearly all the rest. An iteration costs at most rows × k × width.
//!
//! ```
//! use genesift_core::{Job, Rows, kmeans};
//!
//! let rows = Rows::new(&[1.0, 3.0, 10.0, 12.0], 1).unwrap();
//! let centres = Rows::new(&[0.0, 4.0], 1).unwrap();
//! let stop = kmeans::Stop { iterations: 100, tolerance: 0.0 };
//! let fit = kmeans::from_centres(rows, centres, stop, &Job::default()).unwrap();
//! assert_eq!((fit.labels, fit.centres), (vec![0, 0, 1, 1], vec![2.0, 11.0]));
//! ```

mod assignment;
mod cluster;
mod grid;
mod lloyd;
mod narrow;
mod points;
mod screen;
mod seeding;

use rayon::prelude::*;

use crate::random::Key;
use crate::{Job, Result, Rows, ensure};
use lloyd::{Start, lloyd};
use points::Points;

/// When to stop iterating.
#[derive(Debug, Clone, Copy)]
pub struct Stop {
    /// The most iterations.
    pub iterations: usize,
    /// Stop once an iteration lowers the distortion by no more than this.
    pub tolerance: f64,
}

/// A finished run.
#[derive(Debug, Clone)]
pub struct Fit {
    /// Each row's nearest centre.
    pub labels: Vec<u32>,
    /// The final centres, row after row.
    pub centres: Vec<f64>,
    /// Each row's squared distance to its centre.
    pub squared_distances: Vec<f64>,
    /// The mean squared distance at the start, and after each iteration.
    pub distortions: Vec<f64>,
    /// False if the iteration limit ended the run.
    pub converged: bool,
}

/// Runs from `centres`. One that attracts no row stays where it is.
pub fn from_centres(rows: Rows<f64>, centres: Rows<f64>, stop: Stop, job: &Job) -> Result<Fit> {
    ensure!(
        centres.width() == rows.width() && centres.values().iter().all(|value| value.is_finite()),
        "each centre needs {} finite values",
        rows.width()
    );
    check_count(centres.len(), rows)?;
    job.begin(lloyd::STEPS);
    let points = Points::new(rows, centres.values(), job)?;
    lloyd(&points, Start::Given(centres), stop, job)
}

/// The run of least distortion among `starts` k-means++ starts, the earliest on a tie.
pub fn best_of_starts(
    rows: Rows<f64>,
    k: usize,
    starts: u64,
    key: Key,
    stop: Stop,
    job: &Job,
) -> Result<Fit> {
    check_count(k, rows)?;
    job.begin(starts);
    let points = Points::new(rows, &[], job)?;
    let run = |start| {
        let seeds = seeding::plus_plus(&points, k, &mut key.stream(start), job)?;
        let fit = lloyd(&points, Start::Seeds(&seeds), stop, job)?;
        job.advance(1).map(|()| fit)
    };
    let better = |first: Fit, second: Fit| {
        let is_lower = second.distortions.last() < first.distortions.last();
        Ok(if is_lower { second } else { first })
    };
    let best = (0..starts).into_par_iter().map(run).try_reduce_with(better);
    best.unwrap_or_else(|| Err(crate::Error::Invalid("k-means needs a start".into())))
}

fn check_count(k: usize, rows: Rows<f64>) -> Result<()> {
    let most = rows.len();
    ensure!(
        (1..=most).contains(&k),
        "k must be from 1 to {most}, not {k}"
    );
    Ok(())
}
