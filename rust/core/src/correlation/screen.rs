//! Sweeps over pairs of rows with 16-bit products.
//!
//! Each centred unit row z is stored as q = round(32767·z). If u is the largest ‖z − q/32767‖,
//! the product of two stored rows is within 2u + u² of the true one, by Cauchy and Schwarz.

use std::ops::Range;

use fearless_simd::{dispatch, prelude::*};
use rayon::prelude::*;

use super::missing::{Corrector, Missing};
use super::tile::{Line, Square, square, store};
use super::{Kind, Measure, Profile, SIDE, Tile};
use crate::{Job, Result, memory};

const UNIT: f64 = 32767.0;

/// Covers the rounding of scores, and of the few f32 steps from a product to a comparison.
const ROUNDING: f64 = 1e-6;

/// Rows packed for a sweep.
#[derive(Debug)]
pub struct Screen {
    measure: Measure,
    panels: Vec<Panel>,
    /// The greatest error of a product.
    error: f32,
}

/// 64 rows.
#[derive(Debug)]
struct Panel {
    /// A line for every two columns, with two 16-bit values in each entry.
    lines: Vec<Line<i32>>,
    /// The largest squared distance of a stored row from the true one.
    loss: f64,
    /// Present in every panel if any row has a missing value.
    missing: Option<Missing>,
}

impl Screen {
    /// Packs `rows`.
    pub fn new(measure: Measure, rows: &[Profile], job: &Job) -> Result<Self> {
        let has_missing = rows.iter().any(|row| row.moments.present < measure.width);
        let panels: Vec<Panel> = rows
            .par_chunks(SIDE)
            .map(|rows| {
                job.check()?;
                let mut panel = dispatch!(job.level(), _ => Panel::new(rows, measure.width))?;
                panel.missing = has_missing
                    .then(|| Missing::new(rows, measure.width))
                    .transpose()?;
                Ok(panel)
            })
            .collect::<Result<_>>()?;
        let u = panels
            .iter()
            .map(|panel| panel.loss)
            .fold(0.0, f64::max)
            .sqrt();
        Ok(Self {
            measure,
            panels,
            error: (2.0 * u + u * u + ROUNDING) as f32,
        })
    }

    /// The number of tiles in a sweep over every pair of `rows` rows.
    pub fn tiles(rows: usize) -> u64 {
        let panels = rows.div_ceil(SIDE) as u64;
        panels * (panels + 1) / 2
    }

    /// Visits, in parallel, tiles that hold each pair a < b with a in `firsts` and b in `seconds`.
    pub fn sweep(
        &self,
        firsts: Range<usize>,
        seconds: Range<usize>,
        job: &Job,
        visit: impl Fn(&Tile) -> Result<()> + Sync,
    ) -> Result<()> {
        self.sweep_where(firsts, seconds, job, |_, _| Ok(true), visit)
    }

    /// Like [`sweep`](Self::sweep), but computes only the tiles that are `wanted(top, left)`.
    pub fn sweep_where(
        &self,
        firsts: Range<usize>,
        seconds: Range<usize>,
        job: &Job,
        wanted: impl Fn(usize, usize) -> Result<bool> + Sync,
        visit: impl Fn(&Tile) -> Result<()> + Sync,
    ) -> Result<()> {
        // The jackknife never exceeds r, but may be any way below it.
        let slack = if self.measure.kind == Kind::Jackknife {
            f32::INFINITY
        } else {
            0.0
        };
        let missing = self.panels.iter().flat_map(|panel| &panel.missing);
        let most_missing = missing.map(Missing::most_missing).max();
        let stripes = (firsts.start / SIDE..firsts.end.div_ceil(SIDE)).into_par_iter();
        stripes.with_max_len(1).try_for_each(|down| {
            let mut corrector =
                most_missing.map(|most| Corrector::new(self.measure, most, self.error, slack));
            let mut tile = Tile {
                top: 0,
                left: 0,
                high: square(0.0),
                spread: square(2.0 * self.error + slack),
                wanted: [0; SIDE],
                level: job.level(),
            };
            for along in down.max(seconds.start / SIDE)..seconds.end.div_ceil(SIDE) {
                job.check()?;
                if !wanted(down * SIDE, along * SIDE)? {
                    continue;
                }
                tile.place([down * SIDE, along * SIDE], &firsts, &seconds);
                self.fill(
                    &self.panels[down],
                    &self.panels[along],
                    &mut tile,
                    &mut corrector,
                );
                visit(&tile)?;
            }
            Ok(())
        })
    }

