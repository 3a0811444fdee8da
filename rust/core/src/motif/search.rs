//! The search for one motif: many seeds on a little text, then fewer and fewer on more.

use rayon::prelude::*;

use super::background::Background;
use super::contrast::Contrast;
use super::em::Shape::{Fold, Keep, Resize, Widen};
use super::em::{Candidate, Em, Shape};
use super::sites::{Occurrence, SiteCounts};
use super::words::Pieces;
use super::{beam, words};
use crate::Result;
use crate::random::Stream;

/// The letters on which seeds are tried, on which the better ones are refined, and whose words
/// are counted.
const TRIAL_LETTERS: usize = 100_000;
const REFINING_LETTERS: usize = 400_000;
pub const WORD_LETTERS: usize = 1_000_000;

/// With one site per sequence, a sample needs this many sequences however long they are.
const MIN_SEQUENCES: usize = 24;

const PROMISING: usize = 16;
const FINALISTS: usize = 3;
const MAX_ROUNDS: usize = 25;

const TRIAL: &[Shape] = &[Resize, Resize, Keep];

/// The ways to refine a promising seed: as it is, through its flanks, and as a palindrome.
const PLANS: [&[Shape]; 3] = [
    &[Resize, Keep, Resize, Resize, Keep],
    &[Widen, Widen, Widen, Resize, Resize, Resize, Keep],
    &[Fold, Resize, Resize, Resize, Keep],
];

/// The steps that [`best_motif`] reports to the job.
pub const STAGES: u64 = 4;

/// A candidate with its score, which is against the controls if there are any.
#[derive(Debug, Clone)]
pub struct Evaluated {
    pub candidate: Candidate,
    pub score: f64,
}

impl Evaluated {
    /// Patterns score coarsely, so a small lead says nothing about which form of a motif is better.
    fn is_near(&self, best: &Self) -> bool {
        self.score >= best.score - (best.score / 4.0).max(3.0)
    }
}

/// The finalists for the best motif in all the text of `em`, the best first.
pub fn best_motif(
    em: &Em,
    background: &Background,
    controls: Option<&Contrast>,
    stream: &mut Stream,
) -> Result<Vec<Evaluated>> {
    let mut seeds = seeds(em, background, controls, Some(stream))?;
    em.job.advance(1)?;

    let (trial, refining) = (sample(em, TRIAL_LETTERS), sample(em, REFINING_LETTERS));
    // A rare motif may have no sites in the trial, though its words stand out in the whole.
    let is_exempt = |seed: &mut Seed| seed.rank < 2 && trial.sequences < em.sequences;
    let exempt: Vec<_> = seeds.extract_if(.., is_exempt).collect();
    let mut promising = Vec::new();
    for (em, seeds, count) in [
        (&trial, seeds, PROMISING),
        (&refining, exempt, PROMISING / 4),
    ] {
        let starts = seeds.into_iter().map(|seed| seed.candidate).collect();
        let best = refine(em, controls, starts, &[TRIAL], count)?;
        promising.extend(best.into_iter().map(|each| each.candidate));
    }
    em.job.advance(1)?;

    let plans = &PLANS[..2 + usize::from(em.both_strands)];
    let finalists = refine(&refining, controls, promising, plans, FINALISTS)?;
    em.job.advance(1)?;

    let best = finish(em, controls, finalists)?;
    em.job.advance(1)?;
    Ok(best)
}

/// As [`best_motif`], from the best words alone: enough to tell whether a clear motif is left.
pub fn quick_motif(
    em: &Em,
    background: &Background,
    controls: Option<&Contrast>,
) -> Result<Vec<Evaluated>> {
    let seeds = seeds(em, background, controls, None)?;
    let first = seeds.into_iter().filter(|seed| seed.rank == 0);
    let starts = first.map(|seed| seed.candidate).collect();
    let best = refine(&sample(em, REFINING_LETTERS), controls, starts, &[TRIAL], 1)?;
    let starts = best.into_iter().map(|each| each.candidate).collect();
    refine(em, controls, starts, &[TRIAL], 1)
}

/// The best `count` outcomes of running each plan on each candidate.
fn refine(
    em: &Em,
    controls: Option<&Contrast>,
    candidates: Vec<Candidate>,
    plans: &[&[Shape]],
    count: usize,
) -> Result<Vec<Evaluated>> {
    // EM follows the background, and so may lead away from what the controls lack.
    let unchanged = controls.map(|_| &[Keep][..]);
    let plans: Vec<_> = plans.iter().copied().chain(unchanged).collect();
    let outcome = |candidate: &Candidate, plan| {
        let outcome = run(em, candidate.clone(), plan)?;
        outcome
            .map(|each| evaluated(em, controls, each, WORD_LETTERS))
            .transpose()
    };
    let outcomes = candidates
        .par_iter()
        .flat_map(|candidate| plans.par_iter().map(move |plan| outcome(candidate, plan)));
    Ok(best_distinct(outcomes.collect::<Result<_>>()?, count))
}

/// The finalists at convergence, unless that has cost one much of its enrichment.
fn finish(
    em: &Em,
    controls: Option<&Contrast>,
    finalists: Vec<Evaluated>,
) -> Result<Vec<Evaluated>> {
    let outcome = |Evaluated { candidate, .. }| {
        let start = controls
            .map(|_| em.step(&candidate, Keep))
            .transpose()?
            .flatten();
        let evaluate = |each: Option<_>| {
            each.map(|each| evaluated(em, controls, each, usize::MAX))
                .transpose()
        };
        let (start, end) = (evaluate(start)?, evaluate(converge(em, candidate)?)?);
        Ok(match (start, end) {
            (Some(start), Some(end)) if end.is_near(&start) => Some(Evaluated {
                score: end.score.max(start.score),
                ..end
            }),
            (start, end) => start.or(end),
        })
    };
    let outcomes: Vec<_> = finalists
        .into_par_iter()
        .map(outcome)
        .collect::<Result<_>>()?;
    Ok(best_distinct(outcomes, FINALISTS))
}

