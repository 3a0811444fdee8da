//! SIMPLE_CONSENSUS: a beam search for the alignment of one k-mer from each sequence that has the
//! most information.
//!
//! Terms are whole multiples of 10⁻¹² bits, so sums are exact and ties are real ties. The first
//! step costs the product of the first two lengths; each later one, the beam times one length.

use std::array::from_fn;
use std::cmp::Reverse;

use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;
use libm::{log2, round};
use rayon::prelude::*;

use super::screen::{MAX_PENALTY, Screen};
use super::text::Text;
use super::{Site, mirrored};
use crate::best::Best;
use crate::{Job, Result, ensure, memory};

const TICKS_PER_BIT: f64 = 1e12;

/// The settings of SIMPLE_CONSENSUS.
#[derive(Debug, Clone)]
pub struct Consensus {
    /// k, at most 100.
    pub width: usize,
    /// How many alignments are kept after each sequence.
    pub beam: usize,
    /// How many are reported.
    pub keep: usize,
    /// The background's share of A, C, G and T.
    pub shares: [f64; 4],
    /// Whether sites after the first may lie on the other strand.
    pub both_strands: bool,
}

/// One site in each sequence.
#[derive(Debug, Clone)]
pub struct Alignment {
    /// The information content.
    pub bits: f64,
    /// The sites, in the order of the sequences.
    pub sites: Vec<Site>,
}

/// An alignment with one more site than its parent. Of two children, the lesser is the better.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Child {
    score: Reverse<i64>,
    parent: usize,
    start: usize,
    reverse: bool,
}

type Counts = Vec<[u32; 4]>;

/// The best alignments, the best first.
///
/// ```
/// use genesift_core::motif::{Consensus, simple_consensus};
///
/// let settings = Consensus { width: 2, beam: 1, keep: 1, shares: [0.25; 4], both_strands: false };
/// let found = simple_consensus(&[&[0, 1, 2], &[1, 2, 3]], &settings, &Default::default()).unwrap();
/// assert_eq!((found[0].bits, found[0].sites[0].start, found[0].sites[1].start), (4.0, 1, 0));
/// ```
pub fn simple_consensus(
    sequences: &[&[u8]],
    settings: &Consensus,
    job: &Job,
) -> Result<Vec<Alignment>> {
    let width = settings.width;
    ensure!(
        (1..=100).contains(&width) && settings.beam > 0,
        "the width or the beam is out of range"
    );
    ensure!(sequences.len() >= 2, "an alignment needs two sequences");
    let text = Text::new(sequences, job)?;
    job.begin(sequences.len() as u64 - 1);

    let starts = text.spans[0]
        .clone()
        .filter(|&start| text.fits(start, width));
    let founder = |start| Child {
        score: Reverse(0),
        parent: 0,
        start,
        reverse: false,
    };
    let mut generations = vec![starts.map(founder).collect::<Vec<_>>()];
    let mut grandparents = vec![vec![[0; 4]; width]];
    for sequence in 1..sequences.len() {
        let parents = &generations[sequence - 1];
        let counts = |parent: &Child| with_site(&grandparents[parent.parent], &text, parent);
        let children = best_children(&text, sequence, parents, counts, settings, job)?;
        // Only the counts of parents with a surviving child are worth keeping.
        let mut kept = memory::filled(parents.len(), Vec::new(), "the beam")?;
        for child in &children {
            if kept[child.parent].is_empty() {
                kept[child.parent] = counts(&parents[child.parent]);
            }
        }
        grandparents = kept;
        generations.push(children);
        job.advance(1)?;
    }
    let best = generations[sequences.len() - 1]
        .iter()
        .take(settings.keep)
        .enumerate();
    Ok(best
        .map(|(rank, child)| Alignment {
            bits: child.score.0 as f64 / TICKS_PER_BIT,
            sites: ancestry(&generations, &text, rank),
        })
        .collect())
}

fn with_site(counts: &Counts, text: &Text, site: &Child) -> Counts {
    let mut counts = counts.clone();
    let width = counts.len();
    for (column, counts) in counts.iter_mut().enumerate() {
        counts[text.letter(site.start, width, site.reverse, column)] += 1;
    }
    counts
}

