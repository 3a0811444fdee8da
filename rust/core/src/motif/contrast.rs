//! Whether a motif is enriched in the sequences over their controls.
//!
//! A matrix that was fitted to the sequences matches them better than any others, so it cannot be
//! tested on them as it is. Its consensus can: there are few enough patterns to allow for all.

use std::array::from_fn;

use libm::{expm1, lgamma, log, log1p};

use super::controls::Reference;
use super::em::Candidate;
use super::patterns::{LEVELS, Sample, Symbol, consensus};
use super::words::divergence;
use crate::{Job, Result};

/// Matches must be this many times as dense as in the controls, whatever their number.
const MIN_ENRICHMENT: f64 = 2.0;

/// If this share of the controls match, they no longer tell how dense their matches are.
const SATURATED: f64 = 0.9;

/// What it costs, in nats, to have taken the best of a matrix's patterns.
const CHOICE_COST: f64 = 3.0;

/// The score of a motif that has no pattern.
const NO_EVIDENCE: f64 = -20.0;

/// Fewer columns than this are no pattern.
const MIN_COLUMNS: usize = 4;

/// The sequences and their controls, ready to be compared.
pub struct Contrast<'a> {
    pub own: Sample<'a>,
    pub controls: &'a Reference<'a>,
    pub both_strands: bool,
}

/// How many of some pieces hold a match, and how many matches their letters give each by chance.
#[derive(Debug, Clone, Copy)]
struct Observed {
    matched: f64,
    pieces: f64,
    places: f64,
    chance: f64,
}

impl Contrast<'_> {
    /// The better of two cases for a motif, in nats, from about `letters` of each set.
    ///
    /// One is that a pattern is enriched, less the cost of naming it among all patterns. The other
    /// is the motif's score against the background, less what the controls have of it too: this
    /// finds wide motifs in few sequences, where no pattern can repay its cost.
    pub fn score(&self, candidate: &Candidate, letters: usize, job: &Job) -> Result<f64> {
        let pattern = consensus(&candidate.columns, &self.own.shares);
        let own = self.observe(&self.own, &pattern, letters, job)?;
        let others = self.observe(&self.controls.sample, &pattern, letters, job)?;
        let sites = candidate.middles.len() as f64;
        let mut by_pattern = NO_EVIDENCE;
        let mut typical: Option<(f64, f64)> = None;
        for (last, (own, others)) in own.iter().zip(&others).enumerate().skip(MIN_COLUMNS - 1) {
            let cost = cost(&pattern[..=last]);
            for (own, others) in own.iter().zip(others) {
                // A pattern that is commoner only because its letters are is no motif.
                let ratio = own.places / others.places;
                let evidence = |ratio| enrichment_evidence(own, others, ratio);
                let adjusted = evidence(ratio * (own.chance / others.chance).max(1.0));
                by_pattern = by_pattern.max(adjusted - cost);
                let is_typical = own.matched >= sites.min(own.pieces) / 2.0;
                if is_typical && evidence(ratio) > typical.map_or(0.0, |(best, _)| best) {
                    typical = Some((evidence(ratio), others.log_excess()));
                }
            }
        }
        let by_background = typical.map_or(f64::NEG_INFINITY, |(evidence, log_excess)| {
            (candidate.score - sites * log_excess).min(evidence - CHOICE_COST)
        });
        Ok(by_pattern.max(by_background))
    }

    fn observe(
        &self,
        sample: &Sample,
        pattern: &[Symbol],
        letters: usize,
        job: &Job,
    ) -> Result<Vec<[Observed; LEVELS]>> {
        let found = sample.matched(pattern, self.both_strands, letters, job)?;
        let strands = 1.0 + f64::from(self.both_strands);
        let places = strands * (sample.length + 1.0 - width(pattern) as f64).max(1.0);
        let mut within = [1.0; LEVELS];
        let extend = |(symbol, matched): (&Symbol, &[f64; LEVELS])| {
            let share = symbol.share(&sample.shares);
            let fewer = |level: usize| level.checked_sub(1).map_or(0.0, |fewer| within[fewer]);
            within = from_fn(|level| share * within[level] + (1.0 - share) * fewer(level));
            from_fn(|level| Observed {
                matched: matched[level],
                pieces: found.pieces,
                places,
                chance: within[level],
            })
        };
        Ok(pattern.iter().zip(&found.by_prefix).map(extend).collect())
    }
}

impl Observed {
    /// Matches per piece, if they fall at random.
    fn density(&self) -> f64 {
        -log1p(-self.matched / (self.pieces + 0.5))
    }

    /// ln of how many times as many matches there are as chance gives, or 0 if there are fewer.
    fn log_excess(&self) -> f64 {
        let expected = self.pieces * self.places * self.chance;
        log((self.pieces * self.density() + 1.0) / (expected + 1.0)).max(0.0)
    }
}

/// The log likelihood ratio of two shares against one, where a piece of `own` would hold `ratio`
/// times as many matches as a control if neither had a motif.
fn enrichment_evidence(own: &Observed, others: &Observed, ratio: f64) -> f64 {
    let expected = ratio * others.density();
    if own.density() <= MIN_ENRICHMENT * expected || others.matched >= SATURATED * others.pieces {
        return 0.0;
    }
    let (seen, usual) = (own.matched / own.pieces, -expm1(-expected));
    let controls = others.pieces / ratio.max(1.0);
    let pooled = (own.matched + controls * usual) / (own.pieces + controls);
    own.pieces * divergence(seen, pooled) + controls * divergence(usual, pooled)
}

fn width(pattern: &[Symbol]) -> usize {
    let positions = pattern.iter().map(|symbol| symbol.position);
    positions.clone().max().unwrap_or(0) + 1 - positions.min().unwrap_or(0)
}

/// The length of a pattern's description: its letters, and where between its ends the gaps are.
fn cost(pattern: &[Symbol]) -> f64 {
    let inner = pattern.len().saturating_sub(2) as f64;
    let gaps = width(pattern).saturating_sub(pattern.len()) as f64;
    let layouts = lgamma(inner + gaps + 1.0) - lgamma(inner + 1.0) - lgamma(gaps + 1.0);
    layouts + pattern.iter().map(|symbol| symbol.cost()).sum::<f64>()
}
