//! Who neighbours whom.

use std::sync::Mutex;

use fearless_simd::dispatch;

use crate::correlation::extremes::rough;
use crate::correlation::{Match, Measure, Pairs, Profile, SIDE, Score, Screen};
use crate::simd::ones;
use crate::{Job, Result, memory};

/// A set of rows, a bit each.
#[derive(Debug, Clone)]
pub struct RowSet(pub Vec<u64>);

impl RowSet {
    pub fn none(rows: usize) -> Self {
        Self(vec![0; rows.div_ceil(64)])
    }

    pub fn all(rows: usize) -> Self {
        let mut set = Self::none(rows);
        (0..rows).for_each(|row| set.insert(row));
        set
    }

    #[inline]
    pub fn contains(&self, row: usize) -> bool {
        self.0[row / 64] >> (row % 64) & 1 == 1
    }

    #[inline]
    pub fn insert(&mut self, row: usize) {
        self.0[row / 64] |= 1 << (row % 64);
    }

    #[inline]
    pub fn remove(&mut self, row: usize) {
        self.0[row / 64] &= !(1 << (row % 64));
    }

    pub fn iter(&self) -> impl Iterator<Item = usize> {
        members(self.0.iter().copied())
    }
}

/// The rows in consecutive words of bits.
#[inline]
pub fn members(words: impl Iterator<Item = u64>) -> impl Iterator<Item = usize> {
    words
        .enumerate()
        .flat_map(|(index, word)| ones(word).map(move |bit| index * 64 + bit))
}

/// One row's neighbours: a list, in no order, until bits would be quicker.
#[derive(Debug, Clone)]
enum Neighbours {
    Few(Vec<u32>),
    Many(RowSet),
}

impl Neighbours {
    /// Adds the rows in word `index` of `words`.
    #[inline]
    fn add(&mut self, index: usize, word: u64, words: usize) -> Result<()> {
        match self {
            Self::Many(set) => set.0[index] |= word,
            Self::Few(list) if list.len() + word.count_ones() as usize <= words / 8 => {
                ones(word).for_each(|bit| list.push((index * 64 + bit) as u32));
            }
            Self::Few(list) => {
                let mut set = RowSet(memory::filled(words, 0, "the neighbours")?);
                list.iter().for_each(|&row| set.insert(row as usize));
                set.0[index] |= word;
                *self = Self::Many(set);
            }
        }
        Ok(())
    }
}

/// The pairs of rows whose score reaches a threshold. No row is its own neighbour.
#[derive(Debug)]
pub struct Graph<'a> {
    pub measure: Measure,
    pub rows: &'a [Profile<'a>],
    pub threshold: Score,
    neighbours: Vec<Neighbours>,
}

impl<'a> Graph<'a> {
    pub fn new(
        measure: Measure,
        rows: &'a [Profile<'a>],
        threshold: Score,
        job: &Job,
    ) -> Result<Self> {
        let mut neighbours = vec![Neighbours::Few(Vec::new()); rows.len()];
        let stripes: Vec<_> = neighbours.chunks_mut(SIDE).map(Mutex::new).collect();
        let record = |top: usize, left: usize, pairs: &Pairs| {
            let mut stripe = stripes[top / SIDE].lock().expect("no holder panics");
            let filled = (0..SIDE).fold(0, |rows, row| rows | u64::from(pairs[row] != 0) << row);
            ones(filled).try_for_each(|row| stripe[row].add(left / SIDE, pairs[row], stripes.len()))
        };
        let floors = [rough(threshold); SIDE];
        job.begin(Screen::tiles(rows.len()));
        Screen::new(measure, rows, job)?.sweep(0..rows.len(), 0..rows.len(), job, |tile| {
            let mut pairs = tile.may_reach(&floors, &floors);
            if pairs != [0; SIDE] {
                tile.each(&tile.may_be_below(floors[0], &pairs), job, |a, b| {
                    if measure.score(job.level(), &rows[a], &rows[b]) < Some(threshold) {
                        pairs[a % SIDE] &= !(1 << (b % SIDE));
                    }
                })?;
                record(tile.top, tile.left, &pairs)?;
                dispatch!(job.level(), _ => transpose(&mut pairs));
                record(tile.left, tile.top, &pairs)?;
            }
            job.advance(1)
        })?;
        Ok(Self {
            measure,
            rows,
            threshold,
            neighbours,
        })
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// Compares a row with a neighbour or itself.
    #[inline]
    pub fn compare(&self, a: usize, b: usize, job: &Job) -> Match {
        let found = self
            .measure
            .compare(job.level(), &self.rows[a], &self.rows[b]);
        found.expect("neighbours have a similarity")
    }

    /// The number of neighbours that `row` has in `among`.
    pub fn degree(&self, row: usize, among: &RowSet, job: &Job) -> usize {
        match &self.neighbours[row] {
            Neighbours::Few(list) => list.iter().filter(|&&b| among.contains(b as usize)).count(),
            Neighbours::Many(set) => dispatch!(job.level(), _ => count_common(set, among)),
        }
    }

    /// Visits the neighbours that `row` has in `among`, in no fixed order.
    #[inline]
    pub fn each_neighbour(&self, row: usize, among: &RowSet, visit: impl FnMut(usize)) {
        match &self.neighbours[row] {
            Neighbours::Few(list) => {
                let rows = list.iter().map(|&row| row as usize);
                rows.filter(|&row| among.contains(row)).for_each(visit);
            }
            Neighbours::Many(set) => {
                members(set.0.iter().zip(&among.0).map(|(a, b)| a & b)).for_each(visit);
            }
        }
    }

    /// `row`, then its neighbours in `among`.
    pub fn ball(&self, row: usize, among: &RowSet) -> Vec<usize> {
        let mut ball = vec![row];
        self.each_neighbour(row, among, |neighbour| ball.push(neighbour));
        ball
    }

    /// Adds `row` and all its neighbours to `set`.
    pub fn add_ball(&self, row: usize, set: &mut RowSet) {
        set.insert(row);
        match &self.neighbours[row] {
            Neighbours::Few(list) => list.iter().for_each(|&row| set.insert(row as usize)),
            Neighbours::Many(own) => set.0.iter_mut().zip(&own.0).for_each(|(a, b)| *a |= b),
        }
    }
}

#[inline(always)]
fn count_common(a: &RowSet, b: &RowSet) -> usize {
    a.0.iter()
        .zip(&b.0)
        .map(|(a, b)| (a & b).count_ones() as usize)
        .sum()
}

/// Transposes 64 × 64 bits by swapping ever smaller off-diagonal blocks.
#[inline(always)]
fn transpose(bits: &mut Pairs) {
    #[inline(always)]
    fn swap_blocks<const SIZE: usize>(bits: &mut Pairs) {
        let low_halves = u64::MAX / ((1 << SIZE) + 1);
        for block in bits.chunks_exact_mut(2 * SIZE) {
            let (upper, lower) = block.split_at_mut(SIZE);
            for (upper, lower) in upper.iter_mut().zip(lower) {
                let differing = (*upper >> SIZE ^ *lower) & low_halves;
                *upper ^= differing << SIZE;
                *lower ^= differing;
            }
        }
    }
    swap_blocks::<32>(bits);
    swap_blocks::<16>(bits);
    swap_blocks::<8>(bits);
    swap_blocks::<4>(bits);
    swap_blocks::<2>(bits);
    swap_blocks::<1>(bits);
}
