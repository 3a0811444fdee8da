//! The class counts and the G² of each gene alone.

use fearless_simd::{dispatch, prelude::*};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::counts::{Count, Counts, Groups, LANES, Lanes};
use super::exact::{Labelling, Score, Scorer};
use crate::{Job, Result, Rows};

/// A tile's genes, each alone, under one labelling.
#[derive(Debug)]
pub(super) struct Alone<C, const P: usize> {
    /// For each class.
    pub counts: Vec<Counts<C, P>>,
    /// Each gene's G².
    pub scores: Lanes<Score>,
    /// The same, as the screen takes it.
    pub nats: Lanes<f32>,
}

/// One entry for each tile.
pub(super) fn alone<C: Count, const P: usize>(
    tiles: Rows<Lanes<u8>>,
    labelling: &Labelling,
    scorer: &Scorer,
    job: &Job,
) -> Result<Vec<Alone<C, P>>> {
    let mut classes = Groups::default();
    let samples: Vec<_> = (0..tiles.width() as u32).collect();
    classes.reset(labelling.sizes.iter().copied());
    classes.fill(&samples, |sample| labelling.codes[sample].into());
    let of_tile = |tile| {
        job.check()?;
        let mut counts = vec![Counts::default(); labelling.sizes.len()];
        let totals = dispatch!(job.level(), simd => count(simd, tile, &classes, &mut counts));
        let scores = scores(&counts, &totals, &labelling.sizes, scorer);
        let nats = Lanes(scores.0.map(|score| scorer.in_nats(score)));
        Ok(Alone {
            counts,
            scores,
            nats,
        })
    };
    tiles.par_iter().map(of_tile).collect()
}

/// Fills in the `counts` of the classes, and gives their totals.
#[simd]
fn count<S: Simd, C: Count, const P: usize>(
    simd: S,
    tile: &[Lanes<u8>],
    classes: &Groups,
    counts: &mut [Counts<C, P>],
) -> Counts<C, P> {
    let mut totals = Counts::default();
    for (class, counts) in counts.iter_mut().enumerate() {
        counts.count(simd, tile, classes.members(class));
        totals.add(simd, counts);
    }
    totals
}

fn scores<C: Count, const P: usize>(
    classes: &[Counts<C, P>],
    totals: &Counts<C, P>,
    sizes: &[u32],
    scorer: &Scorer,
) -> Lanes<Score> {
    let mut scores = [scorer.entropy(sizes); LANES];
    for (counts, &size) in classes.iter().zip(sizes) {
        for (lane, score) in scores.iter_mut().enumerate() {
            *score += scorer.sum(&counts.of_gene(lane, size));
        }
    }
    let samples = sizes.iter().sum();
    for (lane, score) in scores.iter_mut().enumerate() {
        *score -= scorer.sum(&totals.of_gene(lane, samples));
    }
    Lanes(scores)
}
