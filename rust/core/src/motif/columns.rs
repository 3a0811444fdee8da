//! The M-step: which columns a motif has, and what they are worth.

use std::ops::{Range, RangeInclusive};

use super::matrix::Column;
use super::prior::{Prior, worth};
use super::tally::Tally;
use super::text::FLANK;

/// A column must give a nat of evidence to hold a motif open. With thousands of sites the faintest
/// bias is certain, so it must also give this much for each site past the first few.
const MIN_EVIDENCE_PER_SITE: f64 = 0.12;
const FREE_SITES: f64 = 20.0;

/// A column is scanned as a spacer if its evidence is below this. One in doubt keeps its shares,
/// so that it can still gather sites.
const SPACER: f64 = -1.0;

/// −ln of the prior odds of an exact palindrome: 1 to 20.
const PALINDROME: f64 = 3.0;

/// The tallies of a motif and its flanks, evaluated.
pub struct Columns {
    tallies: Vec<Tally>,
    sites: f64,
    palindromic: bool,
    /// The tallies that set the shares: in a palindrome, each is pooled with its opposite.
    pooled: Vec<Tally>,
    evidence: Vec<f64>,
    prior: Prior,
}

impl Columns {
    pub fn new(tallies: Vec<Tally>, sites: f64, palindromic: bool, prior: Prior) -> Self {
        let mut pooled = tallies.clone();
        if palindromic {
            for (tally, opposite) in pooled.iter_mut().zip(tallies.iter().rev()) {
                *tally += opposite.mirrored();
            }
            if tallies.len() % 2 == 1 {
                pooled[tallies.len() / 2].halve();
            }
        }
        let evidence = pooled.iter().map(|tally| prior.evidence(tally)).collect();
        Self {
            tallies,
            sites,
            palindromic,
            pooled,
            evidence,
            prior,
        }
    }

    /// The motif's own columns.
    pub fn core(&self) -> Range<usize> {
        FLANK..self.tallies.len() - FLANK
    }

    /// What the motif's own columns add to its score.
    pub fn score(&self) -> f64 {
        let columns: f64 = self.core().map(|at| self.worth(at, 0.0)).sum();
        columns - if self.palindromic { PALINDROME } else { 0.0 }
    }

    /// These columns as letter shares and, if allowed, as spacers.
    pub fn shares(&self, kept: Range<usize>, spacers: bool) -> Vec<Column> {
        let column = |at: usize| {
            (!spacers || self.evidence[at] > SPACER)
                .then(|| self.prior.smoothed(self.pooled[at].counts))
        };
        kept.map(column).collect()
    }

    /// The run of columns that is worth most. Ending at a column forfeits the part of the `score`
    /// that comes from sites too near the end of a sequence to reach it.
    pub fn best_run(&self, widths: &RangeInclusive<usize>, score: f64) -> Range<usize> {
        let (open, len) = (self.open(), self.tallies.len());
        let lost = |at: usize| score.max(0.0) * (1.0 - self.tallies[at].cover() / self.sites);
        let penalty = 1.0 + MIN_EVIDENCE_PER_SITE * (self.sites - FREE_SITES).max(0.0);
        let worths: Vec<_> = (0..len).map(|at| self.worth(at, penalty)).collect();
        let mut best = (f64::NEG_INFINITY, self.core());
        for first in open.clone() {
            let mut total = -lost(first);
            for (last, worth) in (first..open.end).zip(&worths[first..]) {
                total += worth;
                let allowed = widths.contains(&(last + 1 - first))
                    && (!self.palindromic || first + last + 1 == len);
                if allowed && total - lost(last) > best.0 {
                    best = (total - lost(last), first..last + 1);
                }
            }
        }
        best.1
    }

    /// The motif with as much of its flanks as the `widest` width allows.
    pub fn widest_run(&self, widest: usize) -> Range<usize> {
        let (open, core) = (self.open(), self.core());
        let spare = widest.saturating_sub(core.len());
        open.start.max(core.start.saturating_sub(spare / 2))
            ..open.end.min(core.end + spare.div_ceil(2))
    }

    /// The columns around the best axis of symmetry, each pooled with its opposite, unless less
    /// than half of the motif has a mirror image.
    pub fn folded(&self, widths: &RangeInclusive<usize>) -> Option<Vec<Column>> {
        let open = self.open();
        let similarity = |a: &Tally, b: &Tally| {
            let excess =
                |tally: &Tally, b: usize| tally.counts[b] - tally.cover() * self.prior.shares[b];
            (0..4)
                .map(|letter| excess(a, letter) * excess(b, letter))
                .sum::<f64>()
        };
        let opposites = |run: &Range<usize>| {
            let run = &self.tallies[run.clone()];
            run.iter().zip(run.iter().rev().map(Tally::mirrored))
        };
        let around = |axis: usize| {
            let first = open
                .start
                .max(axis.saturating_sub(open.end))
                .max(axis.saturating_sub(*widths.end()).div_ceil(2));
            first..axis - first
        };
        let runs = (2 * open.start..2 * open.end)
            .map(around)
            .filter(|run| widths.contains(&run.len()));
        let symmetry =
            |run: &Range<usize>| opposites(run).map(|(a, b)| similarity(a, &b)).sum::<f64>();
        let (most, run) = runs
            .map(|run| (symmetry(&run), run))
            .max_by(|a, b| a.0.total_cmp(&b.0))?;
        let whole: f64 = self.tallies[self.core()]
            .iter()
            .map(|tally| similarity(tally, tally))
            .sum();
        let pool = |(tally, mut opposite): (&Tally, Tally)| {
            opposite += *tally;
            Some(self.prior.smoothed(opposite.counts))
        };
        (most > whole / 2.0).then(|| opposites(&run).map(pool).collect())
    }

    /// The core, and the flanking columns that at least half of the sites reach.
    fn open(&self) -> Range<usize> {
        let reached = |tally: &Tally| tally.cover() >= self.sites / 2.0;
        let core = self.core();
        let first = self.tallies[..core.start].iter().position(reached);
        let more = self.tallies[core.end..].iter().rposition(reached);
        first.unwrap_or(core.start)..core.end + more.map_or(0, |at| at + 1)
    }

    /// A column's worth, less `penalty` nats. Opposite columns of a palindrome split theirs.
    fn worth(&self, at: usize, penalty: f64) -> f64 {
        let paired = self.palindromic && 2 * at + 1 != self.tallies.len();
        let columns = if paired { 2.0 } else { 1.0 };
        worth(self.evidence[at] - penalty * columns) / columns
    }
}
