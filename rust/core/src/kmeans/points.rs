//! The rows being clustered, and their exact distances.

use std::array::from_fn;
use std::ops::Range;

use fearless_simd::{dispatch, f64x8, prelude::*};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::grid::Grid;
use crate::{Job, Result, Rows, ensure, memory};

/// Eight neighbouring columns. Fixing the number makes every SIMD level round alike.
pub type Block = [f64; 8];

/// Squares of larger values could overflow when summed.
const LARGEST_VALUE: f64 = 1e140;
/// Spare values after each page, so that a whole vector can be loaded from anywhere in a row.
const OVERHANG: usize = 16;

/// The rows, what is known of their columns, and an f32 copy for the screen.
pub struct Points<'a> {
    rows: Rows<'a, f64>,
    /// Zero in the columns that exist, and NaN past them, which reads as missing.
    padding: Vec<Block>,
    /// Each column's mean, which is the origin of the f32 copy.
    pub means: Vec<Block>,
    /// The grids for sums of each column.
    pub grids: Vec<Grid<Block>>,
    pub has_gaps: bool,
    /// Brings the f32 copy, and every centre, within ±1.
    pub scale: f64,
    /// The f32 copy, `1 << page_shift` rows to a page.
    pages: Vec<Vec<f32>>,
    page_shift: u32,
}

impl<'a> Points<'a> {
    /// Prepares `rows`. The screen will also hold the values in `centres`.
    pub fn new(rows: Rows<'a, f64>, centres: &[f64], job: &Job) -> Result<Self> {
        let width = rows.width();
        ensure!(
            rows.len() < u32::MAX as usize && width <= 1 << 24,
            "k-means takes up to 4 billion rows of 16 million values"
        );
        let pad = |column| if column < width { 0.0 } else { f64::NAN };
        let padding = (0..width.div_ceil(8)).map(|block| from_fn(|lane| pad(8 * block + lane)));
        let mut points = Self {
            rows,
            padding: padding.collect(),
            means: Vec::new(),
            grids: Vec::new(),
            has_gaps: false,
            scale: 1.0,
            pages: Vec::new(),
            page_shift: ((1 << 18) / width).max(64).ilog2(),
        };
        points.survey(centres, job)?;
        points.pages = points.map_pages(
            job,
            |page| dispatch!(job.level(), simd => narrowed(simd, &points, page)),
        )?;
        Ok(points)
    }

    fn survey(&mut self, centres: &[f64], job: &Job) -> Result<()> {
        let pages = self.map_pages(job, |page| {
            Ok(dispatch!(job.level(), simd => summarised(simd, self, page)))
        })?;
        let mut largest = centres
            .iter()
            .fold(0.0, |most, value| value.abs().max(most));
        for block in 0..self.padding.len() {
            let lane_values = |lane: usize, field: fn(&Summary) -> &Block| {
                pages.iter().map(move |page| field(&page[block])[lane])
            };
            let counts: Block = from_fn(|lane| lane_values(lane, |page| &page.count).sum());
            let sums: Block = from_fn(|lane| lane_values(lane, |page| &page.sum).sum());
            let peaks: Block =
                from_fn(|lane| lane_values(lane, |page| &page.peak).fold(0.0, f64::max));
            let grids = peaks.map(|peak| Grid::new(peak, self.rows.len()));
            self.grids.push(Grid {
                coarse: grids.map(|grid| grid.coarse),
                fine: grids.map(|grid| grid.fine),
            });
            self.means
                .push(from_fn(|lane| sums[lane] / counts[lane].max(1.0)));
            let mut real_counts = counts.iter().take(self.rows.width() - 8 * block);
            self.has_gaps |= real_counts.any(|&count| count < self.rows.len() as f64);
            largest = peaks.into_iter().fold(largest, f64::max);
        }
        ensure!(
            largest <= LARGEST_VALUE,
            "a value of {largest:e} is too large to square; rescale the table or take logs"
        );
        // The cap leaves distances that would underflow in f64 to the exact rule.
        self.scale = (0.5 / largest).min(1e100);
        Ok(())
    }

