//! Counting the null scores that reach each observed one, without sorting the nulls.

use rayon::prelude::*;

use crate::{Job, Result, Rows, ensure, memory};

/// Buckets of one width reach to this many times the median level, and the last takes the rest.
const MEDIANS: f64 = 6.0;
const BUCKETS_PER_LEVEL: usize = 4;
/// A bucket seldom holds more levels than this, which are compared without a branch.
const WINDOW: usize = 4;
const BATCH: usize = 256;

/// How many of the sizes of the null scores fall between each two observed levels.
#[derive(Debug)]
pub struct Tally {
    /// Ascending, and then a window of NaN, which nothing reaches.
    levels: Vec<f64>,
    /// Buckets to a unit of size.
    scale: f64,
    /// For each bucket, the number of levels in the earlier ones.
    starts: Vec<u32>,
    /// By the number of levels that a score reaches.
    counts: Vec<u64>,
}

impl Tally {
    /// For these ascending levels, none of which is negative.
    pub fn new(levels: &[f64]) -> Self {
        let median = levels.get(levels.len() / 2).filter(|&&level| level > 0.0);
        let buckets = BUCKETS_PER_LEVEL * levels.len() + 1;
        let mut tally = Self {
            levels: [levels, &[f64::NAN; WINDOW]].concat(),
            scale: buckets as f64 / (MEDIANS * median.unwrap_or(&1.0)),
            starts: vec![0; buckets + 1],
            counts: vec![0; levels.len() + 1],
        };
        for &level in levels {
            let bucket = tally.bucket(level);
            tally.starts[bucket + 1] += 1;
        }
        for bucket in 0..buckets {
            tally.starts[bucket + 1] += tally.starts[bucket];
        }
        tally
    }

    /// Takes in labellings × genes, and gives the `ranks` largest sizes of each row, in order.
    /// NaN reaches no level, and a row with too few other scores ends in NaN.
    pub fn add(&mut self, nulls: Rows<f64>, ranks: usize, job: &Job) -> Result<Vec<f64>> {
        ensure!(
            u32::try_from(nulls.values().len()).is_ok(),
            "too many scores at once"
        );
        let mut leaders = memory::filled(nulls.len() * ranks, f64::NAN, "the leading scores")?;
        let rows = nulls.len().div_ceil(rayon::current_num_threads()).max(1);
        let parts = (nulls.values().par_chunks(rows * nulls.width()))
            .zip(leaders.par_chunks_mut(rows * ranks))
            .map(|(scores, leaders)| {
                let (mut counts, mut sizes) = (vec![0; self.counts.len()], Vec::new());
                let mut floor = 0.0;
                for (row, leaders) in scores.chunks(nulls.width()).zip(leaders.chunks_mut(ranks)) {
                    job.check()?;
                    self.count(row, &mut counts);
                    lead(row, floor, &mut sizes, leaders);
                    floor = 0.8 * leaders[ranks - 1];
                }
                Ok(counts)
            })
            .collect::<Result<Vec<Vec<u32>>>>()?;
        for part in parts {
            (self.counts.iter_mut().zip(part)).for_each(|(count, more)| *count += u64::from(more));
        }
        Ok(leaders)
    }

    /// For each level, how many of the scores so far reach it.
    pub fn reached(&self) -> Vec<u64> {
        let mut reached = self.counts[1..].to_vec();
        for at in (1..reached.len()).rev() {
            reached[at - 1] += reached[at];
        }
        reached
    }

    #[inline]
    fn bucket(&self, size: f64) -> usize {
        ((size * self.scale) as u32 as usize).min(self.starts.len() - 2)
    }

    /// One step at a time for many scores, so that their cache misses overlap.
    fn count(&self, scores: &[f64], counts: &mut [u32]) {
        for scores in scores.chunks(BATCH) {
            let mut places = [0; BATCH];
            for (place, score) in places.iter_mut().zip(scores) {
                *place = self.starts[self.bucket(score.abs())] as usize;
            }
            for (place, score) in places.iter_mut().zip(scores) {
                let is_reached = |&level: &f64| level <= score.abs();
                let window = &self.levels[*place..*place + WINDOW];
                *place += match window
                    .iter()
                    .map(|level| usize::from(is_reached(level)))
                    .sum()
                {
                    WINDOW => self.levels[*place..].partition_point(is_reached),
                    count => count,
                };
            }
            for &place in &places[..scores.len()] {
                counts[place] += 1;
            }
        }
    }
}

/// The largest sizes of a row, in order. `floor` is a guess at a size that enough of them reach.
fn lead(row: &[f64], floor: f64, sizes: &mut Vec<u64>, leaders: &mut [f64]) {
    sizes.resize(row.len(), 0);
    let mut kept = 0;
    for score in row {
        sizes[kept] = !score.abs().to_bits();
        kept += usize::from(score.abs() >= floor);
    }
    if kept < leaders.len() && floor != 0.0 {
        return lead(row, 0.0, sizes, leaders);
    }
    if kept > leaders.len() {
        sizes[..kept].select_nth_unstable(leaders.len());
        kept = leaders.len();
    }
    sizes[..kept].sort_unstable();
    for (leader, &size) in leaders.iter_mut().zip(&sizes[..kept]) {
        *leader = f64::from_bits(!size);
    }
}
