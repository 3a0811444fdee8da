//! The default finder: prepares the text, then finds and masks one motif after another.

use std::ops::RangeInclusive;

use rayon::prelude::*;

use super::background::Background;
use super::em::{Called, Em};
use super::prior::Prior;
use super::search::{Evaluated, STAGES, best_motif};
use super::shuffle::shuffled;
use super::sites::Occurrence;
use super::text::Text;
use super::{MASKED, MAX_WIDTH, Site, complement, mask};
use crate::random::{Key, Stream};
use crate::{Job, Result, ensure};

/// Each family of repeats that is masked costs another search.
const MAX_FAMILIES: usize = 10;

/// What to look for.
#[derive(Debug, Clone)]
pub struct Settings {
    /// The widths that a motif may have.
    pub widths: RangeInclusive<usize>,
    /// Whether sites may lie on the other strand.
    pub both_strands: bool,
    /// How many sites a sequence may hold.
    pub occurrence: Occurrence,
    /// Whether to mask tandem repeats and families of repeats, and count long exact copies once.
    pub mask_repeats: bool,
    /// The key of every random choice.
    pub key: Key,
}

/// A motif, given by its sites.
#[derive(Debug, Clone)]
pub struct Motif {
    /// The number of columns.
    pub width: usize,
    /// A lower bound on the log Bayes factor, in nats.
    pub score: f64,
    /// How many times as dense its matches are as in the controls.
    pub enrichment: Option<f64>,
    /// Its sites.
    pub sites: Vec<Site>,
    /// The log likelihood ratio of each site, in nats.
    pub site_scores: Vec<f32>,
}

/// The motifs in the order found, and what they were measured against.
#[derive(Debug, Clone)]
pub struct Findings {
    /// At most as many motifs as were asked for.
    pub motifs: Vec<Motif>,
    /// The background's share of each letter.
    pub shares: [f64; 4],
    /// The order of the background's Markov chain.
    pub order: usize,
    /// Letters masked as tandem repeats.
    pub tandem_letters: usize,
    /// Letters that copy earlier ones, and so gave no evidence.
    pub copied_letters: usize,
    /// Motifs passed over as pieces of a longer repeat.
    pub families: usize,
}

/// Finds up to `count` motifs. Neither the order of the sequences nor, when both strands are
/// searched, their orientation affects the result.
pub fn find(
    sequences: &[&[u8]],
    controls: &[&[u8]],
    count: usize,
    settings: &Settings,
    job: &Job,
) -> Result<Findings> {
    job.begin(STAGES * count as u64);
    let mut stream = settings.key.stream(0);
    let records = arranged(sequences, settings, &mut stream, job)?;
    let controls = arranged(controls, settings, &mut stream, job)?;
    search(&records, &controls, count, settings, &mut stream, job)
}

/// The best score in each of `count` shuffles that keep every sequence's pairs of letters.
pub fn shuffled_scores(
    sequences: &[&[u8]],
    count: u64,
    settings: &Settings,
    job: &Job,
) -> Result<Vec<f64>> {
    job.begin(STAGES * count);
    let records = arranged(sequences, settings, &mut settings.key.stream(0), job)?;
    let best_score = |number| {
        let mut stream = settings.key.stream(number);
        let shuffle = |record: &Record| {
            job.check()?;
            Ok(Record {
                letters: shuffled(&record.letters, &mut stream),
                ..*record
            })
        };
        let records = records.iter().map(shuffle).collect::<Result<Vec<_>>>()?;
        let found = search(&records, &[], 1, settings, &mut stream, job)?;
        Ok(found
            .motifs
            .first()
            .map_or(f64::NEG_INFINITY, |motif| motif.score))
    };
    // One at a time, since each holds a copy of the text and is threaded itself.
    (1..=count).map(best_score).collect()
}

/// A sequence in its canonical orientation.
struct Record {
    letters: Vec<u8>,
    position: usize,
    flipped: bool,
}

impl AsRef<[u8]> for Record {
    fn as_ref(&self) -> &[u8] {
        &self.letters
    }
}

/// The sequences in a random order that depends on their content alone.
fn arranged(
    sequences: &[&[u8]],
    settings: &Settings,
    stream: &mut Stream,
    job: &Job,
) -> Result<Vec<Record>> {
    let orient = |(position, given): (usize, &&[u8])| {
        job.check()?;
        let forward = given.iter().map(|&letter| letter.min(MASKED));
        let mirror = given.iter().rev().map(|&letter| complement(letter));
        let flipped = settings.both_strands && mirror.clone().lt(forward.clone());
        let letters = if flipped {
            mirror.collect()
        } else {
            forward.collect()
        };
        Ok(Record {
            letters,
            position,
            flipped,
        })
    };
    let mut records: Vec<_> = sequences
        .par_iter()
        .enumerate()
        .map(orient)
        .collect::<Result<_>>()?;
    records.par_sort_by(|a, b| a.letters.cmp(&b.letters));
    stream.shuffle(&mut records);
    Ok(records)
}

