//! Approximate scores of one gene with a vector of partners, and the walk over all pairs.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use fearless_simd::{dispatch, prelude::*};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::Genes;
use super::exact::Labelling;
use super::keepers::Keeper;
use super::planes::{Block, Group, LANES, Lanes, Layout, Planes};
use crate::{Job, Result};

/// The nine cells of two genes' states, then the four of their halves.
type Cells<S> = [<S as Simd>::f32s; 13];

/// The progress steps of one labelling: its pairs of blocks.
pub(super) fn steps(genes: usize) -> u64 {
    let blocks = genes.div_ceil(LANES) as u64;
    blocks * (blocks + 1) / 2
}

/// Offers a keeper every pair that may reach its floor.
pub(super) fn all_pairs<K: Keeper>(
    genes: Genes,
    batch: &[Labelling],
    job: &Job,
    keeper: impl Fn() -> Result<K> + Sync,
) -> Result<K> {
    let layout = Layout::new(genes, batch, job)?;
    let classes = batch[0].sizes.len() as f32;
    // No sum exceeds samples × classes, and none takes more than a few roundings per class.
    let largest = genes.samples() as f32 * classes + genes.offset.abs() as f32;
    let scan = Scan {
        genes,
        batch,
        layout: &layout,
        slack: largest * (3.0 * classes + 32.0) * f32::EPSILON,
    };
    let blocks = layout.blocks.len();
    let next = AtomicUsize::new(0);
    // One keeper per thread, since its floors rise the more it has seen.
    let work = |_| {
        let mut kept = keeper()?;
        loop {
            let block = next.fetch_add(1, Relaxed);
            if block >= blocks {
                return Ok(kept);
            }
            for partners in block..blocks {
                job.check()?;
                dispatch!(job.level(), simd => tile(simd, &scan, block, partners, &mut kept));
            }
            job.advance(((blocks - block) * batch.len()) as u64)?;
        }
    };
    let merged = (0..rayon::current_num_threads().min(blocks))
        .into_par_iter()
        .map(work)
        .try_reduce_with(|mut kept: K, other| {
            kept.merge(other);
            Ok(kept)
        });
    merged.unwrap_or_else(keeper)
}

struct Scan<'a> {
    genes: Genes<'a>,
    batch: &'a [Labelling],
    layout: &'a Layout,
    /// More than a screened score can be off by.
    slack: f32,
}

/// Screens the genes of one block against those of another.
#[simd]
fn tile<S: Simd, K: Keeper>(simd: S, scan: &Scan, block: usize, partners: usize, kept: &mut K) {
    for first_lane in (0..LANES).step_by(S::f32s::LEN) {
        for lane in 0..LANES {
            let strip = Strip {
                simd,
                scan,
                gene: block * LANES + lane,
                first_partner: partners * LANES + first_lane,
                own: &scan.layout.blocks[block],
                partners: &scan.layout.blocks[partners],
            };
            if scan.layout.two_classes {
                strip.screen_two_classes(kept);
            } else {
                strip.screen_many_classes(kept);
            }
        }
    }
}

/// One gene and a vector of partners.
struct Strip<'a, S> {
    simd: S,
    scan: &'a Scan<'a>,
    gene: usize,
    first_partner: usize,
    own: &'a Block,
    partners: &'a Block,
}

