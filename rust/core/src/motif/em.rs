//! Expectation maximisation, and the one score that sets a motif's rank, width and significance.
//!
//! The score is a variational lower bound on the log Bayes factor of "a motif" against "background
//! alone". Each column is a spacer or has letter preferences of its own, with even prior odds, so
//! that a gap of any length costs little and a motif ends at its last informative column.

use std::f64::consts::LN_2;
use std::ops::{Range, RangeInclusive};

use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::matrix::{Column, Hit, Matrix};
use super::sites::{Census, Occurrence};
use super::tally::{Frames, Prior, Tally};
use super::text::{FLANK, Text};
use crate::{Job, Result};

/// With thousands of sites the faintest bias is certain. An end column must also give this many
/// nats per site.
const FAINT: f64 = 0.05;

/// A motif under refinement.
#[derive(Debug, Clone)]
pub struct Candidate {
    pub columns: Vec<Column>,
    pub rate: f64,
    pub score: f64,
    /// The middles of its likely sites in the text, in order.
    pub middles: Vec<usize>,
}

impl Candidate {
    pub fn seed(columns: Vec<Column>, rate: f64) -> Self {
        Self {
            columns,
            rate,
            score: f64::NEG_INFINITY,
            middles: Vec::new(),
        }
    }
}

/// What a step does to the columns.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Keep,
    /// Takes the run of columns, flanks included, with the most evidence.
    Resize,
    /// Takes in the flanks and treats no column as a spacer, to let weak columns gather sites.
    Widen,
}

/// The leading sequences of a text, and the model to fit to them.
#[derive(Debug, Clone)]
pub struct Em<'a> {
    pub text: &'a Text,
    pub sequences: usize,
    pub prior: Prior,
    pub occurrence: Occurrence,
    pub both_strands: bool,
    pub widths: RangeInclusive<usize>,
    pub job: &'a Job,
}

/// The sums of an E-step.
struct Expectation {
    tallies: Vec<Tally>,
    census: Census,
    placement: f64,
    middles: Vec<usize>,
}

