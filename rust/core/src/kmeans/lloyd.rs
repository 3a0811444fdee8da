//! Lloyd's iterations.

use std::array::from_fn;

use fearless_simd::{dispatch, prelude::*};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::assignment::{Assignment, rows_per_task};
use super::cluster::{Cluster, average};
use super::points::{Block, Points, ROWS_AT_ONCE};
use super::{Fit, Stop, grid};
use crate::{Job, Result, Rows, memory};

pub const STEPS: u64 = 1000;

#[derive(Clone, Copy)]
pub enum Start<'a> {
    /// The user's centres. The run reports its progress, in [`STEPS`].
    Given(Rows<'a, f64>),
    /// Rows picked at random. A centre that loses all its members is moved.
    Seeds(&'a [usize]),
}

pub fn lloyd(points: &Points, start: Start, stop: Stop, job: &Job) -> Result<Fit> {
    let mut clusters = clusters_at(points, start)?;
    let mut assignment = Assignment::new(points.len())?;
    let mut moved = assignment.update(points, &mut clusters, job)?.moved;
    let (mut falls, mut converged) = (Vec::new(), false);
    while !converged && falls.len() < stop.iterations {
        average_all(points, &mut clusters, moved, job)?;
        match start {
            Start::Given(_) => {
                let done = progress(moved, points.len(), falls.len(), stop);
                job.advance(done.saturating_sub(job.progress().0))?;
            }
            Start::Seeds(_) => move_empty(points, &mut clusters, &assignment.labels, job)?,
        }
        if clusters.iter().all(|cluster| cluster.drift == 0.0) {
            falls.push(0.0);
            converged = true;
            break;
        }
        let change = assignment.update(points, &mut clusters, job)?;
        let gain = change.gain + clusters.iter().map(|cluster| cluster.gain).sum::<f64>();
        let fall = gain / points.len() as f64;
        falls.push(fall);
        (moved, converged) = (change.moved, fall <= stop.tolerance);
    }

    let labels = assignment.labels;
    let squared_distances = distances(points, |row| &clusters[labels[row] as usize].centre, job)?;
    let distortion = grid::sum(squared_distances.iter().copied()) / points.len() as f64;
    let centres = clusters
        .iter()
        .flat_map(|cluster| &cluster.centre.as_flattened()[..points.width()]);
    Ok(Fit {
        centres: centres.copied().collect(),
        labels,
        squared_distances,
        distortions: history(distortion, &falls),
        converged: converged || moved == 0,
    })
}

/// An estimate: the number of rows that move falls about geometrically.
fn progress(moved: usize, rows: usize, iterations: usize, stop: Stop) -> u64 {
    let settled = 1.0 - (moved as f64).ln_1p() / (rows as f64).ln_1p();
    let share = (settled * settled).max(iterations as f64 / stop.iterations as f64);
    (share * (STEPS - 1) as f64) as u64
}

fn clusters_at(points: &Points, start: Start) -> Result<Vec<Cluster>> {
    match start {
        Start::Given(centres) => centres
            .iter()
            .map(|at| Cluster::new(points.centre_at(at)))
            .collect(),
        Start::Seeds(rows) => rows
            .iter()
            .map(|&row| Cluster::new(points.centre_on(row)))
            .collect(),
    }
}

fn average_all(points: &Points, clusters: &mut [Cluster], moved: usize, job: &Job) -> Result<()> {
    let per_task = (clusters.len() << 16).div_ceil(moved.max(1) * points.width());
    clusters
        .par_iter_mut()
        .with_min_len(per_task)
        .try_for_each(|cluster| dispatch!(job.level(), simd => average(simd, cluster, points, job)))
}

/// Puts each empty cluster on the row that is farthest from its centre, unless none is off it.
fn move_empty(points: &Points, clusters: &mut [Cluster], labels: &[u32], job: &Job) -> Result<()> {
    if clusters.iter().all(|cluster| cluster.size > 0) {
        return Ok(());
    }
    let mut squares = distances(points, |row| &clusters[labels[row] as usize].centre, job)?;
    for cluster in clusters.iter_mut().filter(|cluster| cluster.size == 0) {
        let farthest = (0..squares.len()).max_by(|&a, &b| squares[a].total_cmp(&squares[b]));
        let Some(row) = farthest.filter(|&row| squares[row] > 0.0) else {
            break;
        };
        cluster.jump_to(points.centre_on(row));
        let new_squares = distances(points, |_| &cluster.centre, job)?;
        squares
            .iter_mut()
            .zip(new_squares)
            .for_each(|(square, new)| *square = square.min(new));
    }
    Ok(())
}

/// The distortion at each stage, from the last. Adding the falls back loses no precision, and
/// saves a pass over every row in every iteration.
fn history(last: f64, falls: &[f64]) -> Vec<f64> {
    let mut distortions = vec![last; falls.len() + 1];
    for (stage, fall) in falls.iter().enumerate().rev() {
        distortions[stage] = distortions[stage + 1] + fall;
    }
    distortions
}

/// Each row's squared distance to `centre_of(row)`.
pub fn distances<'a>(
    points: &Points,
    centre_of: impl Fn(usize) -> &'a [Block] + Sync,
    job: &Job,
) -> Result<Vec<f64>> {
    let mut distances = memory::filled(points.len(), 0.0, "the distances")?;
    let size = rows_per_task(16 * points.width());
    distances
        .par_chunks_mut(size)
        .enumerate()
        .try_for_each(|(task, part)| {
            dispatch!(job.level(), simd => measure(simd, points, task * size, &centre_of, part));
            job.check()
        })?;
    Ok(distances)
}

#[simd]
fn measure<'a, S: Simd>(
    simd: S,
    points: &Points,
    first: usize,
    centre_of: &impl Fn(usize) -> &'a [Block],
    distances: &mut [f64],
) {
    let (groups, rest) = distances.as_chunks_mut::<ROWS_AT_ONCE>();
    let after = first + groups.len() * ROWS_AT_ONCE;
    for (start, group) in (first..).step_by(ROWS_AT_ONCE).zip(groups) {
        let rows = from_fn(|i| start + i);
        *group = points.squared_distances(simd, rows, rows.map(centre_of));
    }
    for (row, distance) in (after..).zip(rest) {
        *distance = points.squared_distance(simd, row, centre_of(row));
    }
}
