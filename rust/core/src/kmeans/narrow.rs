//! The f32 copy of the rows that the screen reads.

use std::hint::black_box;

use fearless_simd::{dispatch, f64x8, prelude::*};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::points::Points;
use crate::{Job, Result, memory};

/// The values in a cache line, and in the widest vector.
const LINE: usize = 16;

/// The rows less their column means, scaled to within ±1.
#[derive(Default)]
pub struct Narrow {
    buffer: Vec<f32>,
    /// Where the first cache line of `buffer` starts.
    start: usize,
}

impl Narrow {
    pub fn new(points: &Points, job: &Job) -> Result<Self> {
        let (cells, size) = (points.len() * points.width(), points.rows_per_page());
        // Unlike `memory::filled`, `vec!` leaves the first touch of each page to the threads.
        black_box(memory::with_capacity::<f32>(cells + 2 * LINE, "k-means")?);
        let mut buffer = vec![0.0; cells + 2 * LINE];
        let start = buffer
            .as_ptr()
            .align_offset(LINE * size_of::<f32>())
            .min(LINE);
        let pages = buffer[start..][..cells].par_chunks_mut(size * points.width());
        pages.enumerate().try_for_each(|(number, page)| {
            dispatch!(job.level(), simd => fill(simd, page, points, number * size));
            job.check()
        })?;
        Ok(Self { buffer, start })
    }

    /// Row after row, then spare values so that a whole vector can be loaded from anywhere.
    #[inline(always)]
    pub fn values(&self) -> &[f32] {
        &self.buffer[self.start..]
    }
}

#[simd]
fn fill<S: Simd>(simd: S, page: &mut [f32], points: &Points, first: usize) {
    for (row, mut place) in (first..).zip((0..page.len()).step_by(points.width())) {
        for (values, mean) in points.blocks(simd, row).zip(&points.means) {
            let (low, high) = ((values - f64x8::load_array_ref(simd, mean)) * points.scale).split();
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
