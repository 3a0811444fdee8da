//! The `gpas` kernels.
