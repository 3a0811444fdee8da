//! Sequences laid end to end, with what the scans need to know of each position.

use std::ops::Range;

use super::MASKED;
use crate::{Job, Result, memory};

/// Masked letters around each sequence, so that the flanks of a site can always be read.
pub const FLANK: usize = 4;

/// Masked letters at the end, so that a register of the widest windows can always be loaded.
const TAIL: usize = 256;

#[derive(Debug, Clone, Default)]
pub struct Text {
    pub letters: Vec<u8>,
    /// Each letter with the next, as `letter + 4 * next`.
    pub pairs: Vec<u8>,
    /// How many letters from here on are not masked, up to 255.
    pub room: Vec<u8>,
    /// −ln of each letter's probability under the background.
    pub surprisal: Vec<f32>,
    /// The running total of `surprisal − ln 4` in the screen's units, modulo 256.
    pub cumulative: Vec<u8>,
    pub spans: Vec<Range<usize>>,
    /// The lengths of the stretches between masked letters, and which belong to each sequence.
    stretches: Vec<usize>,
    stretches_of: Vec<Range<usize>>,
}

impl Text {
    /// A text with no background yet.
    pub fn new(sequences: &[impl AsRef<[u8]>], job: &Job) -> Result<Self> {
        let padded = sequences.iter().map(|each| each.as_ref().len() + FLANK);
        let len = padded.sum::<usize>() + TAIL;
        let mut letters = memory::with_capacity(len, "the sequences")?;
        let mut spans = Vec::with_capacity(sequences.len());
        for sequence in sequences {
            letters.extend([MASKED; FLANK]);
            let start = letters.len();
            letters.extend(sequence.as_ref().iter().map(|&letter| letter.min(MASKED)));
            spans.push(start..letters.len());
        }
        letters.resize(len, MASKED);
        let mut pairs = memory::filled(len, 0, "the sequences")?;
        for ((pair, letter), next) in pairs.iter_mut().zip(&letters).zip(&letters[1..]) {
            *pair = (letter & 3) + 4 * (next & 3);
        }
        let mut text = Self {
            letters,
            pairs,
            room: memory::filled(len, 0, "the sequences")?,
            surprisal: Vec::new(),
            cumulative: Vec::new(),
            spans,
            stretches: Vec::new(),
            stretches_of: Vec::new(),
        };
        text.mask(&[], job)?;
        Ok(text)
    }

    /// Masks these positions.
    pub fn mask(&mut self, ranges: &[Range<usize>], job: &Job) -> Result<()> {
        for range in ranges {
            self.letters[range.clone()].fill(MASKED);
            self.room[range.clone()].fill(0);
        }
        self.stretches.clear();
        self.stretches_of.clear();
        for span in &self.spans {
            job.check()?;
            let first = self.stretches.len();
            let mut start = span.start;
            for end in memchr::memchr_iter(MASKED, &self.letters[span.start..=span.end]) {
                let end = span.start + end;
                if end > start {
                    self.stretches.push(end - start);
                    let near = start.max(end.saturating_sub(255));
                    self.room[start..near].fill(255);
                    for (left, room) in self.room[near..end].iter_mut().rev().enumerate() {
                        *room = left as u8 + 1;
                    }
                }
                start = end + 1;
            }
            self.stretches_of.push(first..self.stretches.len());
        }
        Ok(())
    }

    /// The number of windows of one strand that hold no masked letter.
    #[inline]
    pub fn windows(&self, sequence: usize, width: usize) -> usize {
        let stretches = &self.stretches[self.stretches_of[sequence].clone()];
        stretches
            .iter()
            .map(|len| (len + 1).saturating_sub(width))
            .sum()
    }

    /// Whether a window holds no masked letter.
    #[inline]
    pub fn fits(&self, start: usize, width: usize) -> bool {
        usize::from(self.room[start]) >= width
    }

    /// Column `column` of a window, read along its strand.
    #[inline]
    pub fn letter(&self, start: usize, width: usize, reverse: bool, column: usize) -> usize {
        if reverse {
            usize::from(!self.letters[start + width - 1 - column] & 3)
        } else {
            usize::from(self.letters[start + column] & 3)
        }
    }

    /// How many leading sequences it takes to hold `letters`.
    pub fn sample(&self, letters: usize) -> usize {
        self.spans.partition_point(|span| span.start < letters)
    }

    /// The first `sequences`, each cut into equal pieces of at most `longest`.
    pub fn pieces(&self, sequences: usize, longest: usize) -> Vec<Range<usize>> {
        let cut = |span: &Range<usize>| {
            let (start, len) = (span.start, span.len());
            let parts = len.div_ceil(longest);
            (0..parts).map(move |part| start + len * part / parts..start + len * (part + 1) / parts)
        };
        self.spans[..sequences].iter().flat_map(cut).collect()
    }

    /// The first `sequences` in batches of similar work, whatever the number of threads.
    pub fn batches(&self, sequences: usize) -> Vec<Range<usize>> {
        const LETTERS: usize = 1 << 15;
        let mut batches = Vec::new();
        let mut first = 0;
        while first < sequences {
            let end = self
                .sample(self.spans[first].start + LETTERS)
                .min(sequences);
            batches.push(first..end);
            first = end;
        }
        batches
    }
}
