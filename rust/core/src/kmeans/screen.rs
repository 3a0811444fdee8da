//! Bounds on squared distances, from a matrix product in f32.
//!
//! With X = |x|² and C = |c|² over the columns that a row has, the screen computes
//! L = (1 − g)(X + C) − 2x·c. Its terms total at most 2(X + C) in magnitude, and g is chosen so
//! that all rounding, narrowing included, stays under g(X + C). So L ≤ d² ≤ L + 2g(X + C), and as
//! C ≤ 2X + 2d², also d² ≤ (L + 6gX)/(1 − 4g). One far centre does not blur the others.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::points::{Block, Points};
use crate::simd::{MAX_LANES, transposed};

/// Centres per register tile.
pub const TILE: usize = 5;
/// Columns summed at a time. This keeps the panel in the first cache, and the error small.
const SPAN: usize = 128;
/// Covers underflow.
const TINY: f32 = 1e-30;

/// One value for each row of a batch.
pub type Lanes<S> = [<S as Simd>::f32s; 2];

/// Centres in the screen's units, `TILE` side by side.
pub struct Screen<'a> {
    points: &'a Points<'a>,
    /// Per tile and column, −2c; with missing values, followed by (1 − g)c².
    weights: Vec<[f32; TILE]>,
    /// (1 − g)C, or zero if there are missing values, when C differs by row.
    offsets: Vec<[f32; TILE]>,
    error: f32,
}

impl<'a> Screen<'a> {
    pub fn new<'c>(
        points: &'a Points,
        centres: impl ExactSizeIterator<Item = &'c [Block]>,
    ) -> Self {
        let (width, terms) = (points.width(), 1 + usize::from(points.has_missing));
        let roundings = 2 * width.min(SPAN) + width.div_ceil(SPAN) + 16;
        let error = roundings as f32 * f32::EPSILON;
        let shrink = 1.0 - f64::from(error);
        let mut offsets = vec![[0.0; TILE]; centres.len().div_ceil(TILE)];
        let mut weights = vec![[0.0; TILE]; offsets.len() * width * terms];
        for (index, centre) in centres.enumerate() {
            let (tile, place) = (index / TILE, index % TILE);
            let columns = weights[tile * width * terms..][..width * terms].chunks_exact_mut(terms);
            let values = centre
                .as_flattened()
                .iter()
                .zip(points.narrow.origin.as_flattened());
            let mut norm = 0.0;
            for (column, (value, origin)) in columns.zip(values) {
                let value = (value - origin) * points.scale;
                column[0][place] = (-2.0 * value) as f32;
                match column.get_mut(1) {
                    Some(squares) => squares[place] = (shrink * value * value) as f32,
                    None => norm += value * value,
                }
            }
            offsets[tile][place] = (shrink * norm) as f32;
        }
        Self {
            points,
            weights,
            offsets,
            error,
        }
    }

    /// At most the squared distance, given a batch's score and norm.
    #[inline(always)]
    pub fn lower<S: Simd>(&self, score: S::f32s, norm: S::f32s) -> S::f32s {
        score + norm * (1.0 - self.error) - TINY
    }

    /// At least the squared distance.
    #[inline(always)]
    pub fn upper<S: Simd>(&self, score: S::f32s, norm: S::f32s) -> S::f32s {
        (score + norm * (1.0 + 6.0 * self.error) + TINY) * (1.0 + 5.0 * self.error)
    }
}

/// Up to two vectors of rows, one row to a lane, scored against every centre.
pub struct Batch<S: Simd> {
    /// Per centre, (1 − g)C − 2x·c.
    pub scores: Vec<Lanes<S>>,
    /// X.
    pub norms: Lanes<S>,
    /// Per column of a span, the rows' values; with missing values, followed by their presence.
    panel: Vec<Lanes<S>>,
}

impl<S: Simd> Batch<S> {
    pub const ROWS: usize = 2 * S::f32s::LEN;

    #[inline(always)]
    pub fn new(simd: S, screen: &Screen) -> Self {
        let zeros = [S::f32s::splat(simd, 0.0); 2];
        let columns = screen.points.width().min(SPAN).next_multiple_of(MAX_LANES);
        Self {
            scores: vec![zeros; screen.offsets.len() * TILE],
            norms: zeros,
            panel: vec![zeros; columns << usize::from(screen.points.has_missing)],
        }
    }
}

