//! The best correlations that chance gives, from which thresholds are chosen.

use crate::correlation::extremes::{Partners, best_scores};
use crate::correlation::{Profile, Profiles, SIDE, Score, Screen};
use crate::random::Key;
use crate::{Job, Result, memory};

/// Each row's best score in the table itself, and then in each of `shuffles` copies whose rows are
/// shuffled one by one. Rows are in rank order.
pub fn best_of_rows(
    profiles: &Profiles,
    shuffles: usize,
    key: Key,
    job: &Job,
) -> Result<Vec<Option<Score>>> {
    let (measure, rows) = (profiles.measure(), profiles.ranked());
    let rounds = shuffles.saturating_add(1);
    let mut best = memory::with_capacity(rows.len().saturating_mul(rounds), "the shuffles")?;
    job.begin(Screen::tiles(rows.len()).saturating_mul(rounds as u64));
    best.extend(best_scores(measure, &rows, Partners::All, job)?);
    for shuffle in 0..shuffles {
        let stream = |rank| key.stream((shuffle * rows.len() + rank) as u64);
        let copy = Profiles::shuffled(measure, &rows, stream, job)?;
        best.extend(best_scores(measure, &copy.ranked(), Partners::All, job)?);
    }
    Ok(best)
}

/// The best score of any of `rows` with each of `shuffles` shuffled copies of `target`.
pub fn best_with_target(
    target: &Profiles,
    rows: &[Profile],
    shuffles: usize,
    key: Key,
    job: &Job,
) -> Result<Vec<Option<Score>>> {
    /// Shuffles made at a time, which bounds the memory.
    const BATCH: usize = 16 * SIDE;
    let mut best = memory::with_capacity(shuffles, "the shuffles")?;
    job.begin((shuffles.div_ceil(SIDE) * rows.len().div_ceil(SIDE)) as u64);
    for first in (0..shuffles).step_by(BATCH) {
        let count = BATCH.min(shuffles - first);
        let stream = |index| key.stream((first + index) as u64);
        let measure = target.measure();
        let copies = Profiles::shuffled(measure, &target.ranked().repeat(count), stream, job)?;
        let all = [&copies.ranked(), rows].concat();
        best.extend(best_scores(measure, &all, Partners::OfFirst(count), job)?);
    }
    Ok(best)
}
