//! Scans for pairs and triples of genes that tell classes apart only together.
//!
//! L(S) is the G² of the classes against the cells of a set's states, and the set's gain is L(S)
//! less the largest L(S − g) + L(g) over its genes g. One kernel serves every scan: it grows a seed
//! of one or two genes by 128 partners at a time. It screens them with bounds, and scores the few
//! that could matter in integers, so no result depends on the SIMD level or the thread count.
//!
//! Time grows as sets × samples, and memory as genes × samples.

mod alone;
mod counts;
mod exact;
mod leaders;
mod scan;
mod screen;
mod seed;

use std::cmp::Reverse;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::{Job, Result, Rows, ensure, memory};
use exact::{Labelling, Score, Scorer};
use leaders::{Leaders, Scored, UNUSED};
use scan::{Scan, Table};
use seed::Seed;

/// Labellings share a pass, and with it the cells' totals, up to this many classes in all.
const CLASSES_PER_PASS: usize = 128;
const SEEDS_PER_TASK: usize = 32;

/// Sets of one size with their gains, the best first. Ties go to the earlier genes.
#[derive(Debug, Default, Clone, PartialEq)]
pub struct Sets {
    /// The positions of each set's genes, in order, set after set.
    pub genes: Vec<u32>,
    /// The gain of each set.
    pub gains: Vec<f64>,
}

/// The sets that a scan tries.
#[derive(Debug, Clone, Copy)]
pub enum Search<'a> {
    /// Every `stride`-th gene with each later one.
    Pairs {
        /// With 1, these are all pairs.
        stride: usize,
    },
    /// Every `stride`-th pair with each later gene.
    Triples {
        /// With 1, these are all triples.
        stride: usize,
    },
    /// Each of these pairs with each other gene.
    Grown(&'a [[u32; 2]]),
}

impl Search<'_> {
    /// The number of genes in a set.
    pub fn set_size(&self) -> usize {
        if let Self::Pairs { .. } = self { 2 } else { 3 }
    }

    fn seeds(&self, genes: &[u32]) -> Vec<Seed> {
        let ordered = |genes, last: u32| Seed {
            genes,
            first_partner: last + 1,
        };
        match *self {
            Self::Pairs { stride } => (genes.iter().step_by(stride.max(1)))
                .map(|&a| ordered([a, UNUSED], a))
                .collect(),
            Self::Triples { stride } => (genes.iter().enumerate())
                .flat_map(|(at, &a)| genes[at + 1..].iter().map(move |&b| ordered([a, b], b)))
                .step_by(stride.max(1))
                .collect(),
            Self::Grown(pairs) => pairs.iter().map(|&genes| with_any_gene(genes)).collect(),
        }
    }
}

/// The best `top` sets under each labelling, of those whose gain reaches its floor.
///
/// `states` is genes × samples, each 0, 1 or 2, and `labellings` has a class for each sample.
pub fn leading_sets(
    states: Rows<u8>,
    labellings: Rows<u8>,
    search: Search,
    top: usize,
    floors: &[f64],
    job: &Job,
) -> Result<Vec<Sets>> {
    ensure!(
        floors.len() == labellings.len(),
        "each labelling needs a floor"
    );
    if let Search::Grown(pairs) = search {
        check_genes(states, pairs.as_flattened())?;
    }
    let partners = first_copies(states, top.saturating_add(search.set_size()));
    let seeds = search.seeds(&partners);
    job.begin(steps(states, &seeds) * labellings.len() as u64);
    let mut found = Vec::new();
    in_passes(states, &partners, labellings, job, |scan, scorer, count| {
        let leaders = |&floor: &f64| Leaders::new(top, (floor / scorer.unit) as Score);
        let empty: Vec<_> = floors[found.len()..][..count].iter().map(leaders).collect();
        for leaders in grow_all(scan, states, &seeds, &empty, job)? {
            found.push(as_sets(leaders.sets, search.set_size(), scorer));
        }
        Ok(())
    })?;
    Ok(found)
}

/// Under each labelling, each gene's best pair, in the order of the genes.
pub fn best_pairs(states: Rows<u8>, labellings: Rows<u8>, job: &Job) -> Result<Vec<Sets>> {
    ensure!(states.len() >= 2, "a pair needs at least two genes");
    job.begin((states.len() * labellings.len()) as u64);
    let (partners, mut found) = (first_copies(states, 2), Vec::new());
    in_passes(states, &partners, labellings, job, |scan, scorer, count| {
        let of_gene = |gene| {
            let mut leaders = vec![Leaders::new(1, Score::MIN); count];
            scan.grow(&[with_any_gene([gene, UNUSED])], &mut leaders, job)?;
            job.advance(count as u64)?;
            Ok(leaders.iter().map(|leader| leader.bar).collect())
        };
        let genes = (0..states.len() as u32).into_par_iter();
        let best: Vec<Vec<_>> = genes.map(of_gene).collect::<Result<_>>()?;
        found.extend((0..count).map(|at| as_sets(best.iter().map(|gene| gene[at]), 2, scorer)));
        Ok(())
    })?;
    Ok(found)
}

