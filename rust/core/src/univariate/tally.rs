//! Counting the null scores that reach each observed one, without sorting the nulls.

use rayon::prelude::*;

use crate::{Job, Result, Rows, memory};

/// The leading bits of a positive float rise with it, and so number its bucket.
const DROPPED_BITS: u32 = 39;
/// The buckets cover four doublings above the median level, and twelve below.
const BUCKETS: usize = 16 << (52 - DROPPED_BITS);
/// A bucket seldom holds more levels than this, which are compared without a branch.
const WINDOW: usize = 4;

/// How many of the sizes of the null scores fall between each two observed levels.
#[derive(Debug)]
pub struct Tally {
    /// Ascending, and then a window of NaN, which nothing reaches.
    levels: Vec<f64>,
    first_bucket: u64,
    /// For each bucket, the number of levels in the earlier ones.
    starts: Vec<u32>,
    /// By the number of levels that a score reaches.
    counts: Vec<u64>,
}

impl Tally {
    /// For these ascending levels, none of which is negative.
    pub fn new(levels: &[f64]) -> Self {
        let median = levels.get(levels.len() / 2).filter(|&&level| level > 0.0);
        let middle = median.unwrap_or(&1.0).to_bits() >> DROPPED_BITS;
        let mut tally = Self {
            levels: [levels, &[f64::NAN; WINDOW]].concat(),
            first_bucket: middle.saturating_sub(BUCKETS as u64 * 3 / 4),
            starts: vec![0; BUCKETS + 1],
            counts: vec![0; levels.len() + 1],
        };
        for &level in levels {
            let bucket = tally.bucket(level.abs());
            tally.starts[bucket + 1] += 1;
        }
        for bucket in 0..BUCKETS {
            tally.starts[bucket + 1] += tally.starts[bucket];
        }
        tally
    }

    /// Takes in labellings × genes, and gives the `ranks` largest sizes of each row, in order.
    /// NaN reaches no level, and a row with too few other scores ends in NaN.
    pub fn add(&mut self, nulls: Rows<f64>, ranks: usize, job: &Job) -> Result<Vec<f64>> {
        let mut leaders = memory::filled(nulls.len() * ranks, f64::NAN, "the leading scores")?;
        let rows = nulls.len().div_ceil(rayon::current_num_threads()).max(1);
        let parts = (nulls.values().par_chunks(rows * nulls.width()))
            .zip(leaders.par_chunks_mut(rows * ranks))
            .map(|(scores, leaders)| {
                let (mut counts, mut sizes) = (vec![0; self.counts.len()], Vec::new());
                let mut floor = 0.0;
                for (row, leaders) in scores.chunks(nulls.width()).zip(leaders.chunks_mut(ranks)) {
                    job.check()?;
                    for score in row.iter().filter(|score| !score.is_nan()) {
                        counts[self.levels_reached(score.abs())] += 1;
                    }
                    lead(row, floor, &mut sizes, leaders);
                    floor = 0.8 * leaders[ranks - 1];
                }
                Ok(counts)
            })
            .collect::<Result<Vec<Vec<u64>>>>()?;
        for part in parts {
            (self.counts.iter_mut().zip(part)).for_each(|(count, more)| *count += more);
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
        let bucket = (size.to_bits() >> DROPPED_BITS).saturating_sub(self.first_bucket);
        (bucket as usize).min(BUCKETS - 1)
    }

    #[inline]
    fn levels_reached(&self, size: f64) -> usize {
        let start = self.starts[self.bucket(size)] as usize;
        let window = &self.levels[start..start + WINDOW];
        match window.iter().filter(|&&level| level <= size).count() {
            WINDOW => start + self.levels[start..].partition_point(|&level| level <= size),
            count => start + count,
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
