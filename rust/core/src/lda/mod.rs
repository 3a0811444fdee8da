//! Weighted shrinkage linear discriminant analysis (LDA), and the choice of its genes.
//!
//! Tables are genes × samples, with NaN for a missing cell. The linear algebra is our own because
//! the last bits of a BLAS depend on its threads and on the processor.

mod algebra;
mod fit;
mod levels;
mod moments;
mod signature;

pub use fit::{Discriminant, fit};
pub use levels::sample_levels;
pub use moments::weights;
pub use signature::forward_selection;

/// Every pair of classes, the lower code first.
fn class_pairs(classes: usize) -> Vec<(usize, usize)> {
    (0..classes)
        .flat_map(|a| (a + 1..classes).map(move |b| (a, b)))
        .collect()
}
