//! The kernels behind one interface.

use std::ops::Range;

use fearless_simd::{Level, dispatch};

use super::dense::Dense;
use super::draw::Draw;
use super::near_pairs::{NearPairs, Terms};
use super::neighbours::Neighbours;
use super::pair_bits::PairBits;
use super::study::{SortedStudy, Study};
use crate::{Job, Result};

/// A way to compute GPAS. Those with a depth make that many deletions, and leave the rest to a
/// dense table.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kernel {
    /// One labelling, with a bit per sample pair: quadratic in the samples.
    PairBits,
    /// One labelling, with a sparse table of profiles: linear in the samples.
    Neighbours(usize),
    /// Many labellings at once, with a list of the sample pairs that differ in few genes.
    NearPairs(usize),
}

/// What a kernel computes once for its labellings, and every thread reads.
pub(super) enum Prepared<'a> {
    PairBits(PairBits),
    Neighbours(usize, SortedStudy<'a>),
    NearPairs(usize, SortedStudy<'a>, Vec<Terms>),
}

/// One thread's share of a kernel.
pub(super) enum Worker<'a> {
    PairBits(&'a PairBits),
    Neighbours(Neighbours<'a>, Box<Dense<'a>>),
    NearPairs(NearPairs<'a>, Box<Dense<'a>>),
}

impl<'a> Prepared<'a> {
    /// `runs` is one labelling, unless the kernel serves many.
    pub fn new(study: &'a Study, runs: Range<usize>, kernel: Kernel, job: &Job) -> Result<Self> {
        Ok(match kernel {
            Kernel::PairBits => Self::PairBits(PairBits::new(study, runs.start, job)?),
            Kernel::Neighbours(depth) => {
                Self::Neighbours(depth, SortedStudy::new(study, runs, job)?)
            }
            Kernel::NearPairs(depth) => {
                let sorted = SortedStudy::new(study, runs, job)?;
                let terms = Terms::of(&sorted)?;
                Self::NearPairs(depth, sorted, terms)
            }
        })
    }

    pub fn worker(&self, draw_size: usize) -> Result<Worker<'_>> {
        let dense = |study, depth| Dense::new(study, draw_size.saturating_sub(depth)).map(Box::new);
        Ok(match self {
            Self::PairBits(bits) => Worker::PairBits(bits),
            Self::Neighbours(depth, study) => {
                Worker::Neighbours(Neighbours::new(study, draw_size)?, dense(study, *depth)?)
            }
            Self::NearPairs(depth, study, terms) => Worker::NearPairs(
                NearPairs::new(study, terms, draw_size, draw_size.min(*depth))?,
                dense(study, *depth)?,
            ),
        })
    }
}

impl Worker<'_> {
    /// `draws` holds each draw once for each of the `runs` labellings.
    pub fn eliminate_all(&mut self, level: Level, draws: &mut [Draw], runs: usize) {
        match self {
            Self::PairBits(bits) => bits.eliminate_all(level, draws),
            Self::Neighbours(neighbours, dense) => dispatch!(level, simd => {
                for draw in draws.iter_mut() {
                    neighbours.thin(simd, draw, dense.genes);
                }
                dense.finish(simd, draws);
            }),
            Self::NearPairs(pairs, dense) => dispatch!(level, simd => {
                for copies in draws.chunks_mut(runs) {
                    pairs.thin(simd, copies);
                }
                dense.finish(simd, draws);
            }),
        }
    }
}
