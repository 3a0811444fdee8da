//! The last deletions of a draw, on a table of counters with a cell for every profile.
//!
//! Each vector lane holds a draw and labelling of its own. Deleting the gene at one position folds
//! the same cells together in every lane, whichever gene that is.

use std::hint::select_unpredictable;
use std::mem::swap;

use fearless_simd::prelude::*;
use fearless_simd::{i16x16, mask32x8, u32x8};
use fearless_simd_macros::simd;

use super::draw::Draw;
use super::study::SortedStudy;
use crate::Result;
use crate::memory::Aligned;

pub const LANES: usize = 8;
type Lanes = [u32; LANES];

pub fn zeros(len: usize) -> Result<Aligned<u32>> {
    Aligned::zeros(len, "the table of profiles")
}

/// For each sample of a labelling, where its plane starts within a cell, and what it adds there.
struct Counters {
    starts: Vec<u32>,
    packed: Vec<u32>,
}

impl Counters {
    fn new(study: &SortedStudy, labels: &[u8]) -> Self {
        let of_class = |&class: &u8| study.weights.packed(class.into());
        let (mut starts, packed): (Vec<_>, _) = (labels.iter().map(of_class))
            .map(|(plane, packed)| ((plane * LANES) as u32, packed))
            .unzip();
        starts.resize(study.padded, 0);
        Self { starts, packed }
    }
}

/// One thread's tables, each of cells × planes × lanes.
pub struct Dense<'a> {
    study: &'a SortedStudy<'a>,
    /// The genes that a draw has left when it comes here.
    pub genes: usize,
    labellings: Vec<Counters>,
    diagonal: i128,
    cell_of_sample: Aligned<u32>,
    table: Aligned<u32>,
    /// The table after the deletions so far, after one more, and after the best one tried.
    thinned: Aligned<u32>,
    trial: Aligned<u32>,
    best: Aligned<u32>,
}

impl<'a> Dense<'a> {
    pub fn new(study: &'a SortedStudy, genes: usize) -> Result<Self> {
        let len = 3usize.pow(genes as u32) * study.weights.planes() * LANES;
        Ok(Self {
            study,
            genes,
            labellings: study
                .labellings
                .iter()
                .map(|labels| Counters::new(study, labels))
                .collect(),
            diagonal: study.weights.diagonal(),
            cell_of_sample: zeros(study.padded)?,
            table: zeros(len)?,
            thinned: zeros(len / 3)?,
            trial: zeros(len / 3)?,
            best: zeros(len / 3)?,
        })
    }

    /// Ends the draws that have not stopped earlier. They take the study's labellings in rotation.
    #[inline(always)]
    pub fn finish<S: Simd>(&mut self, simd: S, draws: &mut [Draw]) {
        let runs = (0..self.labellings.len()).cycle();
        let genes = self.genes;
        let mut waiting = (draws.iter_mut().zip(runs))
            .filter(|(draw, _)| draw.genes().len() == genes)
            .peekable();
        let mut lanes = Vec::with_capacity(LANES);
        while waiting.peek().is_some() {
            self.table.fill(0);
            for (lane, (draw, run)) in waiting.by_ref().take(LANES).enumerate() {
                count_samples(simd, self, lane, draw.genes(), run);
                lanes.push(draw);
            }
            eliminate(simd, self, &mut lanes);
            lanes.clear();
        }
    }

    /// Each lane's score, as [`within_cells`](super::weights::Weights::within_cells) gives it.
    #[inline(always)]
    fn scores<S: Simd>(&self, simd: S, table: &[u32]) -> [i128; LANES] {
        let zero = [u32x8::splat(simd, 0); 2];
        // With the number of planes fixed, every sum stays in a register.
        let is_small = self.study.weights.largest_count() <= i16::MAX.into();
        match (self.study.weights.planes(), is_small) {
            (1, true) => self.scores_of::<S, true>(simd, table, &mut [zero; 1]),
            (2, true) => self.scores_of::<S, true>(simd, table, &mut [zero; 2]),
            (3, true) => self.scores_of::<S, true>(simd, table, &mut [zero; 3]),
            (planes, true) => self.scores_of::<S, true>(simd, table, &mut vec![zero; planes]),
            (planes, false) => self.scores_of::<S, false>(simd, table, &mut vec![zero; planes]),
        }
    }

    #[inline(always)]
    fn scores_of<S: Simd, const SMALL: bool>(
        &self,
        simd: S,
        table: &[u32],
        with_total: &mut [[u32x8<S>; 2]],
    ) -> [i128; LANES] {
        let zero = u32x8::splat(simd, 0);
        let mut squares = zero;
        for cell in table.as_chunks().0.chunks_exact(with_total.len()) {
            let mut packed_total = zero;
            for plane in cell {
                packed_total += load(simd, plane);
            }
            // The mask changes nothing, but lets the compiler drop the products with its high half.
            let total = dot::<S, SMALL>(packed_total, u32x8::splat(simd, 1 << 16 | 1)) & 0xffff;
            for (plane, sums) in cell.iter().zip(with_total.iter_mut()) {
                let packed = load(simd, plane);
                squares += dot::<S, SMALL>(packed, packed);
                sums[0] += dot::<S, SMALL>(packed, total);
                sums[1] += dot::<S, SMALL>(packed, total << 16);
            }
        }
        let mut scores = [0; LANES];
        for (lane, score) in scores.iter_mut().enumerate() {
            let sums = with_total.iter().map(|[low, high]| [low[lane], high[lane]]);
            *score = self.study.weights.within_cells(squares[lane], sums);
        }
        scores
    }
}

