//! The search for one motif: many seeds on a little text, then fewer and fewer on more.

use rayon::prelude::*;

use super::background::Background;
use super::contrast::{Contrast, contrast};
use super::em::Shape::{Fold, Keep, Resize, Widen};
use super::em::{Candidate, Em, Shape};
use super::sites::{Occurrence, SiteCounts};
use super::text::Text;
use super::words::Pieces;
use super::{beam, words};
use crate::Result;
use crate::random::Stream;

/// The letters on which seeds are tried, on which the better ones are refined, and whose words
/// are counted.
const TRIAL_LETTERS: usize = 100_000;
const REFINING_LETTERS: usize = 400_000;
const WORD_LETTERS: usize = 1_000_000;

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

/// A candidate, and how it fares against the controls.
#[derive(Debug, Clone)]
pub struct Evaluated {
    pub candidate: Candidate,
    pub contrast: Option<Contrast>,
}

impl Evaluated {
    /// A motif must stand out from the background and from the controls: the weaker case counts.
    pub fn score(&self) -> f64 {
        let against_controls = self.contrast.map_or(f64::INFINITY, |each| each.evidence);
        self.candidate.score.min(against_controls)
    }
}

/// The finalists for the best motif in all the text of `em`, the best first.
pub fn best_motif(
    em: &Em,
    background: &Background,
    controls: Option<&Text>,
    stream: &mut Stream,
) -> Result<Vec<Evaluated>> {
    let mut seeds = seeds(em, background, controls, stream)?;
    em.job.advance(1)?;

    let (trial, refining) = (sample(em, TRIAL_LETTERS), sample(em, REFINING_LETTERS));
    // A rare motif may have no sites in the trial, though its words stand out in the whole.
    let is_exempt = |seed: &mut Seed| seed.leads && trial.sequences < em.sequences;
    let exempt: Vec<_> = seeds.extract_if(.., is_exempt).collect();
    let mut promising = Vec::new();
    for (em, seeds, count) in [
        (&trial, seeds, PROMISING),
        (&refining, exempt, PROMISING / 4),
    ] {
        let tried = seeds
            .into_par_iter()
            .map(|seed| run(em, seed.candidate, TRIAL));
        promising.extend(best_distinct(
            em,
            controls,
            tried.collect::<Result<_>>()?,
            count,
        )?);
    }
    em.job.advance(1)?;

    let plans = &PLANS[..2 + usize::from(em.both_strands)];
    let refined = promising.par_iter().flat_map(|evaluated| {
        plans
            .par_iter()
            .map(|plan| run(&refining, evaluated.candidate.clone(), plan))
    });
    let finalists = best_distinct(
        &refining,
        controls,
        refined.collect::<Result<_>>()?,
        FINALISTS,
    )?;
    em.job.advance(1)?;

    let converged = finalists
        .into_par_iter()
        .map(|evaluated| converge(em, evaluated.candidate));
    let best = best_distinct(em, controls, converged.collect::<Result<_>>()?, FINALISTS)?;
    em.job.advance(1)?;
    Ok(best)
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
    /// Whether it is one of the two best words of its kind.
    leads: bool,
}

fn seeds(
    em: &Em,
    background: &Background,
    controls: Option<&Text>,
    stream: &mut Stream,
) -> Result<Vec<Seed>> {
    // Seeding takes one site from each piece, and aligning is quadratic in a piece's length.
    let longest = if em.occurrence == Occurrence::Any {
        500
    } else {
        1_000
    };
    let sequences = sample(em, WORD_LETTERS).sequences;
    let ranges = &em.text.pieces(sequences, longest);
    let control_ranges = controls.map(|text| text.pieces(text.sample(WORD_LETTERS), longest));
    let controls = controls
        .zip(control_ranges.as_deref())
        .map(|(text, ranges)| Pieces { text, ranges });
    let own = Pieces {
        text: em.text,
        ranges,
    };
    let (aligned, words) = rayon::join(
        || beam::seeds(em, ranges, stream),
        || words::seeds(em, background, own, controls),
    );
    let seed = |mut columns: Vec<_>, share: f64, leads| {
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
            leads,
        }
    };
    let aligned = aligned?
        .into_iter()
        .map(|columns| seed(columns, 0.5, false));
    // About half of a motif's sites hold its best word.
    let words = words?
        .into_iter()
        .map(|word| seed(word.columns, 2.0 * word.excess, word.rank < 2));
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

/// The best `count` candidates that differ in their sites.
fn best_distinct(
    em: &Em,
    controls: Option<&Text>,
    candidates: Vec<Option<Candidate>>,
    count: usize,
) -> Result<Vec<Evaluated>> {
    // Controls many times the size of the sample would add time but no power.
    let letters = WORD_LETTERS.max(10 * em.text.spans[em.sequences - 1].end);
    let evaluate = |candidate| {
        let against =
            |controls: &Text| contrast(em, &candidate, controls, controls.sample(letters));
        let contrast = controls.map(against).transpose()?;
        Ok(Evaluated {
            candidate,
            contrast,
        })
    };
    let mut ranked: Vec<_> = candidates.into_iter().flatten().collect();
    ranked.sort_by(|a, b| b.score.total_cmp(&a.score));
    let mut distinct: Vec<Candidate> = Vec::new();
    for candidate in ranked {
        // Only the controls can still change the order.
        let has_a_chance = distinct.len() < count || controls.is_some();
        if has_a_chance && !distinct.iter().any(|other| same_sites(other, &candidate)) {
            distinct.push(candidate);
        }
    }
    let mut evaluated: Vec<_> = distinct
        .into_par_iter()
        .map(evaluate)
        .collect::<Result<_>>()?;
    evaluated.sort_by(|a, b| b.score().total_cmp(&a.score()));
    evaluated.truncate(count);
    Ok(evaluated)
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
