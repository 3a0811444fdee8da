//! The choice between the two kernels.

use fearless_simd::Level;

use super::elimination::Draw;
use super::neighbour_table::{GroupedStates, NeighbourTable};
use super::pair_bits::{self, PairBits};
use super::study::Study;
use crate::{Job, Result};

const MAX_PAIR_BYTES: usize = 256 << 20;

/// A way to compute GPAS.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kernel {
    /// One bit per sample pair: quadratic in the samples, and the faster for a few hundred.
    PairBits,
    /// A table of class counts per profile: linear in the samples.
    NeighbourTable,
}

impl Kernel {
    /// The faster kernel for this study, and a rough time for one draw in nanoseconds.
    pub fn fastest(study: &Study, draw_size: usize, level: Level) -> (Self, f64) {
        let per_gene = PairBits::bytes_per_gene(study);
        let in_all = per_gene.saturating_mul(study.states.len());
        // Both models were fitted on an AMD EPYC. Only speed depends on them.
        let per_byte: f64 = match level {
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Level::Avx512(_) => 0.5,
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Level::Avx2(_) => 2.2,
            _ => 5.0,
        };
        let past_cache = if in_all > 16 << 20 { 0.4 } else { 0.0 };
        let bits = 250.0 + (per_byte + past_cache) * per_gene as f64;
        let planes = study.classes.len().div_ceil(2) as f64;
        let table = planes * (2000.0 + 11.0 * study.order.len() as f64);
        let steps = (draw_size as f64 / 10.0).powi(2);
        if bits < table && in_all <= MAX_PAIR_BYTES && study.order.len() <= pair_bits::MAX_SAMPLES {
            (Self::PairBits, bits * steps)
        } else {
            (Self::NeighbourTable, table * steps)
        }
    }
}

/// What a kernel computes once per study, and every thread reads.
pub(super) enum Prepared<'a> {
    PairBits(PairBits<'a>),
    NeighbourTable(GroupedStates<'a>),
}

/// One thread's share of a kernel.
pub(super) enum Worker<'a> {
    PairBits(&'a PairBits<'a>),
    NeighbourTable(Box<NeighbourTable<'a>>),
}

impl<'a> Prepared<'a> {
    pub fn new(study: &'a Study, kernel: Kernel, job: &Job) -> Result<Self> {
        Ok(match kernel {
            Kernel::PairBits => Self::PairBits(PairBits::new(study, job)?),
            Kernel::NeighbourTable => Self::NeighbourTable(GroupedStates::new(study, job)?),
        })
    }

    pub fn worker(&self, draw_size: usize) -> Result<Worker<'_>> {
        Ok(match self {
            Self::PairBits(bits) => Worker::PairBits(bits),
            Self::NeighbourTable(states) => {
                Worker::NeighbourTable(Box::new(NeighbourTable::new(states, draw_size)?))
            }
        })
    }
}

impl Worker<'_> {
    pub fn eliminate_all(&mut self, level: Level, draws: &mut [Draw]) {
        match self {
            Self::PairBits(bits) => bits.eliminate_all(level, draws),
            Self::NeighbourTable(table) => table.eliminate_all(level, draws),
        }
    }
}
