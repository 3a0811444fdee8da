//! What a motif's column is expected to look like, and what its letters then say.
//!
//! With even odds, a column is a spacer that follows the background, or has letter shares of its
//! own from a Dirichlet distribution. A gap therefore costs little, however long it is.

use std::array::from_fn;
use std::f64::consts::LN_2;

use libm::{exp, lgamma, log};

use super::tally::Tally;

/// The Dirichlet distribution: one pseudocount, split by the background's shares.
#[derive(Debug, Clone, Copy)]
pub struct Prior {
    pub shares: [f64; 4],
    log_norm: f64,
}

impl Prior {
    pub fn new(shares: [f64; 4]) -> Self {
        let log_norm = shares.map(lgamma).iter().sum();
        Self { shares, log_norm }
    }

    /// The log Bayes factor of letter shares of its own against the background.
    pub fn evidence(&self, tally: &Tally) -> f64 {
        let letter = |b: usize| lgamma(tally.counts[b] + self.shares[b]);
        (0..4).map(letter).sum::<f64>() - self.log_norm - lgamma(tally.cover() + 1.0)
            + tally.surprisal
    }

    /// The posterior mean of a column's shares.
    pub fn smoothed(&self, counts: [f64; 4]) -> [f64; 4] {
        let total = counts.iter().sum::<f64>() + 1.0;
        from_fn(|b| (counts[b] + self.shares[b]) / total)
    }
}

/// What a column with this evidence adds to a motif's score, be it a spacer or not.
pub fn worth(evidence: f64) -> f64 {
    log_sum(0.0, evidence) - LN_2
}

/// ln B(a, b).
pub fn log_beta(a: f64, b: f64) -> f64 {
    lgamma(a) + lgamma(b) - lgamma(a + b)
}

/// ln(eᵃ + eᵇ).
pub fn log_sum(a: f64, b: f64) -> f64 {
    a.max(b) + log(1.0 + exp(-(a - b).abs()))
}
