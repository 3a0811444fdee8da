//! GPAS: backward elimination on random sets of genes (Yan and Zheng 2008).
//!
//! A set of genes sorts the samples into cells, one for each profile of states. Its score A(S) is
//! the summed [weight](weights) of the sample pairs that share a cell, and a gene's GPAS is
//! A(S − g) − A(S). Each draw deletes the gene with the highest GPAS, the first among equals, while
//! that is not negative, and returns the rest.
//!
//! Every [`Kernel`] is exact, so they all return the same genes, and a [`Choice`] picks the fastest.
//!
//! ```
//! use genesift_core::{Job, Rows, gpas};
//!
//! let states = Rows::new(&[0, 0, 1, 1, /**/ 0, 1, 1, 2, /**/ 0, 0, 2, 2], 4)?;
//! let study = gpas::Study::new(states, Rows::new(&[0, 0, 1, 1], 4)?, false)?;
//! let sets = gpas::eliminate_given(&study, Rows::new(&[0, 1, 2], 3)?, None, &Job::default())?;
//! assert_eq!(sets[0].genes(), [2]);
//! # Ok::<(), genesift_core::Error>(())
//! ```

mod co_returns;
mod cost;
mod dense;
mod draw;
mod kernel;
mod near_pairs;
mod neighbours;
mod pair_bits;
mod search;
mod study;
mod tally;
mod weights;

pub use co_returns::CoReturns;
pub use cost::Choice;
pub use draw::MAX_GENES;
pub use kernel::Kernel;
pub use search::{Plan, Recorder, eliminate_given, search};
pub use study::Study;
pub use tally::{GeneSet, Tally};
