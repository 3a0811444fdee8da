//! The numerical kernels of genesift, free of Python.
//!
//! Each method has a module. They share a [`Job`] for progress, cancellation and the SIMD level,
//! seeded [`random`] streams, checked [`memory`], a few [`simd`] steps, and the [`Rows`] view of a
//! matrix. Parallel loops run on the caller's rayon pool, and no result depends on its size.

pub mod correlation;
pub mod delimited;
pub mod enrichment;
pub mod gpas;
pub mod kmeans;
pub mod lda;
pub mod linear;
pub mod mixture;
pub mod motif;
pub mod numbers;
pub mod pairs;
pub mod pbs;
pub mod preprocess;
pub mod qt;
pub mod states;
pub mod tsv;
pub mod univariate;

mod best;
mod error;
mod job;
mod lanes;
pub mod memory;
pub mod random;
mod rows;
pub mod simd;

pub use error::{Error, Result};
pub use job::Job;
pub use rows::Rows;
