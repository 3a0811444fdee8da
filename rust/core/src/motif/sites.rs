//! How sites fall in a sequence: the probability of each hit, and which hits to report.

use std::collections::BTreeSet;

use libm::{exp, expf, lgamma, log};

use super::matrix::Hit;
use super::prior::{log_beta, log_sum};

/// Hits less likely than this are dropped. That keeps the work sparse, and the score a bound.
const NEGLIGIBLE: f64 = 0.005;

/// How many sites a sequence may hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Occurrence {
    /// Zero or one. The rate is the share of sequences with a site.
    AtMostOne,
    /// Any number that do not overlap. The rate is the number of sites per place.
    Any,
}

/// How much there is to search, and how much of it is taken for sites.
#[derive(Debug, Clone, Copy, Default)]
pub struct SiteCounts {
    pub sites: f64,
    /// Sequences with a place for a site.
    pub sequences: f64,
    pub places: f64,
}

impl Occurrence {
    /// The posterior mean of the rate.
    pub(super) fn rate(self, totals: SiteCounts) -> f64 {
        let SiteCounts {
            sites,
            sequences,
            places,
        } = totals;
        match self {
            Self::AtMostOne => (sites + 1.0) / (sequences + 2.0),
            Self::Any => (sites + 1.0) / (places + places / sequences),
        }
    }

    /// The log prior of this many sites, with the rate integrated out. The rate is uniform, or
    /// exponential with a mean of one site per sequence.
    pub(super) fn log_prior(self, totals: SiteCounts) -> f64 {
        let SiteCounts {
            sites,
            sequences,
            places,
        } = totals;
        match self {
            Self::AtMostOne => log_beta(sites + 1.0, sequences - sites + 1.0),
            Self::Any => {
                let each = places / sequences;
                log(each) + lgamma(sites + 1.0) - (sites + 1.0) * log(places + each)
            }
        }
    }

    /// The ratio at which a lone window is as likely a site as not.
    #[inline]
    pub(super) fn even_odds(self, rate: f64, places: f64) -> f64 {
        match self {
            Self::AtMostOne => places * (1.0 - rate) / rate,
            Self::Any => 1.0 / rate,
        }
    }

    /// The log ratio under which a window is not worth weighing.
    #[inline]
    pub(super) fn floor(self, rate: f64, places: f64) -> f32 {
        // Ratios average 1 by chance, so a sequence's other windows are rivals too.
        let rivals = if self == Self::AtMostOne {
            places / 2.0
        } else {
            0.0
        };
        log(NEGLIGIBLE * (self.even_odds(rate, places) + rivals)) as f32
    }

    /// Weighs the hits of one sequence. Returns the entropy of the placement, less its cost.
    #[inline]
    pub(super) fn weigh(self, hits: &mut Vec<Hit>, width: usize, rate: f64, places: f64) -> f64 {
        if hits.is_empty() {
            return 0.0;
        }
        let even = self.even_odds(rate, places);
        let (log_total, cost) = match self {
            Self::AtMostOne => (weigh_rivals(hits, even), log(places)),
            Self::Any => (weigh_chains(hits, width, log(even)), 0.0),
        };
        let offset = cost - log(even);
        let log_odds = |hit: &Hit| hit.weight * (f64::from(hit.log_ratio) + offset);
        log_total - hits.iter().map(log_odds).sum::<f64>()
    }

    /// The sites of one sequence: the best hit wherever a site is likelier than not.
    pub(super) fn call(self, hits: &[Hit], width: usize) -> Vec<Hit> {
        let mass = |hits: &[Hit]| hits.iter().map(|hit| hit.weight).sum::<f64>();
        let mut ranked = hits.to_vec();
        ranked.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        if self == Self::AtMostOne {
            ranked.truncate(usize::from(mass(hits) > 0.5));
            return ranked;
        }
        let mut taken = BTreeSet::new();
        ranked.retain(|hit| {
            let near = (hit.start + 1).saturating_sub(width)..hit.start + width;
            let from = hits.partition_point(|other| other.start < near.start);
            let to = hits.partition_point(|other| other.start < near.end);
            let shared = |other: &Hit| 1.0 - other.start.abs_diff(hit.start) as f64 / width as f64;
            let cover: f64 = hits[from..to]
                .iter()
                .map(|other| other.weight * shared(other))
                .sum();
            cover > 0.5 && taken.range(near).next().is_none() && taken.insert(hit.start)
        });
        ranked
    }
}

/// At most one hit is a site. Returns ln of the total odds against none being one.
#[inline]
fn weigh_rivals(hits: &mut Vec<Hit>, even: f64) -> f64 {
    let total = |hits: &[Hit]| even + hits.iter().map(|hit| hit.weight).sum::<f64>();
    for hit in hits.iter_mut() {
        // Squared in double precision, since the ratio of a wide motif can overflow single.
        let root = f64::from(expf((hit.log_ratio / 2.0).min(88.0)));
        hit.weight = root * root;
    }
    let least =
        (NEGLIGIBLE * total(hits)).min(hits.iter().fold(0.0, |most, hit| hit.weight.max(most)));
    hits.retain(|hit| hit.weight >= least);
    let total = total(hits);
    for hit in hits.iter_mut() {
        hit.weight /= total;
    }
    log(total / even)
}

/// Any hits that do not overlap are sites: forward and backward sums over the hits in order.
fn weigh_chains(hits: &mut [Hit], width: usize, log_even: f64) -> f64 {
    hits.sort_by_key(|hit| hit.start);
    let odds = |hit: &Hit| f64::from(hit.log_ratio) - log_even;
    let mut log_total = 0.0;
    let (mut before, mut after) = (Vec::new(), Vec::new());
    for chain in hits.chunk_by_mut(|a, b| b.start < a.start + width) {
        before.clear();
        before.push(0.0);
        for (at, hit) in chain.iter().enumerate() {
            let clear = chain[..at].partition_point(|other| other.start + width <= hit.start);
            before.push(log_sum(before[at], before[clear] + odds(hit)));
        }
        let total = before[chain.len()];
        after.clear();
        after.resize(chain.len() + 1, 0.0);
        for at in (0..chain.len()).rev() {
            let hit = chain[at];
            let left = chain.partition_point(|other| other.start + width <= hit.start);
            let right = chain.partition_point(|other| other.start < hit.start + width);
            chain[at].weight = exp(before[left] + odds(&hit) + after[right] - total);
            if at > 0 {
                after[at] = log_sum(after[at + 1], odds(&hit) + after[right]);
            }
        }
        log_total += total;
    }
    log_total
}
