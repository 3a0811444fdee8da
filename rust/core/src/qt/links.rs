//! Coarse scores of all neighbours, laid out for growing candidates 64 rows at a time.
//!
//! Rows get new numbers, their *places*, so that neighbours tend to be close. A row keeps a byte
//! for each place in the blocks of 64 where it has a neighbour.

use std::cmp::Reverse;
use std::sync::Mutex;

use fearless_simd::dispatch;
use rayon::prelude::*;

use super::graph::{Graph, RowSet};
use crate::correlation::extremes::rough;
use crate::correlation::{PERFECT, Pairs, Profile, SIDE, Score, Screen, Tile};
use crate::simd::ones;
use crate::{Error, Job, Result, memory};

/// A coarse score: 0 for strangers, and from 1 at the threshold to 255 at a perfect correlation.
///
/// A pair with a higher grade than another has a higher score.
pub type Grade = u8;

/// A grade for each of 64 places.
#[derive(Debug, Clone, Copy)]
#[repr(align(64))]
pub struct Block(pub [Grade; SIDE]);

#[derive(Debug)]
pub struct Links<'a> {
    pub graph: &'a Graph<'a>,
    /// The rank of the row at each place.
    pub ranks: Vec<usize>,
    pub profiles: Vec<Profile<'a>>,
    pub rows: Vec<Linked>,
}

/// The neighbours of one row. Its grade towards itself is the highest.
#[derive(Debug)]
pub struct Linked {
    /// The number of words before `words`, all empty.
    pub skipped: usize,
    pub words: Vec<u64>,
    /// Where the block of each word is in `blocks`. Empty words share the first.
    slots: Vec<u32>,
    blocks: Vec<Block>,
}

impl<'a> Links<'a> {
    /// Fails, before it allocates them, if the links need more than `budget` bytes.
    pub fn new(graph: &'a Graph<'a>, budget: usize, job: &Job) -> Result<Self> {
        let ranks = arrange(graph, job)?;
        let mut places = vec![0; ranks.len()];
        for (place, &rank) in ranks.iter().enumerate() {
            places[rank] = place;
        }
        let everyone = RowSet::all(graph.len());
        let mut rows = Vec::with_capacity(ranks.len());
        let mut bytes = 0;
        for ranks in ranks.chunks(16 * SIDE) {
            let known = rows.len();
            rows.par_extend(ranks.par_iter().map(|&rank| {
                let mut set = RowSet::none(places.len());
                if job.check().is_ok() {
                    graph.each_neighbour(rank, &everyone, |other| set.insert(places[other]));
                }
                Linked::new(places[rank], &set)
            }));
            job.check()?;
            bytes += rows[known..].iter().map(Linked::bytes).sum::<usize>();
            if bytes > budget {
                return Err(Error::TooLarge(format!(
                    "The diameter rule needs more than the {} that is free for the pairs \
                     that reach this threshold. Raise the threshold, filter the table or use the \
                     radius rule.",
                    crate::memory::size_text(budget as f64)
                )));
            }
        }
        let links = Self {
            graph,
            profiles: ranks.iter().map(|&rank| graph.rows[rank]).collect(),
            ranks,
            rows: Vec::new(),
        };
        let allocate = |(place, row): (usize, &mut Linked)| job.check().and(row.allocate(place));
        rows.par_iter_mut().enumerate().try_for_each(allocate)?;
        links.grade(&mut rows, job)?;
        Ok(Self { rows, ..links })
    }

    /// The exact score of two neighbours.
    #[inline]
    pub fn score(&self, a: usize, b: usize, job: &Job) -> Score {
        self.graph.compare(self.ranks[a], self.ranks[b], job).score
    }

    /// Fills in the grades: from the screen's brackets where a tile has pairs enough to repay it.
    fn grade(&self, rows: &mut [Linked], job: &Job) -> Result<()> {
        const WORTH_A_TILE: u32 = 200;
        let scale = Scale::new(self.graph.threshold);
        let stripes: Vec<_> = rows.chunks_mut(SIDE).map(Mutex::new).collect();
        let stripe = |first: usize| stripes[first / SIDE].lock().expect("no holder panics");
        let pairs_at = |top: usize, left: usize| {
            let mut pairs = [0; SIDE];
            for ((word, row), place) in pairs.iter_mut().zip(stripe(top).iter()).zip(top..) {
                let later = u64::MAX.unbounded_shl((place + 1).saturating_sub(left) as u32);
                *word = row.word(left / SIDE) & later;
            }
            pairs
        };
        let record = |top: usize, left: usize, pairs: &Pairs, tile: Option<&Tile>| {
            let mut grades = [[0; SIDE]; SIDE];
            for (row, grades) in grades.iter_mut().enumerate() {
                let mut open = pairs[row];
                if let Some(tile) = tile {
                    open &= dispatch!(job.level(), _ => scale.bracket(tile, row, grades));
                }
                for column in ones(open) {
                    job.check()?;
                    grades[column] = scale.of(self.score(top + row, left + column, job));
                }
            }
            for (row, linked) in stripe(top).iter_mut().enumerate() {
                linked.set(left / SIDE, pairs[row], |column| grades[row][column]);
            }
            for (column, linked) in stripe(left).iter_mut().enumerate() {
                let earlier = !u64::MAX.unbounded_shl((left + column - top).min(SIDE) as u32);
                let word = linked.word(top / SIDE) & earlier;
                linked.set(top / SIDE, word, |row| grades[row][column]);
            }
            Ok(())
        };
        let count = self.ranks.len();
        job.begin(Screen::tiles(count));
        let screen = Screen::new(self.graph.measure, &self.profiles, job)?;
        let wanted = |top: usize, left: usize| {
            let pairs = pairs_at(top, left);
            let count: u32 = pairs.iter().map(|word| word.count_ones()).sum();
            if (1..WORTH_A_TILE).contains(&count) {
                record(top, left, &pairs, None)?;
            }
            job.advance(1).map(|()| count >= WORTH_A_TILE)
        };
        screen.sweep_where(0..count, 0..count, job, wanted, |tile| {
            record(
                tile.top,
                tile.left,
                &pairs_at(tile.top, tile.left),
                Some(tile),
            )
        })
    }
}

