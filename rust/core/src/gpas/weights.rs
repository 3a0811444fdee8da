//! The integer weight of a pair of samples.
//!
//! A sample adds a vector φ to some counters. With unordered classes it adds 1 to the counter of
//! its class. With ordered classes 0..=h there are two counters, and class c adds (h − c, c). For
//! n samples whose vectors sum to t, a pair weighs
//!
//! W = (n − 1)·n·(n·φᵢφⱼ − tφᵢ − tφⱼ) + (n − 2)·|t|² + n·Σ|φ|².
//!
//! That is the product of the two centred vectors, plus the constant that makes the weights of all
//! pairs sum to 0. Every score so has mean 0 under label permutation. Sums reach n⁵, past i64 at
//! 6,000 samples.

use crate::{Error, Result};

/// Two counters share a u32, which is called a plane.
const MAX_COUNT: usize = u16::MAX as usize;

/// The weights of every labelling with the same class sizes.
#[derive(Debug)]
pub struct Weights {
    /// The samples in each class.
    pub sizes: Vec<usize>,
    /// What each sample adds to the counters in all. Weights are held as W·unit², so that they are
    /// whole multiples of the counters.
    unit: i64,
    samples: i64,
    /// t, plane by plane.
    totals: Vec<[i64; 2]>,
    /// The last two terms of W.
    base: i64,
    /// |t|²/n, which centres the reduced weights on 0 and so keeps their sums small.
    centre: i64,
}

impl Weights {
    pub fn new(sizes: Vec<usize>, ordered: bool) -> Result<Self> {
        let unit = if ordered { sizes.len() - 1 } else { 1 };
        let samples: usize = sizes.iter().sum();
        if samples * unit > MAX_COUNT {
            let most = MAX_COUNT / unit;
            return Err(Error::TooLarge(format!(
                "GPAS takes at most {most} samples with this outcome, not {samples}; use a subset."
            )));
        }
        let planes = if ordered { 1 } else { sizes.len().div_ceil(2) };
        let mut weights = Self {
            sizes,
            unit: unit as i64,
            samples: samples as i64,
            totals: vec![[0; 2]; planes],
            base: 0,
            centre: 0,
        };
        for class in 0..weights.sizes.len() {
            let ((plane, [low, high]), size) = (weights.counts(class), weights.sizes[class] as i64);
            weights.totals[plane][0] += size * low;
            weights.totals[plane][1] += size * high;
            weights.base += weights.samples * size * (low * low + high * high);
        }
        let squared: i64 = weights.totals.iter().map(|&half| dot(half, half)).sum();
        weights.base += (weights.samples - 2) * squared;
        weights.centre = squared / weights.samples;
        Ok(weights)
    }

    /// The planes of counters.
    #[inline(always)]
    pub fn planes(&self) -> usize {
        self.totals.len()
    }

    /// The sum of the counters over all the samples.
    #[inline(always)]
    pub fn largest_count(&self) -> i64 {
        self.unit * self.samples
    }

    /// The plane that counts a sample of this class, and what the sample adds to it.
    #[inline]
    pub fn packed(&self, class: usize) -> (usize, u32) {
        let (plane, [low, high]) = self.counts(class);
        (plane, (low | high << 16) as u32)
    }

    /// The weight of one pair.
    pub fn pair(&self, first: usize, second: usize) -> i128 {
        let (step, offset) = self.step_and_offset();
        step * i128::from(self.reduced(first, second)) + offset
    }

    /// A pair weighs `step`·[`reduced`](Self::reduced) + `offset`.
    pub fn step_and_offset(&self) -> (i128, i128) {
        let (n, square) = (i128::from(self.samples), i128::from(self.unit.pow(2)));
        let offset = i128::from(self.base) - (n - 1) * n * i128::from(self.centre);
        (square * (n - 1) * n, square * offset)
    }

