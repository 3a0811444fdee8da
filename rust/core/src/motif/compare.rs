//! The known motifs that a motif resembles, over all offsets and both strands.
//!
//! The score and its null distribution follow Tomtom (Gupta et al. 2007; Tanaka et al. 2011). Two
//! columns score the median distance from the query's column to any known one, less their own
//! distance. Under the null, the columns of a known motif are drawn independently. Distances are
//! whole numbers, so that sums are exact and their distributions are plain convolutions.

use std::array::from_fn;
use std::ops::Range;

use fearless_simd::{dispatch, f32x8, prelude::*};
use fearless_simd_macros::simd;
use libm::expm1;
use rayon::prelude::*;

use super::mirrored;
use crate::best::Best;
use crate::{Job, Result, ensure};

/// The letter shares of a column.
pub type Shares = [f32; 4];

const LANES: usize = 8;

/// Steps to a distance of 1. No two columns are farther apart than √2.
const STEPS: f32 = 32.0;
const DISTANCES: usize = 46;

/// One column from each of several motifs, by letter, in steps.
type Packed = [[f32; LANES]; 4];

/// Known motifs, laid out to be compared with.
#[derive(Debug)]
pub struct Collection {
    /// Motifs of one width side by side, the narrowest first: their positions and columns.
    groups: Vec<(Vec<usize>, Vec<Packed>)>,
    null_columns: Vec<Packed>,
    size: usize,
}

/// The best alignment of a query with a known motif.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Match {
    /// The bits of the number of matches as good that chance gives in the whole collection.
    expected: u64,
    /// The position of the known motif in the collection.
    pub known: usize,
    /// The column of the query at which the known motif begins, after any reversal.
    pub offset: isize,
    /// Whether it is the known motif's reverse complement that matches.
    pub reverse: bool,
}

impl Match {
    /// The probability of a match as good anywhere in the collection.
    pub fn p_value(&self) -> f64 {
        -expm1(-f64::from_bits(self.expected))
    }
}

impl Collection {
    /// Under the null, every column is one of `null_columns`.
    pub fn new(motifs: &[&[Shares]], null_columns: &[Shares]) -> Result<Self> {
        ensure!(null_columns.len() >= LANES, "too few columns for a null");
        ensure!(
            motifs.iter().all(|motif| !motif.is_empty()),
            "a motif has no columns"
        );
        let mut order: Vec<_> = (0..motifs.len()).collect();
        order.sort_by_key(|&known| motifs[known].len());
        let group = |members: &[usize]| {
            let column = |at| packed(|lane| motifs[members[lane % members.len()]][at]);
            (
                members.to_vec(),
                (0..motifs[members[0]].len()).map(column).collect(),
            )
        };
        let by_width = order.chunk_by(|&a, &b| motifs[a].len() == motifs[b].len());
        let null_columns = null_columns.chunks_exact(LANES);
        Ok(Self {
            groups: by_width
                .flat_map(|same| same.chunks(LANES))
                .map(group)
                .collect(),
            null_columns: null_columns.map(|each| packed(|lane| each[lane])).collect(),
            size: motifs.len(),
        })
    }

    /// The `keep` best matches of each query, the best first.
    pub fn compare(
        &self,
        queries: &[&[Shares]],
        both_strands: bool,
        keep: usize,
        job: &Job,
    ) -> Result<Vec<Vec<Match>>> {
        ensure!(
            queries.iter().all(|query| !query.is_empty()),
            "a motif has no columns"
        );
        job.begin(queries.len() as u64);
        let compare = |query: &&[Shares]| {
            job.advance(1)?;
            let forward: Vec<_> = query
                .iter()
                .map(|column| column.map(|share| share * STEPS))
                .collect();
            let strands = [forward.clone(), mirrored(&forward).collect()];
            let strands = &strands[..1 + usize::from(both_strands)];
            Ok(dispatch!(job.level(), simd => best_matches(simd, self, strands, keep)))
        };
        queries.par_iter().map(compare).collect()
    }
}

fn packed(column: impl Fn(usize) -> Shares) -> Packed {
    from_fn(|letter| from_fn(|lane| column(lane)[letter] * STEPS))
}

#[simd]
fn best_matches<S: Simd>(
    simd: S,
    collection: &Collection,
    strands: &[Vec<Shares>],
    keep: usize,
) -> Vec<Match> {
    let null = Null::new(simd, &collection.null_columns, strands);
    let tests = (collection.size * strands.len()) as f64;
    let query_width = strands[0].len() as isize;
    let mut best = Best::<Match>::new(keep);
    // Among motifs of one width, a score that has failed to make the list need not be tried again.
    let mut failed = (0, f32::MIN);
    for (members, columns) in &collection.groups {
        let width = columns.len();
        let [scores, offsets, reversed] = align(simd, strands, &null, columns);
        for (lane, &known) in members.iter().enumerate() {
            if (width, scores[lane]) <= failed {
                continue;
            }
            let (offset, reverse) = (offsets[lane] as isize, reversed[lane] > 0.0);
            let found = Match {
                expected: (tests * null.expected(width, scores[lane])).to_bits(),
                known,
                offset: if reverse {
                    query_width - width as isize - offset
                } else {
                    offset
                },
                reverse,
            };
            if best.worst().is_some_and(|worst| found > *worst) {
                failed = (width, scores[lane]);
            }
            best.offer(found);
        }
    }
    let mut matches = best.into_vec();
    matches.sort_unstable();
    matches
}

