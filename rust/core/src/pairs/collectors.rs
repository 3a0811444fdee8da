//! What a scan remembers. Each thread has its own collector, and merging them is order-free.

use super::Pair;
use super::planes::{LANES, Lanes};
use crate::best::Best;
use crate::{Result, memory};

pub(super) trait Collector: Send {
    /// A pair of `gene` that scores below this is of no interest, unless to the partner.
    fn floor(&self, labelling: usize, gene: usize) -> f32;

    /// The floors of a block of partners, if genes have their own.
    #[inline(always)]
    fn partner_floors(&self, _labelling: usize, _block: usize) -> Option<&Lanes<f32>> {
        None
    }

    fn offer(&mut self, labelling: usize, pair: Pair);

    fn merge(&mut self, other: Self);
}

/// The best few pairs of one labelling.
pub(super) struct Leaders {
    best: Best<Pair>,
    floor: f32,
}

impl Leaders {
    pub fn new(top: usize) -> Self {
        Self {
            best: Best::new(top),
            floor: f32::NEG_INFINITY,
        }
    }

    pub fn into_sorted(self) -> Vec<Pair> {
        let mut pairs = self.best.into_vec();
        pairs.sort_unstable();
        pairs
    }
}

impl Collector for Leaders {
    #[inline(always)]
    fn floor(&self, _: usize, _: usize) -> f32 {
        self.floor
    }

    fn offer(&mut self, _: usize, pair: Pair) {
        self.best.offer(pair);
        if let Some(worst) = self.best.worst() {
            self.floor = worst.score as f32;
        }
    }

    fn merge(&mut self, other: Self) {
        for pair in other.best.into_vec() {
            self.offer(0, pair);
        }
    }
}

/// The best score of each labelling.
pub(super) struct BestOverall {
    pub scores: Vec<f64>,
    floors: Vec<f32>,
}

impl BestOverall {
    pub fn new(labellings: usize) -> Self {
        Self {
            scores: vec![f64::NEG_INFINITY; labellings],
            floors: vec![f32::NEG_INFINITY; labellings],
        }
    }

    fn raise(&mut self, labelling: usize, score: f64) {
        self.scores[labelling] = self.scores[labelling].max(score);
        self.floors[labelling] = self.scores[labelling] as f32;
    }
}

impl Collector for BestOverall {
    #[inline(always)]
    fn floor(&self, labelling: usize, _: usize) -> f32 {
        self.floors[labelling]
    }

    fn offer(&mut self, labelling: usize, pair: Pair) {
        self.raise(labelling, pair.score);
    }

    fn merge(&mut self, other: Self) {
        for (labelling, score) in other.scores.into_iter().enumerate() {
            self.raise(labelling, score);
        }
    }
}

/// The best score and partner of each gene under each labelling.
pub(super) struct BestPartners {
    /// Labellings × genes.
    pub best: Vec<(f64, u32)>,
    /// Blocks × labellings.
    floors: Vec<Lanes<f32>>,
    labellings: usize,
    genes: usize,
}

impl BestPartners {
    pub fn new(labellings: usize, genes: usize) -> Result<Self> {
        let what = "each gene's best pair";
        let lowest = Lanes([f32::NEG_INFINITY; LANES]);
        Ok(Self {
            best: memory::filled(labellings * genes, (f64::NEG_INFINITY, u32::MAX), what)?,
            floors: memory::filled(labellings * genes.div_ceil(LANES), lowest, what)?,
            labellings,
            genes,
        })
    }

    fn raise(&mut self, labelling: usize, gene: usize, score: f64, partner: u32) {
        let best = &mut self.best[labelling * self.genes + gene];
        if score > best.0 || (score == best.0 && partner < best.1) {
            *best = (score, partner);
            self.floors[gene / LANES * self.labellings + labelling].0[gene % LANES] = score as f32;
        }
    }
}

impl Collector for BestPartners {
    #[inline(always)]
    fn floor(&self, labelling: usize, gene: usize) -> f32 {
        self.floors[gene / LANES * self.labellings + labelling].0[gene % LANES]
    }

    #[inline(always)]
    fn partner_floors(&self, labelling: usize, block: usize) -> Option<&Lanes<f32>> {
        Some(&self.floors[block * self.labellings + labelling])
    }

    fn offer(&mut self, labelling: usize, pair: Pair) {
        self.raise(labelling, pair.a as usize, pair.score, pair.b);
        self.raise(labelling, pair.b as usize, pair.score, pair.a);
    }

    fn merge(&mut self, other: Self) {
        for (index, (score, partner)) in other.best.into_iter().enumerate() {
            self.raise(index / self.genes, index % self.genes, score, partner);
        }
    }
}
