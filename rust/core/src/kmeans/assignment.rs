//! Giving each row its nearest centre.

use fearless_simd::{dispatch, prelude::*};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::cluster::Cluster;
use super::grid;
use super::points::Points;
use super::screen::{Batch, Screen, score};
use crate::simd::ones;
use crate::{Job, Result, memory};

/// Keeps a bound on the safe side of a few f32 roundings.
const SAFETY: f32 = 8.0 * f32::EPSILON;
const NO_LABEL: u32 = u32::MAX;

pub struct Assignment {
    pub labels: Vec<u32>,
    /// Per row, in the screen's units: every other centre is at least this much farther than its
    /// own. While that is positive, the row needs no look.
    margins: Vec<f32>,
}

/// What one pass changed.
pub struct Change {
    pub moved: usize,
    /// The fall in the sum of squared distances.
    pub gain: f64,
}

struct Move {
    row: u32,
    from: u32,
    to: u32,
    gain: f64,
}

/// What every part of a pass reads.
struct Pass<'a> {
    points: &'a Points<'a>,
    clusters: &'a [Cluster],
    screen: Screen<'a>,
    /// Per cluster, the most margin that a member can have lost.
    losses: Vec<f32>,
    job: &'a Job,
}

impl Assignment {
    pub fn new(rows: usize) -> Result<Self> {
        Ok(Self {
            labels: memory::filled(rows, NO_LABEL, "the labels")?,
            margins: memory::filled(rows, 0.0, "the labels")?,
        })
    }

    /// Follows the centres' last move, and tells each cluster who joined and left.
    pub fn update(
        &mut self,
        points: &Points,
        clusters: &mut [Cluster],
        job: &Job,
    ) -> Result<Change> {
        let pass = Pass {
            points,
            clusters,
            screen: Screen::new(points, clusters.iter().map(|cluster| &cluster.centre[..])),
            losses: losses(clusters, points.scale),
            job,
        };
        let size = rows_per_task(points.width() * clusters.len());
        let tasks = self
            .labels
            .par_chunks_mut(size)
            .zip(self.margins.par_chunks_mut(size));
        let moves: Vec<Vec<Move>> = tasks
            .enumerate()
            .map(|(task, (labels, margins))| {
                dispatch!(job.level(), simd => reassign(simd, &pass, task * size, labels, margins))
            })
            .collect::<Result<_>>()?;
        for moves in &moves {
            job.check()?;
            for moved in moves {
                clusters[moved.to as usize].joined.push(moved.row);
                if moved.from != NO_LABEL {
                    clusters[moved.from as usize].left.push(moved.row);
                }
            }
        }
        let gains = moves.iter().flatten().map(|moved| moved.gain);
        Ok(Change {
            moved: moves.iter().map(Vec::len).sum(),
            gain: grid::sum(gains),
        })
    }
}

/// Enough rows to outweigh the cost of a task, if each takes `products` multiplications.
pub fn rows_per_task(products: usize) -> usize {
    ((1 << 24) / products).clamp(128, 8192).next_multiple_of(32)
}

/// A member's own centre may have moved away, and the fastest of the others towards it.
fn losses(clusters: &[Cluster], scale: f64) -> Vec<f32> {
    let (mut fastest, mut runner_up) = (0.0, 0.0);
    for cluster in clusters {
        runner_up = cluster.drift.min(fastest).max(runner_up);
        fastest = cluster.drift.max(fastest);
    }
    let loss = |drift: f64| drift + if drift == fastest { runner_up } else { fastest };
    let narrow = |loss: f64| (loss * scale) as f32 * (1.0 + SAFETY) + f32::MIN_POSITIVE;
    clusters
        .iter()
        .map(|cluster| narrow(loss(cluster.drift)))
        .collect()
}

