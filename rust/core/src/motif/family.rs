//! Families of repeats, such as Alu, any piece of which would pass for a motif.
//!
//! A consensus grows outwards from a motif's sites, a letter at a time, for as long as they align
//! to it with gaps (after RepeatScout; Price et al. 2005). If it grows long, its copies are masked.

use std::array::from_fn;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::mask::MIN_REPEAT_LENGTH;
use super::matrix::Hit;
use super::text::Text;
use super::{MASKED, MAX_WIDTH, complement};
use crate::{Job, Result};

/// An alignment gains where more than 60% of its letters agree.
const MATCH: i32 = 2;
const MISMATCH: i32 = -3;
const GAP: i32 = -6;

/// An alignment ends when it falls this far below its best, and counts if it gained this much.
const MAX_DROP: i32 = 30;
const MIN_GAIN: i32 = 20;

/// The net number of letters that an alignment may insert or delete.
const BAND: usize = 8;

const MAX_SITES: usize = 60;
const MIN_COPIES: usize = 3;
const MAX_GROWTH: usize = 1_000;
const SEED_LENGTH: usize = 9;

/// Every copy of the repeat that these sites lie in, if a third of them do lie in one.
pub fn copies(
    text: &Text,
    sites: &[(usize, Hit)],
    width: usize,
    job: &Job,
) -> Result<Option<Vec<Range<usize>>>> {
    let sites = &sites[..sites.len().min(MAX_SITES)];
    let flank = |(sequence, hit): &(usize, Hit), downstream: bool| {
        let window = hit.start..hit.start + width;
        Flank::new(text, *sequence, &window, downstream != hit.reverse)
    };
    let flanks = |sites: &[(usize, Hit)]| {
        [false, true].map(|side| {
            sites
                .iter()
                .map(|site| flank(site, side))
                .collect::<Vec<_>>()
        })
    };
    // Any few flanks fit a consensus that was made from them, so each half judges the other.
    let (first, second) = sites.split_at(sites.len() / 2);
    let mut found = Vec::new();
    for (makers, judged) in [(first, second), (second, first)] {
        // A motif may be made of two families, of which the first consensus follows only one.
        let sides = flanks(makers).map(|mut flanks| [grow(&mut flanks), grow(&mut flanks)]);
        for site in judged {
            let reach = |side: bool| {
                let aligned = sides[usize::from(side)]
                    .iter()
                    .map(|each| flank(site, side).along(each));
                aligned
                    .filter(|each| each.best >= MIN_GAIN)
                    .map(|each| each.reach)
                    .max()
            };
            if reach(false).unwrap_or(0) + width + reach(true).unwrap_or(0) >= MIN_REPEAT_LENGTH {
                found.push(site.1.start..site.1.start + width);
            }
        }
    }
    if found.len() < MIN_COPIES.max(sites.len() / 3) {
        return Ok(None);
    }
    let [before, after] = flanks(sites).map(|mut flanks| grow(&mut flanks));
    let commonest = |column| {
        let mut counts = [0; 4];
        for (_, hit) in sites {
            counts[text.letter(hit.start, width, hit.reverse, column)] += 1;
        }
        (0..4)
            .max_by_key(|&letter| counts[usize::from(letter)])
            .unwrap_or(0)
    };
    let consensus: Vec<u8> = reverse_complement(&before)
        .into_iter()
        .chain((0..width).map(commonest))
        .chain(after)
        .collect();
    found.extend(stretches_like(text, &consensus, job)?);
    found.extend(stretches_like(text, &reverse_complement(&consensus), job)?);
    Ok(Some(found))
}

fn reverse_complement(letters: &[u8]) -> Vec<u8> {
    letters
        .iter()
        .rev()
        .map(|&letter| complement(letter))
        .collect()
}

/// The consensus of some flanks, for as long as a few follow it. Only the others are left, reset.
fn grow(flanks: &mut Vec<Flank>) -> Vec<u8> {
    let unaligned = flanks.clone();
    let enough = flanks.len().clamp(1, MIN_COPIES);
    let mut consensus = Vec::new();
    while consensus.len() < MAX_GROWTH {
        let mut alive: Vec<_> = flanks
            .iter_mut()
            .filter(|flank| flank.margin(&flank.row) > 0)
            .collect();
        if alive.len() < enough {
            break;
        }
        let support = |&letter: &u8| {
            let margins = alive
                .iter()
                .map(|flank| flank.margin(&flank.next_row(letter)));
            margins.sum::<i32>()
        };
        let letter = (0..4).max_by_key(support).unwrap_or(0);
        alive.iter_mut().for_each(|flank| flank.align(letter));
        consensus.push(letter);
    }
    let others = unaligned
        .into_iter()
        .zip(&*flanks)
        .filter(|(_, aligned)| aligned.best < MIN_GAIN);
    *flanks = others.map(|(flank, _)| flank).collect();
    consensus
}