/// Labellings × genes: the G² of each gene alone.
pub fn gene_scores(states: Rows<u8>, labellings: Rows<u8>, job: &Job) -> Result<Vec<f64>> {
    check_states(states.values())?;
    let genes: Vec<_> = (0..states.len() as u32).collect();
    let (tiles, scorer) = (
        counts::tiles(states, &genes, job)?,
        Scorer::new(states.width()),
    );
    let tiles = Rows::new(&tiles, states.width())?;
    let mut scores = memory::with_capacity(labellings.len() * genes.len(), "the genes' scores")?;
    for codes in labellings.iter() {
        let labelling = Labelling::new(codes, states.width())?;
        let alone = alone::alone::<u32, 2>(tiles, &labelling, &scorer, job)?;
        let padded = alone.iter().flat_map(|tile| &tile.scores.0);
        scores.extend(padded.take(genes.len()).map(|&score| scorer.to_f64(score)));
    }
    Ok(scores)
}

/// The gain of each row of `sets`, which holds the positions of two or three genes.
pub fn gains(states: Rows<u8>, codes: &[u8], sets: Rows<u32>) -> Result<Vec<f64>> {
    ensure!(
        matches!(sets.width(), 2 | 3),
        "a set has two or three genes"
    );
    check_genes(states, sets.values())?;
    let (labelling, scorer) = (
        Labelling::new(codes, states.width())?,
        Scorer::new(codes.len()),
    );
    let gain = |set: &[u32]| {
        let rows: Vec<_> = set.iter().map(|&gene| states.row(gene as usize)).collect();
        rows.iter().try_for_each(|row| check_states(row))?;
        let mut classes = vec![[0; 27]; labelling.sizes.len()];
        for (sample, &class) in labelling.codes.iter().enumerate() {
            let cell = rows.iter().fold(0, |cell, row| 3 * cell + row[sample]);
            classes[usize::from(class)][usize::from(cell)] += 1;
        }
        Ok(scorer.to_f64(scorer.gain(&classes, set.len())))
    };
    sets.iter().map(gain).collect()
}

/// Calls `pass` with a scan of each batch of the labellings, and with their number.
fn in_passes(
    states: Rows<u8>,
    partners: &[u32],
    labellings: Rows<u8>,
    job: &Job,
    mut pass: impl FnMut(&dyn Scan, &Scorer, usize) -> Result<()>,
) -> Result<()> {
    check_states(states.values())?;
    let labellings: Vec<_> = (labellings.iter())
        .map(|codes| Labelling::new(codes, states.width()))
        .collect::<Result<_>>()?;
    let tiles = counts::tiles(states, partners, job)?;
    let table = Table {
        states,
        partners,
        tiles: Rows::new(&tiles, states.width())?,
        scorer: &Scorer::new(states.width()),
    };
    let classes = labellings.iter().fold(1, |most, l| l.sizes.len().max(most));
    labellings
        .chunks(CLASSES_PER_PASS.div_ceil(classes))
        .try_for_each(|batch| {
            pass(
                &*scan::prepare(table, batch, job)?,
                table.scorer,
                batch.len(),
            )
        })
}

/// Shares the seeds among the threads. Each has its own leaders, whose bar rises as it goes.
fn grow_all(
    scan: &dyn Scan,
    states: Rows<u8>,
    seeds: &[Seed],
    empty: &[Leaders],
    job: &Job,
) -> Result<Vec<Leaders>> {
    let next = AtomicUsize::new(0);
    let work = |_| {
        let mut leaders = empty.to_vec();
        while let Some(seeds) = seeds.chunks(SEEDS_PER_TASK).nth(next.fetch_add(1, Relaxed)) {
            scan.grow(seeds, &mut leaders, job)?;
            job.advance(steps(states, seeds) * leaders.len() as u64)?;
        }
        Ok(leaders)
    };
    let merge = |mut own: Vec<Leaders>, others: Vec<Leaders>| {
        for (own, other) in own.iter_mut().zip(others) {
            other.sets.into_iter().for_each(|set| own.offer(set));
        }
        Ok(own)
    };
    let threads = (0..rayon::current_num_threads()).into_par_iter();
    let merged = threads.map(work).try_reduce_with(merge);
    merged.unwrap_or_else(|| Ok(empty.to_vec()))
}

/// The sets that these seeds make, as progress.
fn steps(states: Rows<u8>, seeds: &[Seed]) -> u64 {
    let partners = |seed: &Seed| states.len() as u64 - u64::from(seed.first_partner);
    seeds.iter().map(partners).sum()
}

fn with_any_gene([a, b]: [u32; 2]) -> Seed {
    Seed {
        genes: [a.min(b), a.max(b)],
        first_partner: 0,
    }
}

fn as_sets(scored: impl IntoIterator<Item = Scored>, size: usize, scorer: &Scorer) -> Sets {
    let mut sets = Sets::default();
    for (Reverse(gain), genes) in scored {
        sets.genes.extend(&genes[..size]);
        sets.gains.push(scorer.to_f64(gain));
    }
    sets
}

/// The genes that follow fewer than `copies` others with the same states.
///
/// With few samples most genes are copies, whose sets would only tie with earlier ones.
fn first_copies(states: Rows<u8>, copies: usize) -> Vec<u32> {
    let mut seen = FxHashMap::default();
    let mut is_early = |row| *seen.entry(row).and_modify(|count| *count += 1).or_insert(0) < copies;
    (0..states.len() as u32)
        .filter(|&gene| is_early(states.row(gene as usize)))
        .collect()
}

fn check_states(values: &[u8]) -> Result<()> {
    let highest = values.iter().copied().max().unwrap_or(0);
    ensure!(highest < 3, "a state must be below 3");
    Ok(())
}

fn check_genes(states: Rows<u8>, genes: &[u32]) -> Result<()> {
    for &gene in genes {
        ensure!((gene as usize) < states.len(), "there is no gene {gene}");
    }
    Ok(())
}