impl Em<'_> {
    pub fn matrix(&self, candidate: &Candidate) -> Matrix {
        Matrix::new(&candidate.columns, self.prior.shares, self.both_strands)
    }

    /// One step. The score is that of the old width. A candidate with too few sites is dropped.
    pub fn step(&self, candidate: &Candidate, shape: Shape) -> Result<Option<Candidate>> {
        let Expectation {
            tallies,
            census,
            placement,
            middles,
        } = self.expect(candidate)?;
        if census.sites < 1.5 {
            return Ok(None);
        }
        let evidence: Vec<f64> = tallies
            .iter()
            .map(|tally| self.prior.evidence(tally))
            .collect();
        let core = FLANK..tallies.len() - FLANK;
        let columns: f64 = evidence[core.clone()].iter().map(|&each| worth(each)).sum();
        let score = columns + placement + self.occurrence.log_prior(census);
        let covered = |at: &usize| tallies[*at].cover() >= census.sites / 2.0;
        let open = (0..core.start).find(covered).unwrap_or(core.start)
            ..(core.end..tallies.len())
                .rfind(covered)
                .map_or(core.end, |at| at + 1);
        let kept = match shape {
            Shape::Keep => core,
            Shape::Resize => {
                let lost = |at: usize| score.max(0.0) * (1.0 - tallies[at].cover() / census.sites);
                self.best_run(&evidence, open, FAINT * census.sites, lost)
                    .unwrap_or(core)
            }
            Shape::Widen => {
                let spare = self.widths.end().saturating_sub(core.len());
                open.start.max(core.start.saturating_sub(spare / 2))
                    ..open.end.min(core.end + spare.div_ceil(2))
            }
        };
        let column =
            |at: usize| (shape == Shape::Widen || evidence[at] > 0.0).then_some(tallies[at].counts);
        Ok(Some(Candidate {
            columns: kept.map(column).collect(),
            rate: self.occurrence.rate(census),
            score,
            middles,
        }))
    }

    /// The best run of columns within `open`. Ending at a column forfeits the evidence `lost`
    /// with the sites that do not reach it, and `faint`.
    fn best_run(
        &self,
        evidence: &[f64],
        open: Range<usize>,
        faint: f64,
        lost: impl Fn(usize) -> f64,
    ) -> Option<Range<usize>> {
        let mut best = (f64::NEG_INFINITY, None);
        for first in open.clone() {
            let mut total = -lost(first);
            for last in first..open.end {
                total += worth(evidence[last] - faint);
                if self.widths.contains(&(last + 1 - first)) && total - lost(last) > best.0 {
                    best = (total - lost(last), Some(first..last + 1));
                }
            }
        }
        best.1
    }

    fn expect(&self, candidate: &Candidate) -> Result<Expectation> {
        let matrix = self.matrix(candidate);
        let in_batch = |batch| {
            self.job.check()?;
            Ok(
                dispatch!(self.job.level(), simd => expect(simd, self, &matrix, candidate.rate, batch)),
            )
        };
        let parts: Result<Vec<_>> = self
            .text
            .batches(self.sequences)
            .into_par_iter()
            .map(in_batch)
            .collect();
        let mut all = Expectation::new(matrix.width);
        for part in parts? {
            for (tally, more) in all.tallies.iter_mut().zip(part.tallies) {
                *tally += more;
            }
            all.census.sites += part.census.sites;
            all.census.sequences += part.census.sequences;
            all.census.places += part.census.places;
            all.placement += part.placement;
            all.middles.extend(part.middles);
        }
        all.middles.sort_unstable();
        all.middles.dedup();
        Ok(all)
    }

    /// The sites to report, each with its sequence, and every window to hide from later motifs.
    pub fn sites(&self, candidate: &Candidate) -> Result<(Vec<(usize, Hit)>, Vec<Range<usize>>)> {
        let (matrix, rate) = (self.matrix(candidate), candidate.rate);
        let (mut sites, mut spent, mut hits) = (Vec::new(), Vec::new(), Vec::new());
        let window = |hit: &Hit| hit.start..hit.start + matrix.width;
        for (sequence, span) in self.text.spans.iter().enumerate() {
            self.job.check()?;
            let places = matrix.places(self.text, sequence);
            let floor = self.occurrence.floor(rate, places);
            dispatch!(self.job.level(), simd => matrix.scan(simd, self.text, span, floor, &mut hits));
            if self.occurrence == Occurrence::AtMostOne {
                let strong = libm::log(self.occurrence.even_odds(rate, places).max(places / 2.0));
                spent.extend(
                    hits.iter()
                        .filter(|hit| f64::from(hit.log_ratio) >= strong)
                        .map(window),
                );
            }
            self.occurrence.weigh(&mut hits, matrix.width, rate, places);
            for hit in self.occurrence.call(&hits, matrix.width) {
                spent.push(window(&hit));
                sites.push((sequence, hit));
            }
        }
        Ok((sites, spent))
    }
}

/// What a column adds to the score, as a spacer or not, whichever is likelier.
fn worth(evidence: f64) -> f64 {
    evidence.max(0.0) - LN_2
}

impl Expectation {
    fn new(width: usize) -> Self {
        Self {
            tallies: vec![Tally::default(); width + 2 * FLANK],
            census: Census::default(),
            placement: 0.0,
            middles: Vec::new(),
        }
    }
}

#[simd]
fn expect<S: Simd>(
    simd: S,
    em: &Em,
    matrix: &Matrix,
    rate: f64,
    batch: Range<usize>,
) -> Expectation {
    let mut sums = Expectation::new(matrix.width);
    let (mut frames, mut hits, mut added) = (Frames::new(), Vec::new(), 0);
    for sequence in batch {
        let places = matrix.places(em.text, sequence);
        if places == 0.0 {
            continue;
        }
        sums.census.sequences += 1.0;
        sums.census.places += places;
        let floor = em.occurrence.floor(rate, places);
        matrix.scan(simd, em.text, &em.text.spans[sequence], floor, &mut hits);
        sums.placement += em.occurrence.weigh(&mut hits, matrix.width, rate, places);
        for hit in &hits {
            frames.add(em.text, hit);
            sums.census.sites += hit.weight;
            if hit.weight > 0.3 {
                sums.middles.push(hit.start + matrix.width / 2);
            }
            // Single precision holds only so many terms.
            added += 1;
            if added % 1024 == 0 {
                frames.drain_into(&mut sums.tallies);
            }
        }
    }
    frames.drain_into(&mut sums.tallies);
    sums
}