/// Scores `rows`, of which there are from 1 to [`Batch::ROWS`].
#[simd]
pub fn score<S: Simd>(simd: S, screen: &Screen, rows: &[u32], batch: &mut Batch<S>) {
    let points = screen.points;
    let (width, terms) = (points.width(), 1 + usize::from(points.has_missing));
    // Spare lanes repeat the table's first row.
    let mut starts = [0; 2 * MAX_LANES];
    for (start, &row) in starts.iter_mut().zip(rows) {
        *start = row as usize * width;
    }
    batch.norms = [S::f32s::splat(simd, 0.0); 2];
    for first in (0..width).step_by(SPAN) {
        let columns = SPAN.min(width - first);
        transpose(
            simd,
            &points.narrow.values[first..],
            &starts,
            columns,
            &mut batch.panel,
        );
        let panel = &mut batch.panel[..columns * terms];
        if points.has_missing {
            mark_missing(simd, panel);
        }
        add_norms(simd, panel, terms, &mut batch.norms);
        let (tiles, _) = batch.scores.as_chunks_mut::<TILE>();
        for (tile, scores) in tiles.iter_mut().enumerate() {
            let weights = &screen.weights[(tile * width + first) * terms..][..panel.len()];
            let sums = products(simd, panel, weights);
            for place in 0..TILE {
                let offset = [S::f32s::splat(simd, screen.offsets[tile][place]); 2];
                let before = if first == 0 { offset } else { scores[place] };
                scores[place] = [before[0] + sums[place][0], before[1] + sums[place][1]];
            }
        }
    }
}

/// Turns `columns` values from each of `starts` into one panel entry per column.
#[inline(always)]
fn transpose<S: Simd>(
    simd: S,
    values: &[f32],
    starts: &[usize; 2 * MAX_LANES],
    columns: usize,
    panel: &mut [Lanes<S>],
) {
    let lanes = S::f32s::LEN;
    for start in (0..columns).step_by(lanes) {
        let values = &values[start..];
        let last = values
            .len()
            .checked_sub(lanes)
            .expect("the copy has spare values");
        for half in 0..2 {
            let mut square = [S::f32s::splat(simd, 0.0); MAX_LANES];
            for lane in 0..lanes {
                // No row starts past `last`; saying so spares a branch.
                let row = starts[half * lanes + lane].min(last);
                square[lane] = S::f32s::from_slice(simd, &values[row..row + lanes]);
            }
            square = transposed::<S>(square);
            for (entry, column) in panel[start..][..lanes].iter_mut().zip(&square) {
                entry[half] = *column;
            }
        }
    }
}

/// Spreads the first half of `panel` into pairs: the value or zero, then its presence.
#[inline(always)]
fn mark_missing<S: Simd>(simd: S, panel: &mut [Lanes<S>]) {
    let (zero, one) = (S::f32s::splat(simd, 0.0), S::f32s::splat(simd, 1.0));
    for column in (0..panel.len() / 2).rev() {
        for (half, values) in panel[column].into_iter().enumerate() {
            let present = values.simd_eq(values);
            panel[2 * column][half] = present.select(values, zero);
            panel[2 * column + 1][half] = present.select(one, zero);
        }
    }
}

#[inline(always)]
fn add_norms<S: Simd>(simd: S, panel: &[Lanes<S>], terms: usize, norms: &mut Lanes<S>) {
    let mut sums = [S::f32s::splat(simd, 0.0); 2];
    for values in panel.iter().step_by(terms) {
        sums = [
            sums[0] + values[0] * values[0],
            sums[1] + values[1] * values[1],
        ];
    }
    *norms = [norms[0] + sums[0], norms[1] + sums[1]];
}

#[inline(always)]
fn products<S: Simd>(simd: S, panel: &[Lanes<S>], weights: &[[f32; TILE]]) -> [Lanes<S>; TILE] {
    let mut sums = [[S::f32s::splat(simd, 0.0); 2]; TILE];
    for (values, weights) in panel.iter().zip(weights) {
        for (sum, &weight) in sums.iter_mut().zip(weights) {
            let weight = S::f32s::splat(simd, weight);
            *sum = [
                values[0].mul_add(weight, sum[0]),
                values[1].mul_add(weight, sum[1]),
            ];
        }
    }
    sums
}
