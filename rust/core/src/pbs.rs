//! The `pbs` kernels.