impl<S: Simd> Strip<'_, S> {
    /// With two classes, a chi-square needs only the counts of one and the cell sizes, which no
    /// labelling changes.
    #[inline(always)]
    fn screen_two_classes(&self, kept: &mut impl Keeper) {
        let (groups, own, partners) = (&self.scan.layout.groups, self.own, self.partners);
        let mut shares = self.cells(&groups[0], &own.margins[0], &partners.margins[0]);
        for size in &mut shares {
            *size = self.splat(1.0) / size.max(1.0);
        }
        let margins = own.margins.iter().zip(&partners.margins);
        for (labelling, (group, (own, partners))) in groups.iter().zip(margins).skip(1).enumerate()
        {
            let counts = self.cells(group, own, partners);
            let mut sums = [self.splat(0.0); 2];
            for (cell, (&count, share)) in counts.iter().zip(shares).enumerate() {
                sums[cell / 9] = (count * share).mul_add(count, sums[cell / 9]);
            }
            let sums = [sums[0] * group.weight, sums[1] * group.weight];
            self.offer(labelling, sums, kept);
        }
    }

    #[inline(always)]
    fn screen_many_classes(&self, kept: &mut impl Keeper) {
        let (mut sizes, mut squares) = ([self.splat(0.0); 13], [self.splat(0.0); 13]);
        let margins = self.own.margins.iter().zip(&self.partners.margins);
        for (group, (own, partners)) in self.scan.layout.groups.iter().zip(margins) {
            let counts = self.cells(group, own, partners);
            for (cell, &count) in counts.iter().enumerate() {
                sizes[cell] += count;
                squares[cell] = (count * group.weight).mul_add(count, squares[cell]);
            }
        }
        let mut sums = [self.splat(0.0); 2];
        for cell in 0..13 {
            sums[cell / 9] += squares[cell] / sizes[cell].max(1.0);
        }
        self.offer(0, sums, kept);
    }

    /// A group's samples in each cell: five by popcount, and the rest from the margins.
    #[inline(always)]
    fn cells(&self, group: &Group, own: &Planes<f32>, partners: &Planes<f32>) -> Cells<S> {
        let mut counts = [S::u32s::splat(self.simd, 0); 5];
        let words = self.own.words[group.first_word..].iter();
        let words = words.zip(&self.partners.words[group.first_word..]);
        for ((own, partners), &mask) in words.zip(&group.masks) {
            let mask = S::u32s::splat(self.simd, mask);
            for (count, (a, b)) in counts
                .iter_mut()
                .zip([(0, 0), (0, 1), (1, 0), (1, 1), (2, 2)])
            {
                let theirs: S::u32s = self.theirs(&partners[b]);
                *count += (mask & self.ours(&own[a]) & theirs).count_ones();
            }
        }
        let (c00, c01) = (Self::float(counts[0]), Self::float(counts[1]));
        let (c10, c11) = (Self::float(counts[2]), Self::float(counts[3]));
        let h00 = Self::float(counts[4]);
        let a0 = self.splat(self.ours(&own[0]));
        let a1 = self.splat(self.ours(&own[1]));
        let a_lower = self.splat(self.ours(&own[2]));
        let b0: S::f32s = self.theirs(&partners[0]);
        let b1: S::f32s = self.theirs(&partners[1]);
        let b_lower: S::f32s = self.theirs(&partners[2]);
        let size = self.splat(group.size);
        let (c02, c12) = (a0 - c00 - c01, a1 - c10 - c11);
        let (c20, c21) = (b0 - c00 - c10, b1 - c01 - c11);
        let c22 = size - a0 - a1 - c20 - c21;
        let (h01, h10) = (a_lower - h00, b_lower - h00);
        let h11 = size - a_lower - h10;
        [
            c00, c01, c02, c10, c11, c12, c20, c21, c22, h00, h01, h10, h11,
        ]
    }

    /// Turns the weighted sums on states and on halves into scores, and passes on the promising.
    #[inline(always)]
    fn offer(&self, labelling: usize, sums: [S::f32s; 2], kept: &mut impl Keeper) {
        let (own, partners) = (&self.own.alone[labelling], &self.partners.alone[labelling]);
        let on_states = sums[0] - (self.theirs::<S::f32s>(&partners[0]) + self.ours(&own[0]));
        let on_halves = sums[1] - (self.theirs::<S::f32s>(&partners[1]) + self.ours(&own[1]));
        let mut floor = self.splat(kept.floor(labelling, self.gene));
        if let Some(floors) = kept.partner_floors(labelling, self.first_partner / LANES) {
            floor = floor.min(self.theirs::<S::f32s>(floors));
        }
        let promising = on_states.max(on_halves).simd_ge(floor - self.scan.slack);
        if promising.any_true() {
            let lanes = promising.to_bitmask();
            (self.scan).rescore(labelling, self.gene, self.first_partner, lanes, kept);
        }
    }

    #[inline(always)]
    fn ours<T: Copy>(&self, lanes: &Lanes<T>) -> T {
        lanes.0[self.gene % LANES]
    }

    #[inline(always)]
    fn theirs<V: SimdBase<S>>(&self, lanes: &Lanes<V::Element>) -> V {
        // Spelled so that the compiler sees the slice is in bounds.
        let start = self.first_partner % LANES / V::LEN * V::LEN;
        V::from_slice(self.simd, &lanes.0[start..start + V::LEN])
    }

    #[inline(always)]
    fn splat(&self, value: f32) -> S::f32s {
        S::f32s::splat(self.simd, value)
    }

    /// Signed conversion is one instruction at every level.
    #[inline(always)]
    fn float(counts: S::u32s) -> S::f32s {
        counts.bitcast::<S::i32s>().to_float()
    }
}

impl Scan<'_> {
    #[cold]
    #[inline(never)]
    fn rescore(
        &self,
        labelling: usize,
        a: usize,
        first: usize,
        lanes: u64,
        kept: &mut impl Keeper,
    ) {
        for b in (first..self.genes.len()).take(LANES) {
            if a < b && lanes >> (b - first) & 1 == 1 {
                kept.offer(labelling, self.batch[labelling].score(&self.genes, a, b));
            }
        }
    }
}
