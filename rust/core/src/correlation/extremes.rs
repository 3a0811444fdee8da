//! The best partner of each row, and the worst pair of a set.

use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

use super::{Measure, PERFECT, Profile, SIDE, Score, Screen};
use crate::{Job, Result};

/// Stands for the best score of a row that has no similarity with any other.
const NONE: Score = Score::MIN;

/// Which pairs count towards a row's best score.
#[derive(Debug, Clone, Copy)]
pub enum Partners {
    /// Every row against every other.
    All,
    /// This many leading rows, against the rest.
    OfFirst(usize),
}

/// The best score of each row that `partners` names. Advances `job` by a step per tile.
pub fn best_scores(
    measure: Measure,
    rows: &[Profile],
    partners: Partners,
    job: &Job,
) -> Result<Vec<Option<Score>>> {
    let (firsts, seconds) = match partners {
        Partners::All => (0..rows.len(), 0..rows.len()),
        Partners::OfFirst(count) => (0..count, count..rows.len()),
    };
    // A row that is not asked about counts as perfect, so that nothing can better it.
    let start = |row| if firsts.contains(&row) { NONE } else { PERFECT };
    let padded = 0..rows.len().next_multiple_of(SIDE);
    let best: Vec<AtomicI32> = padded.map(|row| start(row).into()).collect();
    let floor = |best: &AtomicI32| match best.load(Relaxed) {
        PERFECT => f32::INFINITY,
        score => rough(score),
    };
    let floors = |first: usize| {
        let side = &best[first..first + SIDE];
        std::array::from_fn(|row| floor(&side[row]))
    };
    Screen::new(measure, rows, job)?.sweep(firsts.clone(), seconds, job, |tile| {
        let hopeful = tile.may_reach(&floors(tile.top), &floors(tile.left));
        tile.each(&hopeful, job, |a, b| {
            if tile.high(a, b) >= floor(&best[a]).min(floor(&best[b]))
                && let Some(score) = measure.score(job.level(), &rows[a], &rows[b])
            {
                for row in [a, b] {
                    if score > best[row].load(Relaxed) {
                        best[row].fetch_max(score, Relaxed);
                    }
                }
            }
        })?;
        job.advance(1)
    })?;
    let scores = best[firsts].iter().map(|best| best.load(Relaxed));
    Ok(scores
        .map(|score| (score != NONE).then_some(score))
        .collect())
}

/// The least score among the pairs of `rows` that have one.
pub fn least_score(measure: Measure, rows: &[Profile], job: &Job) -> Result<Score> {
    /// Fewer rows do not repay their packing.
    const WORTH_A_SCREEN: usize = 24;
    let least = AtomicI32::new(PERFECT);
    let consider = |a: usize, b: usize| {
        if let Some(score) = measure.score(job.level(), &rows[a], &rows[b])
            && score < least.load(Relaxed)
        {
            least.fetch_min(score, Relaxed);
        }
    };
    if rows.len() < WORTH_A_SCREEN {
        for b in 0..rows.len() {
            job.check()?;
            (0..b).for_each(|a| consider(a, b));
        }
    } else {
        Screen::new(measure, rows, job)?.sweep(0..rows.len(), 0..rows.len(), job, |tile| {
            let ceiling = || rough(least.load(Relaxed));
            tile.each(&tile.may_be_below(ceiling(), tile.pairs()), job, |a, b| {
                if tile.low(a, b) < ceiling() {
                    consider(a, b);
                }
            })
        })?;
    }
    Ok(least.into_inner())
}

/// A score on the scale of a tile's bounds.
#[inline]
pub fn rough(score: Score) -> f32 {
    score as f32 * 1e-9
}
