//! The diameter rule: a candidate grows from a seed by the row whose least score to its members is
//! highest, while that reaches the threshold.
//!
//! The best is the largest, then the one with the highest least score, then the greatest sum of
//! scores, then the seed of least rank. A candidate that loses a member may grow back *larger*,
//! so its old size is no bound. Its intact steps and their common neighbours are one, and it is
//! grown again only when that bound reaches the best size known.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use rayon::prelude::*;

use super::Settings;
use super::graph::{Graph, RowSet};
use super::growth::{Candidate, Grower};
use super::links::Links;
use crate::correlation::Score;
use crate::{Job, Result};

/// The members of each cluster, its seed first.
pub fn clusters(graph: &Graph, settings: &Settings, job: &Job) -> Result<Vec<Vec<usize>>> {
    let links = Links::new(graph, settings.memory, job)?;
    let mut contest = Contest::new(&links, job);
    let mut clusters = Vec::new();
    job.begin(2 * graph.len() as u64);
    loop {
        contest.grow_contenders(settings.min_size, job)?;
        let Some(winner) = contest.winner(settings.min_size, job)? else {
            return Ok(clusters);
        };
        let members: Vec<usize> = contest.candidates[winner].places().collect();
        contest.remove(&members, job)?;
        clusters.push(members.iter().map(|&place| links.ranks[place]).collect());
    }
}

/// A candidate's place in a queue. The fields are in the order in which they decide.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Standing {
    reach: usize,
    least: Option<Score>,
    rank: Reverse<usize>,
    seed: usize,
}

/// Every live seed's candidate.
struct Contest<'a> {
    links: &'a Links<'a>,
    live: RowSet,
    candidates: Vec<Candidate>,
    grown: BTreeSet<Standing>,
    unfinished: BTreeSet<Standing>,
    /// Seeds in neither queue, because a seed of less rank has grown their very candidate.
    covered: RowSet,
    /// Seeds that have not yet counted towards the progress.
    untouched: RowSet,
    growers: Vec<Grower<'a>>,
}

impl<'a> Contest<'a> {
    fn new(links: &'a Links<'a>, job: &'a Job) -> Self {
        let count = links.rows.len();
        let threads = rayon::current_num_threads();
        let mut contest = Self {
            links,
            live: RowSet::all(count),
            candidates: (0..count)
                .map(|place| Candidate::seed(place, links))
                .collect(),
            grown: BTreeSet::new(),
            unfinished: BTreeSet::new(),
            covered: RowSet::none(count),
            untouched: RowSet::all(count),
            growers: (0..4 * threads - 3)
                .map(|_| Grower::new(links, job))
                .collect(),
        };
        (0..count).for_each(|seed| contest.enter(seed));
        contest
    }

    fn queue_of(&mut self, seed: usize) -> (&mut BTreeSet<Standing>, Standing) {
        let candidate = &self.candidates[seed];
        let standing = Standing {
            reach: candidate.reach(),
            least: candidate.least,
            rank: Reverse(self.links.ranks[seed]),
            seed,
        };
        (
            if candidate.least.is_some() {
                &mut self.grown
            } else {
                &mut self.unfinished
            },
            standing,
        )
    }

    fn enter(&mut self, seed: usize) {
        let (queue, standing) = self.queue_of(seed);
        queue.insert(standing);
        self.covered.remove(seed);
    }

    fn withdraw(&mut self, seed: usize) -> bool {
        let (queue, standing) = self.queue_of(seed);
        queue.remove(&standing)
    }

    /// Grows candidates until no unfinished one could equal the best.
    ///
    /// The most promising go first, to raise the floor. They go in ever larger waves, each in the
    /// order of places, so that one seed finds the links of the last in the cache.
    fn grow_contenders(&mut self, min_size: usize, job: &Job) -> Result<()> {
        let floor =
            |grown: &BTreeSet<Standing>| grown.last().map_or(0, |best| best.reach).max(min_size);
        let batch_size = self.growers.len() * self.growers.len().min(4);
        let (mut wave, mut batch) = (Vec::new(), Vec::new());
        let mut wave_size = 1usize;
        loop {
            let contenders = self.unfinished.iter().rev();
            let least_reach = floor(&self.grown);
            let contenders = contenders.take_while(|next| next.reach >= least_reach);
            wave.extend(contenders.take(wave_size).map(|next| next.seed));
            if wave.is_empty() {
                return Ok(());
            }
            wave.sort_unstable_by_key(|&seed| Reverse(seed));
            wave_size = wave_size.saturating_mul(8);
            while !wave.is_empty() {
                let floor = floor(&self.grown);
                while batch.len() < batch_size
                    && let Some(seed) = wave.pop()
                {
                    if self.candidates[seed].reach() >= floor && self.withdraw(seed) {
                        batch.push((seed, std::mem::take(&mut self.candidates[seed])));
                    }
                }
                self.grow(&mut batch, floor, job)?;
            }
        }
    }