fn search(
    records: &[Record],
    controls: &[Record],
    count: usize,
    settings: &Settings,
    stream: &mut Stream,
    job: &Job,
) -> Result<Findings> {
    let (least, most) = (*settings.widths.start(), *settings.widths.end());
    ensure!(
        2 <= least && least <= most && most <= MAX_WIDTH,
        "widths must lie in 2 to {MAX_WIDTH}"
    );
    ensure!(!records.is_empty(), "there are no sequences");
    let mut corpus = Corpus::new(records, settings, job)?;
    let background = Background::fit(&corpus.text, settings.both_strands, job)?;
    for text in corpus.texts() {
        background.annotate(text, job)?;
    }
    let mut controls = match controls {
        [] => None,
        records => Some(Corpus::new(records, settings, job)?.text),
    };
    if let Some(text) = &mut controls {
        background.annotate(text, job)?;
    }

    let (mut motifs, mut families) = (Vec::new(), 0);
    while motifs.len() < count {
        let em = Em {
            text: &corpus.text,
            sequences: records.len(),
            prior: Prior::new(background.shares()),
            occurrence: settings.occurrence,
            both_strands: settings.both_strands,
            widths: settings.widths.clone(),
            job,
        };
        let finalists = best_motif(&em, &background, controls.as_ref(), stream)?;
        let everywhere = Em {
            text: corpus.with_copies.as_ref().unwrap_or(em.text),
            ..em
        };
        let Some((evaluated, called)) = first_with_sites(&everywhere, &finalists)? else {
            break;
        };
        let width = evaluated.candidate.columns.len();
        let family = (settings.mask_repeats && families < MAX_FAMILIES)
            .then(|| mask::family(em.text, &called.sites, width, background.shares()))
            .flatten();
        families += usize::from(family.is_some());
        if family.is_none() {
            motifs.push(motif(evaluated, &called, em.text, records));
        }
        if motifs.len() < count {
            let erased = family.unwrap_or(called.erased);
            for text in corpus.texts() {
                text.mask(&erased, job)?;
            }
        }
    }
    Ok(Findings {
        motifs,
        shares: background.shares(),
        order: background.order,
        tandem_letters: corpus.tandem_letters,
        copied_letters: corpus.copied_letters,
        families,
    })
}

/// The best finalist with two sites or more.
fn first_with_sites<'a>(
    em: &Em,
    finalists: &'a [Evaluated],
) -> Result<Option<(&'a Evaluated, Called)>> {
    for evaluated in finalists {
        let called = em.sites(&evaluated.candidate)?;
        if called.sites.len() >= 2 {
            return Ok(Some((evaluated, called)));
        }
    }
    Ok(None)
}

/// A motif with its sites on the sequences as they were given.
fn motif(evaluated: &Evaluated, called: &Called, text: &Text, records: &[Record]) -> Motif {
    let width = evaluated.candidate.columns.len();
    let sites = called.sites.iter().map(|(sequence, hit)| {
        let (record, span) = (&records[*sequence], &text.spans[*sequence]);
        Site {
            sequence: record.position,
            start: if record.flipped {
                span.end - hit.start - width
            } else {
                hit.start - span.start
            },
            reverse: hit.reverse != record.flipped,
        }
    });
    Motif {
        width,
        score: evaluated.score(),
        enrichment: evaluated.contrast.map(|each| each.enrichment),
        sites: sites.collect(),
        site_scores: called.sites.iter().map(|(_, hit)| hit.log_ratio).collect(),
    }
}

/// The text that gives evidence and, if it lacks copied stretches, the text that gives sites.
struct Corpus {
    text: Text,
    with_copies: Option<Text>,
    tandem_letters: usize,
    copied_letters: usize,
}

impl Corpus {
    fn new(records: &[Record], settings: &Settings, job: &Job) -> Result<Self> {
        let text = Text::new(records, job)?;
        let mut corpus = Self {
            text,
            with_copies: None,
            tandem_letters: 0,
            copied_letters: 0,
        };
        if settings.mask_repeats {
            let text = &mut corpus.text;
            let masked = |text: &Text| memchr::memchr_iter(MASKED, &text.letters).count();
            let given = masked(text);
            text.mask(&mask::tandem_repeats(text, job)?, job)?;
            corpus.tandem_letters = masked(text) - given;
            let copies = mask::copies(text, settings.both_strands, job)?;
            if !copies.is_empty() {
                corpus.with_copies = Some(text.clone());
                text.mask(&copies, job)?;
                corpus.copied_letters = masked(text) - given - corpus.tandem_letters;
            }
        }
        Ok(corpus)
    }

    fn texts(&mut self) -> impl Iterator<Item = &mut Text> {
        std::iter::once(&mut self.text).chain(&mut self.with_copies)
    }
}
