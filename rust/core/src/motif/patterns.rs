//! Consensus patterns, and how many pieces of a text match them with a few mismatches.
//!
//! The text is transposed so that each piece has one bit of a vector. A pattern is then matched in
//! 256 pieces at once, and each of its shorter forms is counted on the way.

use std::array::from_fn;

use fearless_simd::{dispatch, prelude::*, u32x8};
use fearless_simd_macros::simd;

use super::MASKED;
use super::matrix::Column;
use super::text::Text;
use super::words::divergence;
use crate::{Job, Result, memory};

/// Matches are counted with 0, 1 and 2 mismatches.
pub const LEVELS: usize = 3;

const MAX_COLUMNS: usize = 16;
const BLOCK: usize = 256;

/// The information, in nats, that a column or its second letter must add to join a pattern.
const MIN_INFORMATION: f64 = 0.1;

/// What it costs, in nats, to name one letter, and to name two that may stand in a column.
/// With these, a few random gene lists in a hundred score 3.
const LETTER_COST: f64 = 1.5;
const PAIR_COST: f64 = 3.0;

type Bits = [u32; BLOCK / 32];

/// A column of a pattern: its position, and its two letters, which may be the same.
#[derive(Debug, Clone, Copy)]
pub struct Symbol {
    pub position: usize,
    letters: [usize; 2],
}

impl Symbol {
    /// The probability that a letter with these shares matches.
    pub fn share(self, shares: &[f64; 4]) -> f64 {
        let [first, second] = self.letters;
        shares[first] + if first == second { 0.0 } else { shares[second] }
    }

    pub fn cost(self) -> f64 {
        let [first, second] = self.letters;
        if first == second {
            LETTER_COST
        } else {
            PAIR_COST
        }
    }
}

/// The consensus of a matrix, with its most informative columns first.
pub fn consensus(columns: &[Column], background: &[f64; 4]) -> Vec<Symbol> {
    let best_symbol = |(position, column): (usize, &Column)| {
        let shares = (*column)?;
        let mut order = [0, 1, 2, 3];
        order.sort_by(|&a, &b| (shares[b] / background[b]).total_cmp(&(shares[a] / background[a])));
        let rate = |letters| {
            let symbol = Symbol { position, letters };
            (
                divergence(symbol.share(&shares), symbol.share(background)),
                symbol,
            )
        };
        let (one, two) = (rate([order[0]; 2]), rate([order[0], order[1]]));
        let best = if two.0 > one.0 + MIN_INFORMATION {
            two
        } else {
            one
        };
        (best.0 > MIN_INFORMATION).then_some(best)
    };
    let mut ranked: Vec<_> = columns.iter().enumerate().filter_map(best_symbol).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    ranked
        .into_iter()
        .take(MAX_COLUMNS)
        .map(|(_, symbol)| symbol)
        .collect()
}

/// A text in pieces, transposed.
#[derive(Debug)]
pub struct BitPlanes {
    /// For each block of pieces, position and letter: the pieces that have that letter there.
    blocks: Vec<Vec<[Bits; 4]>>,
    /// The sequence of each piece, and how often the piece holds each letter.
    pieces: Vec<(usize, [u32; 4])>,
}

/// The pieces that take part in a test.
#[derive(Debug)]
pub struct Sample<'a> {
    planes: &'a BitPlanes,
    included: Vec<Bits>,
    /// The share of each letter.
    pub shares: [f64; 4],
    /// The mean number of letters in a piece that are not masked.
    pub length: f64,
}

/// How many pieces were searched, and how many match each prefix of a pattern at each level.
pub struct Matched {
    pub pieces: f64,
    pub by_prefix: Vec<[f64; LEVELS]>,
}

impl BitPlanes {
    /// Cuts every sequence of `text` into pieces of at most `longest` letters.
    pub fn new(text: &Text, longest: usize, job: &Job) -> Result<Self> {
        let (mut blocks, mut pieces) = (Vec::new(), Vec::new());
        for ranges in text.pieces(text.spans.len(), longest).chunks(BLOCK) {
            job.check()?;
            let rows = ranges.iter().map(|range| range.len()).max().unwrap_or(0);
            let mut block = memory::filled(rows, [Bits::default(); 4], "the controls")?;
            for (lane, range) in ranges.iter().enumerate() {
                let mut counts = [0; 4];
                for (row, &letter) in block.iter_mut().zip(&text.letters[range.clone()]) {
                    if letter < MASKED {
                        row[usize::from(letter)][lane / 32] |= 1 << (lane % 32);
                        counts[usize::from(letter)] += 1;
                    }
                }
                pieces.push((text.sample(range.start + 1) - 1, counts));
            }
            blocks.push(block);
        }
        Ok(Self { blocks, pieces })
    }

