//! Whether a motif is denser in the sequences than in their controls.

use fearless_simd::dispatch;
use libm::log;
use rayon::prelude::*;

use super::em::{Candidate, Em};
use super::matrix::Matrix;
use super::prior::log_beta;
use super::sites::Occurrence;
use super::text::Text;
use crate::{Job, Result};

#[derive(Debug, Clone, Copy)]
pub struct Contrast {
    /// The log Bayes factor of a higher density against an equal one.
    pub evidence: f64,
    /// The density of matches over that in the controls.
    pub enrichment: f64,
}

/// Compares matches in the sequences of `em` with those in the first `sample` controls.
pub fn contrast(
    em: &Em,
    candidate: &Candidate,
    controls: &Text,
    sample: usize,
) -> Result<Contrast> {
    let matrix = em.matrix(candidate);
    let places = |text, sample| {
        (0..sample)
            .map(|each| matrix.places(text, each))
            .sum::<f64>()
            + 1.0
    };
    let (own_places, other_places) = (places(em.text, em.sequences), places(controls, sample));
    // A match is a window whose ratio exceeds the number of places per site. Where a sequence
    // counts once, matches closer than a mean length count once, however long the controls are.
    let (places_per_site, apart) = match em.occurrence {
        Occurrence::Any => (1.0 / candidate.rate, matrix.width),
        Occurrence::AtMostOne => (
            own_places / em.sequences as f64 / candidate.rate,
            em.text.spans[em.sequences - 1].end / em.sequences,
        ),
    };
    let floor = log(places_per_site) as f32;
    let own = matches(&matrix, em.text, em.sequences, floor, apart, em.job)?;
    let other = matches(&matrix, controls, sample, floor, apart, em.job)?;
    let share = own_places / (own_places + other_places);
    let differs = log_beta(own + 1.0, other + 1.0) - own * log(share) - other * log(1.0 - share);
    let denser = own * other_places > other * own_places;
    Ok(Contrast {
        evidence: if denser { differs } else { -differs.abs() },
        enrichment: (own + share) / own_places / ((other + 1.0 - share) / other_places),
    })
}

fn matches(
    matrix: &Matrix,
    text: &Text,
    sample: usize,
    floor: f32,
    apart: usize,
    job: &Job,
) -> Result<f64> {
    let in_batch = |batch: std::ops::Range<usize>| {
        job.check()?;
        let (mut hits, mut count, mut free) = (Vec::new(), 0usize, 0);
        for span in &text.spans[batch] {
            dispatch!(job.level(), simd => matrix.scan(simd, text, span, floor, &mut hits));
            hits.sort_unstable_by_key(|hit| hit.start);
            for hit in &hits {
                if hit.start >= free {
                    count += 1;
                    free = span.end.min(hit.start + apart);
                }
            }
        }
        Ok(count)
    };
    let count: Result<usize> = text.batches(sample).into_par_iter().map(in_batch).sum();
    Ok(count? as f64)
}
