//! The `states` kernels.