/// For each of the motifs in `columns`: its best score, and the offset and strand of the query.
#[inline(always)]
fn align<S: Simd>(
    simd: S,
    strands: &[Vec<Shares>],
    null: &Null,
    columns: &[Packed],
) -> [[f32; LANES]; 3] {
    let mut best = [f32x8::splat(simd, f32::MIN); 3];
    for (strand, query) in strands.iter().enumerate() {
        for (offset, span) in overlaps(query.len(), columns.len()) {
            let known = &columns[(span.start as isize - offset) as usize..];
            let forward = match strand {
                0 => span.clone(),
                _ => query.len() - span.end..query.len() - span.start,
            };
            let mut score = f32x8::splat(simd, null.median(&forward));
            for (column, known) in query[span].iter().zip(known) {
                score -= distance(simd, column, known);
            }
            let better = score.simd_gt(best[0]);
            best = [
                better.select(score, best[0]),
                better.select(f32x8::splat(simd, offset as f32), best[1]),
                better.select(f32x8::splat(simd, strand as f32), best[2]),
            ];
        }
    }
    [best[0].to_array(), best[1].to_array(), best[2].to_array()]
}

/// Every offset of a known motif, with the columns of the query that it covers.
#[inline(always)]
fn overlaps(query: usize, known: usize) -> impl Iterator<Item = (isize, Range<usize>)> {
    (1..query + known).map(move |end| {
        (
            end as isize - known as isize,
            end.saturating_sub(known)..end.min(query),
        )
    })
}

/// Euclidean distances, in whole steps.
#[inline(always)]
fn distance<S: Simd>(simd: S, column: &Shares, known: &Packed) -> f32x8<S> {
    // Adding this leaves no room for a fraction, which rounds alike on every processor.
    const ROUNDER: f32 = (1 << 23) as f32;
    let a = f32x8::from_slice(simd, &known[0]) - column[0];
    let c = f32x8::from_slice(simd, &known[1]) - column[1];
    let g = f32x8::from_slice(simd, &known[2]) - column[2];
    let t = f32x8::from_slice(simd, &known[3]) - column[3];
    ((a * a + t * t) + (c * c + g * g)).sqrt() + ROUNDER - ROUNDER
}

/// The distances from a query's columns to those of an unrelated motif.
struct Null {
    /// The running total of the columns' median distances.
    medians: Vec<f32>,
    /// By first column and width less one: the distribution function of their summed distance.
    cumulative: Vec<Vec<Vec<f64>>>,
}

impl Null {
    #[inline(always)]
    fn new<S: Simd>(simd: S, null_columns: &[Packed], strands: &[Vec<Shares>]) -> Self {
        let width = strands[0].len();
        let (mut medians, mut columns) = (vec![0.0], Vec::with_capacity(width));
        for at in 0..width {
            // A histogram for each lane, so that no count waits for the one before.
            let mut counts = [[0u32; 64]; LANES];
            for (query, at) in strands.iter().zip([at, width - 1 - at]) {
                for known in null_columns {
                    let steps = distance(simd, &query[at], known) + (1 << 23) as f32;
                    for (counts, steps) in counts.iter_mut().zip(steps.to_array()) {
                        counts[steps.to_bits() as usize % 64] += 1;
                    }
                }
            }
            // Half a count more, as a sample of columns does not hold every one.
            let counts: [f64; DISTANCES] = from_fn(|steps| {
                0.5 + f64::from(counts.iter().map(|lane| lane[steps]).sum::<u32>())
            });
            let total: f64 = counts.iter().sum();
            let shares = counts.map(|count| count / total);
            let median = running_total(&shares).partition_point(|&share| share < 0.5);
            medians.push(medians[at] + median as f32);
            columns.push(shares);
        }
        let mut cumulative = Vec::with_capacity(width);
        for first in 0..width {
            let (mut sum, mut spans) = (vec![1.0], Vec::with_capacity(width - first));
            for column in &columns[first..] {
                sum = convolved(&sum, column);
                spans.push(running_total(&sum));
            }
            cumulative.push(spans);
        }
        Self {
            medians,
            cumulative,
        }
    }

    #[inline(always)]
    fn median(&self, span: &Range<usize>) -> f32 {
        self.medians[span.end] - self.medians[span.start]
    }

    /// At how many offsets of one strand an unrelated motif of this width reaches `score`.
    fn expected(&self, width: usize, score: f32) -> f64 {
        let at_offset = |(_, span): (isize, Range<usize>)| {
            let allowed = self.median(&span) - score;
            let cumulative = &self.cumulative[span.start][span.len() - 1];
            (allowed >= 0.0).then(|| cumulative.get(allowed as usize).map_or(1.0, |&share| share))
        };
        overlaps(self.cumulative.len(), width)
            .filter_map(at_offset)
            .sum()
    }
}

#[inline(always)]
fn convolved(sum: &[f64], column: &[f64; DISTANCES]) -> Vec<f64> {
    const CHUNK: usize = 16;
    let length = sum.len() + DISTANCES - 1;
    let padded = [&[0.0; DISTANCES - 1], sum, &[0.0; DISTANCES + CHUNK]].concat();
    let mut next = Vec::with_capacity(length + CHUNK);
    for first in (0..length).step_by(CHUNK) {
        let mut totals = [0.0; CHUNK];
        for (window, share) in padded[first..].windows(CHUNK).zip(column.iter().rev()) {
            for (total, earlier) in totals.iter_mut().zip(window) {
                *total += share * earlier;
            }
        }
        next.extend(totals);
    }
    next.truncate(length);
    next
}

fn running_total(shares: &[f64]) -> Vec<f64> {
    let mut total = 0.0;
    let add = |share: &f64| {
        total += share;
        total
    };
    shares.iter().map(add).collect()
}
