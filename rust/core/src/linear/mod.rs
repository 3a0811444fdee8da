//! One regression for each gene: weighted least squares, and Cox's model of survival.
//!
//! Lanes are genes, so every SIMD level adds in the same order. A missing cell has weight 0.

use std::ops::{Add, Div, Mul};

use fearless_simd::{dispatch, f64x8, prelude::*};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use crate::lanes::LANES;
use crate::{Job, Result, Rows, ensure, memory};

mod cox;
mod dense;
mod equations;
mod model;
mod sparse;
mod sweep;

pub use cox::cox;
pub use model::Model;
pub use sparse::{SparseTable, Stored};

use dense::DenseGenes;
use equations::{Equations, Sums};
use sparse::SparseGenes;

/// About how many cells a task works on.
const TASK_CELLS: usize = 1 << 17;
/// Residuals are clipped this many standard deviations from the fit.
const CLIP: f64 = 2.5;
const CLIP_ROUNDS: usize = 3;

/// The numbers that [`fit`] gives for a gene before those of the contrasts.
pub const SUMMARY: usize = 6;

/// What makes low counts weigh less. A cell weighs 1 / (dispersion + scale / mean).
#[derive(Debug, Clone, Copy)]
pub struct Depths<'a> {
    /// One for each sample.
    pub scales: &'a [f64],
    /// One for each gene.
    pub means: &'a [f64],
    /// The squared biological coefficient of variation.
    pub dispersion: f64,
}

impl Depths<'_> {
    fn fits(&self, genes: usize, samples: usize) -> bool {
        self.means.len() == genes && self.scales.len() == samples
    }

    /// The means of eight genes. Spare lanes repeat the last gene.
    #[inline(always)]
    fn means<S: Simd>(&self, simd: S, first: usize) -> f64x8<S> {
        let last = self.means.len() - 1;
        f64x8::from_fn(simd, |lane| self.means[(first + lane).min(last)])
    }

    /// The weight at this scale of a gene with this mean, or of eight genes.
    #[inline(always)]
    fn weight<T>(&self, scale: f64, mean: T) -> T
    where
        T: Copy + Add<f64, Output = T> + Mul<f64, Output = T> + Div<Output = T>,
    {
        mean / (mean * self.dispersion + scale)
    }
}

/// The values to fit.
#[derive(Debug, Clone, Copy)]
pub enum Table<'a> {
    /// Genes × samples.
    Dense(Rows<'a, f64>),
    /// Samples × genes, without the zeros.
    Sparse(SparseTable<'a>),
}

/// What to fit to each gene.
#[derive(Debug, Clone, Copy)]
pub struct Problem<'a> {
    /// The model matrix.
    pub model: &'a Model,
    /// Each row weighs the coefficients of the model's tested columns.
    pub contrasts: Rows<'a, f64>,
    /// Without them, every cell weighs the same.
    pub depths: Option<Depths<'a>>,
    /// Whether to clip outliers, about the fit of the columns that are not tested.
    pub clip: bool,
}

impl Problem<'_> {
    /// How many numbers [`fit`] gives for a gene.
    pub fn width(&self) -> usize {
        SUMMARY + 3 * self.contrasts.len()
    }
}

/// A row for each gene, with its weights scaled to a mean of 1:
///
/// - its mean and its variance;
/// - the degrees of freedom of the residuals, and of the tested columns;
/// - the residual sum of squares, and the sum that the tested columns explain, after clipping;
/// - for each contrast, the estimate, the estimate after clipping, and its unscaled variance.
///
/// A column that the earlier ones explain gets the coefficient 0.
pub fn fit(table: Table, problem: Problem, job: &Job) -> Result<Vec<f64>> {
    let (model, width) = (problem.model, problem.width());
    let (genes, samples, step) = match table {
        Table::Dense(rows) => (rows.len(), rows.width(), genes_per_task(rows.width())),
        Table::Sparse(table) => (
            table.genes(),
            table.samples(),
            sparse::genes_per_task(table.genes(), model),
        ),
    };
    check_shapes(model, problem.depths, genes, samples)?;
    ensure!(
        problem.contrasts.width() == model.tested(),
        "a contrast needs a weight for each tested column"
    );
    let mut fits = memory::filled(genes * width, 0.0, "the fits")?;
    job.begin(genes as u64);
    (fits.par_chunks_mut(step * width).enumerate()).try_for_each(|(task, fits)| {
        dispatch!(job.level(), simd => fit_task(simd, table, problem, task * step, fits, job))?;
        job.advance((fits.len() / width) as u64)
    })?;
    Ok(fits)
}

