//! The samples of a fit, copied once with each gene centred.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::sums::Sums;
use crate::lanes::{Grid, LANES, Lanes};
use crate::simd::{or_zero, presence, where_present};
use crate::{Job, Result, ensure};

/// The samples that a pass handles together, so that it finds them in the cache a second time.
pub const BLOCK: usize = 64;
/// The [`Lanes`] of each sample that a copy fills at a time.
const STRIP: usize = 32;

/// Some samples and genes of a borrowed matrix, in a chosen order. NaN is a missing cell.
#[derive(Debug, Clone, Copy)]
pub struct View<'a> {
    values: &'a [f64],
    /// From one sample to the next, and from one gene to the next.
    steps: (usize, usize),
    samples: &'a [usize],
    genes: &'a [usize],
}

impl<'a> View<'a> {
    /// Cell (*s*, *g*) is `values[samples[s] * steps.0 + genes[g] * steps.1]`.
    pub fn new(
        values: &'a [f64],
        steps: (usize, usize),
        samples: &'a [usize],
        genes: &'a [usize],
    ) -> Result<Self> {
        let last = |positions: &[usize], step: usize| {
            positions
                .iter()
                .max()
                .map_or(0, |last| last.saturating_mul(step))
        };
        ensure!(
            (1..=1 << 28).contains(&genes.len()),
            "the mixture takes 1 to 2^28 genes"
        );
        ensure!(
            samples.is_empty()
                || last(samples, steps.0).saturating_add(last(genes, steps.1)) < values.len(),
            "a sample or gene lies outside the matrix"
        );
        Ok(Self {
            values,
            steps,
            samples,
            genes,
        })
    }

    pub(super) fn samples(&self) -> usize {
        self.samples.len()
    }

    pub(super) fn genes(&self) -> usize {
        self.genes.len()
    }

    /// Fills `rows` with the samples from `first` on, as far as there are any.
    pub(super) fn copy(&self, first: usize, rows: &mut [Lanes]) {
        let width = self.genes().div_ceil(LANES);
        if self.steps.1 == 1 && self.genes.is_sorted_by(|a, b| a + 1 == *b) {
            for (row, sample) in rows.chunks_exact_mut(width).zip(&self.samples[first..]) {
                let values = &self.values[sample * self.steps.0 + self.genes[0]..][..self.genes()];
                let (whole, rest) = values.as_chunks();
                for (cells, values) in row.iter_mut().zip(whole) {
                    cells.0 = *values;
                }
                row[width - 1].0[..rest.len()].copy_from_slice(rest);
            }
            return;
        }
        // Strips keep the reading within the cache, whichever way the matrix lies.
        for (strip, genes) in self.genes.chunks(STRIP * LANES).enumerate() {
            for (row, sample) in rows.chunks_exact_mut(width).zip(&self.samples[first..]) {
                let sample = &self.values[sample * self.steps.0..];
                for (cells, genes) in row[strip * STRIP..].iter_mut().zip(genes.chunks(LANES)) {
                    for (cell, gene) in cells.0.iter_mut().zip(genes) {
                        *cell = sample[gene * self.steps.1];
                    }
                }
            }
        }
    }

    /// A copy, padded with zeros to whole groups of eight samples.
    fn to_grid(self, job: &Job) -> Result<Grid> {
        let mut grid = Grid::zeros(self.samples().next_multiple_of(LANES), self.genes())?;
        let blocks = grid.cells.par_chunks_mut(BLOCK * grid.width).enumerate();
        blocks.try_for_each(|(block, rows)| {
            self.copy(block * BLOCK, rows);
            job.check()
        })?;
        Ok(grid)
    }
}

/// Samples of known class.
#[derive(Debug, Clone, Copy)]
pub struct Training<'a> {
    /// The same genes as the test samples'.
    pub view: View<'a>,
    /// Each sample's class, below `classes`.
    pub codes: &'a [usize],
    /// The number of known classes.
    pub classes: usize,
}

