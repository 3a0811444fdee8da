//! What the first round keeps: how often each gene returns, and the best returned sets.

use std::cmp::Ordering;

use super::draw::MAX_GENES;
use super::search::Recorder;

/// How many single genes, and how many larger sets, are kept.
const LEADERS: usize = 100;

/// A returned set and its score A(S).
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct GeneSet {
    /// A(S).
    pub score: f64,
    /// The genes in rising order, then [`Self::NONE`] in every unused slot.
    pub slots: [u32; MAX_GENES],
}

impl GeneSet {
    /// The mark of an unused slot.
    pub const NONE: u32 = u32::MAX;
    const EMPTY: Self = Self {
        score: f64::NEG_INFINITY,
        slots: [Self::NONE; MAX_GENES],
    };

    /// A set of at most [`MAX_GENES`] genes, in any order.
    pub fn new(genes: &[u32], score: f64) -> Self {
        let mut slots = Self::EMPTY.slots;
        slots[..genes.len()].copy_from_slice(genes);
        slots[..genes.len()].sort_unstable();
        Self { score, slots }
    }

    /// The genes in rising order.
    pub fn genes(&self) -> &[u32] {
        &self.slots[..self.slots.partition_point(|&gene| gene != Self::NONE)]
    }

    /// Best first. Equal scores are ordered by gene, so the order of the draws cannot matter.
    fn rank(&self, other: &Self) -> Ordering {
        other
            .score
            .total_cmp(&self.score)
            .then_with(|| self.slots.cmp(&other.slots))
    }
}

/// Counts over any number of draws, in constant memory.
#[derive(Debug, Clone)]
pub struct Tally {
    /// The draws recorded.
    pub draws: u64,
    /// For each gene, the draws that returned it.
    pub returns: Vec<u64>,
    /// For each gene, the draws that held it. Empty unless the tally is detailed.
    pub held: Vec<u64>,
    /// For each gene, its best returned set. Empty unless the tally is detailed.
    pub best_of_gene: Vec<GeneSet>,
    /// The best single genes and the best larger sets, kept apart so neither crowds the other out.
    leaders: [Vec<GeneSet>; 2],
}

impl Tally {
    /// No draws yet. Permuted labels see the same draws as the real ones, so need no details.
    pub fn new(genes: usize, detailed: bool) -> Self {
        let details = if detailed { genes } else { 0 };
        Self {
            draws: 0,
            returns: vec![0; genes],
            held: vec![0; details],
            best_of_gene: vec![GeneSet::EMPTY; details],
            leaders: Default::default(),
        }
    }

    /// The best returned sets, best first.
    pub fn leaders(&self) -> Vec<GeneSet> {
        let mut sets = self.leaders.concat();
        sets.sort_by(GeneSet::rank);
        sets
    }

    /// Keeps a returned set if it is a leader, or the best for one of its genes.
    #[inline]
    pub fn offer(&mut self, genes: &[u32], score: f64) {
        if genes.is_empty() {
            return;
        }
        let leaders = &mut self.leaders[usize::from(genes.len() > 1)];
        if leaders
            .get(LEADERS - 1)
            .is_none_or(|last| score >= last.score)
        {
            let set = GeneSet::new(genes, score);
            if let Err(place) = leaders.binary_search_by(|leader| leader.rank(&set)) {
                leaders.insert(place, set);
                leaders.truncate(LEADERS);
            }
        }
        for &gene in genes {
            if let Some(best) = self.best_of_gene.get_mut(gene as usize)
                && score >= best.score
            {
                *best = std::cmp::min_by(*best, GeneSet::new(genes, score), GeneSet::rank);
            }
        }
    }
}

impl Recorder for Tally {
    #[inline]
    fn record(&mut self, drawn: &[u32], returned: &[u32], score: f64) {
        self.draws += 1;
        if !self.held.is_empty() {
            drawn.iter().for_each(|&gene| self.held[gene as usize] += 1);
        }
        returned
            .iter()
            .for_each(|&gene| self.returns[gene as usize] += 1);
        self.offer(returned, score);
    }

    fn merge(&mut self, other: &Self) {
        self.draws += other.draws;
        add(&mut self.returns, &other.returns);
        add(&mut self.held, &other.held);
        for (best, &rival) in self.best_of_gene.iter_mut().zip(&other.best_of_gene) {
            *best = std::cmp::min_by(*best, rival, GeneSet::rank);
        }
        for set in other.leaders.iter().flatten() {
            self.offer(set.genes(), set.score);
        }
    }
}

pub(super) fn add(sums: &mut [u64], counts: &[u64]) {
    sums.iter_mut()
        .zip(counts)
        .for_each(|(sum, count)| *sum += count);
}