    fn map_pages<T: Send>(
        &self,
        job: &Job,
        work: impl Fn(Range<usize>) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let size = 1 << self.page_shift;
        let firsts = (0..self.len()).into_par_iter().step_by(size);
        firsts
            .map(|first| {
                job.check()
                    .and_then(|()| work(first..self.len().min(first + size)))
            })
            .collect()
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn width(&self) -> usize {
        self.rows.width()
    }

    /// One block of a row, NaN past its end.
    #[inline(always)]
    pub fn block<S: Simd>(&self, simd: S, row: usize, block: usize) -> f64x8<S> {
        let rest = &self.rows.values()[row * self.width() + 8 * block..];
        let values = match rest.first_chunk() {
            Some(values) => f64x8::load_array_ref(simd, values),
            None => f64x8::load_array(simd, last_block(rest)),
        };
        values + f64x8::load_array_ref(simd, &self.padding[block])
    }

    /// The squared distance that defines the answer.
    #[inline(always)]
    pub fn squared_distance<S: Simd>(&self, simd: S, row: usize, centre: &[Block]) -> f64 {
        let mut sums = f64x8::splat(simd, 0.0);
        for (block, centre) in centre.iter().enumerate() {
            let difference = self.block(simd, row, block) - f64x8::load_array_ref(simd, centre);
            sums += or_zero(simd, difference * difference);
        }
        let sums = sums.to_array();
        ((sums[0] + sums[4]) + (sums[2] + sums[6])) + ((sums[1] + sums[5]) + (sums[3] + sums[7]))
    }

    /// `values` as a centre, with column means for those that are missing.
    pub fn centre_at(&self, values: &[f64]) -> Vec<Block> {
        let mut centre = self.means.clone();
        for (place, &value) in centre.as_flattened_mut().iter_mut().zip(values) {
            *place = if value.is_nan() { *place } else { value };
        }
        centre
    }

    /// A centre on one row.
    pub fn centre_on(&self, row: usize) -> Vec<Block> {
        self.centre_at(self.rows.row(row))
    }

    /// A row of the f32 copy, and whatever follows it.
    #[inline(always)]
    pub fn narrow_row(&self, row: usize) -> &[f32] {
        let within = row & ((1 << self.page_shift) - 1);
        &self.pages[row >> self.page_shift][within * self.width()..]
    }
}

/// Zero in place of NaN.
#[inline(always)]
pub fn or_zero<S: Simd>(simd: S, values: f64x8<S>) -> f64x8<S> {
    values
        .simd_eq(values)
        .select(values, f64x8::splat(simd, 0.0))
}

/// One for a value, and zero for NaN.
#[inline(always)]
pub fn presence<S: Simd>(simd: S, values: f64x8<S>) -> f64x8<S> {
    values
        .simd_eq(values)
        .select(f64x8::splat(simd, 1.0), f64x8::splat(simd, 0.0))
}

/// Adds `values` to `block`.
#[inline(always)]
pub fn add_to<S: Simd>(simd: S, block: &mut Block, values: f64x8<S>) {
    (f64x8::load_array_ref(simd, block) + values).store_array(block);
}

#[cold]
fn last_block(rest: &[f64]) -> Block {
    from_fn(|lane| rest.get(lane).copied().unwrap_or(0.0))
}

#[derive(Clone, Default)]
#[repr(align(64))]
struct Summary {
    count: Block,
    sum: Block,
    peak: Block,
}

#[simd]
fn summarised<S: Simd>(simd: S, points: &Points, rows: Range<usize>) -> Vec<Summary> {
    let mut summaries = vec![Summary::default(); points.padding.len()];
    for row in rows {
        for (block, summary) in summaries.iter_mut().enumerate() {
            let values = points.block(simd, row, block);
            add_to(simd, &mut summary.count, presence(simd, values));
            add_to(simd, &mut summary.sum, or_zero(simd, values));
            let peak = f64x8::load_array_ref(simd, &summary.peak);
            peak.max(or_zero(simd, values).abs())
                .store_array(&mut summary.peak);
        }
    }
    summaries
}

#[simd]
fn narrowed<S: Simd>(simd: S, points: &Points, rows: Range<usize>) -> Result<Vec<f32>> {
    let width = points.width();
    let mut page = memory::filled(rows.len() * width + OVERHANG, 0.0, "k-means")?;
    for (place, row) in rows.enumerate() {
        // A row's last block spills into the next row, which then overwrites it.
        let (blocks, _) = page[place * width..].as_chunks_mut::<8>();
        for (block, (narrow, mean)) in blocks.iter_mut().zip(&points.means).enumerate() {
            let centred = points.block(simd, row, block) - f64x8::load_array_ref(simd, mean);
            let (low, high) = (centred * points.scale).split();
            low.narrow(high).store_array(narrow);
        }
    }
    Ok(page)
}