    /// The part of a pair's weight that depends on its classes: about n times the product of the
    /// centred vectors. With one plane it is linear in each class.
    pub fn reduced(&self, first: usize, second: usize) -> i64 {
        let ((plane, own), (other_plane, other)) = (self.counts(first), self.counts(second));
        let alike = i64::from(plane == other_plane) * dot(own, other);
        self.samples * alike - self.with_totals(first) - self.with_totals(second) + self.centre
    }

    /// What a sample of this class weighs with one count in each counter of `plane`.
    pub fn with_counters(&self, class: usize, plane: usize) -> [i128; 2] {
        let (n, (own_plane, own)) = (self.samples, self.counts(class));
        let rest = self.base - (n - 1) * n * self.with_totals(class);
        [0, 1].map(|half| {
            let alike = i64::from(plane == own_plane) * own[half];
            let centred = self.unit * (n - 1) * n * (n * alike - self.totals[plane][half]);
            i128::from(self.unit * (centred + rest))
        })
    }

    /// The weight of the ordered pairs that share a cell, each sample with itself included.
    ///
    /// Both arguments are sums over the cells: `squares` of every counter squared, and `with_total`
    /// of each counter times the sum of the cell's counters.
    #[inline(always)]
    pub fn within_cells(&self, squares: u32, with_total: impl Iterator<Item = [u32; 2]>) -> i128 {
        let (n, mut members, mut pairs) = (self.samples, 0, 0);
        for (&totals, sums) in self.totals.iter().zip(with_total) {
            let sums = [i64::from(sums[0]), i64::from(sums[1])];
            members += dot(totals, sums);
            pairs += sums[0] + sums[1];
        }
        let reduced = self.unit * n * i64::from(squares) - 2 * members;
        i128::from(self.unit * (n - 1) * n) * i128::from(reduced)
            + i128::from(self.base) * i128::from(pairs)
    }

    /// The weight of every sample with itself.
    pub fn diagonal(&self) -> i128 {
        let classes = self.sizes.iter().enumerate();
        classes
            .map(|(class, &size)| self.pair(class, class) * size as i128)
            .sum()
    }

    /// Each pair of classes, with its number of sample pairs.
    pub fn pair_types(&self) -> impl Iterator<Item = (usize, usize, usize)> {
        (0..self.sizes.len()).flat_map(move |first| {
            (first..self.sizes.len()).map(move |second| {
                let (a, b) = (self.sizes[first], self.sizes[second]);
                let alike = a * a.saturating_sub(1) / 2;
                (first, second, if first == second { alike } else { a * b })
            })
        })
    }

    /// The largest size of a sum of `weight` over any set of pairs.
    pub fn largest_sum(&self, weight: impl Fn(usize, usize) -> i128) -> i128 {
        let mut by_sign = [0; 2];
        for (first, second, pairs) in self.pair_types() {
            let sum = weight(first, second) * pairs as i128;
            by_sign[usize::from(sum < 0)] += sum.abs();
        }
        by_sign[0].max(by_sign[1])
    }

    /// A sum of weights on the published scale of GPAS.
    #[inline]
    pub fn scaled(&self, sum: i128) -> f64 {
        let n = self.samples;
        sum as f64 / (2 * n * n * (n - 1) * self.unit * self.unit) as f64
    }

    /// The part of φ that is not 0, and its plane.
    #[inline]
    fn counts(&self, class: usize) -> (usize, [i64; 2]) {
        let per_plane = self.unit as usize + 1;
        let high = (class % per_plane) as i64;
        (class / per_plane, [self.unit - high, high])
    }

    /// tφ.
    fn with_totals(&self, class: usize) -> i64 {
        let (plane, counts) = self.counts(class);
        dot(self.totals[plane], counts)
    }
}

#[inline(always)]
fn dot(a: [i64; 2], b: [i64; 2]) -> i64 {
    a[0] * b[0] + a[1] * b[1]
}
