//! Expectation maximisation, and the one score that sets a motif's rank, width and significance.
//!
//! The score is a variational lower bound on the log Bayes factor of "a motif" against "background
//! alone". It is the worth of the columns, the entropy of where the sites lie less the cost of
//! naming those places, and the prior of that many sites.

use std::ops::{Range, RangeInclusive};

use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::columns::Columns;
use super::matrix::{Column, Hit, Matrix};
use super::prior::Prior;
use super::sites::{Occurrence, SiteCounts};
use super::tally::{Frames, Tally};
use super::text::{FLANK, Text};
use crate::{Job, Result};

/// A motif under refinement.
#[derive(Debug, Clone)]
pub struct Candidate {
    pub columns: Vec<Column>,
    /// Whether it is held equal to its reverse complement, which halves what must be learnt.
    pub palindromic: bool,
    pub rate: f64,
    pub score: f64,
    /// The middles of its likely sites in the text, in order.
    pub middles: Vec<usize>,
}

impl Candidate {
    pub fn seed(columns: Vec<Column>, rate: f64) -> Self {
        Self {
            columns,
            palindromic: false,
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
    /// Makes it a palindrome, or drops it if it is far from one.
    Fold,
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

/// Where a finished motif lies.
pub struct Called {
    /// The sites to report, each with its sequence.
    pub sites: Vec<(usize, Hit)>,
    /// These and other strong matches, to be masked from later motifs.
    pub erased: Vec<Range<usize>>,
}

/// The sums of an E-step.
struct Expectation {
    tallies: Vec<Tally>,
    totals: SiteCounts,
    placement: f64,
    middles: Vec<usize>,
}

impl Em<'_> {
    pub fn matrix(&self, candidate: &Candidate) -> Matrix {
        Matrix::new(&candidate.columns, self.both_strands)
    }

    /// One step. The score is that of the old width. A candidate with too few sites is dropped.
    pub fn step(&self, candidate: &Candidate, shape: Shape) -> Result<Option<Candidate>> {
        let Expectation {
            tallies,
            totals,
            placement,
            middles,
        } = self.expect(candidate)?;
        if totals.sites < 1.5 {
            return Ok(None);
        }
        let evaluated = Columns::new(tallies, totals.sites, candidate.palindromic, self.prior);
        let score = evaluated.score() + placement + self.occurrence.log_prior(totals);
        let columns = match shape {
            Shape::Keep => Some(evaluated.shares(evaluated.core(), true)),
            Shape::Resize => Some(evaluated.shares(evaluated.best_run(&self.widths, score), true)),
            Shape::Widen => Some(evaluated.shares(evaluated.widest_run(*self.widths.end()), false)),
            Shape::Fold => evaluated.folded(&self.widths),
        };
        Ok(columns.map(|columns| Candidate {
            columns,
            palindromic: candidate.palindromic || shape == Shape::Fold,
            rate: self.occurrence.rate(totals),
            score,
            middles,
        }))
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
            all.totals.sites += part.totals.sites;
            all.totals.sequences += part.totals.sequences;
            all.totals.places += part.totals.places;
            all.placement += part.placement;
            all.middles.extend(part.middles);
        }
        all.middles.sort_unstable();
        all.middles.dedup();
        Ok(all)
    }

    pub fn sites(&self, candidate: &Candidate) -> Result<Called> {
        let (matrix, rate) = (self.matrix(candidate), candidate.rate);
        let (mut sites, mut erased, mut hits) = (Vec::new(), Vec::new(), Vec::new());
        let window = |hit: &Hit| hit.start..hit.start + matrix.width;
        for (sequence, span) in self.text.spans.iter().enumerate() {
            self.job.check()?;
            let places = matrix.places(self.text, sequence);
            let floor = self.occurrence.floor(rate, places);
            dispatch!(self.job.level(), simd => matrix.scan(simd, self.text, span, floor, &mut hits));
            if self.occurrence == Occurrence::AtMostOne {
                let strong = libm::log(self.occurrence.even_odds(rate, places).max(places / 2.0));
                erased.extend(
                    hits.iter()
                        .filter(|hit| f64::from(hit.log_ratio) >= strong)
                        .map(window),
                );
            }
            self.occurrence.weigh(&mut hits, matrix.width, rate, places);
            for hit in self.occurrence.call(&hits, matrix.width) {
                erased.push(window(&hit));
                sites.push((sequence, hit));
            }
        }
        Ok(Called { sites, erased })
    }
}

impl Expectation {
    fn new(width: usize) -> Self {
        Self {
            tallies: vec![Tally::default(); width + 2 * FLANK],
            totals: SiteCounts::default(),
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
        sums.totals.sequences += 1.0;
        sums.totals.places += places;
        let floor = em.occurrence.floor(rate, places);
        matrix.scan(simd, em.text, &em.text.spans[sequence], floor, &mut hits);
        sums.placement += em.occurrence.weigh(&mut hits, matrix.width, rate, places);
        for hit in &hits {
            frames.add(em.text, hit);
            sums.totals.sites += hit.weight;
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
