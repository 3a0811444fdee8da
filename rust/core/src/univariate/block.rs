//! Sixteen genes as two halves of eight lanes, and their sums over some samples.

use fearless_simd::{f32x16, f64x8, prelude::*};

use super::statistics::Sums;
use crate::simd::{or_zero, presence};

/// The genes of a block.
pub const GENES: usize = 16;

pub struct Block<S: Simd> {
    simd: S,
    /// For each sample, with 0 where a cell is missing.
    values: Vec<[f64x8<S>; 2]>,
    /// For each sample, 1 where a cell has a value. Empty if all do.
    present: Vec<f32x16<S>>,
    /// The sums over all samples.
    pub all: [Sums<S>; 2],
}

impl<S: Simd> Block<S> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        Self {
            simd,
            values: Vec::new(),
            present: Vec::new(),
            all: [Sums::zero(simd); 2],
        }
    }

    /// Loads genes × samples. Each gene is shifted by its first value, which keeps the sums of
    /// squares accurate and makes a constant gene exactly zero. Spare lanes repeat the last gene.
    #[inline(always)]
    pub fn load(&mut self, values: &[f64], samples: usize) {
        let simd = self.simd;
        let genes: [&[f64]; GENES] = std::array::from_fn(|lane| {
            &values[(lane * samples).min(values.len() - samples)..][..samples]
        });
        let shifts = genes.map(|gene| *gene.iter().find(|value| !value.is_nan()).unwrap_or(&0.0));
        self.all = [Sums::zero(simd); 2];
        self.values.clear();
        self.values.resize(samples, [self.all[0].sum; 2]);
        for (half, all) in self.all.iter_mut().enumerate() {
            let (genes, shifts) = (&genes[8 * half..][..8], &shifts[8 * half..][..8]);
            for (sample, halves) in self.values.iter_mut().enumerate() {
                let cells = f64x8::from_fn(simd, |lane| genes[lane][sample] - shifts[lane]);
                halves[half] = or_zero(cells);
                all.count += presence(cells);
                all.sum += halves[half];
                all.squares += halves[half] * halves[half];
            }
        }
        self.present.clear();
        if (self.all[0].count + self.all[1].count).to_array() != [2.0 * samples as f64; 8] {
            self.present.extend((0..samples).map(|sample| {
                f32x16::from_fn(simd, |lane| f32::from(!genes[lane][sample].is_nan()))
            }));
        }
    }

    /// The sums over a class. A statistic that pools the variances does not need its `SQUARES`.
    #[inline(always)]
    pub fn sums<const SQUARES: bool>(&self, members: &[u32]) -> [Sums<S>; 2] {
        let [mut first, mut second] = [Sums::zero(self.simd); 2];
        for &sample in members {
            let [a, b] = self.values[sample as usize];
            first.sum += a;
            second.sum += b;
            if SQUARES {
                first.squares += a * a;
                second.squares += b * b;
            }
        }
        first.count += members.len() as f64;
        second.count = first.count;
        if !self.present.is_empty() {
            let mut counts = f32x16::splat(self.simd, 0.0);
            for &sample in members {
                counts += self.present[sample as usize];
            }
            (first.count, second.count) = counts.widen();
        }
        [first, second]
    }

    /// The sums of a number over the samples in which each gene has a value, and the sum of its
    /// products with the gene.
    #[inline(always)]
    pub fn sums_with(&self, numbers: &[f64]) -> [(Sums<S>, f64x8<S>); 2] {
        let [mut first, mut second] = [Sums::zero(self.simd); 2];
        let [mut first_products, mut second_products] = [first.sum; 2];
        let (mut sum, mut squares) = (0.0, 0.0);
        for (&[a, b], &z) in self.values.iter().zip(numbers) {
            first_products += a * z;
            second_products += b * z;
            (sum, squares) = (sum + z, squares + z * z);
        }
        for (present, &z) in self.present.iter().zip(numbers) {
            let (a, b) = present.widen();
            (first.sum, first.squares) = (first.sum + a * z, first.squares + a * (z * z));
            (second.sum, second.squares) = (second.sum + b * z, second.squares + b * (z * z));
        }
        if self.present.is_empty() {
            (first.sum, first.squares) = (first.sum + sum, first.squares + squares);
            second = first;
        }
        [(first, first_products), (second, second_products)]
    }
}
