//! A table that stores only the cells that are not zero.

use std::ops::Range;

use crate::{Result, ensure};

/// Where the cells of a matrix in compressed sparse rows lie. A row is a sample.
#[derive(Debug, Clone, Copy)]
pub struct Sparse<'a> {
    starts: &'a [i64],
    /// The gene of each stored cell.
    pub(super) genes: &'a [i32],
    /// The number of genes.
    pub(super) width: usize,
}

impl<'a> Sparse<'a> {
    /// Sample *i* holds the stored cells `starts[i]..starts[i + 1]`.
    pub fn new(starts: &'a [i64], genes: &'a [i32], width: usize) -> Result<Self> {
        ensure!(
            starts.first() == Some(&0)
                && starts.is_sorted()
                && starts.last() <= Some(&(genes.len() as i64)),
            "the rows of a sparse table must cover its cells in order"
        );
        Ok(Self {
            starts,
            genes,
            width,
        })
    }

    /// One sample's stored cells.
    pub(super) fn sample(&self, sample: usize) -> Range<usize> {
        self.starts[sample] as usize..self.starts[sample + 1] as usize
    }

    /// Each sample's stored cells.
    pub(super) fn samples(self) -> impl ExactSizeIterator<Item = Range<usize>> {
        (0..self.starts.len() - 1).map(move |sample| self.sample(sample))
    }
}