fn ancestry(generations: &[Vec<Child>], text: &Text, mut rank: usize) -> Vec<Site> {
    let mut sites = Vec::with_capacity(generations.len());
    for (sequence, generation) in generations.iter().enumerate().rev() {
        let Child {
            parent,
            start,
            reverse,
            ..
        } = generation[rank];
        sites.push(Site {
            sequence,
            start: start - text.spans[sequence].start,
            reverse,
        });
        rank = parent;
    }
    sites.reverse();
    sites
}

fn best_children(
    text: &Text,
    sequence: usize,
    parents: &[Child],
    counts: impl Fn(&Child) -> Counts + Sync,
    settings: &Consensus,
    job: &Job,
) -> Result<Vec<Child>> {
    // A large share of the parents for each task lets its beam fill, and the screen bite.
    let worth_a_task = 100_000usize.div_ceil(text.spans[sequence].len() + 1_000);
    let share = parents
        .len()
        .div_ceil(4 * rayon::current_num_threads())
        .max(worth_a_task);
    let in_share = |(number, parents): (usize, &[Child])| {
        let mut beam = Best::new(settings.beam);
        for (rank, parent) in (number * share..).zip(parents) {
            job.check()?;
            let table = child_scores(&counts(parent), sequence + 1, settings.shares);
            dispatch!(job.level(), simd => offer_children(simd, text, sequence, rank, &table, false, &mut beam));
            if settings.both_strands {
                let table: Vec<_> = mirrored(&table).collect();
                dispatch!(job.level(), simd => offer_children(simd, text, sequence, rank, &table, true, &mut beam));
            }
        }
        Ok(beam.into_vec())
    };
    let found: Result<Vec<_>> = parents
        .par_chunks(share)
        .enumerate()
        .map(in_share)
        .collect();
    let mut children = found?.concat();
    children.sort_unstable();
    children.truncate(settings.beam);
    children.shrink_to_fit();
    Ok(children)
}

/// The information of each column once each letter has joined it, making `sites` in all.
fn child_scores(counts: &Counts, sites: usize, shares: [f64; 4]) -> Vec<[i64; 4]> {
    let term = |count: u32, letter: usize| {
        let share = f64::from(count) / sites as f64;
        match count {
            0 => 0,
            _ => round(share * log2(share / shares[letter]) * TICKS_PER_BIT) as i64,
        }
    };
    let column = |counts: &[u32; 4]| {
        let terms: [i64; 4] = from_fn(|b| term(counts[b], b));
        from_fn(|b| terms.iter().sum::<i64>() - terms[b] + term(counts[b] + 1, b))
    };
    counts.iter().map(column).collect()
}

#[simd]
fn offer_children<S: Simd>(
    simd: S,
    text: &Text,
    sequence: usize,
    parent: usize,
    table: &[[i64; 4]],
    reverse: bool,
    beam: &mut Best<Child>,
) {
    /// The screen's steps between the best conceivable child and the worst in the beam.
    const STEPS: i64 = 120;
    const STRIDE: usize = 4096;
    let most = |column: &[i64; 4]| column.iter().fold(i64::MIN, |most, &each| most.max(each));
    let best: i64 = table.iter().map(most).sum();
    let span = &text.spans[sequence];
    for from in span.clone().step_by(STRIDE) {
        let slack = beam.worst().map_or(i64::MAX, |worst| best - worst.score.0);
        if slack < 0 {
            return;
        }
        // Penalties are rounded down, so the screen never turns away a child that belongs.
        let step = slack / STEPS + 1;
        let penalties = |column: &[i64; 4]| {
            column.map(|each| ((most(column) - each) / step).min(MAX_PENALTY.into()) as u8)
        };
        let screen = Screen::new(table.len(), table.iter().map(penalties));
        screen.passing(
            simd,
            text,
            from..span.end.min(from + STRIDE),
            STEPS as i32 + 1,
            |start| {
                let columns = table.iter().zip(&text.letters[start..]);
                let score = columns
                    .map(|(column, &letter)| column[usize::from(letter & 3)])
                    .sum();
                beam.offer(Child {
                    score: Reverse(score),
                    parent,
                    start,
                    reverse,
                });
            },
        );
    }
}