    fn fill(&self, a: &Panel, b: &Panel, tile: &mut Tile, corrector: &mut Option<Corrector>) {
        let (level, high) = (tile.level, &mut *tile.high);
        if let (Some(corrector), Some(missing_a), Some(missing_b)) =
            (corrector, &a.missing, &b.missing)
        {
            dispatch!(level, simd => multiply(simd, a, b, false, 0.0, high));
            dispatch!(level, simd => corrector.correct(simd, missing_a, missing_b, tile));
        } else {
            let absolute = self.measure.absolute;
            dispatch!(level, simd => multiply(simd, a, b, absolute, self.error, high));
        }
    }
}

impl Panel {
    #[inline(always)]
    fn new(rows: &[Profile], width: usize) -> Result<Self> {
        /// Adding this rounds a number to an integer, which lands in the low bits.
        const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;
        let mut lines = memory::filled(width.div_ceil(2), Line([0; SIDE]), "the packed rows")?;
        let mut stored = vec![0u16; rows[0].values.len()];
        let mut loss = 0.0f64;
        for (lane, row) in rows.iter().enumerate() {
            let (mean, scale) = (row.moments.mean, row.moments.scale * UNIT);
            let mut losses = [0.0; 8];
            let chunks = stored.as_chunks_mut::<8>().0.iter_mut();
            for (stored, values) in chunks.zip(row.values.as_chunks::<8>().0) {
                for k in 0..8 {
                    let exact = if values[k].is_nan() {
                        0.0
                    } else {
                        (values[k] - mean) * scale
                    };
                    let rounded = exact + ROUNDER;
                    stored[k] = rounded.to_bits() as u16;
                    losses[k] += (rounded - ROUNDER - exact).powi(2);
                }
            }
            loss = loss.max(losses.iter().sum::<f64>() / (UNIT * UNIT));
            for (line, &[even, odd]) in lines.iter_mut().zip(stored.as_chunks().0) {
                line.0[lane] = i32::from(even) | i32::from(odd) << 16;
            }
        }
        Ok(Self {
            lines,
            loss,
            missing: None,
        })
    }
}

/// Writes every product of a row of `a` with a row of `b`, or its magnitude, plus `margin`.
#[inline(always)]
fn multiply<S: Simd>(simd: S, a: &Panel, b: &Panel, absolute: bool, margin: f32, out: &mut Square) {
    // As many sums as the registers hold.
    if S::i32s::LEN == 16 {
        multiply_by::<S, 4>(simd, a, b, absolute, margin, out);
    } else {
        multiply_by::<S, 2>(simd, a, b, absolute, margin, out);
    }
}

#[inline(always)]
#[expect(
    clippy::needless_range_loop,
    reason = "the indices unroll into registers"
)]
fn multiply_by<S: Simd, const VECTORS: usize>(
    simd: S,
    a: &Panel,
    b: &Panel,
    absolute: bool,
    margin: f32,
    out: &mut Square,
) {
    const ROWS: usize = 4;
    let lanes = S::i32s::LEN;
    let scale = S::f32s::splat(simd, (1.0 / (UNIT * UNIT)) as f32);
    let kept_bits = if absolute { u32::MAX >> 1 } else { u32::MAX };
    for left in (0..SIDE / (VECTORS * lanes)).map(|block| block * VECTORS * lanes) {
        for top in (0..SIDE / ROWS).map(|block| block * ROWS) {
            let mut sums = [[S::i32s::splat(simd, 0); VECTORS]; ROWS];
            for (down, along) in a.lines.iter().zip(&b.lines) {
                for row in 0..ROWS {
                    let x: S::i16s = S::i32s::splat(simd, down.0[top + row]).bitcast();
                    for vector in 0..VECTORS {
                        let y = &along.0[left + vector * lanes..][..lanes];
                        let y: S::i16s = S::i32s::from_slice(simd, y).bitcast();
                        sums[row][vector] += x.pairwise_dot_product(y);
                    }
                }
            }
            for row in 0..ROWS {
                for vector in 0..VECTORS {
                    let product: S::f32s = sums[row][vector].to_float();
                    let product = S::f32s::from_bits(product.to_bits() & kept_bits);
                    let at = left + vector * lanes;
                    store::<S>(product.mul_add(scale, margin), &mut out[top + row], at);
                }
            }
        }
    }
}
