//! Places the letters of a code.
//!
//! Each region with data starts as one cluster. The split that gains most is made until the
//! letters run out, and Lloyd steps settle the clusters. A few rounds then move letters to where
//! they gain more: split further, settle, merge the cheapest neighbours, settle, keep if better.
//! The objective is the mean KL(vector ‖ letter), under which a cluster's best letter is its mean.

mod cluster;
mod lloyd;
mod points;
mod split;

use std::collections::{BTreeMap, BinaryHeap};

use rayon::prelude::*;

use self::cluster::Cluster;
use self::points::Points;
use super::{Code, Grid, Sample};
use crate::{Job, Result};

/// The share of letters that each round adds and takes away.
const ROUNDS: [f64; 3] = [0.3, 0.2, 0.1];
/// The prior's weight for each bit of error without it, so that its cost stays in proportion.
const PRIOR_PER_BIT: f64 = 5.0;
const PRIOR_LEAST: f64 = 1e-6;
const PRIOR_MOST: f64 = 0.01;

/// What to train.
#[derive(Debug, Clone)]
pub struct Plan {
    /// The regions.
    pub grid: Grid,
    /// The bytes of an encoded position.
    pub bytes: usize,
    /// Whether a region may have more than one letter.
    pub greedy: bool,
    /// The seed of the pseudo-vectors that cover the simplex, if any are wanted.
    pub prior: Option<u64>,
}

/// One step of training.
#[derive(Debug, Clone)]
pub struct Step {
    /// "grid", "split", "k-means" or "exchange".
    pub action: &'static str,
    /// The region that got a letter.
    pub region: Option<u32>,
    /// The letters after the step.
    pub letters: usize,
    /// The mean KL divergence after the step, in bits.
    pub error: f64,
}

/// Trains a code, and tells the steps that it took.
pub fn train(sample: &Sample, plan: Plan, job: &Job) -> Result<(Code, Vec<Step>)> {
    let capacity = Code::capacity(plan.bytes)?;
    let most_letters = if plan.greedy { capacity } else { 0 };
    let mut points = Points::pooled(sample, &plan.grid, most_letters, job)?;
    if let Some(seed) = plan.prior {
        let mut trial = Trainer::new(&points, &plan.grid, job);
        trial.grow(most_letters)?;
        let weight = (PRIOR_PER_BIT * trial.error()).clamp(PRIOR_LEAST, PRIOR_MOST);
        points.add_prior(&plan.grid, weight, seed);
    }
    let mut trainer = Trainer::new(&points, &plan.grid, job);
    if plan.greedy {
        trainer.optimise(capacity)?;
    }
    let Trainer {
        clusters, steps, ..
    } = trainer;
    let means = clusters.iter().map(|c| (c.region, c.mean())).collect();
    Ok((Code::from_means(plan.grid, plan.bytes, means, job)?, steps))
}

#[derive(Clone)]
struct Trainer<'a> {
    points: &'a Points,
    grid: &'a Grid,
    job: &'a Job,
    clusters: Vec<Cluster>,
    /// Regions without data, which take a letter each but have no cluster.
    vacant: usize,
    steps: Vec<Step>,
}

impl<'a> Trainer<'a> {
    /// Starts with a cluster for each region that has data.
    fn new(points: &'a Points, grid: &'a Grid, job: &'a Job) -> Self {
        let mut members = BTreeMap::<u32, Vec<u32>>::new();
        for (point, &region) in (0..).zip(&points.regions) {
            members.entry(region).or_default().push(point);
        }
        let clusters: Vec<Cluster> = (members.into_iter())
            .map(|(region, members)| Cluster::new(points, region, members))
            .collect();
        let mut trainer = Self {
            points,
            grid,
            job,
            vacant: grid.regions() - clusters.len(),
            clusters,
            steps: Vec::new(),
        };
        trainer.record("grid", None, trainer.error());
        trainer
    }

    fn optimise(&mut self, letters: usize) -> Result<()> {
        // Larger codes have few vectors for each letter, and gain little from more rounds.
        let rounds = if letters < 256 {
            &ROUNDS[..]
        } else {
            &ROUNDS[..1]
        };
        self.job.begin(2 + rounds.len() as u64);
        self.grow(letters)?;
        self.job.advance(1)?;
        if self.letters() < letters {
            return Ok(()); // Every vector has its own letter.
        }
        self.settle()?;
        self.record("k-means", None, self.error());
        self.job.advance(1)?;
        for share in rounds {
            let mut trial = self.clone();
            trial.grow(letters + (share * self.clusters.len() as f64).ceil() as usize)?;
            trial.settle()?;
            let keep = letters.saturating_sub(self.vacant);
            lloyd::merge(self.points, self.grid, &mut trial.clusters, keep, self.job)?;
            trial.settle()?;
            if trial.error() < self.error() {
                self.clusters = trial.clusters;
                self.record("exchange", None, self.error());
            }
            self.job.advance(1)?;
        }
        // A Lloyd step can empty a cluster.
        self.grow(letters)
    }

    /// Makes the best split until there are `letters` letters, or no split gains.
    fn grow(&mut self, letters: usize) -> Result<()> {
        if self.letters() >= letters {
            return Ok(());
        }
        let (points, job) = (self.points, self.job);
        let mut splits: Vec<_> = (self.clusters.par_iter())
            .map(|cluster| split::best(points, cluster, job))
            .collect::<Result<_>>()?;
        // Gains are positive, so their bits sort as they do.
        let ranked = |at, split: &Option<split::Split>| Some((split.as_ref()?.gain.to_bits(), at));
        let mut queue: BinaryHeap<(u64, usize)> = (splits.iter().enumerate())
            .filter_map(|(at, split)| ranked(at, split))
            .collect();
        let mut error = self.error();
        while self.letters() < letters {
            let Some((_, at)) = queue.pop() else { break };
            let split = splits[at].take().expect("the queue holds splits");
            let [first, second] = split.halves;
            let added = self.clusters.len();
            self.clusters[at] = first;
            self.clusters.push(second);
            splits.push(None);
            for half in [at, added] {
                splits[half] = split::best(points, &self.clusters[half], job)?;
                queue.extend(ranked(half, &splits[half]));
            }
            error -= split.gain / points.total_weight;
            self.record("split", Some(self.clusters[at].region), error);
        }
        Ok(())
    }

    fn settle(&mut self) -> Result<()> {
        let tolerance = 2e-4 * self.error() * self.points.total_weight;
        lloyd::settle(
            self.points,
            self.grid,
            &mut self.clusters,
            tolerance,
            self.job,
        )
    }

    fn letters(&self) -> usize {
        self.vacant + self.clusters.len()
    }

    fn error(&self) -> f64 {
        let cost: f64 = self.clusters.iter().map(|cluster| cluster.cost).sum();
        (cost - self.points.entropy) / self.points.total_weight
    }

    fn record(&mut self, action: &'static str, region: Option<u32>, error: f64) {
        self.steps.push(Step {
            action,
            region,
            letters: self.letters(),
            error: error.max(0.0),
        });
    }
}