/// Updates the rows from `first` on.
#[simd]
fn reassign<S: Simd>(
    simd: S,
    pass: &Pass,
    first: usize,
    labels: &mut [u32],
    margins: &mut [f32],
) -> Result<Vec<Move>> {
    let doubtful = spend_margins(simd, &pass.losses, first, labels, margins);
    let mut batch = Batch::new(simd, &pass.screen);
    let mut moves = Vec::with_capacity(if labels[0] == NO_LABEL {
        labels.len()
    } else {
        0
    });
    for rows in doubtful.chunks(Batch::<S>::ROWS) {
        pass.job.check()?;
        score(simd, &pass.screen, rows, &mut batch);
        for (half, rows) in rows.chunks(S::f32s::LEN).enumerate() {
            let (nearest, leads) = screened_nearest(simd, pass, &batch, half);
            let mut before = nearest;
            for ((&row, &lead), label) in
                rows.iter().zip(leads.as_slice()).zip(before.as_mut_slice())
            {
                margins[row as usize - first] = lead;
                *label = labels[row as usize - first];
            }
            let unsettled = before.simd_ne(nearest).to_bitmask() | leads.simd_le(0.0).to_bitmask();
            for lane in ones(unsettled & ((1 << rows.len()) - 1)) {
                let (row, from) = (rows[lane], before.as_slice()[lane]);
                let to = match leads.as_slice()[lane] > 0.0 {
                    true => nearest.as_slice()[lane],
                    false => exact_nearest(simd, pass, row as usize)?,
                };
                if from != to {
                    labels[row as usize - first] = to;
                    moves.push(Move {
                        row,
                        from,
                        to,
                        gain: 0.0,
                    });
                }
            }
        }
    }
    for moved in moves.iter_mut().filter(|moved| moved.from != NO_LABEL) {
        let (from, to) = (
            &pass.clusters[moved.from as usize],
            &pass.clusters[moved.to as usize],
        );
        moved.gain = pass
            .points
            .squared_distance(simd, moved.row as usize, &from.centre)
            - pass
                .points
                .squared_distance(simd, moved.row as usize, &to.centre);
    }
    Ok(moves)
}

/// Takes each row's loss from its margin, and lists the rows that have none left.
#[inline(always)]
fn spend_margins<S: Simd>(
    simd: S,
    losses: &[f32],
    first: usize,
    labels: &[u32],
    margins: &mut [f32],
) -> Vec<u32> {
    let (lanes, last) = (
        S::f32s::LEN,
        losses.len().checked_sub(1).expect("k is positive"),
    );
    let (mut doubtful, mut count) = (vec![0; labels.len()], 0);
    let mut rows = S::u32s::from_fn(simd, |lane| (first + lane) as u32);
    for (labels, margins) in labels
        .chunks_exact(lanes)
        .zip(margins.chunks_exact_mut(lanes))
    {
        let loss = S::f32s::from_fn(
            simd,
            #[inline(always)]
            |lane| losses[(labels[lane] as usize).min(last)],
        );
        let left = (S::f32s::from_slice(simd, margins) - loss) * (1.0 - SAFETY);
        left.store_slice(margins);
        let spent = left.simd_le(0.0);
        rows.compress(spent)
            .store_slice(&mut doubtful[count..][..lanes]);
        count += spent.to_bitmask().count_ones() as usize;
        rows += lanes as u32;
    }
    doubtful.truncate(count);
    // The few rows that do not fill a vector are always looked at.
    let end = (first + labels.len()) as u32;
    doubtful.extend(end - (labels.len() % lanes) as u32..end);
    doubtful
}

/// Each lane's nearest centre by the screen, and a lower bound on its lead over the next.
#[inline(always)]
fn screened_nearest<S: Simd>(
    simd: S,
    pass: &Pass,
    batch: &Batch<S>,
    half: usize,
) -> (S::u32s, S::f32s) {
    let mut nearest = S::u32s::splat(simd, 0);
    let mut best = S::f32s::splat(simd, f32::INFINITY);
    let mut second = best;
    for (centre, scores) in (0..).zip(&batch.scores[..pass.clusters.len()]) {
        let score = scores[half];
        nearest = score
            .simd_lt(best)
            .select(S::u32s::splat(simd, centre), nearest);
        second = second.min(best.max(score));
        best = best.min(score);
    }
    let near = pass
        .screen
        .upper::<S>(best, batch.norms[half])
        .max(0.0)
        .sqrt();
    let far = pass
        .screen
        .lower::<S>(second, batch.norms[half])
        .max(0.0)
        .sqrt();
    (nearest, far * (1.0 - SAFETY) - near * (1.0 + SAFETY))
}

#[simd]
fn exact_nearest<S: Simd>(simd: S, pass: &Pass, row: usize) -> Result<u32> {
    pass.job.check()?;
    let (mut nearest, mut least) = (0, f64::INFINITY);
    for (label, cluster) in (0..).zip(pass.clusters) {
        let distance = pass.points.squared_distance(simd, row, &cluster.centre);
        if distance < least {
            (nearest, least) = (label, distance);
        }
    }
    Ok(nearest)
}
