//! The sequences of a search, with their repeats and found motifs masked.

use std::ops::Range;

use super::background::Background;
use super::finder::Settings;
use super::records::Record;
use super::text::Text;
use super::{MASKED, mask};
use crate::{Job, Result};

pub struct Corpus {
    /// The text that gives evidence.
    pub text: Text,
    /// The text that gives sites, if the other lacks copied stretches.
    pub with_copies: Option<Text>,
    /// The text in which to seek families of repeats: only its tandem repeats are ever masked.
    pub with_families: Option<Text>,
    pub tandem_letters: usize,
    pub copied_letters: usize,
}

impl Corpus {
    pub fn new(records: &[Record], settings: &Settings, job: &Job) -> Result<Self> {
        let text = Text::new(records, job)?;
        let mut corpus = Self {
            text,
            with_copies: None,
            with_families: None,
            tandem_letters: 0,
            copied_letters: 0,
        };
        if settings.mask_repeats {
            let text = &mut corpus.text;
            let masked = |text: &Text| memchr::memchr_iter(MASKED, &text.letters).count();
            let given = masked(text);
            text.mask(&mask::tandem_repeats(text, job)?, job)?;
            corpus.tandem_letters = masked(text) - given;
            corpus.with_families = Some(text.clone());
            let copies = mask::copies(text, settings.both_strands, job)?;
            if !copies.is_empty() {
                corpus.with_copies = Some(text.clone());
                text.mask(&copies, job)?;
                corpus.copied_letters = masked(text) - given - corpus.tandem_letters;
            }
        }
        Ok(corpus)
    }

    pub fn mask(&mut self, ranges: &[Range<usize>], job: &Job) -> Result<()> {
        self.texts().try_for_each(|text| text.mask(ranges, job))
    }

    /// Fits the background to what is left, and annotates the texts and `others` with it.
    pub fn fit_background(
        &mut self,
        others: &mut Text,
        settings: &Settings,
        job: &Job,
    ) -> Result<Background> {
        let background = Background::fit(&self.text, settings.both_strands, job)?;
        for text in self.texts().chain([others]) {
            background.annotate(text, job)?;
        }
        Ok(background)
    }

    fn texts(&mut self) -> impl Iterator<Item = &mut Text> {
        std::iter::once(&mut self.text).chain(&mut self.with_copies)
    }
}
