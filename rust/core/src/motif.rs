//! The `motif` kernels.
