//! Finds a vector's letter.
//!
//! The distance is PHAST's: the smaller of the two KL divergences, in bits. It is summed in the
//! same order at every SIMD level, so the least distance and then the lowest index always win.

use std::f64::consts::LN_2;
use std::ops::Range;
use std::sync::Mutex;

use fearless_simd::{Level, dispatch, f64x8, prelude::*};
use fearless_simd_macros::simd;

use super::Grid;
use super::forest::Forest;
use crate::{Result, Rows, memory};

/// What PHAST counts for an infinite divergence.
const INFINITE: f64 = 999_999_999.0;
/// Stands for log 0: it vanishes when multiplied by 0, and otherwise exceeds [`INFINITE`].
const LOG_OF_ZERO: f64 = -1e300;
const LANES: usize = 8;
const LEAF_SIZE: usize = 64;
/// The probabilities that one thread remembers. Real sequences repeat a few vectors.
const REMEMBERED: usize = 1 << 16;

/// A letter and its distance from a vector.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
pub(super) struct Match {
    pub error: f64,
    pub letter: u32,
}

const NO_MATCH: Match = Match {
    error: f64::INFINITY,
    letter: u32::MAX,
};

/// One entry of eight letters.
#[derive(Debug, Clone, Copy, Default)]
#[repr(align(64))]
struct Lanes {
    values: [f64; LANES],
    logs: [f64; LANES],
}

/// The letters of a code, laid out for searching.
#[derive(Debug)]
pub(super) struct Index {
    grid: Grid,
    forest: Forest,
    /// For each eight letters in the forest's order, one item per dimension.
    lanes: Vec<Lanes>,
    /// How far from 1 a letter's sum can be.
    sum_error: f64,
    /// Kept between calls, so that a stream's caches stay warm.
    idle: Mutex<Vec<Scratch>>,
}

/// One thread's working space, and its cache of recent vectors.
#[derive(Debug)]
struct Scratch {
    logs: Vec<f64>,
    roots: Vec<f64>,
    /// A slot starts as zeros, which equal no probability vector.
    vectors: Vec<f64>,
    matches: Vec<Match>,
}

/// Searches an index from one thread.
pub(super) struct Searcher<'a> {
    index: &'a Index,
    scratch: &'a mut Scratch,
    level: Level,
}

impl Index {
    pub fn new(grid: &Grid, letters: Rows<f64>) -> Result<Self> {
        let d = grid.dimension();
        let regions: Vec<u32> = letters.iter().map(|q| grid.region_of(q)).collect();
        let mut roots = memory::with_capacity(letters.values().len(), "the code")?;
        roots.extend(letters.values().iter().map(|q| q.sqrt()));
        let forest = Forest::new(Rows::new(&roots, d)?, &regions, grid.regions(), LEAF_SIZE);
        let size = letters.len().div_ceil(LANES) * d;
        let mut lanes = memory::filled(size, Lanes::default(), "the code")?;
        for (at, &letter) in forest.order.iter().enumerate() {
            let entries = &mut lanes[at / LANES * d..];
            for (entry, &q) in entries.iter_mut().zip(letters.row(letter as usize)) {
                entry.values[at % LANES] = q;
                entry.logs[at % LANES] = log(q);
            }
        }
        Ok(Self {
            grid: grid.clone(),
            forest,
            lanes,
            sum_error: letters.iter().map(sum_error).fold(0.0, f64::max),
            idle: Mutex::default(),
        })
    }

    /// Lends `work` a searcher.
    pub fn search<T>(&self, level: Level, work: impl FnOnce(&mut Searcher) -> T) -> T {
        let idle = || self.idle.lock().expect("no holder of the lock panics");
        let spare = idle().pop();
        let mut scratch = spare.unwrap_or_else(|| Scratch::new(self.grid.dimension()));
        let outcome = work(&mut Searcher {
            index: self,
            scratch: &mut scratch,
            level,
        });
        idle().push(scratch);
        outcome
    }
}

