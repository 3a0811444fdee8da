//! Sums that are the same in any order.
//!
//! Each term is split into two parts that lie on fixed grids, coarse enough that no sum of parts
//! is ever rounded (Rump, Ogita and Oishi 2008). So a row can leave a cluster's sum without a
//! trace. With a million terms, the two parts keep 64 bits below the largest.

use std::ops::{Add, Sub};

/// Adding and then subtracting one of these numbers rounds a term to its grid.
#[derive(Debug, Clone, Copy)]
pub struct Grid<T> {
    pub coarse: T,
    pub fine: T,
}

impl Grid<f64> {
    /// The grid for up to `count` terms, none above `largest` in magnitude.
    pub fn new(largest: f64, count: usize) -> Self {
        let power_above = 2.0 * f64::from_bits(largest.to_bits() & f64::INFINITY.to_bits());
        let room = count.max(2).next_power_of_two() as f64;
        let coarse = 1.5 * power_above * room;
        Self {
            coarse,
            fine: coarse * room * f64::EPSILON,
        }
    }
}

impl<T: Copy + Add<Output = T> + Sub<Output = T>> Grid<T> {
    /// The high and low parts of `term`.
    #[inline(always)]
    pub fn split(self, term: T) -> (T, T) {
        let high = (term + self.coarse) - self.coarse;
        (high, ((term - high) + self.fine) - self.fine)
    }
}

/// The sum of `terms`, whatever their order.
pub fn sum(terms: impl Iterator<Item = f64> + Clone) -> f64 {
    let (largest, count) = terms.clone().fold((0.0, 0), |(largest, count), term| {
        (
            if term.abs() > largest {
                term.abs()
            } else {
                largest
            },
            count + 1,
        )
    });
    let grid = Grid::new(largest, count);
    let parts = terms.map(|term| grid.split(term));
    let (high, low) = parts.fold((0.0, 0.0), |sum, part| (sum.0 + part.0, sum.1 + part.1));
    high + low
}
