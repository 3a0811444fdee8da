//! The default finder: prepares the text, then finds and masks one motif after another.

use std::ops::RangeInclusive;

use super::calls::{Calls, beside_controls, beside_shuffles};
use super::contrast::Contrast;
use super::controls::{Controls, planes};
use super::corpus::Corpus;
use super::em::Em;
use super::prior::Prior;
use super::records::{Record, arranged};
use super::search::{Evaluated, STAGES, best_motif, quick_motif};
use super::shuffle::shuffled;
use super::sites::Occurrence;
use super::text::Text;
use super::{MAX_WIDTH, Site, family};
use crate::random::{Key, Stream};
use crate::{Job, Result, ensure};

/// Each family of repeats that is masked costs another search, and this many end it.
pub const MAX_FAMILIES: usize = 100;

/// The most shuffles, and letters of them, in which sites are counted.
const SHUFFLED_SEQUENCES: usize = 250;
const SHUFFLED_LETTERS: usize = 125_000;

/// What to look for.
#[derive(Debug, Clone)]
pub struct Settings {
    /// The widths that a motif may have.
    pub widths: RangeInclusive<usize>,
    /// Whether sites may lie on the other strand.
    pub both_strands: bool,
    /// How many sites a sequence may hold.
    pub occurrence: Occurrence,
    /// Whether to mask tandem repeats and families of repeats, and count long copies once.
    pub mask_repeats: bool,
    /// The key of every random choice.
    pub key: Key,
}

/// How many motifs to find, and against what.
#[derive(Debug, Clone, Copy)]
pub struct Request<'a> {
    /// The most motifs.
    pub count: usize,
    /// A motif that scores less is weak.
    pub threshold: f64,
    /// Whether the first weak motif ends the search.
    pub stop_at_weak: bool,
    /// The controls, and the positions, in order, of those to leave out.
    pub controls: Option<(&'a Controls, &'a [usize])>,
}

/// A motif, given by its sites.
#[derive(Debug, Clone)]
pub struct Motif {
    /// The number of columns.
    pub width: usize,
    /// The evidence for it, in nats.
    pub score: f64,
    /// How many times as dense its matches are as in the controls.
    pub enrichment: Option<f64>,
    /// The share of the controls, or else of shuffles, that have a site.
    pub other_share: f64,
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
    /// The score of a further motif, if none was weak and a quick search finds one.
    pub next_score: Option<f64>,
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

/// Finds motifs. Neither the order of the sequences nor, when both strands are searched, their
/// orientation affects the result.
pub fn find(
    sequences: &[&[u8]],
    request: Request,
    settings: &Settings,
    job: &Job,
) -> Result<Findings> {
    job.begin(STAGES * request.count as u64);
    let mut stream = settings.key.stream(0);
    let records = arranged(sequences, settings.both_strands, &mut stream, job)?;
    search(&records, request, settings, &mut stream, job)
}

/// The best score in each of `count` shuffles that keep every sequence's pairs of letters.
pub fn shuffled_scores(
    sequences: &[&[u8]],
    controls: Option<(&Controls, &[usize])>,
    count: u64,
    settings: &Settings,
    job: &Job,
) -> Result<Vec<f64>> {
    job.begin(STAGES * count);
    let records = arranged(
        sequences,
        settings.both_strands,
        &mut settings.key.stream(0),
        job,
    )?;
    let request = Request {
        count: 1,
        threshold: f64::INFINITY,
        stop_at_weak: true,
        controls,
    };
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
        let found = search(&records, request, settings, &mut stream, job)?;
        Ok(found
            .motifs
            .first()
            .map_or(f64::NEG_INFINITY, |motif| motif.score))
    };
    // One at a time, since each holds a copy of the text and is threaded itself.
    (1..=count).map(best_score).collect()
}

