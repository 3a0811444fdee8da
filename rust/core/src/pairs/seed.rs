//! A gene or a pair that a scan grows by one more gene, and the groups it sorts the samples into.

use super::counts::Groups;
use super::exact::{Labelling, Score, Scorer};
use super::leaders::{Set, UNUSED};
use crate::Rows;

/// One or two genes in order, to be grown by every gene from `first_partner` on.
#[derive(Debug, Default, Clone, Copy)]
pub(super) struct Seed {
    pub genes: [u32; 2],
    pub first_partner: u32,
}

impl Seed {
    /// Whether the seed is grown by this gene.
    pub fn takes(&self, partner: u32) -> bool {
        partner >= self.first_partner && !self.genes.contains(&partner)
    }

    #[inline]
    pub fn with(&self, partner: u32) -> Set {
        let [a, b] = self.genes;
        [a.min(partner), partner.max(a).min(b), b.max(partner)]
    }

    /// The genes in each of its sets.
    pub fn set_size(&self) -> usize {
        2 + usize::from(self.genes[1] != UNUSED)
    }
}

/// The samples in each cell of a seed's states.
#[derive(Debug, Default)]
pub(super) struct SeedCells {
    /// The cells that hold samples, as 3a + b. The largest comes last, and is never counted.
    pub cells: Vec<usize>,
    pub sizes: Vec<u32>,
    /// Each sample's place in `cells`.
    places: Vec<u8>,
    /// The samples outside the largest cell.
    counted: Vec<u32>,
}

impl SeedCells {
    pub fn fill(&mut self, states: Rows<u8>, seed: &Seed) {
        self.places.clear();
        self.places.resize(states.width(), 0);
        for &gene in &seed.genes[..seed.set_size() - 1] {
            for (cell, state) in self.places.iter_mut().zip(states.row(gene as usize)) {
                *cell = 3 * *cell + state;
            }
        }
        let mut sizes = [0; 9];
        for &cell in &self.places {
            sizes[usize::from(cell)] += 1;
        }
        self.cells.clear();
        self.cells.extend((0..9).filter(|&cell| sizes[cell] > 0));
        self.cells.sort_unstable_by_key(|&cell| sizes[cell]);
        self.sizes.clear();
        self.sizes
            .extend(self.cells.iter().map(|&cell| sizes[cell]));

        let mut place_of = [0; 9];
        for (place, &cell) in (0..).zip(&self.cells) {
            place_of[cell] = place;
        }
        self.counted.resize(states.width(), 0);
        let (largest, mut counted) = (self.cells.len() as u8 - 1, 0);
        for (sample, cell) in (0..).zip(&mut self.places) {
            *cell = place_of[usize::from(*cell)];
            self.counted[counted] = sample;
            counted += usize::from(*cell != largest);
        }
        self.counted.truncate(counted);
    }
}

/// A seed's cells split by the classes of one labelling. Groups go by class, and then by cell.
#[derive(Debug, Default)]
pub(super) struct Split {
    /// Those of the largest cell are left empty.
    pub groups: Groups,
    pub sizes: Vec<u32>,
    /// The G² that a set would add to the seed's by telling all the classes apart.
    pub unexplained: Score,
}

impl Split {
    pub fn fill(&mut self, seed: &SeedCells, labelling: &Labelling, scorer: &Scorer) {
        let (cells, codes, places) = (seed.cells.len(), &labelling.codes[..], &seed.places[..]);
        let group_of = |at: usize| usize::from(codes[at]) * cells + usize::from(places[at]);
        let groups = labelling.sizes.len() * cells;
        let in_class = |&class: &u32| seed.sizes.iter().map(move |&cell| cell.min(class));
        self.groups.reset(labelling.sizes.iter().flat_map(in_class));
        self.groups.fill(&seed.counted, group_of);
        self.sizes.clear();
        (self.sizes).extend((0..groups).map(|group| self.groups.members(group).len() as u32));
        for (sizes, class_size) in self.sizes.chunks_exact_mut(cells).zip(&labelling.sizes) {
            sizes[cells - 1] = class_size - sizes.iter().sum::<u32>();
        }
        self.unexplained = scorer.sum(&seed.sizes) - scorer.sum(&self.sizes);
    }
}
