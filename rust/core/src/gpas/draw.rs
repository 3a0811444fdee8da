//! One draw, as backward elimination thins it.

use crate::simd::ones;

/// The most genes in a draw; the table of neighbours has 3 to this power cells.
pub const MAX_GENES: usize = 15;
const POSITION_BITS: u32 = 4;
/// The largest sum of weights that [`LeastUseful`] can hold.
pub const MAX_NARROW_SUM: i128 = (i64::MAX >> POSITION_BITS) as i128;

/// The live genes of one draw, in the order drawn.
#[derive(Debug, Clone, Copy, Default)]
pub struct Draw {
    genes: [u32; MAX_GENES + 1],
    len: usize,
    /// A(S) of the genes left in integer weights, once elimination has stopped.
    pub score: i128,
}

impl Draw {
    /// A draw of at most [`MAX_GENES`] distinct genes.
    #[inline]
    pub fn new(genes: &[u32]) -> Self {
        let mut draw = Self {
            len: genes.len(),
            ..Self::default()
        };
        draw.genes[..genes.len()].copy_from_slice(genes);
        draw
    }

    /// The genes that are left.
    #[inline(always)]
    pub fn genes(&self) -> &[u32] {
        &self.genes[..self.len]
    }

    /// Keeps the genes at the positions whose bit is set.
    #[inline(always)]
    pub fn keep(&mut self, positions: u16) {
        self.len = 0;
        for position in ones(positions.into()) {
            self.genes[self.len] = self.genes[position];
            self.len += 1;
        }
    }

    /// Moves a fixed number of genes with no branch, since `position` is unpredictable.
    #[inline(always)]
    pub fn remove(&mut self, position: usize) {
        let before = self.genes;
        self.genes = std::array::from_fn(|slot| {
            let (own, next) = (before[slot], before[(slot + 1) % before.len()]);
            if (slot as u32) < position as u32 {
                own
            } else {
                next
            }
        });
        self.len -= 1;
    }
}

/// Finds the gene to delete, with no branch: that with the highest GPAS, the first among equals,
/// unless every GPAS is negative.
pub struct LeastUseful(i64);

impl LeastUseful {
    pub const NONE: Self = Self(-1);

    /// The low bits break ties towards the first position, and keep a GPAS of 0 non-negative.
    #[inline(always)]
    pub fn offer(&mut self, position: usize, gpas: i64) {
        self.0 = self
            .0
            .max(gpas << POSITION_BITS | (MAX_GENES - position) as i64);
    }

    #[inline(always)]
    pub fn position(&self) -> Option<usize> {
        (self.0 >= 0).then_some(MAX_GENES - (self.0 & ((1 << POSITION_BITS) - 1)) as usize)
    }
}
