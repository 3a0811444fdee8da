//! The rows being clustered, and their exact distances.

use std::array::from_fn;
use std::ops::Range;

use fearless_simd::{dispatch, f64x8, prelude::*};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::grid::Grid;
use super::narrow::Narrow;
use crate::simd::{or_zero, presence, total};
use crate::{Job, Result, Rows, ensure};

/// Eight neighbouring columns. Fixing the number makes every SIMD level round alike.
pub type Block = [f64; 8];

/// Squares of larger values could overflow when summed.
const LARGEST_VALUE: f64 = 1e140;

/// Rows that share a pass over a centre or its sums, which for long rows outgrow the first cache.
pub const ROWS_AT_ONCE: usize = 4;

/// The rows, and what is known of their columns.
pub struct Points<'a> {
    pub narrow: Narrow,
    rows: Rows<'a, f64>,
    /// Zero in the columns that exist, and NaN past them, which reads as missing.
    padding: Vec<Block>,
    /// Each column's mean.
    pub means: Vec<Block>,
    /// The grids for sums of each column.
    pub grids: Vec<Grid<Block>>,
    pub has_missing: bool,
    /// Brings the f32 copy, and every centre, within ±1.
    pub scale: f64,
    /// The rows from `first_in_tail` on, with room for their last blocks to overhang.
    tail: Vec<f64>,
    first_in_tail: usize,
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
        let first_in_tail = rows.len().saturating_sub(8_usize.div_ceil(width));
        let mut points = Self {
            narrow: Narrow::default(),
            rows,
            padding: padding.collect(),
            means: Vec::new(),
            grids: Vec::new(),
            has_missing: false,
            scale: 1.0,
            tail: [&rows.values()[first_in_tail * width..], &[0.0; 8]].concat(),
            first_in_tail,
        };
        points.survey(centres, job)?;
        points.narrow = Narrow::new(&points, job)?;
        Ok(points)
    }

    fn survey(&mut self, centres: &[f64], job: &Job) -> Result<()> {
        let size = self.rows_per_page();
        let pages: Vec<Vec<Summary>> = (0..self.len())
            .into_par_iter()
            .step_by(size)
            .map(|first| {
                let page = first..self.len().min(first + size);
                job.check()?;
                Ok(dispatch!(job.level(), simd => summarised(simd, self, page)))
            })
            .collect::<Result<_>>()?;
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
            self.has_missing |= real_counts.any(|&count| count < self.rows.len() as f64);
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

    /// The rows in one task of a pass that reads each once.
    pub fn rows_per_page(&self) -> usize {
        ((1 << 18) / self.width()).max(64)
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn width(&self) -> usize {
        self.rows.width()
    }

    /// Rows to read side by side.
    #[inline(always)]
    pub fn band<const N: usize>(&self, rows: [usize; N]) -> Band<'_, N> {
        let mut blocks: [&[Block]; N] = [&[]; N];
        for (blocks, row) in blocks.iter_mut().zip(rows) {
            let rest = match row.checked_sub(self.first_in_tail) {
                None => &self.rows.values()[row * self.width()..],
                Some(place) => &self.tail[place * self.width()..],
            };
            *blocks = &rest.as_chunks().0[..self.padding.len()];
        }
        Band {
            blocks,
            padding: &self.padding,
        }
    }

    /// A row in blocks, NaN past its end.
    #[inline(always)]
    pub fn blocks<S: Simd>(&self, simd: S, row: usize) -> impl Iterator<Item = f64x8<S>> {
        let band = self.band([row]);
        (0..self.padding.len()).map(
            #[inline(always)]
            move |block| band.block(simd, block)[0],
        )
    }

    /// The squared distance that defines the answer.
    #[inline(always)]
    pub fn squared_distance<S: Simd>(&self, simd: S, row: usize, centre: &[Block]) -> f64 {
        self.squared_distances(simd, [row], [centre])[0]
    }

    /// [`Self::squared_distance`] of each row to its centre. Their sums do not wait on each other.
    #[inline(always)]
    pub fn squared_distances<S: Simd, const N: usize>(
        &self,
        simd: S,
        rows: [usize; N],
        mut centres: [&[Block]; N],
    ) -> [f64; N] {
        let (band, mut sums) = (self.band(rows), [f64x8::splat(simd, 0.0); N]);
        for centre in &mut centres {
            *centre = &centre[..self.padding.len()];
        }
        #[expect(clippy::needless_range_loop, reason = "`block` indexes each centre")]
        for block in 0..self.padding.len() {
            let values = band.block(simd, block);
            for i in 0..N {
                let difference = values[i] - f64x8::load_array_ref(simd, &centres[i][block]);
                sums[i] += or_zero(difference * difference);
            }
        }
        let mut distances = [0.0; N];
        for (distance, sums) in distances.iter_mut().zip(sums) {
            *distance = total(sums);
        }
        distances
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
}

/// A few rows, in blocks.
pub struct Band<'a, const N: usize> {
    blocks: [&'a [Block]; N],
    padding: &'a [Block],
}

impl<const N: usize> Band<'_, N> {
    /// One block of each row, NaN past the rows' end.
    #[inline(always)]
    pub fn block<S: Simd>(&self, simd: S, block: usize) -> [f64x8<S>; N] {
        let mut values = [f64x8::load_array_ref(simd, &self.padding[block]); N];
        for (values, row) in values.iter_mut().zip(self.blocks) {
            *values += f64x8::load_array_ref(simd, &row[block]);
        }
        values
    }
}

/// Adds `values` to `block`.
#[inline(always)]
pub fn add_to<S: Simd>(simd: S, block: &mut Block, values: f64x8<S>) {
    (f64x8::load_array_ref(simd, block) + values).store_array(block);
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
    let rest = rows.end - rows.len() % ROWS_AT_ONCE;
    for first in (rows.start..rest).step_by(ROWS_AT_ONCE) {
        let band = points.band::<ROWS_AT_ONCE>(from_fn(|i| first + i));
        summarise(simd, &band, &mut summaries);
    }
    for row in rest..rows.end {
        summarise(simd, &points.band([row]), &mut summaries);
    }
    summaries
}

#[inline(always)]
fn summarise<S: Simd, const N: usize>(simd: S, band: &Band<N>, summaries: &mut [Summary]) {
    for (block, summary) in summaries.iter_mut().enumerate() {
        for values in band.block(simd, block) {
            add_to(simd, &mut summary.count, presence(values));
            add_to(simd, &mut summary.sum, or_zero(values));
            let peak = f64x8::load_array_ref(simd, &summary.peak);
            peak.max(or_zero(values).abs())
                .store_array(&mut summary.peak);
        }
    }
}
