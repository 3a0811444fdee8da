//! The rows being clustered, and their exact distances.

use std::array::from_fn;
use std::ops::Range;

use fearless_simd::{dispatch, f64x8, prelude::*};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::grid::Grid;
use super::narrow::Narrow;
use crate::{Job, Result, Rows, ensure};

/// Eight neighbouring columns. Fixing the number makes every SIMD level round alike.
pub type Block = [f64; 8];

/// Squares of larger values could overflow when summed.
const LARGEST_VALUE: f64 = 1e140;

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
    pub has_gaps: bool,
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
            has_gaps: false,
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

    /// A row in blocks, NaN past its end.
    #[inline(always)]
    pub fn blocks<S: Simd>(&self, simd: S, row: usize) -> impl Iterator<Item = f64x8<S>> {
        let rest = match row.checked_sub(self.first_in_tail) {
            None => &self.rows.values()[row * self.width()..],
            Some(place) => &self.tail[place * self.width()..],
        };
        rest.as_chunks().0.iter().zip(&self.padding).map(
            #[inline(always)]
            move |(values, padding)| {
                f64x8::load_array_ref(simd, values) + f64x8::load_array_ref(simd, padding)
            },
        )
    }

    /// The squared distance that defines the answer.
    #[inline(always)]
    pub fn squared_distance<S: Simd>(&self, simd: S, row: usize, centre: &[Block]) -> f64 {
        let mut sums = f64x8::splat(simd, 0.0);
        for (values, centre) in self.blocks(simd, row).zip(centre) {
            let difference = values - f64x8::load_array_ref(simd, centre);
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
        for (values, summary) in points.blocks(simd, row).zip(&mut summaries) {
            add_to(simd, &mut summary.count, presence(simd, values));
            add_to(simd, &mut summary.sum, or_zero(simd, values));
            let peak = f64x8::load_array_ref(simd, &summary.peak);
            peak.max(or_zero(simd, values).abs())
                .store_array(&mut summary.peak);
        }
    }
    summaries
}
