//! The `comparators` kernels.
