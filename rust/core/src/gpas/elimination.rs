//! One draw, and the backward elimination that thins it.

/// The most genes in a draw; the neighbour table has 3 to this power cells.
pub const MAX_GENES: usize = 15;

/// The live genes of one draw, in the order drawn.
#[derive(Debug, Clone, Copy, Default)]
pub struct Draw {
    genes: [u32; MAX_GENES + 1],
    len: usize,
    /// A(S) of the genes left, once elimination has stopped.
    pub score: f64,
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

    /// Moves a fixed number of genes with no branch, since `position` is unpredictable.
    #[inline(always)]
    fn remove(&mut self, position: usize) {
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

/// A way to compute GPAS.
pub trait Scorer {
    /// The position of the gene with the highest GPAS, the first among equals, unless every GPAS
    /// is negative. The caller deletes that gene before it asks again.
    fn least_useful(&mut self, genes: &[u32]) -> Option<usize>;

    /// A(S) of the genes that are left. This ends the draw.
    fn finish(&mut self, genes: &[u32]) -> f64;
}

/// Deletes the least useful gene until every gene left adds to the class contrast.
///
/// The draws are of one size and take their steps in turn. Each step waits on the one before, so
/// this gives the processor other work in the meantime.
#[inline(always)]
pub fn eliminate(draws: &mut [Draw], scorer: &mut impl Scorer) {
    for live in (1..=draws[0].len).rev() {
        for draw in draws.iter_mut().filter(|draw| draw.len == live) {
            if let Some(position) = scorer.least_useful(draw.genes()) {
                draw.remove(position);
            }
        }
    }
    for draw in draws {
        draw.score = scorer.finish(draw.genes());
    }
}
