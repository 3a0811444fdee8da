//! The data of a search: gene states, and some labellings of the samples.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::u8x32;
use rayon::prelude::*;

use super::weights::Weights;
use crate::{Job, Result, Rows, ensure, memory};

/// Rows of samples are padded to a multiple of this, so that vector loops have no remainder.
pub const RUN: usize = 32;

/// Genes × samples of states in 0..=2, with labellings that are shuffles of each other.
#[derive(Debug)]
pub struct Study<'a> {
    pub(super) states: Rows<'a, u8>,
    pub(super) labellings: Rows<'a, u8>,
    pub(super) weights: Weights,
}

impl<'a> Study<'a> {
    /// Each row of `labellings` holds every sample's class, from 0. If they are `ordered`, the
    /// class numbers are the equally spaced levels of one outcome.
    pub fn new(states: Rows<'a, u8>, labellings: Rows<'a, u8>, ordered: bool) -> Result<Self> {
        let (samples, labels) = (states.width(), labellings.width());
        ensure!(labels == samples, "{samples} samples have {labels} labels");
        let mut of_each = labellings.iter().map(class_sizes);
        let sizes = of_each.next().unwrap_or_default();
        ensure!(
            sizes.iter().filter(|&&size| size > 0).count() >= 2,
            "GPAS needs two classes or more"
        );
        ensure!(
            of_each.all(|other| other == sizes),
            "the labellings are not shuffles of each other"
        );
        Ok(Self {
            states,
            labellings,
            weights: Weights::new(sizes, ordered)?,
        })
    }

    /// The samples of a labelling, class after class.
    pub(super) fn by_class(labels: &[u8]) -> Vec<usize> {
        let mut order: Vec<usize> = (0..labels.len()).collect();
        order.sort_by_key(|&sample| labels[sample]);
        order
    }

    /// Where each class lies in that order.
    pub(super) fn class_ranges(&self) -> Vec<Range<usize>> {
        let mut end = 0;
        let range = |&size: &usize| {
            end += size;
            end - size..end
        };
        self.weights.sizes.iter().map(range).collect()
    }

    /// A gene's states in the given order of samples.
    pub(super) fn states_in(&self, gene: usize, order: &[usize]) -> impl Iterator<Item = u8> {
        let states = self.states.row(gene);
        order.iter().map(|&sample| states[sample].min(2))
    }
}

fn class_sizes(labels: &[u8]) -> Vec<usize> {
    let mut sizes = vec![0; labels.iter().max().map_or(0, |&last| usize::from(last) + 1)];
    labels
        .iter()
        .for_each(|&class| sizes[usize::from(class)] += 1);
    sizes
}

/// A copy of the states and some labellings, with the samples sorted by the first of those.
pub struct SortedStudy<'a> {
    pub weights: &'a Weights,
    pub classes: Vec<Range<usize>>,
    pub labellings: Vec<Vec<u8>>,
    pub samples: usize,
    /// The length of a gene's row.
    pub padded: usize,
    states: Vec<u8>,
}

impl<'a> SortedStudy<'a> {
    pub fn new(study: &'a Study, runs: Range<usize>, job: &Job) -> Result<Self> {
        let order = Study::by_class(study.labellings.row(runs.start));
        let padded = order.len().next_multiple_of(RUN);
        let mut states = memory::filled(study.states.len() * padded, 0, "the gene states")?;
        let genes = states.par_chunks_exact_mut(padded).enumerate();
        genes.with_min_len(64).try_for_each(|(gene, row)| {
            row.iter_mut()
                .zip(study.states_in(gene, &order))
                .for_each(|(slot, state)| *slot = state);
            job.check()
        })?;
        let sorted = |labels: &[u8]| order.iter().map(|&sample| labels[sample]).collect();
        Ok(Self {
            weights: &study.weights,
            classes: study.class_ranges(),
            labellings: runs.map(|run| sorted(study.labellings.row(run))).collect(),
            samples: order.len(),
            padded,
            states,
        })
    }

    #[inline(always)]
    pub fn gene(&self, gene: u32) -> &[[u8; RUN]] {
        self.states[gene as usize * self.padded..][..self.padded]
            .as_chunks()
            .0
    }

    /// Gives each sample the number of its cell, whose digit j is its state in gene j.
    #[inline(always)]
    pub fn number_cells<S: Simd>(&self, simd: S, genes: &[u32], cell_of_sample: &mut [u32]) {
        for (run, numbers) in cell_of_sample.as_chunks_mut().0.iter_mut().enumerate() {
            let mut cells = [0; RUN];
            // Five digits fit a byte, where the arithmetic is four times as fast.
            for genes in genes.chunks(5).rev() {
                let mut digits = u8x32::splat(simd, 0);
                for &gene in genes.iter().rev() {
                    let states = u8x32::load_array_ref(simd, &self.gene(gene)[run]);
                    digits = digits + digits + digits + states;
                }
                let digits = digits.to_array();
                for sample in 0..RUN {
                    cells[sample] = cells[sample] * 243 + u32::from(digits[sample]);
                }
            }
            *numbers = cells;
        }
    }
}
