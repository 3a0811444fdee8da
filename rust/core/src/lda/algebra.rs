//! Inner products and the Cholesky factor, summed in one order at every SIMD level.

use std::array::from_fn;

use fearless_simd::{dispatch, f64x4, prelude::*};
use rayon::prelude::*;

use crate::{Job, Result, Rows, memory};

const LANES: usize = 4;
/// The rows on each side of a tile, whose nine sums stay in registers.
const TILE: usize = 3;
/// The rows that one task takes, so that each other row is fetched once for all of them.
const BAND: usize = 4 * TILE;

/// The inner product of each of `left` with each of `right`. All have one length.
#[inline(always)]
fn dots<S: Simd, const L: usize, const R: usize>(
    simd: S,
    left: [&[f64]; L],
    right: [&[f64]; R],
) -> [[f64; R]; L] {
    let length = left[0].len();
    let whole = length / LANES;
    let lefts: [&[[f64; LANES]]; L] = from_fn(|i| &left[i].as_chunks().0[..whole]);
    let rights: [&[[f64; LANES]]; R] = from_fn(|j| &right[j].as_chunks().0[..whole]);
    let mut sums = [[f64x4::splat(simd, 0.0); R]; L];
    for at in 0..whole {
        for (sums, left) in sums.iter_mut().zip(lefts) {
            let a = f64x4::from_slice(simd, &left[at]);
            for (sum, right) in sums.iter_mut().zip(rights) {
                *sum += a * f64x4::from_slice(simd, &right[at]);
            }
        }
    }
    let mut totals = [[0.0; R]; L];
    for i in 0..L {
        for j in 0..R {
            let [a, b, c, d] = sums[i][j].to_array();
            let rest = (whole * LANES..length).map(|at| left[i][at] * right[j][at]);
            totals[i][j] = (a + c) + (b + d) + rest.sum::<f64>();
        }
    }
    totals
}

/// The inner product of two vectors of one length.
pub fn dot(a: &[f64], b: &[f64], job: &Job) -> f64 {
    dispatch!(job.level(), simd => dots(simd, [a], [b])[0][0])
}

/// Adds `factor` × `vector` to `sum`.
#[inline]
pub fn add_scaled(sum: &mut [f64], factor: f64, vector: &[f64]) {
    for (sum, value) in sum.iter_mut().zip(vector) {
        *sum += factor * value;
    }
}

/// A symmetric matrix, of which the lower triangle is kept.
pub struct Symmetric {
    cells: Vec<f64>,
    size: usize,
}

impl Symmetric {
    /// The inner products of the rows.
    pub fn gram(rows: Rows<f64>, job: &Job) -> Result<Self> {
        let size = rows.len();
        let mut cells = memory::filled(size * size, 0.0, "the covariance")?;
        let bands = cells.par_chunks_mut(BAND * size).enumerate();
        bands.try_for_each(|(number, band)| {
            dispatch!(job.level(), simd => gram_band(simd, rows, number * BAND, band));
            job.check()
        })?;
        Ok(Self { cells, size })
    }

    pub fn trace(&self) -> f64 {
        self.cells.iter().step_by(self.size + 1).sum()
    }

    /// The inverse, after `ridge` is added to the diagonal. That must leave it positive definite.
    pub fn inverse_with_ridge(self, ridge: f64, job: &Job) -> Result<Inverse> {
        let Self { mut cells, size } = self;
        for row in 0..size {
            let (above, rest) = cells.split_at_mut(row * size);
            let own = &mut rest[..=row];
            forward_substitute(above, size, 0, &mut own[..row], job);
            own[row] = (own[row] + ridge - dot(&own[..row], &own[..row], job)).sqrt();
            job.check()?;
        }
        Ok(Inverse {
            factor: cells,
            size,
        })
    }
}

#[inline(always)]
fn gram_band<S: Simd>(simd: S, rows: Rows<f64>, first: usize, band: &mut [f64]) {
    let size = rows.len();
    let end = first + band.len() / size;
    // A tile that overhangs repeats the last row.
    let tile =
        |start: usize| -> [&[f64]; TILE] { from_fn(|i| rows.row((start + i).min(size - 1))) };
    for left in (0..end).step_by(TILE) {
        for top in (first.max(left)..end).step_by(TILE) {
            let products = dots(simd, tile(top), tile(left));
            let width = TILE.min(size - left);
            for (row, products) in (top..end).zip(products) {
                band[(row - first) * size + left..][..width].copy_from_slice(&products[..width]);
            }
        }
    }
}

/// Solves L x = `vector` in place, where L is the square of `factor` from row and column `first`.
fn forward_substitute(factor: &[f64], size: usize, first: usize, vector: &mut [f64], job: &Job) {
    dispatch!(job.level(), simd => for at in 0..vector.len() {
        let row = &factor[(first + at) * size + first..][..=at];
        vector[at] = (vector[at] - dots(simd, [&row[..at]], [&vector[..at]])[0][0]) / row[at];
    });
}

/// The inverse of a positive definite matrix, held as the matrix's Cholesky factor.
pub struct Inverse {
    factor: Vec<f64>,
    size: usize,
}

impl Inverse {
    /// Multiplies `vector` by the inverse.
    pub fn apply(&self, vector: &mut [f64], job: &Job) {
        forward_substitute(&self.factor, self.size, 0, vector, job);
        for at in (0..self.size).rev() {
            let row = &self.factor[at * self.size..][..=at];
            vector[at] /= row[at];
            let (earlier, own) = vector.split_at_mut(at);
            add_scaled(earlier, -own[0], row);
        }
    }

    pub fn trace(&self, job: &Job) -> Result<f64> {
        let diagonal = (0..self.size).into_par_iter().map(|first| {
            let mut column = vec![0.0; self.size - first];
            column[0] = 1.0;
            forward_substitute(&self.factor, self.size, first, &mut column, job);
            job.check().map(|()| dot(&column, &column, job))
        });
        Ok(diagonal.collect::<Result<Vec<f64>>>()?.iter().sum())
    }
}
