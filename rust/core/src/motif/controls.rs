//! Control sequences, prepared once for any number of searches.

use super::finder::Settings;
use super::patterns::{BitPlanes, Sample};
use super::records::arranged;
use super::sites::Occurrence;
use super::text::Text;
use super::words::{Pieces, Vocabulary};
use super::{mask, search};
use crate::{Job, Result};

/// Controls past this many letters, or ten times the sequences, add time but no precision.
const ENOUGH_LETTERS: usize = 4_000_000;

/// Sequences in which a motif must be rarer.
#[derive(Debug)]
pub struct Controls {
    text: Text,
    /// The position of each among those given.
    positions: Vec<usize>,
    planes: BitPlanes,
    words: Vocabulary,
}

/// The controls of one search.
pub struct Reference<'a> {
    pub sample: Sample<'a>,
    pub words: &'a Vocabulary,
    /// Enough of them to count sites in.
    pub text: Text,
}

impl Controls {
    /// Prepares them for searches with these settings.
    pub fn new(sequences: &[&[u8]], settings: &Settings, job: &Job) -> Result<Self> {
        let records = arranged(
            sequences,
            settings.both_strands,
            &mut settings.key.stream(0),
            job,
        )?;
        let mut text = Text::new(&records, job)?;
        if settings.mask_repeats {
            text.mask(&mask::tandem_repeats(&text, job)?, job)?;
        }
        let sample = text.sample(search::WORD_LETTERS);
        let pieces = Pieces {
            text: &text,
            ranges: &text.pieces(sample, search::seed_piece(settings.occurrence)),
        };
        Ok(Self {
            positions: records.iter().map(|record| record.position).collect(),
            planes: planes(&text, settings.occurrence, job)?,
            words: Vocabulary::new(pieces, *settings.widths.end(), settings.both_strands, job)?,
            text,
        })
    }

    /// All but those at the `excluded` positions, which are in order, for a search of `letters`.
    pub(super) fn without(
        &self,
        excluded: &[usize],
        letters: usize,
        job: &Job,
    ) -> Result<Reference<'_>> {
        let is_wanted =
            |sequence: usize| excluded.binary_search(&self.positions[sequence]).is_err();
        let mut room = ENOUGH_LETTERS.max(10 * letters);
        let wanted: Vec<_> = (0..self.positions.len())
            .filter(|&sequence| is_wanted(sequence))
            .map(|sequence| &self.text.letters[self.text.spans[sequence].clone()])
            .take_while(|letters| {
                let fits = room > 0;
                room = room.saturating_sub(letters.len());
                fits
            })
            .collect();
        Ok(Reference {
            sample: self.planes.sample(is_wanted),
            words: &self.words,
            text: Text::new(&wanted, job)?,
        })
    }
}

/// A text in pieces that are short enough for a match in each to be news.
pub fn planes(text: &Text, occurrence: Occurrence, job: &Job) -> Result<BitPlanes> {
    let longest = match occurrence {
        Occurrence::AtMostOne => 1_000,
        Occurrence::Any => 250,
    };
    BitPlanes::new(text, longest, job)
}
