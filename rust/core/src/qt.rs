//! The `qt` kernels.
