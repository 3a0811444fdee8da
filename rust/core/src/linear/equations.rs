//! The normal equations of eight genes, from their sums over each row of the model.

use std::ops::Range;

use fearless_simd::{f64x8, prelude::*};

use super::model::{Model, Row};
use super::sweep::Bordered;
use super::{indicator, reciprocal};
use crate::lanes::NOISE;

/// Sums over the cells of some samples, of 1, y, w, wy and wy².
#[derive(Clone, Copy)]
pub struct Sums<S: Simd> {
    pub count: f64x8<S>,
    pub plain: f64x8<S>,
    pub weight: f64x8<S>,
    pub linear: f64x8<S>,
    pub squares: f64x8<S>,
}

impl<S: Simd> Sums<S> {
    #[inline(always)]
    pub fn zero(simd: S) -> Self {
        let zero = f64x8::splat(simd, 0.0);
        Self {
            count: zero,
            plain: zero,
            weight: zero,
            linear: zero,
            squares: zero,
        }
    }

    #[inline(always)]
    fn add(&mut self, other: &Self) {
        self.count += other.count;
        self.plain += other.plain;
        self.weight += other.weight;
        self.linear += other.linear;
        self.squares += other.squares;
    }
}

/// XᵀWX bordered by XᵀWy and yᵀWy, all about the means of the blocks.
pub struct Equations<S: Simd> {
    simd: S,
    matrix: Bordered<S>,
    block_totals: Vec<f64x8<S>>,
    /// The sums over all rows.
    pub all: Sums<S>,
    /// The number of blocks that have a value.
    pub blocks: f64x8<S>,
}

impl<S: Simd> Equations<S> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        Self {
            simd,
            matrix: Bordered::new(simd),
            block_totals: Vec::new(),
            all: Sums::zero(simd),
            blocks: f64x8::splat(simd, 0.0),
        }
    }

    /// Sets up the equations of the model's first `columns` columns.
    #[inline(always)]
    pub fn set(&mut self, model: &Model, sums: &[Sums<S>], columns: usize) {
        let zero = f64x8::splat(self.simd, 0.0);
        let (matrix, totals) = (&mut self.matrix, &mut self.block_totals);
        matrix.reset(columns);
        (self.all, self.blocks) = (Sums::zero(self.simd), zero);
        for block in model.blocks() {
            totals.clear();
            totals.resize(columns + 1, zero);
            let mut weight = zero;
            for (row, sums) in model.rows()[block.clone()].iter().zip(&sums[block.clone()]) {
                let entries = entries_before(row, columns);
                for (at, &(i, x)) in entries.iter().enumerate() {
                    let weighted = sums.weight * x;
                    totals[i] += weighted;
                    matrix.scales[i] += weighted * x;
                    matrix[(i, columns)] += sums.linear * x;
                    for &(j, other) in &entries[at..] {
                        matrix[(i, j)] += weighted * other;
                    }
                }
                totals[columns] += sums.linear;
                weight += sums.weight;
                self.all.add(sums);
            }
            self.blocks += indicator(self.simd, weight.simd_gt(zero));
            let inverse = reciprocal(weight);
            for i in 0..=columns {
                let mean = totals[i] * inverse;
                for j in i..=columns {
                    matrix[(i, j)] -= mean * totals[j];
                }
            }
        }
        matrix[(columns, columns)] += self.all.squares;
        matrix.mirror();
    }

    /// Brings these columns into the fit, and gives their rank.
    #[inline(always)]
    pub fn solve(&mut self, columns: Range<usize>) -> f64x8<S> {
        let mut rank = f64x8::splat(self.simd, 0.0);
        for column in columns {
            rank += self.matrix.sweep(column);
        }
        rank
    }

    /// The weighted sum of squares that the fit leaves.
    #[inline(always)]
    pub fn residual(&self) -> f64x8<S> {
        let squares = self.matrix[(self.matrix.border, self.matrix.border)];
        let is_real = squares.simd_gt(self.all.squares * NOISE);
        is_real.select(squares, f64x8::splat(self.simd, 0.0))
    }

    #[inline(always)]
    pub fn reciprocal_weight(&self) -> f64x8<S> {
        reciprocal(self.all.weight)
    }

    /// The estimate and unscaled variance of a weighted sum of the coefficients from `first` on.
    #[inline(always)]
    pub fn contrast(&self, first: usize, weights: &[f64]) -> (f64x8<S>, f64x8<S>) {
        let zero = f64x8::splat(self.simd, 0.0);
        let (mut estimate, mut variance) = (zero, zero);
        for (i, &weight) in (first..).zip(weights).filter(|entry| *entry.1 != 0.0) {
            estimate += self.matrix[(i, self.matrix.border)] * weight;
            for (j, &other) in (first..).zip(weights) {
                variance += self.matrix[(i, j)] * (weight * other);
            }
        }
        (estimate, variance)
    }

    /// The fitted value of each row, once all columns are solved.
    #[inline(always)]
    pub fn fitted(&self, model: &Model, sums: &[Sums<S>], fitted: &mut Vec<f64x8<S>>) {
        let (zero, border) = (f64x8::splat(self.simd, 0.0), self.matrix.border);
        fitted.clear();
        for block in model.blocks() {
            let (mut left, mut weight) = (zero, zero);
            for (row, sums) in model.rows()[block.clone()].iter().zip(&sums[block.clone()]) {
                let mut value = zero;
                for &(i, x) in entries_before(row, border) {
                    value += self.matrix[(i, border)] * x;
                }
                left += sums.linear - sums.weight * value;
                weight += sums.weight;
                fitted.push(value);
            }
            let intercept = left * reciprocal(weight);
            for value in &mut fitted[block.clone()] {
                *value += intercept;
            }
        }
    }
}

#[inline(always)]
fn entries_before(row: &Row, column: usize) -> &[(usize, f64)] {
    &row.entries[..row.entries.partition_point(|entry| entry.0 < column)]
}
