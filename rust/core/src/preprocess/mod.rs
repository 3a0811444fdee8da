//! The passes over a whole table that normalise it.
//!
//! A dense table has a row for each gene. A [`Sparse`] one has a row for each sample, as files
//! of single cells store it. NaN is a missing cell.
//!
//! ```
//! use genesift_core::{Job, preprocess::log_norm};
//!
//! let mut counts = [0.0, 3.0, 7.0, 15.0];
//! log_norm::dense(&mut counts, 1.0, &[1.0, 1.0], &Job::default()).unwrap();
//! assert_eq!(counts.map(f64::round), [0.0, 2.0, 3.0, 4.0]);
//! ```

use fearless_simd::{f64x8, prelude::*};

use crate::lanes::LANES;

pub mod arrange;
pub mod log_norm;
pub mod sizes;
pub mod summary;

mod sparse;

pub use sparse::Sparse;

/// How many cells a thread takes at a time.
const CELLS_PER_TASK: usize = 1 << 15;

/// The rows of this width that make one task.
fn rows_per_task(width: usize) -> usize {
    CELLS_PER_TASK.div_ceil(width.max(1))
}

/// Up to eight values, with NaN for any that are lacking.
#[inline(always)]
fn padded<S: Simd>(simd: S, values: &[f64]) -> f64x8<S> {
    let lanes: [f64; LANES] = match values.first_chunk() {
        Some(whole) => *whole,
        None => std::array::from_fn(|lane| values.get(lane).copied().unwrap_or(f64::NAN)),
    };
    f64x8::load_array_ref(simd, &lanes)
}
