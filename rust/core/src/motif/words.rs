//! Seeds from words, plain or with a gap, that more pieces of text hold than chance would give.

use std::ops::Range;

use libm::{expm1, log};
use rayon::prelude::*;

use super::background::Background;
use super::em::Em;
use super::matrix::Column;
use super::prior::Prior;
use super::text::Text;
use crate::{Job, Result};

const SEEDS_PER_KIND: usize = 8;
const MAX_GAP: usize = 18;

/// A seed trusts its word as much as this many sites.
const SEED_WEIGHT: f64 = 4.0;

/// Pieces of a text.
#[derive(Debug, Clone, Copy)]
pub struct Pieces<'a> {
    pub text: &'a Text,
    pub ranges: &'a [Range<usize>],
}

impl Pieces<'_> {
    pub fn letters(&self) -> usize {
        self.ranges.last().map_or(0, |piece| piece.end)
    }
}

/// A word that is in more pieces than expected.
#[derive(Debug, Clone)]
pub struct Word {
    pub columns: Vec<Column>,
    /// The share of pieces that hold it, less the share expected.
    pub excess: f64,
    /// Its place among the words of its kind, from 0.
    pub rank: usize,
    divergence: f64,
}

/// Two halves of `half` letters, `gap` apart.
#[derive(Debug, Clone, Copy, PartialEq)]
struct Pattern {
    half: usize,
    gap: usize,
}

/// How many pieces hold each word, and how many places a piece has on average.
#[derive(Debug)]
struct WordCounts {
    counts: Vec<u32>,
    pieces: f64,
    places: f64,
}

/// The words of the controls.
#[derive(Debug)]
pub struct Vocabulary(Vec<(Pattern, WordCounts)>);

impl Vocabulary {
    pub fn new(pieces: Pieces, widest: usize, both_strands: bool, job: &Job) -> Result<Self> {
        let count = |pattern: Pattern| Ok((pattern, pattern.count(pieces, both_strands, job)?));
        let patterns = kinds(widest, pieces).concat();
        Ok(Self(
            patterns.into_par_iter().map(count).collect::<Result<_>>()?,
        ))
    }

    fn counts(&self, wanted: Pattern) -> Option<&WordCounts> {
        let (_, counts) = self.0.iter().find(|(pattern, _)| *pattern == wanted)?;
        (counts.places > 0.0).then_some(counts)
    }
}

/// 6-mers, 8-mers and dyads; and 10-mers, if the text holds most 8-mers by chance.
fn kinds(widest: usize, pieces: Pieces) -> Vec<Vec<Pattern>> {
    let plain = |half| vec![Pattern { half, gap: 0 }];
    let dyads = (1..=MAX_GAP).map(|gap| Pattern { half: 3, gap }).collect();
    let mut kinds = vec![plain(3.min(widest / 2)), plain(4), dyads];
    kinds.extend((pieces.letters() > 1 << 16).then(|| plain(5)));
    for patterns in &mut kinds {
        patterns.retain(|pattern| pattern.width() <= widest);
    }
    kinds
}

/// The best words of each kind.
pub fn seeds(
    em: &Em,
    background: &Background,
    pieces: Pieces,
    controls: Option<&Vocabulary>,
) -> Result<Vec<Word>> {
    let best_of_kind = |patterns: &Vec<Pattern>| {
        let scored = patterns
            .par_iter()
            .map(|pattern| pattern.best_words(em, background, pieces, controls));
        let mut words = scored.collect::<Result<Vec<_>>>()?.concat();
        words.sort_by(|a, b| b.divergence.total_cmp(&a.divergence));
        let best = words.into_iter().take(SEEDS_PER_KIND).enumerate();
        Ok(best
            .map(|(rank, word)| Word { rank, ..word })
            .collect::<Vec<_>>())
    };
    Ok(kinds(*em.widths.end(), pieces)
        .par_iter()
        .map(best_of_kind)
        .collect::<Result<Vec<_>>>()?
        .concat())
}

impl Pattern {
    fn width(self) -> usize {
        2 * self.half + self.gap
    }

