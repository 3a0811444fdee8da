//! The kernel for few samples: per gene, one bit per sample pair, set where their states differ.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use super::elimination::{Draw, MAX_GENES, Scorer, eliminate};
use super::study::Study;
use crate::{Job, Result, ensure, memory};

/// Sums of weights, shifted to hold a position, stay inside i64 up to here.
pub const MAX_SAMPLES: usize = 3000;
const POSITION_BITS: u32 = 4;
const WORDS: usize = 8;
/// A group of draws has about this many lines per position, and so fits the first-level cache.
const GROUP_LINES: usize = 48;

/// One cache line.
#[derive(Debug, Clone, Copy, Default)]
#[repr(align(64))]
struct Line([i64; WORDS]);

/// The bits of every gene. Each word holds pairs of one weight only.
pub struct PairBits<'a> {
    study: &'a Study<'a>,
    bits: Vec<Line>,
    /// The weight of each word of a gene.
    weights: Vec<Line>,
}

impl<'a> PairBits<'a> {
    pub fn new(study: &'a Study, job: &Job) -> Result<Self> {
        ensure!(
            study.order.len() <= MAX_SAMPLES,
            "too many samples for pair bitsets"
        );
        let by_word: Vec<i64> = pair_types(&study.classes)
            .flat_map(|(first, second, words)| {
                std::iter::repeat_n(study.weights.pair(first, second) as i64, words)
            })
            .collect();
        let mut weights = vec![Line::default(); by_word.len().div_ceil(WORDS)];
        store(&by_word, &mut weights);

        let lines = study.states.len().saturating_mul(weights.len());
        let mut bits = memory::filled(lines, Line::default(), "the pair bitsets")?;
        bits.par_chunks_exact_mut(weights.len())
            .enumerate()
            .with_min_len(64)
            .try_for_each_init(Mismatches::default, |mismatches, (gene, lines)| {
                store(mismatches.of(study, gene), lines);
                job.check()
            })?;
        Ok(Self {
            study,
            bits,
            weights,
        })
    }

    /// The bytes that one gene takes.
    pub fn bytes_per_gene(study: &Study) -> usize {
        let words: usize = pair_types(&study.classes).map(|(_, _, words)| words).sum();
        words.div_ceil(WORDS) * size_of::<Line>()
    }

    pub fn eliminate_all(&self, level: Level, draws: &mut [Draw]) {
        let group = (GROUP_LINES / self.weights.len()).max(1);
        dispatch!(level, simd => {
            for group in draws.chunks_mut(group) {
                eliminate(group, &mut Vectorised { simd, table: self });
            }
        });
    }

    #[inline(always)]
    fn gene(&self, gene: u32) -> &[Line] {
        &self.bits[gene as usize * self.weights.len()..][..self.weights.len()]
    }
}

/// Each pair of classes, with the words that its sample pairs fill.
fn pair_types(classes: &[Range<usize>]) -> impl Iterator<Item = (usize, usize, usize)> {
    (0..classes.len()).flat_map(move |first| {
        (first..classes.len()).map(move |second| {
            let (a, b) = (classes[first].len(), classes[second].len());
            let pairs = if first == second {
                a * (a - 1) / 2
            } else {
                a * b
            };
            (first, second, pairs.div_ceil(64))
        })
    })
}

fn store(words: &[i64], lines: &mut [Line]) {
    for (line, words) in lines.iter_mut().zip(words.chunks(WORDS)) {
        line.0[..words.len()].copy_from_slice(words);
    }
}

/// Scratch space in which one gene's bits are laid out.
#[derive(Default)]
struct Mismatches {
    states: Vec<u8>,
    /// For each run of up to 64 samples in a class: for each state, the samples not in it.
    others: Vec<[u64; 3]>,
    words: Vec<i64>,
}

