//! The radius rule: a candidate is a row and its live neighbours.
//!
//! The best is the largest, then the one with the greatest sum of scores to its centre, then the
//! one of least rank. A candidate only ever shrinks, so its old size is an upper bound: a heap
//! holds what was last known of each, and only the top is brought up to date.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use super::graph::{Graph, RowSet};
use crate::correlation::extremes::rough;
use crate::correlation::{PERFECT, SIDE, Screen};
use crate::{Job, Result};

const UNKNOWN: i64 = i64::MAX;

/// Screened pairs that cost as much as one exact score.
const SCREEN_GAIN: usize = 16;

/// The fields are in the order in which they decide.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    size: usize,
    /// The sum of the scores to the centre, or an upper bound unless `exact`.
    sum: i64,
    centre: Reverse<usize>,
    exact: bool,
}

impl Candidate {
    fn around(centre: usize, graph: &Graph, live: &RowSet, job: &Job) -> Self {
        Self {
            size: graph.degree(centre, live, job) + 1,
            sum: UNKNOWN,
            centre: Reverse(centre),
            exact: false,
        }
    }
}

/// The members of each cluster, its centre first.
pub fn clusters(graph: &Graph, min_size: usize, job: &Job) -> Result<Vec<Vec<usize>>> {
    let mut live = RowSet::all(graph.len());
    let mut heap = BinaryHeap::new();
    for centre in 0..graph.len() {
        job.check()?;
        heap.push(Candidate::around(centre, graph, &live, job));
    }
    let mut clusters = Vec::new();
    let mut tied = Vec::new();
    job.begin(graph.len() as u64);
    while let Some(top) = heap.pop().filter(|top| top.size >= min_size) {
        job.check()?;
        let Reverse(centre) = top.centre;
        if live.contains(centre) {
            let now = Candidate::around(centre, graph, &live, job);
            if now.size < top.size {
                heap.push(now);
            } else if top.sum == UNKNOWN {
                tied.push(top);
            } else if !top.exact {
                heap.push(with_exact_sum(top, graph, &live, job)?);
            } else {
                let members = graph.ball(centre, &live);
                members.iter().for_each(|&member| live.remove(member));
                job.advance(members.len() as u64)?;
                clusters.push(members);
            }
        }
        let more_may_tie = |next: &Candidate| next.size == top.size && next.sum == UNKNOWN;
        if !tied.is_empty() && !heap.peek().is_some_and(more_may_tie) {
            bound_sums(&mut tied, graph, &live, job)?;
            heap.extend(tied.drain(..));
        }
    }
    Ok(clusters)
}

fn with_exact_sum(of: Candidate, graph: &Graph, live: &RowSet, job: &Job) -> Result<Candidate> {
    let mut sum = 0;
    for &member in &graph.ball(of.centre.0, live)[1..] {
        job.check()?;
        sum += i64::from(graph.compare(of.centre.0, member, job).score);
    }
    Ok(Candidate {
        sum,
        exact: true,
        ..of
    })
}

/// Gives candidates of one size an upper bound on their sums.
///
/// In a tight group of k rows all k candidates tie, and their exact sums would cost k²
/// correlations. A screen of the group rules out nearly all of them.
fn bound_sums(tied: &mut Vec<Candidate>, graph: &Graph, live: &RowSet, job: &Job) -> Result<()> {
    let size = tied[0].size;
    for candidate in &mut *tied {
        candidate.sum = i64::from(PERFECT) * size as i64;
    }
    if tied.len().min(size) < SCREEN_GAIN {
        return Ok(());
    }
    let mut waiting = RowSet::none(graph.len());
    tied.iter()
        .for_each(|candidate| waiting.insert(candidate.centre.0));
    for first in std::mem::take(tied) {
        if waiting.contains(first.centre.0) {
            job.check()?;
            let start = tied.len();
            for centre in graph.ball(first.centre.0, &waiting) {
                waiting.remove(centre);
                tied.push(Candidate {
                    centre: Reverse(centre),
                    ..first
                });
            }
            screen_sums(&mut tied[start..], graph, live, job)?;
        }
    }
    Ok(())
}

/// Tightens the bounds of tied candidates that lie close together, if that is the cheaper way.
fn screen_sums(tied: &mut [Candidate], graph: &Graph, live: &RowSet, job: &Job) -> Result<()> {
    if tied.len() < SCREEN_GAIN {
        return Ok(());
    }
    let mut others = RowSet::none(graph.len());
    tied.iter()
        .for_each(|candidate| graph.add_ball(candidate.centre.0, &mut others));
    tied.iter()
        .for_each(|candidate| others.remove(candidate.centre.0));
    let centres = tied.iter().map(|candidate| candidate.centre.0);
    let ranks: Vec<usize> = centres
        .chain(others.iter().filter(|&row| live.contains(row)))
        .collect();
    if ranks.len() > SCREEN_GAIN * tied[0].size {
        return Ok(());
    }

    let rows: Vec<_> = ranks.iter().map(|&rank| graph.rows[rank]).collect();
    let sums: Vec<AtomicI64> = tied.iter().map(|_| 0.into()).collect();
    let floors = [rough(graph.threshold); SIDE];
    Screen::new(graph.measure, &rows, job)?.sweep(0..tied.len(), 0..rows.len(), job, |tile| {
        let (mut down, mut along) = ([0; SIDE], [0; SIDE]);
        tile.each(&tile.may_reach(&floors, &floors), job, |a, b| {
            let bound = (tile.high(a, b).min(1.001) * PERFECT as f32) as i64;
            down[a % SIDE] += bound;
            along[b % SIDE] += bound;
        })?;
        for (first, parts) in [(tile.top, down), (tile.left, along)] {
            for (sum, part) in sums.iter().skip(first).zip(parts) {
                sum.fetch_add(part, Relaxed);
            }
        }
        Ok(())
    })?;
    for (candidate, sum) in tied.iter_mut().zip(sums) {
        candidate.sum = sum.into_inner();
    }
    Ok(())
}