/// What every start of a fit shares.
#[derive(Debug)]
pub struct Samples {
    /// The test samples, less `centre`.
    pub(super) test: Grid,
    pub(super) tested: usize,
    pub(super) trained: usize,
    pub(super) genes: usize,
    /// One row: each gene's mean over all samples.
    pub(super) centre: Grid,
    /// One row: each gene's variance over all samples.
    pub(super) spread: Grid,
    /// The training samples' sums by class.
    pub(super) known: Sums,
    pub(super) has_missing: bool,
}

impl Samples {
    /// Copies the samples. Every gene must vary among them.
    pub fn new(test: View, training: Option<Training>, job: &Job) -> Result<Self> {
        let Training {
            view: train,
            codes,
            classes,
        } = training.unwrap_or(Training {
            view: View {
                samples: &[],
                ..test
            },
            codes: &[],
            classes: 0,
        });
        let genes = test.genes();
        ensure!(
            train.genes() == genes
                && codes.len() == train.samples()
                && codes.iter().all(|&code| code < classes),
            "the training samples need the test samples' genes, and one known class each"
        );
        let mut grids = [
            (train.to_grid(job)?, train.samples()),
            (test.to_grid(job)?, test.samples()),
        ];
        let (centre, spread, has_missing) =
            dispatch!(job.level(), simd => centre_genes(simd, &mut grids, genes, job))?;
        ensure!(
            (0..genes).all(|gene| (1e-200..1e200).contains(&spread.get(0, gene))),
            "A gene's standard deviation is outside 1e-100 to 1e100; rescale the values."
        );
        let [(train, trained), (test, tested)] = grids;
        let mut known = Sums::zeros(classes, genes, has_missing)?;
        dispatch!(job.level(), simd => known.add_members(simd, &train, codes, job))?;
        Ok(Self {
            test,
            tested,
            trained,
            genes,
            centre,
            spread,
            known,
            has_missing,
        })
    }

    /// The number of known classes.
    pub(super) fn classes(&self) -> usize {
        self.known.sizes.len()
    }
}

/// Subtracts each gene's mean from so many rows of each grid.
/// Returns the means, the variances, and whether any cell is missing.
#[simd]
fn centre_genes<S: Simd>(
    simd: S,
    grids: &mut [(Grid, usize)],
    genes: usize,
    job: &Job,
) -> Result<(Grid, Grid, bool)> {
    let (mut means, mut counts) = (Grid::zeros(1, genes)?, Grid::zeros(1, genes)?);
    let (mut variances, mut rows) = (Grid::zeros(1, genes)?, 0.0);
    for (grid, samples) in grids.iter() {
        for row in 0..*samples {
            let totals = means.cells.iter_mut().zip(&mut counts.cells);
            for (cells, (sum, count)) in grid.row(row).iter().zip(totals) {
                let cells = cells.load(simd);
                sum.add(or_zero(cells));
                count.add(presence(cells));
            }
            job.check()?;
        }
        rows += *samples as f64;
    }
    for (sum, count) in means.cells.iter_mut().zip(&counts.cells) {
        sum.store(sum.load(simd) / count.load(simd));
    }
    for (grid, samples) in grids.iter_mut() {
        for row in 0..*samples {
            let totals = means.cells.iter().zip(&mut variances.cells);
            for (cells, (mean, squares)) in grid.row_mut(row).iter_mut().zip(totals) {
                let centred = cells.load(simd) - mean.load(simd);
                cells.store(centred);
                squares.add(where_present(centred, centred * centred));
            }
            job.check()?;
        }
    }
    for (squares, count) in variances.cells.iter_mut().zip(&counts.cells) {
        squares.store(squares.load(simd) / count.load(simd));
    }
    Ok((
        means,
        variances,
        (0..genes).any(|gene| counts.get(0, gene) < rows),
    ))
}
