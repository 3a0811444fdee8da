//! Approximate scores of one gene with a vector of partners, and the walk over all pairs.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use fearless_simd::{dispatch, prelude::*};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::Genes;
use super::collectors::Collector;
use super::exact::Labelling;
use super::planes::{Block, LANES, Lanes, Layout, Margins, Planes};
use crate::{Job, Result};

/// The nine cells of two genes' states, then the four of their halves.
const CELLS: usize = 13;

/// The progress steps of one labelling: its pairs of blocks.
pub(super) fn steps(genes: usize) -> u64 {
    let blocks = genes.div_ceil(LANES) as u64;
    blocks * (blocks + 1) / 2
}

/// Offers a collector every pair that may reach its floor.
pub(super) fn all_pairs<K: Collector>(
    genes: Genes,
    batch: &[Labelling],
    layout: &Layout,
    job: &Job,
    collector: impl Fn() -> Result<K> + Sync,
) -> Result<K> {
    let classes = batch
        .iter()
        .map(|labels| labels.sizes.len())
        .fold(0, usize::max) as f32;
    // No sum exceeds samples × classes, and none takes more than a few roundings per class.
    let largest = genes.samples() as f32 * classes + genes.offset.abs() as f32;
    let scan = Scan {
        genes,
        batch,
        layout,
        slack: largest * (3.0 * classes + 32.0) * f32::EPSILON,
    };
    let blocks = layout.blocks.len();
    let next = AtomicUsize::new(0);
    // One collector per thread, since its floors rise the more it has seen.
    let work = |_| {
        let mut kept = collector()?;
        loop {
            let block = next.fetch_add(1, Relaxed);
            if block >= blocks {
                return Ok(kept);
            }
            for partners in block..blocks {
                job.check()?;
                dispatch!(job.level(), simd => {
                    screen_blocks(simd, &scan, (block, partners), &mut kept)
                });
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
    merged.unwrap_or_else(collector)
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
fn screen_blocks<S: Simd, K: Collector>(
    simd: S,
    scan: &Scan,
    (block, partners): (usize, usize),
    kept: &mut K,
) {
    for first_lane in (0..LANES).step_by(S::f32s::LEN) {
        let tile = Tile {
            simd,
            scan,
            first_gene: block * LANES,
            first_partner: partners * LANES + first_lane,
            own: &scan.layout.blocks[block],
            partners: &scan.layout.blocks[partners],
        };
        tile.screen(kept);
    }
}

/// A block of genes, each of which meets a vector of partners.
struct Tile<'a, S> {
    simd: S,
    scan: &'a Scan<'a>,
    first_gene: usize,
    first_partner: usize,
    own: &'a Block,
    partners: &'a Block,
}

/// One group of samples, as a tile sees it.
struct Slice<'a, S: Simd> {
    own_words: &'a [Planes<u32>],
    partner_words: &'a [Planes<u32>],
    own_margins: &'a Margins,
    partner_margins: [S::f32s; 3],
}

/// What a labelling's weighted sums lose to become scores that err upward.
struct Bar<'a, S: Simd> {
    labelling: usize,
    own_alone: &'a [Lanes<f32>; 2],
    /// On states and on halves: for an ordinary gene, and for a late copy.
    partners_alone: [[S::f32s; 2]; 2],
}

impl<'a, S: Simd> Tile<'a, S> {
    /// A chi-square needs the classes' counts and the cell sizes, which no labelling changes.
    #[inline(always)]
    fn screen(&self, kept: &mut impl Collector) {
        let mut shares = [[self.splat(0.0); CELLS]; LANES];
        let everyone = self.slice(0);
        for (lane, shares) in shares.iter_mut().enumerate() {
            for (share, size) in shares.iter_mut().zip(self.cells(&everyone, lane)) {
                *share = self.splat(1.0) / size.max(1.0);
            }
        }
        for (labelling, counted) in self.scan.layout.counted.iter().enumerate() {
            let mut totals = [[self.splat(0.0); 2]; LANES];
            for index in counted.clone() {
                let class = self.slice(index);
                let weight = self.splat(self.scan.layout.groups[index].weight);
                for (lane, (shares, totals)) in shares.iter().zip(&mut totals).enumerate() {
                    let mut sums = [self.splat(0.0); 2];
                    for (cell, &count) in self.cells(&class, lane).iter().enumerate() {
                        sums[cell / 9] = (count * shares[cell]).mul_add(count, sums[cell / 9]);
                    }
                    *totals = [
                        sums[0].mul_add(weight, totals[0]),
                        sums[1].mul_add(weight, totals[1]),
                    ];
                }
            }
            let bar = self.bar(labelling);
            for (lane, &totals) in totals.iter().enumerate() {
                self.offer(&bar, lane, totals, kept);
            }
        }
    }

    #[inline(always)]
    fn slice(&self, index: usize) -> Slice<'a, S> {
        let words = &self.scan.layout.groups[index].words;
        let [zero, one, _, lower, _] = &self.partners.margins[index];
        Slice {
            own_words: &self.own.words[words.clone()],
            partner_words: &self.partners.words[words.clone()],
            own_margins: &self.own.margins[index],
            partner_margins: [self.theirs(zero), self.theirs(one), self.theirs(lower)],
        }
    }

    /// A group's samples in each cell: five by popcount, and the rest from the margins.
    #[inline(always)]
    fn cells(&self, group: &Slice<S>, lane: usize) -> [S::f32s; CELLS] {
        const COUNTED: [(usize, usize); 5] = [(0, 0), (0, 1), (1, 0), (1, 1), (2, 2)];
        let mut counts = [S::u32s::splat(self.simd, 0); 5];
        for (own, partners) in group.own_words.iter().zip(group.partner_words) {
            for (count, (a, b)) in counts.iter_mut().zip(COUNTED) {
                *count += (self.theirs::<S::u32s>(&partners[b]) & own[a].0[lane]).count_ones();
            }
        }
        let (c00, c01) = (Self::float(counts[0]), Self::float(counts[1]));
        let (c10, c11) = (Self::float(counts[2]), Self::float(counts[3]));
        let h00 = Self::float(counts[4]);
        let [a0, a1, a2, a_lower, a_upper] = group.own_margins;
        let [b0, b1, b_lower] = group.partner_margins;
        let (c20, c21) = (b0 - c00 - c10, b1 - c01 - c11);
        let c02 = self.splat(a0.0[lane]) - c00 - c01;
        let c12 = self.splat(a1.0[lane]) - c10 - c11;
        let c22 = self.splat(a2.0[lane]) - c20 - c21;
        let (h01, h10) = (self.splat(a_lower.0[lane]) - h00, b_lower - h00);
        let h11 = self.splat(a_upper.0[lane]) - h10;
        [
            c00, c01, c02, c10, c11, c12, c20, c21, c22, h00, h01, h10, h11,
        ]
    }

    #[inline(always)]
    fn bar(&self, labelling: usize) -> Bar<'a, S> {
        let mut partners_alone = [[self.splat(0.0); 2]; 2];
        for (scheme, both) in partners_alone.iter_mut().enumerate() {
            let alone: S::f32s = self.theirs(&self.partners.alone[labelling][scheme]);
            let late: S::f32s = self.theirs(&self.partners.late[scheme]);
            *both = [alone - self.scan.slack, alone - self.scan.slack + late];
        }
        Bar {
            labelling,
            own_alone: &self.own.alone[labelling],
            partners_alone,
        }
    }

    /// Turns the weighted sums on states and on halves into scores, and passes on the promising.
    #[inline(always)]
    fn offer(&self, bar: &Bar<S>, lane: usize, mut sums: [S::f32s; 2], kept: &mut impl Collector) {
        let (labelling, gene) = (bar.labelling, self.first_gene + lane);
        for (scheme, sum) in sums.iter_mut().enumerate() {
            let is_late = self.own.late[scheme].0[lane].to_bits() != 0;
            *sum -=
                bar.partners_alone[scheme][usize::from(is_late)] + bar.own_alone[scheme].0[lane];
        }
        let mut floor = self.splat(kept.floor(labelling, gene));
        if let Some(floors) = kept.partner_floors(labelling, self.first_partner / LANES) {
            floor = floor.min(self.theirs::<S::f32s>(floors));
        }
        let promising = sums[0].max(sums[1]).simd_ge(floor);
        if promising.any_true() {
            let lanes = promising.to_bitmask();
            (self.scan).rescore(labelling, gene, self.first_partner, lanes, kept);
        }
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
        kept: &mut impl Collector,
    ) {
        for b in (first..self.genes.len()).take(LANES) {
            if a < b && lanes >> (b - first) & 1 == 1 {
                kept.offer(labelling, self.batch[labelling].score(&self.genes, a, b));
            }
        }
    }
}
