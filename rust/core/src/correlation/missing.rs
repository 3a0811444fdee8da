//! Turns the products of zero-filled rows into brackets on r over their shared columns.
//!
//! A unit row sums to 0 and its squares to 1, so its sum S and squares Q on the n shared columns
//! follow from its values in the few columns that its partner lacks. With the product P,
//!
//! ```text
//! r = C / √(Va·Vb),   C = P − Sa·Sb/n,   V = Q − S²/n.
//! ```
//!
//! **The band.** Let no row lack more than d values, and let η = (d + 8)·2⁻²⁴·max(1, √(d/n)) for
//! the least overlap n. In f32, S/√n and Q are within η, and both are at most 1. So the computed
//! V̂ is within 4η, even when raised to η, and Ĉ is within e + 3η, where e is the error of P. As
//! |r| ≤ 1 and |√((1 + x)(1 + y)) − 1| ≤ |x| + |y|,
//!
//! ```text
//! |r̂ − r| ≤ (e + 3η) / √(V̂a·V̂b) + 4η·(1/V̂a + 1/V̂b) ≤ (e/2 + 6η)·(1/V̂a + 1/V̂b).
//! ```
//!
//! A row that is constant on the shared columns has V̂ ≤ 4η, which puts the lower bound below 0.
//!
//! **Spearman.** A row's old ranks are its n new ones plus a step of 1 for each of k dropped values.
//! Wherever a step lies, it is within √(n/12) of the new ranks over n, once both are centred; ties
//! only average the difference. So the old row is within k·√(n/12) of a multiple of the new. If this
//! is a share x of its length, it turns, and r changes, by at most asin x ≤ x + 0.58·x³, and never
//! by more than a right angle. The length is known from V̂ within a factor 1 + 12η/V̂ unless
//! V̂ < 4.5η, and there a further 10η/V̂ opens the band past 2.

use fearless_simd::prelude::*;

use super::tile::{Line, Square, load, square, store};
use super::{Kind, Measure, Profile, SIDE, Tile};
use crate::simd::{MAX_LANES, transposed};
use crate::{Result, memory};

/// Adds nothing to a sum, yet differs in its bits from every stored value.
const MISSING: f32 = -0.0;

/// √(1/12), rounded up.
const ROOT_TWELFTH: f32 = 0.2887;

/// What a panel of 64 rows needs besides its 16-bit values.
#[derive(Debug)]
pub(super) struct Missing {
    /// The unit rows, a line per column.
    columns: Vec<Line<f32>>,
    /// The columns that each row lacks.
    missing: Vec<Vec<u32>>,
    present: Line<f32>,
    scales: Line<f32>,
}

impl Missing {
    pub fn new(rows: &[Profile], width: usize) -> Result<Self> {
        let mut panel = Self {
            columns: memory::filled(width, Line([0.0; SIDE]), "the packed rows")?,
            missing: vec![Vec::new(); SIDE],
            present: Line([0.0; SIDE]),
            scales: Line([0.0; SIDE]),
        };
        for (lane, Profile { values, moments }) in rows.iter().enumerate() {
            panel.present.0[lane] = moments.present as f32;
            panel.scales.0[lane] = moments.scale as f32;
            panel.missing[lane].reserve_exact(width - moments.present);
            for ((line, value), column) in panel.columns.iter_mut().zip(*values).zip(0..) {
                line.0[lane] = ((value - moments.mean) * moments.scale) as f32 + 0.0;
                if value.is_nan() {
                    line.0[lane] = MISSING;
                    panel.missing[lane].push(column);
                }
            }
        }
        Ok(panel)
    }

    pub fn most_missing(&self) -> usize {
        self.missing.iter().map(Vec::len).max().unwrap_or(0)
    }

    /// For each row, its sum, its sum of squares and its number of missing values in `columns`.
    #[inline(always)]
    fn within<S: Simd>(&self, simd: S, columns: &[u32], left: usize) -> [[S::f32s; 3]; GROUP] {
        let mut totals = [[S::f32s::splat(simd, 0.0); 3]; GROUP];
        for &column in columns {
            let line = &self.columns[column as usize].0;
            for (vector, [sum, squares, absent]) in totals.iter_mut().enumerate() {
                let value = load(simd, line, left + vector * S::f32s::LEN);
                *sum += value;
                *squares = value.mul_add(value, *squares);
                *absent = value
                    .to_bits()
                    .simd_eq(MISSING.to_bits())
                    .select(*absent + 1.0, *absent);
            }
        }
        totals
    }
}

/// The vectors that share one walk along a list of missing columns.
const GROUP: usize = 4;

/// One thread's means to correct tiles.
pub(super) struct Corrector {
    measure: Measure,
    eta: f32,
    product_error: f32,
    /// Taken off every lower bound.
    slack: f32,
    /// What the row down the side loses to each partner: its sum and its squares.
    lost: [Box<Square>; 2],
}

