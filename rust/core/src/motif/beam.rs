//! Seeds from greedy alignments, which find wide motifs in which no word repeats exactly.
//!
//! Every window of one piece of text starts a line. Each line takes its best window in each of the
//! following pieces, and the weaker half of the lines is dropped as they go.

use std::array::from_fn;
use std::ops::Range;

use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;
use libm::logf;
use rayon::prelude::*;

use super::em::Em;
use super::matrix::Column;
use super::mirrored;
use super::screen::{Screen, UNITS};
use super::text::Text;
use crate::Result;
use crate::random::Stream;

const WIDTHS: [usize; 4] = [8, 12, 16, 20];
const MAX_SEED_WIDTH: usize = 20;
const ORDERS: usize = 4;
const DEPTH: usize = 20;
const MIN_LINES: usize = 64;
const SEEDS_PER_RUN: usize = 4;

#[derive(Clone)]
struct Line {
    counts: [[u8; 4]; MAX_SEED_WIDTH],
    /// The log Bayes factor of its windows, up to a constant.
    score: f32,
    origin: usize,
}

/// By count and letter: ln(count + share), and how far that is from the most, in screen units.
struct Tables {
    logs: [[f32; 4]; DEPTH + 1],
    penalties: [[u8; 4]; DEPTH + 1],
}

/// Seeds from several random orders of the pieces, at several widths.
pub fn seeds(em: &Em, pieces: &[Range<usize>], stream: &mut Stream) -> Result<Vec<Vec<Column>>> {
    let mut runs = Vec::new();
    for width in WIDTHS {
        let width = width
            .clamp(*em.widths.start(), *em.widths.end())
            .min(MAX_SEED_WIDTH);
        let usable =
            |piece: &&Range<usize>| (piece.start..piece.end).any(|at| em.text.fits(at, width));
        let usable: Vec<_> = pieces.iter().filter(usable).collect();
        for _ in 0..ORDERS {
            let mut order = vec![0; usable.len().min(DEPTH)];
            stream.distinct(usable.len(), &mut order);
            let order: Vec<_> = order
                .iter()
                .map(|&piece| usable[piece as usize].clone())
                .collect();
            runs.extend((order.len() > 1).then_some((width, order)));
        }
    }
    let run = |(width, order): &(usize, Vec<Range<usize>>)| {
        em.job.check()?;
        Ok(dispatch!(em.job.level(), simd => align(simd, em, *width, order)))
    };
    Ok(runs
        .par_iter()
        .map(run)
        .collect::<Result<Vec<_>>>()?
        .concat())
}

#[simd]
fn align<S: Simd>(simd: S, em: &Em, width: usize, order: &[Range<usize>]) -> Vec<Vec<Column>> {
    let text = em.text;
    let mut tables = Tables::new(em.prior.shares);
    let mut lines = Vec::with_capacity(order[0].len());
    for origin in order[0].clone().filter(|&at| text.fits(at, width)) {
        let mut line = Line {
            counts: [[0; 4]; MAX_SEED_WIDTH],
            score: 0.0,
            origin,
        };
        line.add(text, &tables, width, origin, false);
        lines.push(line);
    }
    for (depth, piece) in order.iter().enumerate().skip(1) {
        tables.set_depth(depth);
        for line in &mut lines {
            if let Some((start, reverse)) = line.best_window(simd, em, &tables, width, piece) {
                line.add(text, &tables, width, start, reverse);
            }
        }
        if depth >= 2 && lines.len() > MIN_LINES {
            let keep = MIN_LINES.max(lines.len() / 2);
            lines.select_nth_unstable_by(keep, Line::rank);
            lines.truncate(keep);
        }
    }
    lines.sort_unstable_by(Line::rank);
    // Lines that start side by side hold one motif, shifted.
    let mut kept: Vec<&Line> = Vec::new();
    for line in &lines {
        let is_new = kept
            .iter()
            .all(|other| other.origin.abs_diff(line.origin) > width / 4);
        if is_new && kept.len() < SEEDS_PER_RUN {
            kept.push(line);
        }
    }
    let columns = |line: &&Line| {
        line.counts[..width]
            .iter()
            .map(|counts| Some(em.prior.smoothed(counts.map(f64::from))))
            .collect()
    };
    kept.iter().map(columns).collect()
}

impl Line {
    fn rank(a: &Self, b: &Self) -> std::cmp::Ordering {
        b.score.total_cmp(&a.score).then(a.origin.cmp(&b.origin))
    }

    #[inline(always)]
    fn best_window<S: Simd>(
        &self,
        simd: S,
        em: &Em,
        tables: &Tables,
        width: usize,
        piece: &Range<usize>,
    ) -> Option<(usize, bool)> {
        let mut penalties = [[0; 4]; MAX_SEED_WIDTH];
        for (penalties, counts) in penalties.iter_mut().zip(&self.counts[..width]) {
            *penalties = from_fn(|b| tables.penalties[usize::from(counts[b])][b]);
        }
        let penalties = &penalties[..width];
        let mut screen = Screen::new(width, penalties.iter().copied());
        screen.weigh(0..width);
        let forward = screen.best(simd, em.text, piece.clone(), 0);
        if em.both_strands {
            let mut screen = Screen::new(width, mirrored(penalties));
            screen.weigh(0..width);
            let to_beat = forward.map_or(0, |(margin, _)| margin);
            if let Some((_, start)) = screen.best(simd, em.text, piece.clone(), to_beat) {
                return Some((start, true));
            }
        }
        forward.map(|(_, start)| (start, false))
    }

    #[inline(always)]
    fn add(&mut self, text: &Text, tables: &Tables, width: usize, start: usize, reverse: bool) {
        for (column, counts) in self.counts[..width].iter_mut().enumerate() {
            let letter = text.letter(start, width, reverse, column);
            self.score +=
                tables.logs[usize::from(counts[letter])][letter] + text.surprisal[start + column];
            counts[letter] += 1;
        }
    }
}

impl Tables {
    fn new(shares: [f64; 4]) -> Self {
        Self {
            logs: from_fn(|count| shares.map(|share| logf(count as f32 + share as f32))),
            penalties: [[0; 4]; DEPTH + 1],
        }
    }

    fn set_depth(&mut self, depth: usize) {
        let most = self.logs[depth].into_iter().fold(f32::MIN, f32::max);
        self.penalties = self
            .logs
            .map(|logs| logs.map(|log| ((most - log) * UNITS + 0.5) as u8));
    }
}
