//! A model matrix, as its distinct rows.

use std::ops::Range;

use crate::{Result, Rows, ensure};

/// A model with an intercept for each block of samples, and further columns.
///
/// Samples with the same block and columns share a row, so a fit needs only their sums. The
/// intercepts are absorbed and never solved for, so there may be thousands of blocks.
#[derive(Debug)]
pub struct Model {
    order: Vec<usize>,
    rows: Vec<Row>,
    blocks: Vec<Range<usize>>,
    width: usize,
    tested: usize,
}

#[derive(Debug)]
pub(super) struct Row {
    /// Where its samples are in the model's order.
    pub places: Range<usize>,
    /// The columns that are not zero, in order, with their values.
    pub entries: Vec<(usize, f64)>,
}

impl Model {
    /// `columns` holds one column after another. The last `tested` of them stand for the outcome.
    pub fn new(blocks: &[u32], columns: Rows<f64>, tested: usize) -> Result<Self> {
        ensure!(
            columns.width() == blocks.len() && tested <= columns.len(),
            "each sample needs a block and a value in each column"
        );
        let compare = |&a: &usize, &b: &usize| {
            (columns.iter()).fold(blocks[a].cmp(&blocks[b]), |order, column| {
                order.then_with(|| column[a].total_cmp(&column[b]))
            })
        };
        let mut order: Vec<usize> = (0..blocks.len()).collect();
        order.sort_by(compare);
        let rows: Vec<Row> = runs(&order, |a, b| compare(a, b).is_eq())
            .map(|places| {
                let values = columns.iter().map(|column| column[order[places.start]]);
                let entries = values.enumerate().filter(|entry| entry.1 != 0.0).collect();
                Row { places, entries }
            })
            .collect();
        let block = |row: &Row| blocks[order[row.places.start]];
        Ok(Self {
            blocks: runs(&rows, |a, b| block(a) == block(b)).collect(),
            order,
            rows,
            width: columns.len(),
            tested,
        })
    }

    /// The samples, row by row.
    pub(super) fn order(&self) -> &[usize] {
        &self.order
    }

    pub(super) fn rows(&self) -> &[Row] {
        &self.rows
    }

    /// The rows of each block.
    pub(super) fn blocks(&self) -> &[Range<usize>] {
        &self.blocks
    }

    pub(super) fn width(&self) -> usize {
        self.width
    }

    pub(super) fn tested(&self) -> usize {
        self.tested
    }
}

/// Where each run of alike items lies.
pub(super) fn runs<T>(
    items: &[T],
    alike: impl FnMut(&T, &T) -> bool,
) -> impl Iterator<Item = Range<usize>> {
    items.chunk_by(alike).scan(0, |end, run| {
        *end += run.len();
        Some(*end - run.len()..*end)
    })
}
