//! The f32 copy of the rows that the screen reads.

use std::array::from_fn;

use fearless_simd::{dispatch, f64x8, prelude::*};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::points::{Block, Points};
use crate::memory::Aligned;
use crate::simd::MAX_LANES;
use crate::{Job, Result};

/// The rows less a typical row, scaled to within ±1.
#[derive(Default)]
pub struct Narrow {
    /// The screen's error grows with a row's distance from here.
    pub origin: Vec<Block>,
    /// Row after row, then spare values so that a whole vector can be loaded from anywhere.
    pub values: Aligned<f32>,
}

impl Narrow {
    pub fn new(points: &Points, job: &Job) -> Result<Self> {
        let (cells, size) = (points.len() * points.width(), points.rows_per_page());
        let mut values = Aligned::zeros(cells + MAX_LANES, "k-means")?;
        let origin = dispatch!(job.level(), simd => typical_row(simd, points));
        let pages = values[..cells].par_chunks_mut(size * points.width());
        pages.enumerate().try_for_each(|(number, page)| {
            dispatch!(job.level(), simd => fill(simd, page, points, &origin, number * size));
            job.check()
        })?;
        Ok(Self { origin, values })
    }
}

/// Per column, the middle of three middles of three rows. Of skewed values, such as unlogged
/// intensities, most lie far closer to this than to the mean.
#[simd]
fn typical_row<S: Simd>(simd: S, points: &Points) -> Vec<Block> {
    let mut rows: [_; 9] =
        from_fn(|ninth| points.blocks(simd, (2 * ninth + 1) * points.len() / 18));
    let mut typical = points.means.clone();
    for block in &mut typical {
        let mean = f64x8::load_array_ref(simd, block);
        let mut picks = [mean; 9];
        for (pick, row) in picks.iter_mut().zip(&mut rows) {
            let values = row.next().unwrap_or(mean);
            *pick = values.simd_eq(values).select(values, mean);
        }
        middle(&[
            middle(&picks[..3]),
            middle(&picks[3..6]),
            middle(&picks[6..]),
        ])
        .store_array(block);
    }
    typical
}

#[inline(always)]
fn middle<S: Simd>(three: &[f64x8<S>]) -> f64x8<S> {
    three[0]
        .min(three[1])
        .max(three[0].max(three[1]).min(three[2]))
}

#[simd]
fn fill<S: Simd>(simd: S, page: &mut [f32], points: &Points, origin: &[Block], first: usize) {
    for (row, mut place) in (first..).zip((0..page.len()).step_by(points.width())) {
        for (values, origin) in points.blocks(simd, row).zip(origin) {
            let (low, high) =
                ((values - f64x8::load_array_ref(simd, origin)) * points.scale).split();
            let (narrow, rest) = (low.narrow(high), &mut page[place..]);
            // A row's last block spills into the next row, which then overwrites it.
            match rest.first_chunk_mut() {
                Some(block) => narrow.store_array(block),
                None => rest.copy_from_slice(&narrow.to_array()[..rest.len()]),
            }
            place += 8;
        }
    }
}