impl Mismatches {
    fn of(&mut self, study: &Study, gene: usize) -> &[i64] {
        self.states.clear();
        self.states.extend(study.grouped(gene));
        self.words.clear();
        for (first, second, _) in pair_types(&study.classes) {
            let columns = &self.states[study.classes[second].clone()];
            self.others.clear();
            self.others.extend(columns.chunks(64).map(other_states));
            let (mut pending, mut used) = (0u128, 0);
            for (row, &state) in self.states[study.classes[first].clone()].iter().enumerate() {
                let partners = if first == second { row } else { columns.len() };
                for (others, start) in self.others.iter().zip((0..partners).step_by(64)) {
                    let count = (partners - start).min(64);
                    let bits = others[usize::from(state)] & (u64::MAX >> (64 - count));
                    pending |= u128::from(bits) << used;
                    used += count;
                    if used >= 64 {
                        self.words.push(pending as i64);
                        (pending, used) = (pending >> 64, used - 64);
                    }
                }
            }
            if used > 0 {
                self.words.push(pending as i64);
            }
        }
        &self.words
    }
}

fn other_states(states: &[u8]) -> [u64; 3] {
    let (mut ones, mut twos) = (0, 0);
    for &state in states.iter().rev() {
        ones = ones << 1 | u64::from(state & 1);
        twos = twos << 1 | u64::from(state >> 1);
    }
    [ones | twos, !ones, !twos]
}

struct Vectorised<'a, S> {
    simd: S,
    table: &'a PairBits<'a>,
}

impl<S: Simd> Vectorised<'_, S> {
    #[inline(always)]
    fn load(&self, line: &Line, lane: usize) -> S::i64s {
        S::i64s::from_slice(self.simd, &line.0[lane..lane + S::i64s::LEN])
    }

    /// With the number of live genes fixed, every sum stays in a register.
    #[inline(always)]
    fn least_useful_of<const LIVE: usize>(&self, genes: &[u32]) -> Option<usize> {
        let zero = S::i64s::splat(self.simd, 0);
        let weights = &self.table.weights[..];
        let mut bits = [weights; LIVE];
        for position in 0..LIVE {
            bits[position] = &self.table.gene(genes[position])[..weights.len()];
        }
        let mut sums = [zero; LIVE];
        for (line, weight) in weights.iter().enumerate() {
            for lane in (0..WORDS).step_by(S::i64s::LEN) {
                let (mut one_or_more, mut two_or_more) = (zero, zero);
                for bits in &bits {
                    let mismatch = self.load(&bits[line], lane);
                    two_or_more |= one_or_more & mismatch;
                    one_or_more |= mismatch;
                }
                for position in 0..LIVE {
                    // A pair changes cell when a gene is deleted only if that gene is its sole mismatch.
                    let sole = self.load(&bits[position][line], lane) & !two_or_more;
                    sums[position] += sole.count_ones() * self.load(weight, lane);
                }
            }
        }
        // The low bits break ties towards the first position, and keep a score of 0 non-negative.
        let mut best = -1;
        for (position, sum) in sums.iter().enumerate() {
            best = best.max(sum.reduce_sum() << POSITION_BITS | (MAX_GENES - position) as i64);
        }
        (best >= 0).then_some(MAX_GENES - (best & ((1 << POSITION_BITS) - 1)) as usize)
    }
}

impl<S: Simd> Scorer for Vectorised<'_, S> {
    #[inline(always)]
    fn least_useful(&mut self, genes: &[u32]) -> Option<usize> {
        macro_rules! by_live_genes {
            ($($live:literal)+) => {
                match genes.len() {
                    $($live => self.least_useful_of::<$live>(genes),)+
                    _ => None,
                }
            };
        }
        by_live_genes!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)
    }

    /// All pairs together weigh 0, so those that share a cell weigh minus those that do not.
    #[inline(always)]
    fn finish(&mut self, genes: &[u32]) -> f64 {
        let mut apart = S::i64s::splat(self.simd, 0);
        for (line, weight) in self.table.weights.iter().enumerate() {
            for lane in (0..WORDS).step_by(S::i64s::LEN) {
                let mut mismatch = S::i64s::splat(self.simd, 0);
                for &gene in genes {
                    mismatch |= self.load(&self.table.gene(gene)[line], lane);
                }
                apart += mismatch.count_ones() * self.load(weight, lane);
            }
        }
        self.table.study.weights.scaled(-apart.reduce_sum() as f64)
    }
}
