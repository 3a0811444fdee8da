//! The data of one run: gene states, and one labelling of the samples.

use std::ops::Range;

use super::weights::Weights;
use crate::{Error, Result, Rows, ensure};

/// The neighbour table counts samples in 16 bits.
const MAX_SAMPLES: usize = u16::MAX as usize;

/// Genes × samples of states in 0..=2, with the samples grouped by class.
#[derive(Debug)]
pub struct Study<'a> {
    pub(super) states: Rows<'a, u8>,
    /// The samples, class after class.
    pub(super) order: Vec<usize>,
    /// Where each class lies in `order`.
    pub(super) classes: Vec<Range<usize>>,
    pub(super) weights: Weights,
}

impl<'a> Study<'a> {
    /// `labels` holds each sample's class, from 0.
    pub fn new(states: Rows<'a, u8>, labels: &[u8]) -> Result<Self> {
        let samples = states.width();
        ensure!(
            labels.len() == samples,
            "{samples} samples have {} labels",
            labels.len()
        );
        if samples > MAX_SAMPLES {
            return Err(Error::TooLarge(format!(
                "GPAS takes at most {MAX_SAMPLES} samples, not {samples}; use a subset."
            )));
        }
        let mut order: Vec<usize> = (0..samples).collect();
        order.sort_by_key(|&sample| labels[sample]);
        let mut end = 0;
        let classes: Vec<Range<usize>> = order
            .chunk_by(|&a, &b| labels[a] == labels[b])
            .map(|members| {
                end += members.len();
                end - members.len()..end
            })
            .collect();
        ensure!(classes.len() >= 2, "GPAS needs two classes or more");
        let weights = Weights::new(&classes);
        Ok(Self {
            states,
            order,
            classes,
            weights,
        })
    }

    /// A gene's states, class after class.
    pub(super) fn grouped(&self, gene: usize) -> impl Iterator<Item = u8> {
        let states = self.states.row(gene);
        self.order.iter().map(|&sample| states[sample].min(2))
    }
}
