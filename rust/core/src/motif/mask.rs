//! Stretches that would pass for a motif: tandem repeats, and second copies of a long sequence.

use std::collections::hash_map::Entry;
use std::ops::Range;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::text::Text;
use super::{MASKED, complement};
use crate::{Job, Result};

/// Sequences alike over this many letters share an ancestor, and not just a binding site.
pub const MIN_REPEAT_LENGTH: usize = 50;

/// Tandem repeats with a period of 1 to 6.
pub fn tandem_repeats(text: &Text, job: &Job) -> Result<Vec<Range<usize>>> {
    let in_sequence = |span: &Range<usize>| {
        let mut found = Vec::new();
        for period in 1..=6 {
            job.check()?;
            repeats(&text.letters[span.clone()], period, |repeat| {
                found.push(span.start + repeat.start..span.start + repeat.end);
            });
        }
        Ok(found)
    };
    let found: Result<Vec<_>> = text.spans.par_iter().map(in_sequence).collect();
    Ok(found?.concat())
}

/// Scores +1 for each letter that equals the one a period back and −2 for each that does not.
fn repeats(letters: &[u8], period: usize, mut report: impl FnMut(Range<usize>)) {
    const ENOUGH: i64 = 10;
    const DROP: i64 = 8;
    let step = |at: usize| {
        let same = (letters[at] == letters[at - period]) & (letters[at] < MASKED);
        3 * i64::from(same) - 2
    };
    let (mut at, mut score, mut start) = (period, 0, period);
    while at < letters.len() {
        score = (score + step(at)).max(0);
        at += 1;
        start = if score == 0 { at } else { start };
        // Runs this good are rare, so only they pay for tracking the peak.
        if score > DROP {
            let (mut peak, mut end) = (score, at);
            while at < letters.len() && score > peak - DROP {
                score += step(at);
                at += 1;
                if score > peak {
                    (peak, end) = (score, at);
                }
            }
            if peak >= ENOUGH {
                report(start - period..end);
            }
            (score, start) = (0, at);
        }
    }
}

/// Long stretches that repeat earlier text all but exactly, as overlapping peaks and the promoters
/// of divergent or duplicated genes do. One word in eight, chosen by its content, anchors a match.
pub fn copies(text: &Text, both_strands: bool, job: &Job) -> Result<Vec<Range<usize>>> {
    const WORD: usize = 20;
    let letters = &text.letters;
    let mut first_seen = FxHashMap::default();
    let mut found = Vec::new();
    let (mut word, mut mirror, mut copied_to) = (0u64, 0u64, 0);
    for (last, &letter) in letters.iter().enumerate() {
        if last % (1 << 16) == 0 {
            job.check()?;
        }
        word = (word << 2 | u64::from(letter & 3)) & ((1 << (2 * WORD)) - 1);
        mirror = mirror >> 2 | u64::from(!letter & 3) << (2 * WORD - 2);
        let reverse = both_strands & (mirror < word);
        let key = if reverse { mirror } else { word };
        let is_anchor = key.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 61 == 0;
        if !is_anchor || last < copied_to + WORD || !text.fits(last + 1 - WORD, WORD) {
            continue;
        }
        match first_seen.entry(key) {
            Entry::Vacant(entry) => drop(entry.insert((last, reverse))),
            Entry::Occupied(entry) => {
                let (earlier, was_reverse) = *entry.get();
                let copy = if reverse == was_reverse {
                    extend(letters, last, |at| {
                        letters.get(at.checked_sub(last - earlier)?).copied()
                    })
                } else {
                    let axis = last + earlier + 1 - WORD;
                    let opposite = |at| axis.checked_sub(at).filter(|&other| other < at);
                    extend(letters, last, |at| Some(complement(letters[opposite(at)?])))
                };
                if copy.len() >= MIN_REPEAT_LENGTH {
                    copied_to = copy.end;
                    found.push(copy);
                }
            }
        }
    }
    Ok(found)
}

/// The stretch around `anchor` in which nine letters in ten or more equal those of the `original`.
fn extend(letters: &[u8], anchor: usize, original: impl Fn(usize) -> Option<u8>) -> Range<usize> {
    const MISMATCH: i64 = 9;
    let reach = |positions: &mut dyn Iterator<Item = usize>| {
        let (mut score, mut best, mut reach) = (0, 0, 0);
        for (taken, at) in (1..).zip(positions) {
            let other = original(at).unwrap_or(MASKED);
            score += if other == letters[at] { 1 } else { -MISMATCH };
            if letters[at].max(other) >= MASKED || score < best - 3 * MISMATCH {
                break;
            }
            if score > best {
                (best, reach) = (score, taken);
            }
        }
        reach
    };
    anchor - reach(&mut (0..anchor).rev())..anchor + reach(&mut (anchor..))
}