    /// The pieces of the sequences that are wanted, unless they are wholly masked.
    pub fn sample(&self, is_wanted: impl Fn(usize) -> bool) -> Sample<'_> {
        let mut included = vec![Bits::default(); self.blocks.len()];
        let (mut letters, mut pieces) = ([1.0; 4], 0.0_f64);
        for (piece, &(sequence, counts)) in self.pieces.iter().enumerate() {
            if is_wanted(sequence) && counts != [0; 4] {
                included[piece / BLOCK][piece % BLOCK / 32] |= 1 << (piece % 32);
                letters = from_fn(|letter| letters[letter] + f64::from(counts[letter]));
                pieces += 1.0;
            }
        }
        let total: f64 = letters.iter().sum();
        Sample {
            planes: self,
            included,
            shares: letters.map(|count| count / total),
            length: total / pieces.max(1.0),
        }
    }
}

impl Sample<'_> {
    /// Matches a pattern in the leading pieces: about `letters` of them, or all.
    pub fn matched(
        &self,
        pattern: &[Symbol],
        both_strands: bool,
        letters: usize,
        job: &Job,
    ) -> Result<Matched> {
        let positions = pattern.iter().map(|symbol| symbol.position);
        let (first, last) = (
            positions.clone().min().unwrap_or(0),
            positions.max().unwrap_or(0),
        );
        let forward = pattern.iter().map(|symbol| Symbol {
            position: symbol.position - first,
            ..*symbol
        });
        let reverse = pattern.iter().map(|symbol| Symbol {
            position: last - symbol.position,
            letters: symbol.letters.map(|letter| 3 - letter),
        });
        let strands: [Vec<_>; 2] = [forward.collect(), reverse.collect()];
        let strands = &strands[..1 + usize::from(both_strands)];
        let mut matched = Matched {
            pieces: 0.0,
            by_prefix: vec![[0.0; LEVELS]; pattern.len()],
        };
        for (block, included) in self.planes.blocks.iter().zip(&self.included) {
            if matched.pieces * self.length > letters as f64 {
                break;
            }
            job.check()?;
            let found =
                dispatch!(job.level(), simd => match_block(simd, block, strands, last - first + 1));
            let count = |bits: &Bits| {
                let words = bits.iter().zip(included);
                f64::from(words.map(|(a, b)| (a & b).count_ones()).sum::<u32>())
            };
            matched.pieces += count(included);
            for (totals, levels) in matched.by_prefix.iter_mut().zip(&found) {
                *totals = from_fn(|level| totals[level] + count(&levels[level]));
            }
        }
        Ok(matched)
    }
}

#[simd]
fn match_block<S: Simd>(
    simd: S,
    block: &[[Bits; 4]],
    strands: &[Vec<Symbol>],
    width: usize,
) -> [[Bits; LEVELS]; MAX_COLUMNS] {
    let mut found = [[u32x8::splat(simd, 0); LEVELS]; MAX_COLUMNS];
    for pattern in strands {
        for window in block.windows(width) {
            // The pieces with at most 0, 1 and 2 mismatches so far.
            let mut within = [u32x8::splat(simd, u32::MAX); LEVELS];
            for (symbol, found) in pattern.iter().zip(&mut found) {
                let (row, [first, second]) = (&window[symbol.position], symbol.letters);
                let equal = u32x8::from_slice(simd, &row[first % 4])
                    | u32x8::from_slice(simd, &row[second % 4]);
                within = [
                    within[0] & equal,
                    within[0] | (within[1] & equal),
                    within[1] | (within[2] & equal),
                ];
                *found = [
                    found[0] | within[0],
                    found[1] | within[1],
                    found[2] | within[2],
                ];
            }
        }
    }
    found.map(|levels| levels.map(|bits| bits.to_array()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Key;

    #[test]
    fn counts_equal_those_of_a_plain_search() -> Result<()> {
        let (job, mut stream) = (Job::default(), Key([3; 32]).stream(0));
        let sequences: Vec<Vec<u8>> = (0..600)
            .map(|_| (0..40).map(|_| stream.below(4) as u8).collect())
            .collect();
        let pattern = [
            (4, [1, 1]),
            (0, [0, 2]),
            (7, [3, 3]),
            (2, [2, 2]),
            (5, [0, 0]),
        ]
        .map(|(position, letters)| Symbol { position, letters });
        let planes = BitPlanes::new(&Text::new(&sequences, &job)?, 100, &job)?;
        let sample = planes.sample(|sequence| sequence % 3 != 0);
        let matched = sample.matched(&pattern, true, usize::MAX, &job)?;
        assert_eq!(matched.pieces, 400.0);
        for (last, counts) in matched.by_prefix.iter().enumerate() {
            let mismatches = |window: &[u8]| {
                let differs =
                    |each: &&Symbol| !each.letters.contains(&window[each.position].into());
                pattern[..=last].iter().filter(differs).count()
            };
            let fewest = |letters: &Vec<u8>| {
                let mirror: Vec<_> = letters.iter().rev().map(|letter| 3 - letter).collect();
                letters
                    .windows(8)
                    .chain(mirror.windows(8))
                    .map(mismatches)
                    .min()
            };
            for (level, &count) in counts.iter().enumerate() {
                let holds =
                    |at: &usize| !at.is_multiple_of(3) && fewest(&sequences[*at]) <= Some(level);
                assert_eq!((0..600).filter(holds).count() as f64, count);
            }
        }
        Ok(())
    }
}