#[simd]
fn count_samples<S: Simd>(simd: S, dense: &mut Dense, lane: usize, genes: &[u32], run: usize) {
    let (places, counters) = (&mut dense.cell_of_sample[..], &dense.labellings[run]);
    dense.study.number_cells(simd, genes, places);
    let width = (dense.study.weights.planes() * LANES) as u32;
    for (places, starts) in (places.as_chunks_mut().0.iter_mut()).zip(counters.starts.as_chunks().0)
    {
        (load(simd, places) * width + load(simd, starts)).store_array(places);
    }
    let table = &mut dense.table[lane..];
    for (&place, packed) in places.iter().zip(&counters.packed) {
        table[place as usize] += packed;
    }
}

#[simd]
fn eliminate<S: Simd>(simd: S, dense: &mut Dense, draws: &mut [&mut Draw]) {
    let mut len = dense.table.len();
    let mut scores = dense.scores(simd, &dense.table);
    for live in (1..=dense.genes).rev() {
        // A GPAS of 0 deletes too.
        let mut highest = scores.map(|score| score - 1);
        let mut chosen = [live; LANES];
        let mut stride = dense.study.weights.planes();
        for position in 0..live {
            let table = if live == dense.genes {
                &dense.table
            } else {
                &dense.thinned
            };
            fold(simd, &table[..len], stride, &mut dense.trial);
            let without = dense.scores(simd, &dense.trial[..len / 3]);
            let mut improved = 0;
            for lane in 0..LANES {
                let is_higher = without[lane] > highest[lane];
                highest[lane] = select_unpredictable(is_higher, without[lane], highest[lane]);
                chosen[lane] = select_unpredictable(is_higher, position, chosen[lane]);
                improved |= u64::from(is_higher) << lane;
            }
            if position == 0 {
                swap(&mut dense.trial, &mut dense.best);
            } else {
                copy_lanes(simd, improved, &dense.trial[..len / 3], &mut dense.best);
            }
            stride *= 3;
        }
        for (lane, draw) in draws.iter_mut().enumerate() {
            if draw.genes().len() == live && chosen[lane] < live {
                draw.remove(chosen[lane]);
                scores[lane] = highest[lane];
            }
        }
        swap(&mut dense.thinned, &mut dense.best);
        len /= 3;
    }
    for (draw, score) in draws.iter_mut().zip(scores) {
        draw.score = (score - dense.diagonal) / 2;
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, lanes: &Lanes) -> u32x8<S> {
    u32x8::load_array_ref(simd, lanes)
}

/// The dot product of two pairs of counters. The instruction for it takes only `SMALL`, signed ones.
#[inline(always)]
fn dot<S: Simd, const SMALL: bool>(a: u32x8<S>, b: u32x8<S>) -> u32x8<S> {
    if SMALL {
        let (a, b): (i16x16<S>, i16x16<S>) = (a.bitcast(), b.bitcast());
        a.pairwise_dot_product(b).bitcast()
    } else {
        (a & 0xffff) * (b & 0xffff) + (a >> 16) * (b >> 16)
    }
}

/// Adds up each three runs of `stride` vectors.
#[inline(always)]
fn fold<S: Simd>(simd: S, table: &[u32], stride: usize, folded: &mut [u32]) {
    let (mut table, mut folded): (&[Lanes], _) = (table.as_chunks().0, folded.as_chunks_mut().0);
    while let Some((block, rest)) = table.split_at_checked(3 * stride) {
        let (a, others) = block.split_at(stride);
        let (b, c) = (&others[..stride], &others[stride..][..stride]);
        let sums = &mut folded[..stride];
        for at in 0..stride {
            let sum = load(simd, &a[at]) + load(simd, &b[at]) + load(simd, &c[at]);
            sum.store_array(&mut sums[at]);
        }
        (table, folded) = (rest, &mut folded[stride..]);
    }
}

/// Copies the lanes whose bit is set.
#[inline(always)]
fn copy_lanes<S: Simd>(simd: S, lanes: u64, source: &[u32], target: &mut [u32]) {
    let lanes = mask32x8::from_bitmask(simd, lanes);
    for (target, source) in (target.as_chunks_mut().0.iter_mut()).zip(source.as_chunks().0) {
        let kept = load(simd, target);
        let copied = lanes.select(load(simd, source), kept);
        copied.store_array(target);
    }
}
