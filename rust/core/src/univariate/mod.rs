//! One-gene statistics of the contrast between classes, under many labellings at once.
//!
//! Each statistic comes from the count, mean and sum of squares of every class, or from the slope
//! on a numeric outcome, taken over the cells that are not missing. Lanes are genes, so every SIMD
//! level adds in the same order.

use fearless_simd::{dispatch, prelude::*};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use crate::{Job, Result, Rows, ensure, memory};

mod block;
mod statistics;
mod tally;

pub use statistics::Statistic;
pub use tally::Tally;

use block::{Block, GENES};
use statistics::{Sums, of_many_classes, of_numbers, of_two_classes};

const GENES_PER_TASK: usize = 16 * GENES;

/// The outcomes under which to score the genes: a row of them for each labelling.
#[derive(Debug, Clone, Copy)]
pub enum Labellings<'a> {
    /// Class codes.
    Classes(Rows<'a, u8>),
    /// Numbers. The slope then stands for the difference between two classes.
    Numbers(Rows<'a, f64>),
}

/// Labellings × genes: the statistic of each row of `genes` under each labelling.
///
/// The result is NaN where missing cells leave too few samples.
pub fn scores(
    genes: Rows<f64>,
    labellings: Labellings,
    statistic: Statistic,
    job: &Job,
) -> Result<Vec<f64>> {
    let (outcomes, samples): (Vec<Outcome>, _) = match labellings {
        Labellings::Classes(rows) => (rows.iter().map(Outcome::classes).collect(), rows.width()),
        Labellings::Numbers(rows) => (rows.iter().map(Outcome::Numbers).collect(), rows.width()),
    };
    ensure!(
        samples == genes.width() && !genes.is_empty(),
        "each sample needs one outcome"
    );
    let mut scores = memory::filled(genes.len() * outcomes.len(), 0.0, "the scores")?;
    let mut tiles: Vec<Vec<&mut [f64]>> = Vec::new();
    tiles.resize_with(genes.len().div_ceil(GENES_PER_TASK), Vec::new);
    for row in scores.chunks_mut(genes.len()) {
        for (tile, part) in tiles.iter_mut().zip(row.chunks_mut(GENES_PER_TASK)) {
            tile.push(part);
        }
    }
    (tiles.into_par_iter())
        .zip(genes.values().par_chunks(GENES_PER_TASK * samples))
        .try_for_each(|(mut tile, values)| {
            let genes = Rows::new(values, samples)?;
            dispatch!(job.level(), simd => {
                score_tile(simd, genes, &outcomes, statistic, &mut tile, job)
            })
        })?;
    Ok(scores)
}

enum Outcome<'a> {
    Classes(Partition),
    Numbers(&'a [f64]),
}

/// The samples of each class.
struct Partition {
    classes: Vec<Vec<u32>>,
    /// The class whose sums are those of all samples, less the others'.
    largest: usize,
    /// For SAM with more than two classes: what scales the two sums of squares' roots.
    sam_scales: (f64, f64),
}

impl Outcome<'_> {
    fn classes(codes: &[u8]) -> Self {
        let count = codes.iter().max().map_or(0, |&last| usize::from(last) + 1);
        let mut classes = vec![Vec::new(); count];
        for (sample, &code) in codes.iter().enumerate() {
            classes[usize::from(code)].push(sample as u32);
        }
        let sizes = classes.iter().map(|class| class.len().max(1) as f64);
        let between = (sizes.clone()).fold((codes.len() as f64).sqrt(), |f, n| f / n.sqrt());
        let within = sizes.map(f64::recip).sum::<f64>().sqrt();
        let largest = (0..count).max_by_key(|&code| classes[code].len());
        Self::Classes(Partition {
            largest: largest.unwrap_or(0),
            classes,
            sam_scales: (between, within),
        })
    }
}

/// Writes a column of the tile for each of these genes.
#[simd]
fn score_tile<S: Simd>(
    simd: S,
    genes: Rows<f64>,
    outcomes: &[Outcome],
    statistic: Statistic,
    tile: &mut [&mut [f64]],
    job: &Job,
) -> Result<()> {
    let (mut block, mut classes) = (Block::new(simd), [Vec::new(), Vec::new()]);
    for (at, values) in genes.values().chunks(GENES * genes.width()).enumerate() {
        job.check()?;
        block.load(values, genes.width());
        for (outcome, row) in outcomes.iter().zip(tile.iter_mut()) {
            let mut scores = [0.0; GENES];
            let halves = scores.as_chunks_mut().0.iter_mut().zip(&block.all);
            match outcome {
                Outcome::Numbers(numbers) => {
                    for ((half, all), (sums, products)) in halves.zip(&block.sums_with(numbers)) {
                        of_numbers(sums, *products, all, statistic).store_array(half);
                    }
                }
                Outcome::Classes(partition) => {
                    partition.add_up(&block, statistic, &mut classes);
                    for ((half, all), classes) in halves.zip(&classes) {
                        match &classes[..] {
                            [a, b] => of_two_classes(a, b, all, statistic),
                            _ => of_many_classes(classes, all, partition.sam_scales, statistic),
                        }
                        .store_array(half);
                    }
                }
            }
            let row = &mut row[at * GENES..];
            match row.first_chunk_mut() {
                Some(whole) => *whole = scores,
                None => row.copy_from_slice(&scores[..row.len()]),
            }
        }
    }
    Ok(())
}

impl Partition {
    /// The sums of each class, for each half of the block.
    #[inline(always)]
    fn add_up<S: Simd>(
        &self,
        block: &Block<S>,
        statistic: Statistic,
        sums: &mut [Vec<Sums<S>>; 2],
    ) {
        for (sums, &all) in sums.iter_mut().zip(&block.all) {
            sums.resize(self.classes.len(), all);
        }
        let mut rest = block.all;
        for (code, members) in self.classes.iter().enumerate() {
            if code != self.largest {
                let [first, second] = match statistic.is_pooled() || self.classes.len() != 2 {
                    true => block.sums::<false>(members),
                    false => block.sums::<true>(members),
                };
                rest[0].remove(&first);
                rest[1].remove(&second);
                (sums[0][code], sums[1][code]) = (first, second);
            }
        }
        [sums[0][self.largest], sums[1][self.largest]] = rest;
    }
}
