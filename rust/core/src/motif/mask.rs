//! Stretches that would pass for a motif: tandem repeats, second copies of a long sequence, and
//! families of repeats such as Alu.

use std::collections::hash_map::Entry;
use std::ops::Range;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::matrix::Hit;
use super::text::Text;
use super::{MASKED, complement};
use crate::{Job, Result};

/// Sequences alike over this many letters share an ancestor, and not just a binding site.
const MIN_REPEAT_LENGTH: usize = 50;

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

/// Long stretches that repeat earlier text exactly, as overlapping peaks and
/// the promoters of divergent genes do. One word in eight, chosen by its content, anchors a match.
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

/// The stretch around `anchor` whose letters equal those of the `original`.
fn extend(letters: &[u8], anchor: usize, original: impl Fn(usize) -> Option<u8>) -> Range<usize> {
    let same = |&at: &usize| letters[at] < MASKED && original(at) == Some(letters[at]);
    let before = (0..anchor).rev().take_while(same).count();
    anchor - before..anchor + (anchor..).take_while(same).count()
}

/// The stretches around a motif's sites, if they stay alike so far out that it is a piece of a
/// repeat. Alike is a third of the way from the agreement that `shares` give to identity.
pub fn family(
    text: &Text,
    sites: &[(usize, Hit)],
    width: usize,
    shares: [f64; 4],
) -> Option<Vec<Range<usize>>> {
    const BLOCK: isize = 16;
    const BLOCKS: isize = 32;
    const SAMPLE: usize = 1_000;
    let chance: f64 = shares.iter().map(|share| share * share).sum();
    let letter = |(sequence, hit): &(usize, Hit), column: isize| {
        let offset = if hit.reverse {
            width as isize - 1 - column
        } else {
            column
        };
        let at = hit
            .start
            .checked_add_signed(offset)
            .filter(|at| text.spans[*sequence].contains(at))?;
        let letter = text.letters[at];
        Some(if hit.reverse {
            complement(letter)
        } else {
            letter
        })
        .filter(|&letter| letter < MASKED)
    };
    let sample = &sites[..sites.len().min(SAMPLE)];
    let pairs = |count: f64| count * (count - 1.0);
    let alike = |first: &isize| {
        let (mut equal, mut compared) = (0.0, 0.0);
        for column in *first..first + BLOCK {
            let mut counts = [0.0; 4];
            for letter in sample.iter().filter_map(|site| letter(site, column)) {
                counts[usize::from(letter)] += 1.0;
            }
            equal += counts.map(pairs).iter().sum::<f64>();
            compared += pairs(counts.iter().sum());
        }
        let well_covered = compared > BLOCK as f64 * pairs(sample.len() as f64) / 4.0;
        well_covered && equal > compared * (chance + (1.0 - chance) / 3.0)
    };
    let before = (1..=BLOCKS)
        .map(|block| -block * BLOCK)
        .take_while(alike)
        .count()
        * BLOCK as usize;
    let after = (0..BLOCKS)
        .map(|block| width as isize + block * BLOCK)
        .take_while(alike)
        .count()
        * BLOCK as usize;
    let stretch = |(sequence, hit): &(usize, Hit)| {
        let (left, right) = if hit.reverse {
            (after, before)
        } else {
            (before, after)
        };
        let span = &text.spans[*sequence];
        span.start.max(hit.start.saturating_sub(left))..span.end.min(hit.start + width + right)
    };
    (before + width + after >= MIN_REPEAT_LENGTH).then(|| sites.iter().map(stretch).collect())
}
