//! Correlation between every pair of rows, exact and fast.
//!
//! A [`Measure`] defines the similarity of two [`Profile`]s in f64, on the columns that both have.
//! A [`Screen`] brackets it for 64 × 64 pairs at a time with 16-bit products, at about a fiftieth
//! of the cost. Callers settle each pair that its bracket leaves open with the measure, so no
//! result depends on the screen's rounding.

mod exact;
pub mod extremes;
mod missing;
mod profiles;
mod screen;
mod tile;

pub use exact::{Kind, Match, Measure};
pub use profiles::{Profile, Profiles, Unfit};
pub use screen::Screen;
pub use tile::{Pairs, SIDE, Tile};

/// A similarity in billionths. Integers keep an exact 0.9 from failing a threshold of 0.9.
pub type Score = i32;

/// The score of a perfect correlation.
pub const PERFECT: Score = 1_000_000_000;

/// The score nearest to a similarity.
#[inline]
pub fn score_of(similarity: f64) -> Score {
    (similarity.clamp(-1.0, 1.0) * f64::from(PERFECT)).round_ties_even() as Score
}

/// The similarity that a score stands for.
#[inline]
pub fn similarity_of(score: Score) -> f64 {
    f64::from(score) / f64::from(PERFECT)
}