/// The stretches that align to the consensus for longer than any motif could.
fn stretches_like(text: &Text, consensus: &[u8], job: &Job) -> Result<Vec<Range<usize>>> {
    let push =
        |word: u32, letter: &u8| (word << 2 | u32::from(letter & 3)) % (1 << (2 * SEED_LENGTH));
    let mut seeds = FxHashMap::<u32, Vec<usize>>::default();
    for (start, word) in consensus.windows(SEED_LENGTH).enumerate() {
        seeds
            .entry(word.iter().fold(0, push))
            .or_default()
            .push(start);
    }
    let mirror = reverse_complement(consensus);
    let mut found = Vec::new();
    for (sequence, span) in text.spans.iter().enumerate() {
        job.check()?;
        let (mut word, mut covered) = (0, span.start + SEED_LENGTH);
        for end in span.start + 1..=span.end {
            word = push(word, &text.letters[end - 1]);
            for &start in seeds.get(&word).into_iter().flatten() {
                if end < covered || !text.fits(end - SEED_LENGTH, SEED_LENGTH) {
                    break;
                }
                let seed = end - SEED_LENGTH..end;
                let left =
                    Flank::new(text, sequence, &seed, false).along(&mirror[mirror.len() - start..]);
                let right = Flank::new(text, sequence, &seed, true)
                    .along(&consensus[start + SEED_LENGTH..]);
                let stretch = seed.start - left.reach..seed.end + right.reach;
                if left.best + right.best >= MIN_GAIN && stretch.len() > MAX_WIDTH {
                    covered = stretch.end + SEED_LENGTH;
                    found.push(stretch);
                }
            }
        }
    }
    Ok(found)
}

type Row = [i32; 2 * BAND + 1];

/// The letters beside a window, read away from it, and their banded alignment to a consensus.
#[derive(Clone)]
struct Flank<'a> {
    letters: &'a [u8],
    rightwards: bool,
    /// The letters of the consensus so far.
    steps: usize,
    /// Cell `i` holds the score of those against the first `steps + i − BAND` letters.
    row: Row,
    best: i32,
    /// The letters in the best alignment.
    reach: usize,
}

impl<'a> Flank<'a> {
    const IMPOSSIBLE: i32 = i32::MIN / 2;

    fn new(text: &'a Text, sequence: usize, window: &Range<usize>, rightwards: bool) -> Self {
        let span = &text.spans[sequence];
        let side = if rightwards {
            window.end..span.end
        } else {
            span.start..window.start
        };
        Self {
            letters: &text.letters[side],
            rightwards,
            steps: 0,
            row: from_fn(|cell| {
                cell.checked_sub(BAND)
                    .map_or(Self::IMPOSSIBLE, |gaps| GAP * gaps as i32)
            }),
            best: 0,
            reach: 0,
        }
    }

    fn next_row(&self, expected: u8) -> Row {
        let mut previous = Self::IMPOSSIBLE;
        from_fn(|cell| {
            let letter = (self.steps + cell)
                .checked_sub(BAND)
                .and_then(|at| self.letter(at));
            previous = letter.map_or(Self::IMPOSSIBLE, |letter| {
                // A repeat may run on through a stretch that is masked, as Alu does through its As.
                let score = match letter {
                    MASKED => -1,
                    _ if letter == expected => MATCH,
                    _ => MISMATCH,
                };
                let deleted = self
                    .row
                    .get(cell + 1)
                    .map_or(Self::IMPOSSIBLE, |&above| above);
                (self.row[cell] + score).max(deleted.max(previous) + GAP)
            });
            previous
        })
    }

    fn letter(&self, at: usize) -> Option<u8> {
        if self.rightwards {
            self.letters.get(at).copied()
        } else {
            self.letters.iter().nth_back(at).copied().map(complement)
        }
    }

    /// How far a row is from ending the alignment.
    fn margin(&self, row: &Row) -> i32 {
        row.iter()
            .fold(0, |most, score| most.max(score + MAX_DROP - self.best))
    }

    fn align(&mut self, expected: u8) {
        self.row = self.next_row(expected);
        self.steps += 1;
        for (cell, &score) in self.row.iter().enumerate() {
            if score > self.best {
                (self.best, self.reach) = (score, self.steps + cell - BAND);
            }
        }
    }

    fn along(mut self, consensus: &[u8]) -> Self {
        for &letter in consensus {
            if self.margin(&self.row) == 0 {
                break;
            }
            self.align(letter);
        }
        self
    }
}
