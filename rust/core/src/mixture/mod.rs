//! DNC-MIX: a mixture of diagonal normals, fitted by EM to test samples and, if there are any,
//! to training samples that stay in their known classes (Alexandridis, Lin and Irwin 2004).
//!
//! An iteration is one pass over the test samples and costs samples × genes × components. The
//! training samples enter through sums that are taken once. Starts run in parallel, and so do
//! the parts of one large pass.
//!
//! ```
//! use genesift_core::Job;
//! use genesift_core::mixture::{Init, Samples, Settings, View, fit_from_random_starts};
//! use genesift_core::random::Key;
//!
//! let job = Job::default();
//! let test = View::new(&[0.0, 0.2, 9.8, 10.0], (1, 1), &[0, 1, 2, 3], &[0])?;
//! let samples = Samples::new(test, None, &job)?;
//! let settings = Settings { prior: true, max_iterations: 200, tolerance: 1e-5 };
//! let best = fit_from_random_starts(&samples, 2, Init::Hartigan, 10, Key([0; 32]), settings, &job)?;
//! assert!((best.unwrap().parameters.means[1] - 9.9).abs() < 0.01);
//! # Ok::<(), genesift_core::Error>(())
//! ```

mod density;
mod em;
mod model;
mod partition;
mod samples;
mod starts;
mod sums;

pub use density::predict;
pub use em::{Fit, Settings, fit_from, fit_from_training};
pub use model::Parameters;
pub use partition::Init;
pub use samples::{Samples, Training, View};
pub use starts::fit_from_random_starts;
