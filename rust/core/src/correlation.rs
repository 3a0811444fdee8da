//! The `correlation` kernels.
