//! The first deletions of a draw, for many labellings at once.
//!
//! A pair's *mask* has a bit for each drawn gene in which its two samples differ. The pair shares a
//! cell once all those genes are deleted, so only the *near* pairs, with at most D bits, bear on the
//! first D deletions. Masks do not depend on the labels: the near pairs are listed once, and their
//! weights are added up by mask, with a labelling in each vector lane.

use fearless_simd::prelude::*;
use fearless_simd::{i16x16, i32x8, u16x8, u16x16};
use fearless_simd_macros::simd;

use super::draw::{Draw, LeastUseful, MAX_NARROW_SUM};
use super::study::{RUN, SortedStudy};
use super::weights::Weights;
use crate::memory::{self, Aligned};
use crate::simd::ones;
use crate::{Result, ensure};

const VECTORS: usize = 3;
const LANES: usize = 8 * VECTORS;
/// The last lane counts the pairs.
pub const LABELLINGS_PER_PASS: usize = LANES - 1;
/// Past this, the list of pairs outgrows the cache, and its time that of the other kernels.
const MAX_SAMPLES: usize = 4096;
const CLASS_BITS: u32 = 8;
/// The pairs whose masks are made in one step.
const STEP: usize = 16;

/// A table with this many rows needs no bounds check for a mask. Pages never touched cost nothing.
const MASKS: usize = 1 << u16::BITS;

type Lanes = [i32; LANES];

/// Whether no sum can overflow.
pub fn can_weigh(weights: &Weights) -> bool {
    weights.sizes.iter().sum::<usize>() <= MAX_SAMPLES
        && weights.largest_sum(|c, d| weights.reduced(c, d).into()) <= i32::MAX.into()
        && weights.largest_sum(|c, d| weights.pair(c, d)) <= MAX_NARROW_SUM / 2
}

/// Each sample's terms in the [reduced](Weights::reduced) weight of its pairs, in a few labellings.
///
/// With one plane, the pair (i, j) weighs `own[i] + partner[i] * code[j]`, where the code is the
/// class. With more, a code holds a second term above the class, and the pair weighs `own[i]` plus
/// that term of `code[j]`, plus n if `partner[i]` equals `code[j]`.
pub struct Terms {
    own: Aligned<i32>,
    partner: Aligned<i32>,
    code: Aligned<i32>,
}

impl Terms {
    /// The terms of all the study's labellings, a pass's worth at a time.
    pub fn of(study: &SortedStudy) -> Result<Vec<Self>> {
        ensure!(can_weigh(study.weights), "too many samples for near pairs");
        let by_class: Vec<[i32; 3]> = (0..study.classes.len())
            .map(|class| Self::of_class(study, class))
            .collect();
        // With these terms every pair weighs 1, in either form.
        let counting = [1, -1, 0];
        let of_pass = |labellings: &[Vec<u8>]| {
            let [own, partner, code] = [0, 1, 2].map(|term| {
                let mut terms = Aligned::zeros(study.samples * LANES, "the labellings")?;
                for (index, slot) in terms.iter_mut().enumerate() {
                    let labels = labellings.get(index % LANES);
                    *slot = labels.map_or(counting, |labels| {
                        by_class[usize::from(labels[index / LANES])]
                    })[term];
                }
                Ok(terms)
            });
            Ok(Self {
                own: own?,
                partner: partner?,
                code: code?,
            })
        };
        let passes = study.labellings.chunks(LABELLINGS_PER_PASS);
        passes.map(of_pass).collect()
    }

    fn of_class(study: &SortedStudy, class: usize) -> [i32; 3] {
        let with = |first, second| study.weights.reduced(first, second) as i32;
        if study.weights.planes() == 1 {
            return [
                with(class, 0),
                with(class, 1) - with(class, 0),
                class as i32,
            ];
        }
        // Less the n for sharing a class, a weight is the sum of one term for each sample.
        let unlike = |other| with(0, other) - if other == 0 { study.samples as i32 } else { 0 };
        let code = (unlike(class) - unlike(0)) << CLASS_BITS | class as i32;
        [unlike(class), code, code]
    }
}