impl Corrector {
    pub fn new(measure: Measure, most_missing: usize, product_error: f32, slack: f32) -> Self {
        let d = most_missing as f32;
        let reach = (d / measure.min_overlap as f32).sqrt().max(1.0);
        Self {
            measure,
            eta: (d + 8.0) * f32::EPSILON / 2.0 * reach,
            product_error,
            slack,
            lost: [square(0.0), square(0.0)],
        }
    }

    /// Replaces the products in `tile` with bounds.
    #[inline(always)]
    pub fn correct<S: Simd>(&mut self, simd: S, a: &Missing, b: &Missing, tile: &mut Tile) {
        let lanes = S::f32s::LEN;
        for (partner, missing) in b.missing.iter().enumerate().take(SIDE) {
            for left in (0..SIDE).step_by(GROUP * lanes) {
                for (vector, [sum, squares, _]) in a.within(simd, missing, left).iter().enumerate()
                {
                    store::<S>(*sum, &mut self.lost[0][partner], left + vector * lanes);
                    store::<S>(*squares, &mut self.lost[1][partner], left + vector * lanes);
                }
            }
        }
        transpose(simd, &mut self.lost[0]);
        transpose(simd, &mut self.lost[1]);
        for (row, missing) in a.missing.iter().enumerate().take(SIDE) {
            for left in (0..SIDE).step_by(GROUP * lanes) {
                for (vector, lost) in b.within(simd, missing, left).into_iter().enumerate() {
                    self.bracket(simd, [a, b], [row, left + vector * lanes], lost, tile);
                }
            }
        }
    }

    /// Bounds one row of `a` against a vector of rows of `b`, given what those lose to it.
    #[inline(always)]
    fn bracket<S: Simd>(
        &self,
        simd: S,
        [a, b]: [&Missing; 2],
        [row, at]: [usize; 2],
        [sum_b, squares_b, both_lack]: [S::f32s; 3],
        tile: &mut Tile,
    ) {
        let one = S::f32s::splat(simd, 1.0);
        let sum_a = load(simd, &self.lost[0][row].0, at);
        let squares_a = load(simd, &self.lost[1][row].0, at);
        let present_b = load(simd, &b.present.0, at);
        let n = present_b + both_lack - a.missing[row].len() as f32;
        let share = one / n;
        let spread_a = (one - squares_a - sum_a * sum_a * share).max(self.eta);
        let spread_b = (one - squares_b - sum_b * sum_b * share).max(self.eta);
        let weight = one / (spread_a * spread_b).sqrt();
        let r = (load(simd, &tile.high[row].0, at) - sum_a * sum_b * share) * weight;
        let (inverse_a, inverse_b) = (spread_b * weight * weight, spread_a * weight * weight);
        let mut band = (inverse_a + inverse_b) * (self.product_error / 2.0 + 16.0 * self.eta);
        if self.measure.kind == Kind::Spearman {
            let moved_a = (-n + a.present.0[row]) * a.scales.0[row];
            let moved_b = (present_b - n) * load(simd, &b.scales.0, at);
            for (moved, inverse) in [(moved_a, inverse_a), (moved_b, inverse_b)] {
                let x = moved * (n * inverse).sqrt() * (inverse * (6.0 * self.eta) + ROOT_TWELFTH);
                band += x + x * x * x * 0.58;
            }
        }
        let high = if self.measure.absolute { r.abs() } else { r } + band;
        let too_few = n.simd_lt(self.measure.min_overlap as f32);
        let high = too_few.select(S::f32s::splat(simd, f32::NAN), high);
        store::<S>(high, &mut tile.high[row], at);
        store::<S>(band + band + self.slack, &mut tile.spread[row], at);
    }
}

#[inline(always)]
fn transpose<S: Simd>(simd: S, square: &mut Square) {
    let lanes = S::f32s::LEN;
    for top in (0..SIDE).step_by(lanes) {
        for left in (top..SIDE).step_by(lanes) {
            let upper = transposed_block(simd, square, top, left);
            let lower = transposed_block(simd, square, left, top);
            for row in 0..lanes {
                store::<S>(upper[row], &mut square[left + row], top);
                store::<S>(lower[row], &mut square[top + row], left);
            }
        }
    }
}

#[inline(always)]
fn transposed_block<S: Simd>(
    simd: S,
    square: &Square,
    top: usize,
    left: usize,
) -> [S::f32s; MAX_LANES] {
    let mut rows = [S::f32s::splat(simd, 0.0); MAX_LANES];
    for row in 0..S::f32s::LEN {
        rows[row] = load(simd, &square[top + row].0, left);
    }
    transposed::<S>(rows)
}
