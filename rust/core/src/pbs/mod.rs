//! Codes for probabilistic biological sequences, which PHAST can read and write too.
//!
//! A [`Code`] is a table of letters, each a probability vector. A [`Grid`] cuts the simplex into
//! regions, and a vector is encoded as the nearest letter in its own region. [`train`] places the
//! letters by greedy splits and k-means under the KL divergence.
//!
//! ```
//! use genesift_core::pbs::{Code, Grid};
//! use genesift_core::{Job, Rows};
//!
//! let job = Job::default();
//! let code = Code::untrained(Grid::new(4, 7)?, 1, &job)?;
//! let vectors = Rows::new(&[0.7, 0.1, 0.1, 0.1, 1.0, 0.0, 0.0, 0.0], 4)?;
//! assert_eq!(code.encode(vectors, &job)?, [0xa0, 0xae]);
//! # Ok::<(), genesift_core::Error>(())
//! ```

mod code;
mod forest;
mod grid;
mod reader;
mod rounding;
mod sample;
mod search;
mod stream;
mod text;
mod train;

pub use code::{Code, MAX_LETTERS};
pub use grid::{Grid, MAX_DIMENSIONS};
pub use reader::LetterReader;
pub use sample::Sample;
pub use stream::Tally;
pub use train::{Plan, Step, train};

/// How far from 1 the sum of a probability vector may be, with room for rounding.
const SUM_TOLERANCE: f64 = 0.01 + 1e-12;

/// The sum of a probability vector, or what is wrong with it.
#[inline]
fn checked_sum(vector: &[f64]) -> Result<f64, String> {
    if let Some(value) = vector.iter().find(|value| !(0.0..=1.0).contains(*value)) {
        return Err(format!(
            "{value:?} is not a probability. Values must be from 0 to 1."
        ));
    }
    let sum: f64 = vector.iter().sum();
    if (sum - 1.0).abs() > SUM_TOLERANCE {
        return Err(format!(
            "the probabilities sum to {sum:.6}. They must sum to 1, within 0.01."
        ));
    }
    Ok(sum)
}

/// Says where a fault is: in a "line" of a file, a "row" of an array or a "byte".
fn fault(unit: &str, number: impl std::fmt::Display, cause: &str) -> crate::Error {
    crate::Error::Invalid(format!("{unit} {number}: {cause}"))
}