/// One thread's list of near pairs, and their sums.
pub struct NearPairs<'a> {
    study: &'a SortedStudy<'a>,
    terms: &'a [Terms],
    depth: usize,
    step_and_offset: (i64, i64),
    /// For each sample, the drawn genes in state 1, and those in state 2.
    profiles: [Vec<u16>; 2],
    /// Where each sample's pairs with later samples end, in `partners` and `masks`.
    ends: Vec<usize>,
    partners: Vec<u16>,
    masks: Vec<u16>,
    near_masks: Vec<usize>,
    /// Masks × lanes.
    sums: Aligned<i32>,
}

impl<'a> NearPairs<'a> {
    /// Ready for the first `depth` deletions from draws of `draw_size`.
    pub fn new(
        study: &'a SortedStudy,
        terms: &'a [Terms],
        draw_size: usize,
        depth: usize,
    ) -> Result<Self> {
        let room = study.samples * (study.samples - 1) / 2 + STEP;
        let list = || memory::filled(room, 0, "the pairs of samples");
        let (step, offset) = study.weights.step_and_offset();
        Ok(Self {
            study,
            terms,
            depth,
            step_and_offset: (step as i64, offset as i64),
            profiles: [(); 2].map(|()| vec![0; study.padded + STEP]),
            ends: vec![0; study.samples - 1],
            partners: list()?,
            masks: list()?,
            near_masks: (0..1usize << draw_size)
                .filter(|mask| mask.count_ones() as usize <= depth)
                .collect(),
            sums: Aligned::zeros(LANES * MASKS, "the sums of weights")?,
        })
    }

    /// Thins the copies of one draw, one for each labelling. One that stops gets its score.
    #[inline(always)]
    pub fn thin<S: Simd>(&mut self, simd: S, draws: &mut [Draw]) {
        self.make_profiles(simd, draws[0].genes());
        self.list_pairs(simd);
        for (terms, draws) in (self.terms.iter()).zip(draws.chunks_mut(LABELLINGS_PER_PASS)) {
            if self.study.weights.planes() == 1 {
                self.add_weights::<S, true>(simd, terms);
            } else {
                self.add_weights::<S, false>(simd, terms);
            }
            self.delete_genes(simd, draws);
        }
    }

    #[simd]
    fn make_profiles<S: Simd>(&mut self, _: S, genes: &[u32]) {
        for (bit, profiles) in self.profiles.iter_mut().enumerate() {
            for (run, profiles) in profiles.as_chunks_mut().0.iter_mut().enumerate() {
                let mut bits = [0; RUN];
                for &gene in genes.iter().rev() {
                    let states = &self.study.gene(gene)[run];
                    for sample in 0..RUN {
                        bits[sample] = bits[sample] << 1 | u16::from(states[sample]) >> bit & 1;
                    }
                }
                *profiles = bits;
            }
            // No sample has both bits, so the padding is far from all of them.
            profiles[self.study.samples..].fill(u16::MAX);
        }
    }

    #[simd]
    fn list_pairs<S: Simd>(&mut self, simd: S) {
        let [ones, twos] = &self.profiles;
        let (masks, samples) = (&mut self.masks[..], self.study.samples);
        let partners = &mut self.partners[..masks.len()];
        let too_far = i16x16::splat(simd, self.depth as i16 + 1);
        let mut listed = 0;
        for (sample, end) in self.ends.iter_mut().enumerate() {
            let own = [
                u16x16::splat(simd, ones[sample]),
                u16x16::splat(simd, twos[sample]),
            ];
            let mut numbers = u16x8::from_fn(simd, |lane| lane as u16) + (sample as u16 + 1);
            let later = sample + 1..samples + STEP - 1;
            let steps = (ones[later.clone()].as_chunks().0.iter()).zip(twos[later].as_chunks().0);
            for (ones, twos) in steps {
                let mask = (u16x16::load_array_ref(simd, ones) ^ own[0])
                    | (u16x16::load_array_ref(simd, twos) ^ own[1]);
                let near = mask.count_ones().cast_signed().simd_lt(too_far);
                let (halves, near) = (mask.split(), simd.split_mask16x16(near));
                let (room, mut found) = (listed..listed + STEP, 0);
                let (masks, partners) = (&mut masks[room.clone()], &mut partners[room]);
                for (mask, near) in [(halves.0, near.0), (halves.1, near.1)] {
                    let (kept_masks, kept_numbers) = (mask.compress(near), numbers.compress(near));
                    kept_masks.store_slice(&mut masks[found..][..8]);
                    kept_numbers.store_slice(&mut partners[found..][..8]);
                    found += (near.to_bitmask() as u8).count_ones() as usize;
                    numbers += 8;
                }
                listed += found;
            }
            *end = listed;
        }
    }

