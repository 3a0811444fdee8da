//! The sites to report, and how common such sites are in the controls or in shuffles.

use std::collections::BTreeSet;

use fearless_simd::dispatch;
use libm::log;

use super::em::{Called, Candidate, Em};
use super::matrix::{Hit, Matrix};
use super::sites::Occurrence;
use super::text::Text;
use super::words::divergence;
use crate::Result;

/// Against controls, a cutoff may be this many nats under the one that the background sets.
const SLACK: f64 = 2.0;

/// A motif's sites, beside those in other sequences.
pub struct Calls {
    pub own: Called,
    /// The share of the other sequences that have a site.
    pub other_share: f64,
    /// How many times as dense its matches are as in the controls.
    pub enrichment: Option<f64>,
}

/// A site is wherever one is likelier than not, in the sequences and in their shuffles alike.
pub fn beside_shuffles(em: &Em, candidate: &Candidate, shuffles: &Text) -> Result<Calls> {
    let others = Em {
        text: shuffles,
        sequences: shuffles.spans.len(),
        ..em.clone()
    };
    Ok(Calls {
        own: em.sites(candidate)?,
        other_share: share(&others.sites(candidate)?.sites, shuffles),
        enrichment: None,
    })
}

/// A site is a match above the cutoff that best tells the sequences from the controls.
pub fn beside_controls(em: &Em, candidate: &Candidate, controls: &Text) -> Result<Calls> {
    let matrix = em.matrix(candidate);
    let places = |text: &Text| {
        let each = (0..text.spans.len()).map(|sequence| matrix.places(text, sequence));
        each.sum::<f64>() + 1.0
    };
    let (own_places, other_places) = (places(em.text), places(controls));
    let per_site = (own_places / em.sequences as f64).min(match em.occurrence {
        Occurrence::AtMostOne => f64::INFINITY,
        Occurrence::Any => 1.0 / candidate.rate,
    });
    let floor = (log(per_site) - SLACK) as f32;
    let mut sites = matches(em, &matrix, em.text, floor)?;
    let mut others = matches(em, &matrix, controls, floor)?;

    // Weaker matches are erased too, or they would come back as the next motif.
    let window = |(_, hit): &(usize, Hit)| hit.start..hit.start + matrix.width;
    let erased = sites.iter().map(window).collect();

    let expected = own_places / (own_places + other_places);
    let cutoff = best_cutoff(&sites, &others, expected);
    sites.retain(|(_, hit)| hit.log_ratio >= cutoff);
    others.retain(|(_, hit)| hit.log_ratio >= cutoff);
    let enrichment = (sites.len() as f64 + expected) / own_places * other_places
        / (others.len() as f64 + 1.0 - expected);
    if em.occurrence == Occurrence::AtMostOne {
        sites.dedup_by_key(|(sequence, _)| *sequence);
    }
    Ok(Calls {
        own: Called { sites, erased },
        other_share: share(&others, controls),
        enrichment: Some(enrichment),
    })
}

/// The matches that overlap no better one, by sequence and then from the best.
fn matches(em: &Em, matrix: &Matrix, text: &Text, floor: f32) -> Result<Vec<(usize, Hit)>> {
    let (mut found, mut hits, mut taken) = (Vec::new(), Vec::new(), BTreeSet::new());
    for (sequence, span) in text.spans.iter().enumerate() {
        em.job.check()?;
        dispatch!(em.job.level(), simd => matrix.scan(simd, text, span, floor, &mut hits));
        hits.sort_by(|a, b| b.log_ratio.total_cmp(&a.log_ratio));
        taken.clear();
        for hit in &hits {
            let near = (hit.start + 1).saturating_sub(matrix.width)..hit.start + matrix.width;
            if taken.range(near).next().is_none() {
                taken.insert(hit.start);
                found.push((sequence, *hit));
            }
        }
    }
    Ok(found)
}

/// The score above which the share of matches that are `own` most clearly exceeds `expected`.
fn best_cutoff(own: &[(usize, Hit)], others: &[(usize, Hit)], expected: f64) -> f32 {
    let descending = |hits: &[(usize, Hit)]| {
        let mut scores: Vec<_> = hits.iter().map(|(_, hit)| hit.log_ratio).collect();
        scores.sort_by(|a, b| b.total_cmp(a));
        scores
    };
    let (own, others) = (descending(own), descending(others));
    let mut best = (0.0, f32::INFINITY);
    for &cutoff in &own {
        let above = |scores: &[f32]| scores.partition_point(|&score| score >= cutoff) as f64;
        let total = above(&own) + above(&others);
        let seen = above(&own) / total;
        let evidence = total * divergence(seen, expected);
        if seen > expected && evidence > best.0 {
            best = (evidence, cutoff);
        }
    }
    best.1
}

fn share(sites: &[(usize, Hit)], text: &Text) -> f64 {
    sites.chunk_by(|a, b| a.0 == b.0).count() as f64 / text.spans.len().max(1) as f64
}
