//! The exhaustive scan for pairs of genes that tell classes apart only together.
//!
//! A pair's gain is its chi-square against the classes, less the chi-squares of its two genes.
//! Its score is the larger of the gain on the median split and the gain on three states less an
//! offset. Every pair is screened with bit planes and `f32`, and the few that could matter are
//! scored again exactly, so no result depends on the SIMD level or the thread count.
//!
//! Time grows as genes² × samples, and memory as genes × samples.

mod collectors;
mod exact;
mod planes;
mod screen;

pub use exact::Pair;

use rustc_hash::FxHashMap;

use crate::{Job, Result, Rows, ensure};
use collectors::{BestOverall, BestPartners, Collector, Leaders};
use exact::Labelling;
use planes::Layout;

/// The most labellings that share one pass, and with it the cell sizes.
const BATCH: usize = 34;
/// A batch has fewer if their bit planes would take more memory than this.
const BATCH_BYTES: usize = 1 << 27;

/// Genes × samples, discretised in two ways.
#[derive(Debug, Clone, Copy)]
pub struct Genes<'a> {
    states: Rows<'a, u8>,
    halves: Rows<'a, u8>,
    offset: f64,
}

impl<'a> Genes<'a> {
    /// `states` holds 0, 1 and 2, and `halves` 0 and 1. A three-state gain loses `offset`.
    pub fn new(states: Rows<'a, u8>, halves: Rows<'a, u8>, offset: f64) -> Result<Self> {
        ensure!(
            (states.len(), states.width()) == (halves.len(), halves.width()),
            "the states and the median split differ in shape"
        );
        // Counts are exact in `f32` up to here.
        ensure!(
            states.width() <= 1 << 24,
            "the pair scan takes at most 16,777,216 samples"
        );
        check_states(states.values(), 3)?;
        check_states(halves.values(), 2)?;
        Ok(Self {
            states,
            halves,
            offset,
        })
    }

    fn len(&self) -> usize {
        self.states.len()
    }

    fn samples(&self) -> usize {
        self.states.width()
    }
}

fn check_states(values: &[u8], states: u8) -> Result<()> {
    let highest = values.iter().copied().max().unwrap_or(0);
    ensure!(highest < states, "a state must be below {states}");
    Ok(())
}

/// The best `top` pairs, the best first. Ties go to the earlier genes.
pub fn leading_pairs(genes: Genes, codes: &[u8], top: usize, job: &Job) -> Result<Vec<Pair>> {
    let labellings = Rows::new(codes, codes.len())?;
    // This many genes make more than `top` pairs among themselves.
    let copies = top.saturating_mul(2).isqrt() + 2;
    let scans = scan(genes, labellings, copies, job, |_| Ok(Leaders::new(top)))?;
    Ok(scans.into_iter().flat_map(Leaders::into_sorted).collect())
}

/// The best score under each row of `labellings`.
pub fn best_scores(genes: Genes, labellings: Rows<u8>, job: &Job) -> Result<Vec<f64>> {
    let scans = scan(genes, labellings, 2, job, |batch| {
        Ok(BestOverall::new(batch))
    })?;
    Ok(scans.into_iter().flat_map(|best| best.scores).collect())
}

/// Labellings × genes: each gene's best score, and the earliest partner that gives it.
pub fn best_partners(
    genes: Genes,
    labellings: Rows<u8>,
    job: &Job,
) -> Result<(Vec<f64>, Vec<u32>)> {
    let scans = scan(genes, labellings, 2, job, |batch| {
        BestPartners::new(batch, genes.len())
    })?;
    Ok(scans.into_iter().flat_map(|found| found.best).unzip())
}

/// The gain of each pair of rows of `states`.
pub fn gains(states: Rows<u8>, codes: &[u8], pairs: &[[usize; 2]]) -> Result<Vec<f64>> {
    let labelling = Labelling::new(codes, states.width())?;
    let row = |gene: usize| {
        ensure!(gene < states.len(), "there is no gene {gene}");
        check_states(states.row(gene), 3).map(|()| states.row(gene))
    };
    pairs
        .iter()
        .map(|&[a, b]| Ok(labelling.gain(row(a)?, row(b)?)))
        .collect()
}

/// Offers every pair under every labelling to a collector; there is one for each batch of labellings.
///
/// With few samples, many genes have the same states, and scoring all their ties exactly would
/// take most of the time. So a gain is skipped if both genes follow `copies` others like them,
/// whose pairs have the same gain and win the tie.
fn scan<K: Collector>(
    genes: Genes,
    labellings: Rows<u8>,
    copies: usize,
    job: &Job,
    collector: impl Fn(usize) -> Result<K> + Sync,
) -> Result<Vec<K>> {
    ensure!(genes.len() >= 2, "a pair needs at least two genes");
    let labellings: Vec<_> = labellings
        .iter()
        .map(|codes| Labelling::new(codes, genes.samples()))
        .collect::<Result<_>>()?;
    let bytes = labellings
        .iter()
        .map(|labels| Layout::bytes(labels, genes.len()));
    let at_once = (BATCH_BYTES / bytes.max().unwrap_or(1)).clamp(1, BATCH);
    let late = [genes.states, genes.halves].map(|rows| late_copies(rows, copies));
    job.begin(screen::steps(genes.len()) * labellings.len() as u64);
    labellings
        .chunks(at_once)
        .map(|batch| {
            let layout = Layout::new(genes, &late, batch, job)?;
            screen::all_pairs(genes, batch, &layout, job, || collector(batch.len()))
        })
        .collect()
}

/// Whether each row comes after `copies` identical ones.
fn late_copies(rows: Rows<u8>, copies: usize) -> Vec<bool> {
    let mut seen = FxHashMap::default();
    let is_late = |row| *seen.entry(row).and_modify(|count| *count += 1).or_insert(0) >= copies;
    rows.iter().map(is_late).collect()
}
