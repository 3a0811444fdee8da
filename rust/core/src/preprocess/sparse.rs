//! A table that stores only the cells that are not zero.

use std::ops::Range;

use crate::{Result, ensure};

/// Where the cells of a matrix in compressed sparse rows lie. A row is a sample.
#[derive(Debug, Clone, Copy)]
pub struct Sparse<'a> {
    starts: &'a [i64],
}

impl<'a> Sparse<'a> {
    /// Sample *i* holds the stored cells `starts[i]..starts[i + 1]`, of `cells` in all.
    pub fn new(starts: &'a [i64], cells: usize) -> Result<Self> {
        ensure!(
            starts.first() == Some(&0)
                && starts.is_sorted()
                && starts.last() == Some(&(cells as i64)),
            "the rows of a sparse table must cover its cells in order"
        );
        Ok(Self { starts })
    }

    /// Each sample's stored cells.
    pub fn samples(&self) -> impl ExactSizeIterator<Item = Range<usize>> + use<'a> {
        self.starts
            .windows(2)
            .map(|ends| ends[0] as usize..ends[1] as usize)
    }
}
