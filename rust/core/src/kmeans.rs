//! The `kmeans` kernels.