/// Grades are even steps of the distance between unit rows, so they are finer in tight groups.
#[derive(Clone, Copy)]
struct Scale(f32);

impl Scale {
    fn new(threshold: Score) -> Self {
        Self(254.0 / rough(PERFECT - threshold).max(1e-9).sqrt())
    }

    /// From one less the similarity.
    #[inline(always)]
    fn of_gap(self, gap: f32) -> Grade {
        /// Adding this rounds a number to an integer, which lands in the low bits.
        const ROUNDER: f32 = 1.5 * (1 << 23) as f32;
        let steps = (gap.max(0.0).sqrt() * self.0).min(254.0);
        !((steps + ROUNDER).to_bits() as Grade)
    }

    #[inline(always)]
    fn of(self, score: Score) -> Grade {
        self.of_gap(rough(PERFECT - score))
    }

    /// Grades a row of a tile by its upper bounds. Gives the pairs whose lower bounds disagree.
    #[inline(always)]
    fn bracket(self, tile: &Tile, row: usize, grades: &mut [Grade; SIDE]) -> u64 {
        let mut open = 0;
        for (column, grade) in grades.iter_mut().enumerate() {
            *grade = self.of_gap(1.0 - tile.high(row, column));
            let low = tile.low(row, column);
            open |= u64::from(low.is_nan() | (*grade != self.of_gap(1.0 - low))) << column;
        }
        open
    }
}

/// The rows, with each connected group together and, within it, each large ball together.
fn arrange(graph: &Graph, job: &Job) -> Result<Vec<usize>> {
    let everyone = RowSet::all(graph.len());
    let degrees: Vec<usize> = (0..graph.len())
        .map(|row| job.check().map(|()| graph.degree(row, &everyone, job)))
        .collect::<Result<_>>()?;
    let (mut unseen, mut unplaced) = (everyone.clone(), everyone);
    let mut ranks = Vec::with_capacity(graph.len());
    for first in 0..graph.len() {
        if !unseen.contains(first) {
            continue;
        }
        unseen.remove(first);
        let mut group = vec![first];
        let mut visited = 0;
        while let Some(&row) = group.get(visited) {
            job.check()?;
            let known = group.len();
            graph.each_neighbour(row, &unseen, |neighbour| group.push(neighbour));
            group[known..].iter().for_each(|&row| unseen.remove(row));
            visited += 1;
        }
        group.sort_unstable_by_key(|&row| (Reverse(degrees[row]), row));
        for centre in group {
            if unplaced.contains(centre) {
                let mut ball = graph.ball(centre, &unplaced);
                ball.iter().for_each(|&row| unplaced.remove(row));
                ball.sort_unstable_by_key(|&row| (degrees[row], row));
                ranks.extend(ball);
            }
        }
    }
    Ok(ranks)
}

impl Linked {
    /// Links from `place` to the places in `set`, as yet without grades.
    fn new(place: usize, set: &RowSet) -> Self {
        let used = |index: &usize| set.0[*index] != 0 || *index == place / SIDE;
        let skipped = (0..set.0.len()).find(used).unwrap_or(0);
        let end = (0..set.0.len()).rfind(used).map_or(0, |last| last + 1);
        let mut count = 0;
        let slot = |index| {
            count += u32::from(used(&index));
            if used(&index) { count } else { 0 }
        };
        Self {
            skipped,
            words: set.0[skipped..end].to_vec(),
            slots: (skipped..end).map(slot).collect(),
            blocks: Vec::new(),
        }
    }

    fn block_count(&self) -> usize {
        self.slots.last().map_or(0, |&last| last as usize + 1)
    }

    /// The memory that it takes once allocated.
    fn bytes(&self) -> usize {
        size_of_val(&*self.words) + size_of_val(&*self.slots) + self.block_count() * SIDE
    }

    fn allocate(&mut self, place: usize) -> Result<()> {
        let empty = Block([0; SIDE]);
        self.blocks = memory::filled(self.block_count(), empty, "the scores of neighbours")?;
        self.set(place / SIDE, 1 << (place % SIDE), |_| Grade::MAX);
        Ok(())
    }

    #[inline(always)]
    fn set(&mut self, index: usize, lanes: u64, grade: impl Fn(usize) -> Grade) {
        if lanes != 0 {
            let block = &mut self.blocks[self.slots[index - self.skipped] as usize];
            ones(lanes).for_each(|lane| block.0[lane] = grade(lane));
        }
    }

    pub fn degree(&self) -> u32 {
        self.words.iter().map(|word| word.count_ones()).sum()
    }

    /// The neighbours among the places `64 * index..64 * (index + 1)`.
    #[inline(always)]
    pub fn word(&self, index: usize) -> u64 {
        let word = self.words.get(index.wrapping_sub(self.skipped));
        word.copied().unwrap_or(0)
    }

    /// The grades towards those places.
    #[inline(always)]
    pub fn block(&self, index: usize) -> &Block {
        let slot = self.slots.get(index.wrapping_sub(self.skipped));
        &self.blocks[slot.copied().unwrap_or(0) as usize]
    }

    #[inline(always)]
    pub fn grade(&self, place: usize) -> Grade {
        self.block(place / SIDE).0[place % SIDE]
    }
}
