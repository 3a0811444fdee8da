//! The kernel for one labelling of few samples: per gene, one bit per sample pair, set where their states differ.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use super::draw::{Draw, LeastUseful, MAX_NARROW_SUM};
use super::study::Study;
use super::weights::Weights;
use crate::{Job, Result, ensure, memory};

const WORDS: usize = 8;
/// A group of draws has about this many lines per position, and so fits the first-level cache.
const GROUP_LINES: usize = 48;

/// One cache line.
#[derive(Debug, Clone, Copy, Default)]
#[repr(align(64))]
struct Line([i64; WORDS]);

/// The bits of every gene. Each word holds pairs of one weight only.
pub struct PairBits {
    bits: Vec<Line>,
    /// The weight of each word of a gene.
    weights: Vec<Line>,
}

impl PairBits {
    /// Whether no sum can overflow.
    pub fn can_weigh(weights: &Weights) -> bool {
        weights.largest_sum(|first, second| weights.pair(first, second)) <= MAX_NARROW_SUM
    }

    pub fn new(study: &Study, run: usize, job: &Job) -> Result<Self> {
        ensure!(
            Self::can_weigh(&study.weights),
            "too many samples for pair bitsets"
        );
        let by_word: Vec<i64> = (study.weights.pair_types())
            .flat_map(|(first, second, pairs)| {
                std::iter::repeat_n(study.weights.pair(first, second) as i64, pairs.div_ceil(64))
            })
            .collect();
        let mut weights = vec![Line::default(); by_word.len().div_ceil(WORDS)];
        store(&by_word, &mut weights);

        let order = Study::by_class(study.labellings.row(run));
        let classes = study.class_ranges();
        let lines = study.states.len().saturating_mul(weights.len());
        let mut bits = memory::filled(lines, Line::default(), "the pair bitsets")?;
        bits.par_chunks_exact_mut(weights.len())
            .enumerate()
            .with_min_len(64)
            .try_for_each_init(Mismatches::default, |mismatches, (gene, lines)| {
                let states = study.states_in(gene, &order);
                store(mismatches.of(states, &classes, &study.weights), lines);
                job.check()
            })?;
        Ok(Self { bits, weights })
    }

    /// The bytes that one gene takes.
    pub fn bytes_per_gene(weights: &Weights) -> usize {
        let types = weights.pair_types();
        let words: usize = types.map(|(_, _, pairs)| pairs.div_ceil(64)).sum();
        words.div_ceil(WORDS) * size_of::<Line>()
    }

    pub fn eliminate_all(&self, level: Level, draws: &mut [Draw]) {
        let group = (GROUP_LINES / self.weights.len()).max(1);
        dispatch!(level, simd => {
            for group in draws.chunks_mut(group) {
                Vectorised { simd, table: self }.eliminate(group);
            }
        });
    }

    #[inline(always)]
    fn gene(&self, gene: u32) -> &[Line] {
        &self.bits[gene as usize * self.weights.len()..][..self.weights.len()]
    }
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
    fn of(
        &mut self,
        states: impl Iterator<Item = u8>,
        classes: &[Range<usize>],
        weights: &Weights,
    ) -> &[i64] {
        self.states.clear();
        self.states.extend(states);
        self.words.clear();
        for (first, second, _) in weights.pair_types() {
            let columns = &self.states[classes[second].clone()];
            self.others.clear();
            self.others.extend(columns.chunks(64).map(other_states));
            let (mut pending, mut used) = (0u128, 0);
            for (row, &state) in self.states[classes[first].clone()].iter().enumerate() {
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
    table: &'a PairBits,
}

impl<S: Simd> Vectorised<'_, S> {
    /// The draws are of one size and take their steps in turn. Each step waits on the one before,
    /// so this gives the processor other work in the meantime.
    #[inline(always)]
    fn eliminate(&self, draws: &mut [Draw]) {
        for live in (1..=draws[0].genes().len()).rev() {
            for draw in draws.iter_mut().filter(|draw| draw.genes().len() == live) {
                if let Some(position) = self.least_useful(draw.genes()) {
                    draw.remove(position);
                }
            }
        }
        for draw in draws {
            draw.score = self.score(draw.genes()).into();
        }
    }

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
        let mut least_useful = LeastUseful::NONE;
        for (position, sum) in sums.iter().enumerate() {
            least_useful.offer(position, sum.reduce_sum());
        }
        least_useful.position()
    }

    #[inline(always)]
    fn least_useful(&self, genes: &[u32]) -> Option<usize> {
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
    fn score(&self, genes: &[u32]) -> i64 {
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
        -apart.reduce_sum()
    }
}