/// Genes × samples: what the whole model leaves of each cell, times the root of its weight.
pub fn residuals(
    genes: Rows<f64>,
    model: &Model,
    depths: Option<Depths>,
    job: &Job,
) -> Result<Vec<f64>> {
    let (samples, step) = (genes.width(), genes_per_task(genes.width()));
    check_shapes(model, depths, genes.len(), samples)?;
    let mut result = memory::filled(genes.values().len(), 0.0, "the residuals")?;
    (result.par_chunks_mut(step * samples).enumerate()).try_for_each(|(task, result)| {
        dispatch!(job.level(), simd => {
            residuals_task(simd, genes, model, depths, task * step, result);
        });
        job.check()
    })?;
    Ok(result)
}

fn check_shapes(model: &Model, depths: Option<Depths>, genes: usize, samples: usize) -> Result<()> {
    ensure!(
        model.order().len() == samples && depths.is_none_or(|depths| depths.fits(genes, samples)),
        "the model and the depths must fit the table"
    );
    Ok(())
}

fn genes_per_task(samples: usize) -> usize {
    (TASK_CELLS / samples)
        .clamp(1, 1024)
        .next_multiple_of(LANES)
}

/// The interval to which the values of one row of the model are clipped.
#[derive(Clone, Copy)]
struct Bounds<S: Simd> {
    lower: f64x8<S>,
    upper: f64x8<S>,
}

impl<S: Simd> Bounds<S> {
    #[inline(always)]
    fn around(centre: f64x8<S>, reach: f64x8<S>) -> Self {
        Self {
            lower: centre - reach,
            upper: centre + reach,
        }
    }

    #[inline(always)]
    fn clip(&self, values: f64x8<S>) -> f64x8<S> {
        values.max(self.lower).min(self.upper)
    }
}

/// Some genes, eight at a time. Their sums and bounds go by those eights, and then by model row.
trait Genes<S: Simd> {
    /// Sets the weighted sums and sums of squares of the clipped values.
    fn sum_clipped(&self, model: &Model, bounds: &[Bounds<S>], sums: &mut [Sums<S>]);
}

/// Scratch space, kept from one set of genes to the next.
struct Fitter<'a, S: Simd> {
    simd: S,
    problem: Problem<'a>,
    sums: Vec<Sums<S>>,
    bounds: Vec<Bounds<S>>,
    fitted: Vec<f64x8<S>>,
    equations: Equations<S>,
}

#[simd]
fn fit_task<S: Simd>(
    simd: S,
    table: Table,
    problem: Problem,
    first: usize,
    fits: &mut [f64],
    job: &Job,
) -> Result<()> {
    let Problem { model, depths, .. } = problem;
    let mut fitter = Fitter {
        simd,
        problem,
        sums: Vec::new(),
        bounds: Vec::new(),
        fitted: Vec::new(),
        equations: Equations::new(simd),
    };
    match table {
        Table::Dense(rows) => {
            let mut genes = DenseGenes::new(simd);
            for (at, fits) in fits.chunks_mut(LANES * problem.width()).enumerate() {
                genes.load(rows, first + at * LANES, model.order(), depths);
                genes.sum(model, &mut fitter.sums);
                fitter.fit(&genes, fits, job)?;
            }
            Ok(())
        }
        Table::Sparse(table) => {
            let range = first..first + fits.len() / problem.width();
            let genes = SparseGenes::new(table, range, depths);
            genes.sum(simd, model, &mut fitter.sums, job)?;
            fitter.fit(&genes, fits, job)
        }
    }
}

