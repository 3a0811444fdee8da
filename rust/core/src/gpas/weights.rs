//! The integer weight of a pair of samples.
//!
//! With n samples, class sizes n_c and Q = Σ n_c², a pair from classes c and d weighs
//! W = (n − 1)(n²·\[c = d\] − n(n_c + n_d) + Q) + n² − Q. The weights of all pairs sum to 0, so
//! every score has mean 0 under label permutation. Sums reach n⁵, past i64 at 6,000 samples.

use std::ops::Range;

/// W split into its three parts.
#[derive(Debug)]
pub struct Weights {
    /// What every pair weighs.
    base: i128,
    /// What a pair adds when both samples are in one class.
    alike: i128,
    /// What each of the two samples adds, by its class.
    member: Vec<i128>,
    /// The integer weights are this many times the published scale.
    scale: f64,
}

impl Weights {
    pub fn new(classes: &[Range<usize>]) -> Self {
        let sizes = || classes.iter().map(|class| class.len() as i128);
        let n: i128 = sizes().sum();
        let q: i128 = sizes().map(|size| size * size).sum();
        Self {
            base: (n - 1) * q + n * n - q,
            alike: (n - 1) * n * n,
            member: sizes().map(|size| -(n - 1) * n * size).collect(),
            scale: (2 * n * n * (n - 1)) as f64,
        }
    }

    /// The weight of one pair.
    #[inline]
    pub fn pair(&self, first: usize, second: usize) -> i128 {
        let alike = if first == second { self.alike } else { 0 };
        self.base + alike + self.member[first] + self.member[second]
    }

    /// The weight of the pairs that share a cell, given sums over the cells: `squares` of every
    /// class count squared, and `with_total[c]` of class c's count times the cell's size.
    pub fn within_cells(&self, squares: u32, with_total: &[u32], classes: &[Range<usize>]) -> i128 {
        // Such sums count each pair twice, and each sample with itself.
        let mut twice = self.alike * i128::from(squares);
        for ((&member, &sum), class) in self.member.iter().zip(with_total).zip(classes) {
            let size = class.len() as i128;
            twice += (self.base + 2 * member) * (i128::from(sum) - size) - self.alike * size;
        }
        twice / 2
    }

    /// A sum of weights on the scale of GPAS.
    #[inline]
    pub fn scaled(&self, sum: f64) -> f64 {
        sum / self.scale
    }
}