fn search(
    records: &[Record],
    request: Request,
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
    let mut reference = request
        .controls
        .map(|(controls, excluded)| controls.without(excluded, corpus.text.letters.len(), job))
        .transpose()?;
    let mut others = match &mut reference {
        Some(reference) => std::mem::take(&mut reference.text),
        None => shuffles(&corpus.text, settings, job)?,
    };
    let mut background = corpus.fit_background(&mut others, settings, job)?;

    let (mut motifs, mut families, mut next_score) = (Vec::new(), 0, None);
    while families < MAX_FAMILIES {
        let em = Em {
            text: &corpus.text,
            sequences: records.len(),
            prior: Prior::new(background.shares()),
            occurrence: settings.occurrence,
            both_strands: settings.both_strands,
            widths: settings.widths.clone(),
            job,
        };
        let own = reference
            .as_ref()
            .map(|_| planes(em.text, em.occurrence, job))
            .transpose()?;
        let contrast = own
            .as_ref()
            .zip(reference.as_ref())
            .map(|(own, controls)| Contrast {
                own: own.sample(|_| true),
                controls,
                both_strands: settings.both_strands,
            });
        let is_extra = motifs.len() == request.count;
        let finalists = if is_extra {
            quick_motif(&em, &background, contrast.as_ref())?
        } else {
            best_motif(&em, &background, contrast.as_ref(), stream)?
        };
        let everywhere = Em {
            text: corpus.with_copies.as_ref().unwrap_or(em.text),
            ..em
        };
        let call = |each: &Evaluated| match contrast {
            Some(_) => beside_controls(&everywhere, &each.candidate, &others),
            None => beside_shuffles(&everywhere, &each.candidate, &others),
        };
        let Some((evaluated, calls)) = first_with_sites(&finalists, call)? else {
            break;
        };
        let width = evaluated.candidate.columns.len();
        let copies = |text| family::copies(text, &calls.own.sites, width, job);
        if let Some(copies) = corpus.with_families.as_ref().map_or(Ok(None), copies)? {
            families += 1;
            corpus.mask(&copies, job)?;
            background = corpus.fit_background(&mut others, settings, job)?;
            continue;
        }
        if is_extra {
            next_score = Some(evaluated.score);
            break;
        }
        motifs.push(motif(evaluated, &calls, em.text, records));
        let is_last = request.stop_at_weak || motifs.len() == request.count;
        if is_last && evaluated.score < request.threshold {
            break;
        }
        corpus.mask(&calls.own.erased, job)?;
    }
    Ok(Findings {
        motifs,
        next_score,
        shares: background.shares(),
        order: background.order,
        tandem_letters: corpus.tandem_letters,
        copied_letters: corpus.copied_letters,
        families,
    })
}

/// Shuffles of the leading sequences or, if they are few, several of each.
fn shuffles(text: &Text, settings: &Settings, job: &Job) -> Result<Text> {
    let mut stream = settings.key.stream(u64::MAX);
    let count = SHUFFLED_LETTERS * text.spans.len() / text.letters.len();
    let spans = text
        .spans
        .iter()
        .cycle()
        .take(count.clamp(1, SHUFFLED_SEQUENCES));
    let shuffles: Vec<_> = spans
        .map(|span| shuffled(&text.letters[span.clone()], &mut stream))
        .collect();
    Text::new(&shuffles, job)
}

/// The best finalist with two sites or more, unless it is rarer than in the controls.
fn first_with_sites(
    finalists: &[Evaluated],
    call: impl Fn(&Evaluated) -> Result<Calls>,
) -> Result<Option<(&Evaluated, Calls)>> {
    for evaluated in finalists {
        let calls = call(evaluated)?;
        if calls.own.sites.len() >= 2 && calls.enrichment.is_none_or(|ratio| ratio > 1.0) {
            return Ok(Some((evaluated, calls)));
        }
    }
    Ok(None)
}

/// A motif with its sites on the sequences as they were given.
fn motif(evaluated: &Evaluated, calls: &Calls, text: &Text, records: &[Record]) -> Motif {
    let (width, called) = (evaluated.candidate.columns.len(), &calls.own);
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
        score: evaluated.score,
        enrichment: calls.enrichment,
        other_share: calls.other_share,
        sites: sites.collect(),
        site_scores: called.sites.iter().map(|(_, hit)| hit.log_ratio).collect(),
    }
}