    fn best_words(
        self,
        em: &Em,
        background: &Background,
        pieces: Pieces,
        controls: Option<&Vocabulary>,
    ) -> Result<Vec<Word>> {
        let own = self.count(pieces, em.both_strands, em.job)?;
        let others = controls.and_then(|words| words.counts(self));
        let mut scored: Vec<Word> = Vec::with_capacity(SEEDS_PER_KIND + 1);
        for (word, &count) in own
            .counts
            .iter()
            .enumerate()
            .filter(|(_, count)| **count >= 2)
        {
            if word % 4096 == 0 {
                em.job.check()?;
            }
            let mut chance = self.chance(background, word);
            if em.both_strands && self.mirror(word) != word {
                chance *= 2.0;
            }
            if let Some(others) = others {
                let share = f64::from(others.counts[word]) / (others.pieces + 1.0);
                chance = chance.max(-log(1.0 - share) / others.places);
            }
            let (seen, expected) = (f64::from(count) / own.pieces, -expm1(-chance * own.places));
            let to_beat = scored
                .get(SEEDS_PER_KIND - 1)
                .map_or(0.0, |worst| worst.divergence);
            // χ² bounds the divergence from above, and needs no logarithm.
            let bound = (seen - expected) * (seen - expected) / (expected * (1.0 - expected));
            if seen > expected && bound > to_beat && divergence(seen, expected) > to_beat {
                let divergence = divergence(seen, expected);
                let columns = self.columns(word, &em.prior);
                let place = scored.partition_point(|other| other.divergence >= divergence);
                scored.insert(
                    place,
                    Word {
                        columns,
                        excess: seen - expected,
                        rank: 0,
                        divergence,
                    },
                );
                scored.truncate(SEEDS_PER_KIND);
            }
        }
        Ok(scored)
    }

    /// Counts a word and its reverse complement as one when both strands are searched.
    fn count(self, pieces: Pieces, both_strands: bool, job: &Job) -> Result<WordCounts> {
        let (text, width, bits) = (pieces.text, self.width(), 2 * self.half);
        let half_mask = (1 << bits) - 1;
        // Each word's count and the last piece seen to hold it, then a bin for masked windows.
        let masked = 1 << (2 * bits);
        let mut seen = vec![(0u32, 0u32); masked + 1];
        let mut places = 0usize;
        let squeeze = |letters: u64| {
            ((letters >> (2 * (width - self.half)) & half_mask) << bits | letters & half_mask)
                as usize
        };
        for (number, piece) in (1..).zip(pieces.ranges) {
            job.check()?;
            let (mut forward, mut mirror) = (0u64, 0u64);
            let mut push = |letter: u8| {
                forward = forward << 2 | u64::from(letter & 3);
                mirror = mirror >> 2 | u64::from(!letter & 3) << (2 * width - 2);
                (forward, if both_strands { mirror } else { forward })
            };
            let (lead, rest) = text.letters[piece.start..].split_at(width - 1);
            lead.iter().for_each(|&letter| _ = push(letter));
            for (&letter, &room) in rest.iter().zip(&text.room[piece.clone()]) {
                let (forward, mirror) = push(letter);
                let fits = usize::from(room) >= width;
                let word = squeeze(forward).min(squeeze(mirror));
                let (count, last) = &mut seen[if fits { word } else { masked }];
                *count += u32::from(*last != number);
                *last = number;
                places += usize::from(fits);
            }
        }
        let pieces = pieces.ranges.len() as f64;
        Ok(WordCounts {
            counts: seen[..masked].iter().map(|&(count, _)| count).collect(),
            pieces,
            places: places as f64 / pieces,
        })
    }

    fn letter(self, word: usize, position: usize) -> usize {
        word >> (2 * (2 * self.half - 1 - position)) & 3
    }

    fn mirror(self, word: usize) -> usize {
        (0..2 * self.half).fold(0, |mirror, at| mirror << 2 | !word >> (2 * at) & 3)
    }

    fn chance(self, background: &Background, word: usize) -> f64 {
        let mut letters = [0; 10];
        let letters = &mut letters[..2 * self.half];
        for (position, letter) in letters.iter_mut().enumerate() {
            *letter = self.letter(word, position);
        }
        let parts = letters.chunks(if self.gap == 0 {
            2 * self.half
        } else {
            self.half
        });
        parts.map(|part| background.probability(part)).product()
    }

    fn columns(self, word: usize, prior: &Prior) -> Vec<Column> {
        let mut columns = vec![None; self.width()];
        for position in 0..2 * self.half {
            let mut counts = [0.0; 4];
            counts[self.letter(word, position)] = SEED_WEIGHT;
            columns[position + position / self.half * self.gap] = Some(prior.smoothed(counts));
        }
        columns
    }
}

/// The Kullback–Leibler divergence between two shares.
pub fn divergence(seen: f64, expected: f64) -> f64 {
    let term = |p: f64, q: f64| if p > 0.0 { p * log(p / q) } else { 0.0 };
    term(seen, expected) + term(1.0 - seen, 1.0 - expected)
}