impl<S: Simd> Fitter<'_, S> {
    #[inline(always)]
    fn fit(&mut self, genes: &impl Genes<S>, fits: &mut [f64], job: &Job) -> Result<()> {
        self.record(fits, true);
        if self.problem.clip {
            let zero = f64x8::splat(self.simd, 0.0);
            self.bounds.clear();
            (self.bounds).resize(self.sums.len(), Bounds::around(zero, zero + f64::INFINITY));
            for _ in 0..CLIP_ROUNDS {
                job.check()?;
                self.narrow_bounds();
                genes.sum_clipped(self.problem.model, &self.bounds, &mut self.sums);
            }
            self.record(fits, false);
        }
        Ok(())
    }

    /// Clipping twice is clipping once, to the first bounds as the second clip them.
    #[inline(always)]
    fn narrow_bounds(&mut self) {
        let model = self.problem.model;
        let (rows, columns) = (model.rows().len(), model.width() - model.tested());
        for (sums, bounds) in self.sums.chunks(rows).zip(self.bounds.chunks_mut(rows)) {
            let equations = &mut self.equations;
            equations.set(model, sums, columns);
            equations.solve(0..columns);
            equations.fitted(model, sums, &mut self.fitted);
            let variance = equations.residual() * equations.reciprocal_weight();
            let reach = variance.sqrt() * CLIP;
            for (bounds, &fitted) in bounds.iter_mut().zip(&self.fitted) {
                let next = Bounds::around(fitted, reach);
                (bounds.lower, bounds.upper) = (next.clip(bounds.lower), next.clip(bounds.upper));
            }
        }
    }

    /// Writes the rows that [`fit`] describes. A fit after clipping replaces only its own numbers.
    #[inline(always)]
    fn record(&mut self, fits: &mut [f64], is_unclipped: bool) {
        let (model, width) = (self.problem.model, self.problem.width());
        let tested = model.width() - model.tested()..model.width();
        let eights = self.sums.chunks(model.rows().len());
        for (sums, fits) in eights.zip(fits.chunks_mut(LANES * width)) {
            let equations = &mut self.equations;
            equations.set(model, sums, model.width());
            let untested_rank = equations.blocks + equations.solve(0..tested.start);
            let before = equations.residual();
            let rank = equations.solve(tested.clone());
            let (all, after) = (equations.all, equations.residual());
            let scale = all.count * equations.reciprocal_weight();
            if is_unclipped {
                let squares = all.squares - all.linear * all.linear / all.weight;
                put(fits, width, 0, all.plain / all.count);
                put(fits, width, 1, squares / all.weight);
            }
            put(fits, width, 2, all.count - untested_rank - rank);
            put(fits, width, 3, rank);
            put(fits, width, 4, after * scale);
            put(fits, width, 5, (before - after) * scale);
            for (number, contrast) in self.problem.contrasts.iter().enumerate() {
                let (estimate, variance) = equations.contrast(tested.start, contrast);
                let at = SUMMARY + 3 * number;
                if is_unclipped {
                    put(fits, width, at, estimate);
                }
                put(fits, width, at + 1, estimate);
                put(fits, width, at + 2, variance / scale);
            }
        }
    }
}

#[simd]
fn residuals_task<S: Simd>(
    simd: S,
    rows: Rows<f64>,
    model: &Model,
    depths: Option<Depths>,
    first: usize,
    result: &mut [f64],
) {
    let (mut genes, mut equations) = (DenseGenes::new(simd), Equations::new(simd));
    let (mut sums, mut fitted) = (Vec::new(), Vec::new());
    let zero = f64x8::splat(simd, 0.0);
    for (at, result) in result.chunks_mut(LANES * rows.width()).enumerate() {
        genes.load(rows, first + at * LANES, model.order(), depths);
        genes.sum(model, &mut sums);
        equations.set(model, &sums, model.width());
        equations.solve(0..model.width());
        equations.fitted(model, &sums, &mut fitted);
        // What is left of a gene that the model explains is rounding noise.
        let varies = indicator(simd, equations.residual().simd_gt(0.0));
        let scale = equations.all.count * equations.reciprocal_weight() * varies;
        for (row, &fitted) in model.rows().iter().zip(&fitted) {
            for place in row.places.clone() {
                let cell = genes.cells[place];
                let residual = (cell.value - fitted) * (cell.weight * scale).sqrt();
                let residual = cell.weight.simd_gt(0.0).select(residual, zero + f64::NAN);
                put(result, rows.width(), model.order()[place], residual);
            }
        }
    }
}

/// Writes one column of up to eight rows.
#[inline(always)]
fn put<S: Simd>(rows: &mut [f64], width: usize, column: usize, values: f64x8<S>) {
    for (lane, value) in values.to_array().into_iter().enumerate() {
        if let Some(cell) = rows.get_mut(lane * width + column) {
            *cell = value;
        }
    }
}

/// One where the mask is set, and zero elsewhere.
#[inline(always)]
fn indicator<S: Simd>(simd: S, mask: fearless_simd::mask64x8<S>) -> f64x8<S> {
    mask.select(f64x8::splat(simd, 1.0), f64x8::splat(simd, 0.0))
}

/// One over a positive value, and zero for any other.
#[inline(always)]
fn reciprocal<S: Simd>(values: f64x8<S>) -> f64x8<S> {
    let zero = f64x8::splat(values.simd, 0.0);
    values.simd_gt(zero).select((zero + 1.0) / values, zero)
}
