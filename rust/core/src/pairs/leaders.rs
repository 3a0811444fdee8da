//! The best sets that a scan has met.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::exact::Score;

/// Genes by position, in order. The unused places come last.
pub(super) type Set = [u32; 3];
pub(super) const UNUSED: u32 = u32::MAX;

/// The better set sorts first: the higher gain, and then the earlier genes.
pub(super) type Scored = (Reverse<Score>, Set);

/// The best `top` sets offered, in whatever order and however often each was.
#[derive(Debug, Clone)]
pub(super) struct Leaders {
    pub sets: BTreeSet<Scored>,
    top: usize,
    /// What a set must beat.
    pub bar: Scored,
}

impl Leaders {
    /// Takes no set whose gain is below `floor`.
    pub fn new(top: usize, floor: Score) -> Self {
        Self {
            sets: BTreeSet::new(),
            top,
            bar: (Reverse(floor), [UNUSED; 3]),
        }
    }

    pub fn offer(&mut self, set: Scored) {
        if set < self.bar && self.sets.insert(set) && self.sets.len() >= self.top {
            if self.sets.len() > self.top {
                self.sets.pop_last();
            }
            self.bar = self.sets.last().copied().unwrap_or(set);
        }
    }
}