    #[simd]
    fn add_weights<S: Simd, const LINEAR: bool>(&mut self, simd: S, terms: &Terms) {
        let sums: &mut [Lanes] = &mut self.sums.as_chunks_mut().0[..MASKS];
        for &mask in &self.near_masks {
            sums[mask] = [0; LANES];
        }
        let [own, partner, code] = [&terms.own, &terms.partner, &terms.code]
            .map(|terms| -> &[Lanes] { terms.as_chunks().0 });
        let alike = i32x8::splat(simd, self.study.samples as i32);
        let mut start = 0;
        for ((&end, own), partner) in self.ends.iter().zip(own).zip(partner) {
            let (own, partner) = (load(simd, own), load(simd, partner));
            for (&other, &mask) in self.partners[start..end]
                .iter()
                .zip(&self.masks[start..end])
            {
                let (code, sum) = (
                    load(simd, &code[usize::from(other)]),
                    &mut sums[usize::from(mask)],
                );
                let before = load(simd, sum);
                for at in 0..VECTORS {
                    let weight = if LINEAR {
                        partner[at] * code[at]
                    } else {
                        (code[at] >> CLASS_BITS)
                            + (partner[at].simd_eq(code[at]).to_vector() & alike)
                    };
                    (own[at] + weight + before[at]).store_slice(&mut sum[8 * at..][..8]);
                }
            }
            start = end;
        }
    }

    /// A gene's GPAS is the weight of the pairs that differ in it, and otherwise in deleted genes
    /// alone. Each deletion so adds the masks that hold both that gene and the one just deleted.
    #[simd]
    fn delete_genes<S: Simd>(&self, _: S, draws: &mut [Draw]) {
        let sums: &[Lanes] = &self.sums.as_chunks().0[..MASKS];
        let (step, offset) = self.step_and_offset;
        let weigh = |lane: usize, with: u16, among: u16| {
            let mut sum = &sums[usize::from(with)];
            let (mut reduced, mut pairs, mut subset) = (sum[lane], sum[LANES - 1], among);
            while subset != 0 {
                sum = &sums[usize::from(with | subset)];
                (reduced, pairs) = (reduced + sum[lane], pairs + sum[LANES - 1]);
                subset = (subset - 1) & among;
            }
            step * i64::from(reduced) + offset * i64::from(pairs)
        };
        let drawn = (1 << draws[0].genes().len()) - 1;
        let mut all = [Deletions::default(); LABELLINGS_PER_PASS];
        // The labellings take each step in turn, which gives the processor independent work.
        for made in 0..self.depth as u32 {
            for (lane, deletions) in all.iter_mut().enumerate().take(draws.len()) {
                let Deletions { earlier, last, .. } = *deletions;
                if (earlier | last).count_ones() != made {
                    continue;
                }
                let mut least_useful = LeastUseful::NONE;
                for position in ones((drawn ^ earlier ^ last).into()) {
                    deletions.gpas[position] += weigh(lane, 1 << position | last, earlier);
                    least_useful.offer(position, deletions.gpas[position]);
                }
                if let Some(position) = least_useful.position() {
                    (deletions.earlier, deletions.last) = (earlier | last, 1 << position);
                }
            }
        }
        for (lane, (draw, deletions)) in draws.iter_mut().zip(&all).enumerate() {
            let deleted = deletions.earlier | deletions.last;
            draw.keep(drawn ^ deleted);
            if deleted.count_ones() != self.depth as u32 {
                draw.score = weigh(lane, 0, deleted).into();
            }
        }
    }
}

/// Where one labelling's deletions stand. Genes are bits, by their position in the whole draw.
#[derive(Clone, Copy, Default)]
struct Deletions {
    earlier: u16,
    last: u16,
    gpas: [i64; u16::BITS as usize],
}

#[inline(always)]
fn load<S: Simd>(simd: S, lanes: &Lanes) -> [i32x8<S>; VECTORS] {
    let mut vectors = [i32x8::splat(simd, 0); VECTORS];
    for (vector, lanes) in vectors.iter_mut().zip(lanes.as_chunks().0) {
        *vector = i32x8::load_array_ref(simd, lanes);
    }
    vectors
}