impl Scratch {
    fn new(dimension: usize) -> Self {
        let slots = (REMEMBERED / dimension).next_power_of_two();
        Self {
            logs: vec![0.0; dimension],
            roots: vec![0.0; dimension],
            vectors: vec![0.0; slots * dimension],
            matches: vec![NO_MATCH; slots],
        }
    }
}

impl Searcher<'_> {
    /// The letter of a probability vector.
    #[inline]
    pub fn nearest(&mut self, vector: &[f64]) -> Match {
        let hash = vector.iter().fold(0, |hash: u64, p| {
            (hash.rotate_left(26) ^ p.to_bits()).wrapping_mul(0x9e37_79b9_7f4a_7c15)
        });
        let slot = (hash >> 44) as usize & (self.scratch.matches.len() - 1);
        let cached = slot * vector.len()..(slot + 1) * vector.len();
        if self.scratch.vectors[cached.clone()] != *vector {
            self.scratch.matches[slot] = self.look_up(vector);
            self.scratch.vectors[cached].copy_from_slice(vector);
        }
        self.scratch.matches[slot]
    }

    fn look_up(&mut self, vector: &[f64]) -> Match {
        let Index { forest, lanes, .. } = self.index;
        let Scratch { logs, roots, .. } = &mut *self.scratch;
        for ((log_p, root), &p) in logs.iter_mut().zip(roots.iter_mut()).zip(vector) {
            (*log_p, *root) = (log(p), p.sqrt());
        }
        // The forest's bound holds for equal sums, and loosens by their difference.
        let margin = sum_error(vector) + self.index.sum_error + 1e-12;
        let level = self.level;
        let mut best = NO_MATCH;
        let mut scan = |leaf: Range<usize>| {
            let (error, at) = dispatch!(level, simd => scan(simd, lanes, leaf, vector, logs));
            let letter = forest.order[at];
            if (Match { error, letter }) < best {
                best = Match { error, letter };
            }
            best.error * LN_2 + margin
        };
        let tree = forest.tree(self.index.grid.region_of(vector));
        if tree.is_empty() {
            // PHAST's rounding can move a region's only letter out of it.
            scan(0..forest.order.len());
        } else {
            forest.visit(tree, roots, &mut scan);
        }
        best
    }
}

/// The least distance from `vector` to the letters at `leaf`, and the first place that has it.
#[simd]
fn scan<S: Simd>(
    simd: S,
    lanes: &[Lanes],
    leaf: Range<usize>,
    vector: &[f64],
    logs: &[f64],
) -> (f64, usize) {
    let splat = |value: f64| f64x8::splat(simd, value);
    let d = vector.len();
    let first = leaf.start / LANES;
    let mut places = f64x8::from_fn(simd, |lane| lane as f64) + (first * LANES) as f64;
    let (mut least, mut place) = (splat(f64::INFINITY), splat(0.0));
    for block in first..leaf.end.div_ceil(LANES) {
        let (mut forward, mut backward) = (splat(0.0), splat(0.0));
        for ((entry, &p), &log_p) in lanes[block * d..][..d].iter().zip(vector).zip(logs) {
            let log_ratio = splat(log_p) - f64x8::load_array_ref(simd, &entry.logs);
            forward += log_ratio * p;
            backward -= log_ratio * f64x8::load_array_ref(simd, &entry.values);
        }
        let distance = forward.min(backward).min(INFINITE);
        let inside = places.simd_ge(leaf.start as f64) & places.simd_lt(leaf.end as f64);
        let distance = inside.select(distance, splat(f64::INFINITY));
        place = distance.simd_lt(least).select(places, place);
        least = least.min(distance);
        places += LANES as f64;
    }
    let error = least.reduce_min();
    let tied = least.simd_eq(error).select(place, splat(f64::INFINITY));
    (error, tied.reduce_min() as u32 as usize)
}

#[inline]
fn log(probability: f64) -> f64 {
    if probability > 0.0 {
        libm::log2(probability)
    } else {
        LOG_OF_ZERO
    }
}

#[inline]
fn sum_error(vector: &[f64]) -> f64 {
    (vector.iter().sum::<f64>() - 1.0).abs()
}