    /// Grows withdrawn candidates side by side, and enters them again.
    fn grow(&mut self, batch: &mut Vec<(usize, Candidate)>, floor: usize, job: &Job) -> Result<()> {
        let share = batch.len().div_ceil(self.growers.len()).max(1);
        let shares = batch.par_chunks_mut(share).zip(&mut self.growers);
        shares.try_for_each(|(share, grower)| {
            let mut candidates = share.iter_mut();
            candidates.try_for_each(|(_, next)| grower.grow(next, floor, &self.live))
        })?;
        for (seed, candidate) in &mut *batch {
            self.candidates[*seed] = std::mem::take(candidate);
            self.enter(*seed);
        }
        for (seed, _) in batch.drain(..) {
            self.cover_twins(seed);
            self.touch(seed, job)?;
        }
        Ok(())
    }

    /// Spares the growth of members whose only neighbours are the rest of this candidate: theirs
    /// is the same set. Without this, a tight group of k rows would cost k³ steps.
    fn cover_twins(&mut self, seed: usize) {
        let candidate = &self.candidates[seed];
        let (size, ranks) = (candidate.reach(), &self.links.ranks);
        if candidate.least.is_none() {
            return;
        }
        let is_twin = |&member: &usize| {
            let own = &self.candidates[member];
            own.places().len() == 1 && own.reach() == size && ranks[member] > ranks[seed]
        };
        for twin in candidate.places().filter(is_twin).collect::<Vec<_>>() {
            self.withdraw(twin);
            self.covered.insert(twin);
        }
    }

    /// The seed of the best grown candidate, if that is large enough.
    fn winner(&self, min_size: usize, job: &Job) -> Result<Option<usize>> {
        let Some(top) = self.grown.last().filter(|top| top.reach >= min_size) else {
            return Ok(None);
        };
        if top.reach <= 2 {
            // The least score is then the whole sum.
            return Ok(Some(top.seed));
        }
        let ties = |other: &&Standing| (other.reach, other.least) == (top.reach, top.least);
        let mut best: Option<(usize, Vec<usize>)> = None;
        let mut seen = BTreeSet::new();
        for &Standing { seed, .. } in self.grown.iter().rev().take_while(ties) {
            job.check()?;
            let mut members: Vec<usize> = self.candidates[seed].places().collect();
            members.sort_unstable();
            if seen.insert(members.clone()) {
                let is_better = match &best {
                    Some((_, best)) => {
                        self.own_sum(&members, best, job)? > self.own_sum(best, &members, job)?
                    }
                    None => true,
                };
                if is_better {
                    best = Some((seed, members));
                }
            }
        }
        Ok(best.map(|(seed, _)| seed))
    }

    /// The sum of the scores of the pairs in `members` that are not pairs in the sorted `other`.
    fn own_sum(&self, members: &[usize], other: &[usize], job: &Job) -> Result<i64> {
        let is_shared = |member: &&usize| other.binary_search(member).is_ok();
        let (mut earlier, own): (Vec<usize>, Vec<usize>) = members.iter().partition(is_shared);
        let mut sum = 0;
        for member in own {
            for &partner in &earlier {
                job.check()?;
                sum += i64::from(self.links.score(member, partner, job));
            }
            earlier.push(member);
        }
        Ok(sum)
    }

    /// Takes out a cluster, and cuts every other candidate back to its intact steps.
    fn remove(&mut self, members: &[usize], job: &Job) -> Result<()> {
        // Only a neighbour of a member can have grown through it.
        let mut affected = RowSet::none(self.candidates.len());
        for &member in members {
            self.withdraw(member);
            self.live.remove(member);
            self.candidates[member] = Candidate::default();
            let row = &self.links.rows[member];
            affected.0[row.skipped..]
                .iter_mut()
                .zip(&row.words)
                .for_each(|(a, b)| *a |= b);
            self.touch(member, job)?;
            job.advance(1)?;
        }
        affected
            .0
            .iter_mut()
            .zip(&self.live.0)
            .for_each(|(a, b)| *a &= b);
        for seed in affected.iter() {
            job.check()?;
            let lost = self.candidates[seed]
                .places()
                .position(|row| !self.live.contains(row));
            if let Some(intact) = lost {
                self.withdraw(seed);
                self.candidates[seed].cut_back(intact);
                self.enter(seed);
            } else if self.covered.contains(seed) {
                self.enter(seed);
            }
        }
        Ok(())
    }

    /// Half of the progress is each seed's first growth, and half its removal.
    fn touch(&mut self, seed: usize, job: &Job) -> Result<()> {
        let is_new = self.untouched.contains(seed);
        self.untouched.remove(seed);
        job.advance(u64::from(is_new))
    }
}
