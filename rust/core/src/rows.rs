//! A borrowed matrix.

use std::slice::ChunksExact;

use rayon::prelude::*;

use crate::{Result, ensure};

/// A row-major matrix with at least one column.
///
/// ```
/// let rows = genesift_core::Rows::new(&[1, 2, 3, 4, 5, 6], 3).unwrap();
/// assert_eq!((rows.len(), rows.row(1)), (2, &[4, 5, 6][..]));
/// ```
#[derive(Debug, Clone, Copy)]
pub struct Rows<'a, T> {
    values: &'a [T],
    width: usize,
}

impl<'a, T> Rows<'a, T> {
    /// Views `values` as rows of `width`.
    pub fn new(values: &'a [T], width: usize) -> Result<Self> {
        ensure!(
            width > 0 && values.len().is_multiple_of(width),
            "{} values do not make rows of {width}",
            values.len()
        );
        Ok(Self { values, width })
    }

    /// The number of rows.
    #[inline]
    pub fn len(&self) -> usize {
        self.values.len() / self.width
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// The number of columns.
    #[inline]
    pub fn width(&self) -> usize {
        self.width
    }

    /// One row.
    #[inline]
    pub fn row(&self, index: usize) -> &'a [T] {
        &self.values[index * self.width..][..self.width]
    }

    /// Every value, row after row.
    #[inline]
    pub fn values(&self) -> &'a [T] {
        self.values
    }

    /// The rows in order.
    #[inline]
    pub fn iter(&self) -> ChunksExact<'a, T> {
        self.values.chunks_exact(self.width)
    }

    /// The rows, in parallel.
    pub fn par_iter(&self) -> rayon::slice::ChunksExact<'a, T>
    where
        T: Sync,
    {
        self.values.par_chunks_exact(self.width)
    }
}
