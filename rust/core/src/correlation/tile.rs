//! Brackets around the similarities of 64 × 64 pairs.

use std::ops::Range;

use fearless_simd::{Level, dispatch, prelude::*};

use crate::simd::ones;
use crate::{Job, Result};

/// The rows on each side of a tile.
pub const SIDE: usize = 64;

/// Some of a tile's pairs: a word of columns for each row.
pub type Pairs = [u64; SIDE];

/// One value for each row on a side.
#[derive(Debug, Clone, Copy)]
#[repr(align(64))]
pub(super) struct Line<T>(pub [T; SIDE]);

pub(super) type Square = [Line<f32>; SIDE];

pub(super) fn square(value: f32) -> Box<Square> {
    Box::new([Line([value; SIDE]); SIDE])
}

/// Bounds on the similarity of rows `top..top + 64` with rows `left..left + 64`.
///
/// The bounds have room for the rounding of a score to f32. A pair without a similarity has NaN
/// bounds or a negative lower one.
#[derive(Debug)]
pub struct Tile {
    /// The first row down the side.
    pub top: usize,
    /// The first row along the top.
    pub left: usize,
    pub(super) high: Box<Square>,
    /// How far the lower bound is below the upper.
    pub(super) spread: Box<Square>,
    /// The pairs that the sweep was asked for.
    pub(super) wanted: Pairs,
    pub(super) level: Level,
}

impl Tile {
    /// Moves to the pairs a < b at `top` and `left` that have a in `firsts` and b in `seconds`.
    pub(super) fn place(&mut self, at: [usize; 2], firsts: &Range<usize>, seconds: &Range<usize>) {
        let [top, left] = at;
        let from = |row: usize| u64::MAX.unbounded_shl(row.saturating_sub(left) as u32);
        (self.top, self.left) = (top, left);
        self.wanted = [from(seconds.start) & !from(seconds.end); SIDE];
        if top == left || top < firsts.start || top + SIDE > firsts.end {
            for (row, word) in (top..).zip(&mut self.wanted) {
                *word &= if firsts.contains(&row) {
                    from(row + 1)
                } else {
                    0
                };
            }
        }
    }

    /// The upper bound for the rows `a` and `b`.
    #[inline]
    pub fn high(&self, a: usize, b: usize) -> f32 {
        self.high[a % SIDE].0[b % SIDE]
    }

    /// The lower bound for the rows `a` and `b`.
    #[inline]
    pub fn low(&self, a: usize, b: usize) -> f32 {
        self.high(a, b) - self.spread[a % SIDE].0[b % SIDE]
    }

    /// The pairs that may reach the floor of either of their rows.
    pub fn may_reach(&self, down: &[f32; SIDE], along: &[f32; SIDE]) -> Pairs {
        dispatch!(self.level, simd => self.may_reach_with(simd, down, along))
    }

    #[inline(always)]
    fn may_reach_with<S: Simd>(&self, simd: S, down: &[f32; SIDE], along: &[f32; SIDE]) -> Pairs {
        let mut pairs = [0; SIDE];
        for (row, word) in pairs.iter_mut().enumerate() {
            for at in (0..SIDE).step_by(S::f32s::LEN) {
                let floor = load(simd, along, at).min(down[row]);
                *word |= load(simd, &self.high[row].0, at)
                    .simd_ge(floor)
                    .to_bitmask()
                    << at;
            }
            *word &= self.wanted[row];
        }
        pairs
    }

    /// Those of `pairs` that may be below `ceiling`.
    pub fn may_be_below(&self, ceiling: f32, pairs: &Pairs) -> Pairs {
        dispatch!(self.level, simd => self.may_be_below_with(simd, ceiling, pairs))
    }

    #[inline(always)]
    fn may_be_below_with<S: Simd>(&self, simd: S, ceiling: f32, among: &Pairs) -> Pairs {
        let mut pairs = [0; SIDE];
        for (row, word) in pairs.iter_mut().enumerate() {
            for at in (0..SIDE).step_by(S::f32s::LEN) {
                let low = load(simd, &self.high[row].0, at) - load(simd, &self.spread[row].0, at);
                *word |= low.simd_lt(ceiling).to_bitmask() << at;
            }
            *word &= among[row];
        }
        pairs
    }

    /// Every pair of this tile that the sweep was asked for.
    pub fn pairs(&self) -> &Pairs {
        &self.wanted
    }

    /// Calls `visit` with the two rows of each of `pairs`.
    #[inline]
    pub fn each(
        &self,
        pairs: &Pairs,
        job: &Job,
        mut visit: impl FnMut(usize, usize),
    ) -> Result<()> {
        let rows = (0..SIDE).fold(0, |rows, row| rows | u64::from(pairs[row] != 0) << row);
        for row in ones(rows) {
            for column in ones(pairs[row]) {
                job.check()?;
                visit(self.top + row, self.left + column);
            }
        }
        Ok(())
    }
}

/// The vector that starts at `at`.
#[inline(always)]
pub(super) fn load<S: Simd>(simd: S, line: &[f32; SIDE], at: usize) -> S::f32s {
    S::f32s::from_slice(simd, &line[at..at + S::f32s::LEN])
}

#[inline(always)]
pub(super) fn store<S: Simd>(vector: S::f32s, line: &mut Line<f32>, at: usize) {
    vector.store_slice(&mut line.0[at..at + S::f32s::LEN]);
}
