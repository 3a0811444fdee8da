//! The `pairs` kernels.
