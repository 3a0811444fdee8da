//! The sweep operator, on eight symmetric matrices at once.

use std::ops::{Index, IndexMut};

use fearless_simd::{f64x8, prelude::*};

use super::{indicator, reciprocal};

/// A column is explained by the earlier ones if they leave less than this share of its squares.
const ALIASED: f64 = 1e-10;

/// `[A b; bᵀ c]`. Sweeping the columns of A leaves A⁻¹ there, A⁻¹b beside it, and c − bᵀA⁻¹b.
pub struct Bordered<S: Simd> {
    simd: S,
    cells: Vec<f64x8<S>>,
    /// The number of columns of A, and so the position of the border.
    pub border: usize,
    /// For each column of A, its sum of squares before anything was taken out.
    pub scales: Vec<f64x8<S>>,
}

impl<S: Simd> Bordered<S> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        Self {
            simd,
            cells: Vec::new(),
            border: 0,
            scales: Vec::new(),
        }
    }

    /// Makes it all zeros, with this many columns in A.
    #[inline(always)]
    pub fn reset(&mut self, columns: usize) {
        let zero = f64x8::splat(self.simd, 0.0);
        self.border = columns;
        self.cells.clear();
        self.cells.resize((columns + 1) * (columns + 1), zero);
        self.scales.clear();
        self.scales.resize(columns, zero);
    }

    /// Copies the upper triangle to the lower.
    #[inline(always)]
    pub fn mirror(&mut self) {
        for i in 0..=self.border {
            for j in 0..i {
                self[(i, j)] = self[(j, i)];
            }
        }
    }

    /// Sweeps a column and gives 1, or zeroes it and gives 0 where the earlier ones explain it.
    #[inline(always)]
    pub fn sweep(&mut self, k: usize) -> f64x8<S> {
        let pivot = self[(k, k)];
        let rank = indicator(self.simd, pivot.simd_gt(self.scales[k] * ALIASED));
        let inverse = reciprocal(pivot * rank);
        self[(k, k)] = f64x8::splat(self.simd, 1.0);
        for j in 0..=self.border {
            self[(k, j)] *= inverse;
        }
        for i in (0..=self.border).filter(|&i| i != k) {
            let factor = std::mem::replace(&mut self[(i, k)], inverse * 0.0);
            for j in 0..=self.border {
                let step = factor * self[(k, j)];
                self[(i, j)] -= step;
            }
        }
        rank
    }
}

impl<S: Simd> Index<(usize, usize)> for Bordered<S> {
    type Output = f64x8<S>;

    #[inline(always)]
    fn index(&self, (i, j): (usize, usize)) -> &f64x8<S> {
        &self.cells[i * (self.border + 1) + j]
    }
}

impl<S: Simd> IndexMut<(usize, usize)> for Bordered<S> {
    #[inline(always)]
    fn index_mut(&mut self, (i, j): (usize, usize)) -> &mut f64x8<S> {
        &mut self.cells[i * (self.border + 1) + j]
    }
}
