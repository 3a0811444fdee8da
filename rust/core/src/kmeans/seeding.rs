//! Greedy k-means++ (Arthur and Vassilvitskii 2007).
//!
//! Each new seed is the best of a few rows, drawn in proportion to their squared distance from the
//! seeds so far. The screen only rules out candidates and distances that cannot matter.

use std::array::from_fn;

use fearless_simd::{dispatch, prelude::*};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::assignment::rows_per_task;
use super::lloyd::distances;
use super::points::{Block, Points};
use super::screen::{Batch, Screen, TILE, score};
use crate::random::{Stream, holder};
use crate::simd::ones;
use crate::{Job, Result};

/// Candidates per seed: one tile of the screen. Changing it changes every seeded result.
const TRIALS: usize = TILE;
/// Far more than the relative rounding error of a part's sums in f32.
const SLACK: f64 = 1e-3;

/// Consecutive rows, with their squared distances to the nearest seed.
struct Part {
    first: usize,
    squares: Vec<f64>,
    total: f64,
    /// The squared distances in the screen's units, rounded up, and padded to whole batches.
    narrow_squares: Vec<f32>,
    /// Per batch and candidate, a bit for each row that it may be nearer to.
    possible: Vec<[u64; TRIALS]>,
    /// Per candidate, in the screen's units: the least and the most that it takes off the squared distances.
    bounds: [[f64; 2]; TRIALS],
    /// Per candidate, the places that it is nearer to, with their new squared distances.
    nearer: [Vec<(usize, f64)>; TRIALS],
    gains: [f64; TRIALS],
}

pub fn plus_plus(points: &Points, k: usize, stream: &mut Stream, job: &Job) -> Result<Vec<usize>> {
    let mut seeds = vec![stream.below(points.len())];
    let first = points.centre_on(seeds[0]);
    let size = rows_per_task(TRIALS * points.width());
    let mut parts: Vec<Part> = (distances(points, |_| &first, job)?.chunks(size).enumerate())
        .map(|(part, squares)| Part::new(part * size, squares, points.scale))
        .collect();
    while seeds.len() < k {
        let rows: [usize; TRIALS] = from_fn(|_| draw(&parts, stream));
        let centres = rows.map(|row| points.centre_on(row));
        let screen = Screen::new(points, centres.iter().map(Vec::as_slice));
        parts.par_iter_mut().try_for_each(
            |part| dispatch!(job.level(), simd => screen_trials(simd, part, &screen, job)),
        )?;
        let contenders = contenders(&parts);
        parts.par_iter_mut().try_for_each(|part| {
            dispatch!(job.level(), simd => try_out(simd, part, points, &contenders, &centres, job))
        })?;
        let gains: [f64; TRIALS] =
            from_fn(|trial| parts.iter().map(|part| part.gains[trial]).sum());
        let best = (0..TRIALS).fold(0, |best, trial| {
            if gains[trial] > gains[best] {
                trial
            } else {
                best
            }
        });
        parts
            .par_iter_mut()
            .for_each(|part| part.accept(best, points.scale));
        seeds.push(rows[best]);
    }
    Ok(seeds)
}

impl Part {
    fn new(first: usize, squares: &[f64], scale: f64) -> Self {
        let mut narrow_squares: Vec<f32> = squares
            .iter()
            .map(|&square| narrowed(square, scale))
            .collect();
        narrow_squares.resize(squares.len().next_multiple_of(32), f32::NEG_INFINITY);
        Self {
            first,
            squares: squares.to_vec(),
            total: squares.iter().sum(),
            narrow_squares,
            possible: Vec::new(),
            bounds: [[0.0; 2]; TRIALS],
            nearer: Default::default(),
            gains: [0.0; TRIALS],
        }
    }

    fn accept(&mut self, trial: usize, scale: f64) {
        for &(place, square) in &self.nearer[trial] {
            (self.squares[place], self.narrow_squares[place]) = (square, narrowed(square, scale));
        }
        self.total = self.squares.iter().sum();
    }
}

fn narrowed(square: f64, scale: f64) -> f32 {
    ((square * scale * scale) as f32).next_up()
}

/// A row, in proportion to its squared distance; the first if all are zero.
fn draw(parts: &[Part], stream: &mut Stream) -> usize {
    let mut target = stream.unit() * parts.iter().map(|part| part.total).sum::<f64>();
    let part = &parts[holder(parts.iter().map(|part| part.total), &mut target)];
    part.first + holder(part.squares.iter().copied(), &mut target)
}

/// Bounds what each candidate would gain on `part`, and marks the rows that it may gain on.
#[simd]
fn screen_trials<S: Simd>(simd: S, part: &mut Part, screen: &Screen, job: &Job) -> Result<()> {
    part.possible.clear();
    let rows: Vec<u32> = (part.first as u32..).take(part.squares.len()).collect();
    let (mut batch, lanes) = (Batch::new(simd, screen), S::f32s::LEN);
    let mut bounds = [[S::f32s::splat(simd, 0.0); 2]; TRIALS];
    for rows in rows.chunks(Batch::<S>::ROWS) {
        job.check()?;
        score(simd, screen, rows, &mut batch);
        let (start, mut possible) = (rows[0] as usize - part.first, [0; TRIALS]);
        for half in 0..2 {
            let squares = &part.narrow_squares[start + half * lanes..][..lanes];
            let squares = S::f32s::from_slice(simd, squares);
            for (trial, [least, most]) in bounds.iter_mut().enumerate() {
                let (score, norm) = (batch.scores[trial][half], batch.norms[half]);
                let (lower, upper) = (
                    screen.lower::<S>(score, norm),
                    screen.upper::<S>(score, norm),
                );
                possible[trial] |= lower.simd_le(squares).to_bitmask() << (half * lanes);
                *least += (squares * (1.0 - 4.0 * f32::EPSILON) - upper).max(0.0);
                *most += (squares - lower).max(0.0);
            }
        }
        part.possible.push(possible);
    }
    let total = |sums: S::f32s| sums.as_slice().iter().copied().map(f64::from).sum();
    part.bounds = bounds.map(|both| both.map(total));
    Ok(())
}

/// The candidates that may be the best. Mostly there is one.
fn contenders(parts: &[Part]) -> Vec<usize> {
    let bound = |trial: usize, side: usize| -> f64 {
        parts.iter().map(|part| part.bounds[trial][side]).sum()
    };
    let assured = (0..TRIALS).map(|trial| bound(trial, 0)).fold(0.0, f64::max);
    (0..TRIALS)
        .filter(|&trial| bound(trial, 1) * (1.0 + SLACK) >= assured)
        .collect()
}

/// Finds the rows of `part` that each contender would bring nearer, and by how much in all.
#[simd]
fn try_out<S: Simd>(
    simd: S,
    part: &mut Part,
    points: &Points,
    contenders: &[usize],
    centres: &[Vec<Block>; TRIALS],
    job: &Job,
) -> Result<()> {
    part.nearer.iter_mut().for_each(Vec::clear);
    part.gains = [0.0; TRIALS];
    for (batch, possible) in part.possible.iter().enumerate() {
        job.check()?;
        for &trial in contenders {
            for place in ones(possible[trial]).map(|lane| batch * Batch::<S>::ROWS + lane) {
                let square = points.squared_distance(simd, part.first + place, &centres[trial]);
                if square < part.squares[place] {
                    part.gains[trial] += part.squares[place] - square;
                    part.nearer[trial].push((place, square));
                }
            }
        }
    }
    Ok(())
}
