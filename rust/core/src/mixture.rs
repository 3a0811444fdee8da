//! The `mixture` kernels.