fn evaluated(
    em: &Em,
    controls: Option<&Contrast>,
    candidate: Candidate,
    letters: usize,
) -> Result<Evaluated> {
    let score = match controls {
        Some(contrast) => contrast.score(&candidate, letters, em.job)?,
        None => candidate.score,
    };
    Ok(Evaluated { candidate, score })
}

fn sample<'a>(em: &Em<'a>, letters: usize) -> Em<'a> {
    let at_least = match em.occurrence {
        Occurrence::AtMostOne => MIN_SEQUENCES * letters / TRIAL_LETTERS,
        Occurrence::Any => 1,
    };
    let sequences = em.text.sample(letters).max(at_least).min(em.sequences);
    Em {
        sequences,
        ..em.clone()
    }
}

struct Seed {
    candidate: Candidate,
    /// A word's place among those of its kind, from 0. Alignments come after every word.
    rank: usize,
}

/// Seeding takes one site from each piece, and aligning is quadratic in a piece's length.
pub fn seed_piece(occurrence: Occurrence) -> usize {
    match occurrence {
        Occurrence::AtMostOne => 1_000,
        Occurrence::Any => 500,
    }
}

/// Seeds from words and, given a stream, from alignments.
fn seeds(
    em: &Em,
    background: &Background,
    controls: Option<&Contrast>,
    stream: Option<&mut Stream>,
) -> Result<Vec<Seed>> {
    let sequences = sample(em, WORD_LETTERS).sequences;
    let ranges = &em.text.pieces(sequences, seed_piece(em.occurrence));
    let own = Pieces {
        text: em.text,
        ranges,
    };
    let (aligned, words) = rayon::join(
        || stream.map_or(Ok(Vec::new()), |stream| beam::seeds(em, ranges, stream)),
        || {
            words::seeds(
                em,
                background,
                own,
                controls.map(|contrast| contrast.controls.words),
            )
        },
    );
    let seed = |mut columns: Vec<_>, share: f64, rank| {
        let lacking = em.widths.start().saturating_sub(columns.len());
        columns.resize(columns.len() + lacking, None);
        columns.rotate_right(lacking / 2);
        let units = match em.occurrence {
            Occurrence::AtMostOne => sequences,
            Occurrence::Any => ranges.len(),
        } as f64;
        let rate = em.occurrence.rate(SiteCounts {
            sites: (share * ranges.len() as f64).min(units / 2.0),
            sequences: units,
            places: (own.letters() << usize::from(em.both_strands)) as f64,
        });
        Seed {
            candidate: Candidate::seed(columns, rate),
            rank,
        }
    };
    let aligned = aligned?
        .into_iter()
        .map(|columns| seed(columns, 0.5, usize::MAX));
    // About half of a motif's sites hold its best word.
    let words = words?
        .into_iter()
        .map(|word| seed(word.columns, 2.0 * word.excess, word.rank));
    Ok(aligned.chain(words).collect())
}

fn run(em: &Em, mut candidate: Candidate, plan: &[Shape]) -> Result<Option<Candidate>> {
    for &shape in plan {
        match em.step(&candidate, shape)? {
            Some(next) => candidate = next,
            None => return Ok(None),
        }
    }
    Ok(Some(candidate))
}

fn converge(em: &Em, candidate: Candidate) -> Result<Option<Candidate>> {
    let Some(mut best) = em.step(&candidate, Keep)? else {
        return Ok(None);
    };
    for _ in 0..MAX_ROUNDS {
        let Some(next) = run(em, best.clone(), &[Resize, Keep])? else {
            break;
        };
        let settled = next.score - best.score < 0.01 + 0.001 * next.score.abs();
        if next.score > best.score {
            best = next;
        }
        if settled {
            break;
        }
    }
    Ok(Some(best))
}

/// The best `count` motifs that differ in their sites, each in the form that fits them best.
fn best_distinct(candidates: Vec<Option<Evaluated>>, count: usize) -> Vec<Evaluated> {
    let mut ranked: Vec<_> = candidates.into_iter().flatten().collect();
    ranked.sort_by(|a, b| {
        let by_background = b.candidate.score.total_cmp(&a.candidate.score);
        b.score.total_cmp(&a.score).then(by_background)
    });
    let mut distinct: Vec<Evaluated> = Vec::new();
    for each in ranked {
        let same = distinct
            .iter()
            .position(|other| same_sites(&other.candidate, &each.candidate));
        match same.map(|at| &mut distinct[at]) {
            Some(other) if each.is_near(other) && each.candidate.score > other.candidate.score => {
                other.candidate = each.candidate;
            }
            Some(_) => {}
            None => distinct.extend(Some(each).filter(|_| distinct.len() < count)),
        }
    }
    distinct
}

fn same_sites(a: &Candidate, b: &Candidate) -> bool {
    let reach = a.columns.len().min(b.columns.len()) / 4;
    let mut others = b.middles.iter().peekable();
    let shared = a.middles.iter().filter(|&&middle| {
        while others.next_if(|&&other| other + reach < middle).is_some() {}
        others.peek().is_some_and(|&&other| other <= middle + reach)
    });
    4 * shared.count() > 3 * a.middles.len().max(b.middles.len())
}
