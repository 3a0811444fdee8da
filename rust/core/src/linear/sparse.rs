//! A run of genes of a sparse table. The sums start from a table of zeros, and each stored value
//! corrects them. Clipping moves all the zeros of a model row alike.

use std::ops::Range;

use fearless_simd::{f64x8, prelude::*};

use super::equations::Sums;
use super::{Bounds, Depths, Genes, LANES, Model};
use crate::{Job, Result, ensure};

/// The running sums of this many genes stay in the cache.
const MAX_GENES_PER_TASK: usize = 12_000;
const MAX_SUMS_PER_TASK: usize = 1 << 20;
/// Scales that agree but for these last bits, so to about 1%, are summarised together.
const SCALE_BITS: u32 = 46;

/// Each task must find its part of every sample, so there are few. No sum depends on their number.
pub fn genes_per_task(genes: usize, model: &Model) -> usize {
    let most = (MAX_SUMS_PER_TASK / model.rows().len()).clamp(1, MAX_GENES_PER_TASK);
    let tasks = (genes.div_ceil(most)).next_multiple_of(rayon::current_num_threads());
    genes.div_ceil(tasks.max(1)).max(1).next_multiple_of(LANES)
}

/// The stored values of a sparse table.
#[derive(Debug, Clone, Copy)]
pub enum Stored<'a> {
    /// In single precision.
    F32(&'a [f32]),
    /// In double precision.
    F64(&'a [f64]),
}

/// Samples × genes in compressed rows, each in the order of its genes.
#[derive(Debug, Clone, Copy)]
pub struct SparseTable<'a> {
    starts: &'a [usize],
    columns: &'a [i32],
    values: Stored<'a>,
    genes: usize,
}

impl<'a> SparseTable<'a> {
    /// Checks that the arrays fit each other.
    pub fn new(
        starts: &'a [usize],
        columns: &'a [i32],
        values: Stored<'a>,
        genes: usize,
    ) -> Result<Self> {
        let stored = match values {
            Stored::F32(values) => values.len(),
            Stored::F64(values) => values.len(),
        };
        ensure!(
            starts.is_sorted() && starts.last() == Some(&stored) && columns.len() == stored,
            "the arrays of the sparse table do not fit each other"
        );
        Ok(Self {
            starts,
            columns,
            values,
            genes,
        })
    }

    pub(super) fn genes(&self) -> usize {
        self.genes
    }

    pub(super) fn samples(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline(always)]
    fn value(&self, at: usize) -> f64 {
        match self.values {
            Stored::F32(values) => f64::from(values[at]),
            Stored::F64(values) => values[at],
        }
    }
}

pub struct SparseGenes<'a> {
    table: SparseTable<'a>,
    genes: Range<usize>,
    /// For each sample, where its values of these genes are stored.
    spans: Vec<Range<usize>>,
    depths: Option<Depths<'a>>,
}

impl<'a> SparseGenes<'a> {
    pub fn new(table: SparseTable<'a>, genes: Range<usize>, depths: Option<Depths<'a>>) -> Self {
        let span = |ends: &[usize]| {
            let columns = &table.columns[ends[0]..ends[1]];
            let place = |gene| match gene {
                0 => ends[0],
                _ if gene == table.genes => ends[1],
                _ => ends[0] + columns.partition_point(|&at| (at as usize) < gene),
            };
            place(genes.start)..place(genes.end)
        };
        Self {
            table,
            spans: table.starts.windows(2).map(span).collect(),
            genes,
            depths,
        }
    }

    /// Makes the sums of the values as they are.
    #[inline(always)]
    pub fn sum<S: Simd>(
        &self,
        simd: S,
        model: &Model,
        sums: &mut Vec<Sums<S>>,
        job: &Job,
    ) -> Result<()> {
        let rows = model.rows().len();
        sums.resize(self.genes.len().div_ceil(LANES) * rows, Sums::zero(simd));
        for (number, row) in model.rows().iter().enumerate() {
            let samples = &model.order()[row.places.clone()];
            self.sum_zeros(simd, samples, sums[number..].iter_mut().step_by(rows));
            let mut running = vec![[0.0; 3]; self.genes.len()];
            for &sample in samples {
                job.check()?;
                self.for_each_value(sample, |gene, value, weight| {
                    if value.is_nan() {
                        let (sums, lane) = (&mut sums[gene / LANES * rows + number], gene % LANES);
                        sums.count[lane] -= 1.0;
                        sums.weight[lane] =
                            (sums.weight[lane] - weight) * sums.count[lane].min(1.0);
                    } else {
                        let [plain, linear, squares] = &mut running[gene];
                        *plain += value;
                        *linear += weight * value;
                        *squares += weight * value * value;
                    }
                });
            }
            for (gene, running) in running.into_iter().enumerate() {
                let (sums, lane) = (&mut sums[gene / LANES * rows + number], gene % LANES);
                [sums.plain[lane], sums.linear[lane], sums.squares[lane]] = running;
            }
        }
        Ok(())
    }

    /// Counts and weighs all the cells of these samples, for eight genes at a time.
    #[inline(always)]
    fn sum_zeros<'s, S: Simd>(
        &self,
        simd: S,
        samples: &[usize],
        sums: impl Iterator<Item = &'s mut Sums<S>>,
    ) {
        let scales = self.depths.map(|depths| summarised(depths.scales, samples));
        for (first, sums) in self.genes.clone().step_by(LANES).zip(sums) {
            sums.count += samples.len() as f64;
            let (Some(depths), Some(scales)) = (self.depths, &scales) else {
                sums.weight = sums.count;
                continue;
            };
            let means = depths.means(simd, first);
            for &(scale, count) in scales {
                sums.weight += depths.weight(scale, means) * count;
            }
        }
    }

    /// Visits each stored value of a sample, with its gene's place in the run, and its weight.
    #[inline(always)]
    fn for_each_value(&self, sample: usize, mut visit: impl FnMut(usize, f64, f64)) {
        for at in self.spans[sample].clone() {
            let gene = self.table.columns[at] as usize;
            let weight = self.depths.map_or(1.0, |depths| {
                depths.weight(depths.scales[sample], depths.means[gene])
            });
            visit(gene - self.genes.start, self.table.value(at), weight);
        }
    }
}

/// A few scales, with the number of samples that each stands for. Each narrow range gives two, with
/// its mean and variance, so that a sum of weights over them is right to about one part in 10⁷.
fn summarised(scales: &[f64], samples: &[usize]) -> Vec<(f64, f64)> {
    let mut sorted: Vec<f64> = samples.iter().map(|&sample| scales[sample]).collect();
    sorted.retain(|scale| scale.is_finite());
    sorted.sort_unstable_by(f64::total_cmp);
    (sorted.chunk_by(|a, b| a.to_bits() >> SCALE_BITS == b.to_bits() >> SCALE_BITS))
        .flat_map(|near| {
            let count = near.len() as f64;
            let mean = near.iter().sum::<f64>() / count;
            let squares: f64 = near.iter().map(|x| (x - mean) * (x - mean)).sum();
            [-1.0, 1.0].map(|side| (mean + side * (squares / count).sqrt(), count / 2.0))
        })
        .collect()
}

impl<S: Simd> Genes<S> for SparseGenes<'_> {
    #[inline(always)]
    fn sum_clipped(&self, model: &Model, bounds: &[Bounds<S>], sums: &mut [Sums<S>]) {
        let mut zeros = Vec::with_capacity(sums.len());
        for (sums, bounds) in sums.iter_mut().zip(bounds) {
            let zero = bounds.clip(f64x8::splat(sums.weight.simd, 0.0));
            sums.linear = sums.weight * zero;
            sums.squares = sums.linear * zero;
            zeros.push(zero);
        }
        for (number, row) in model.rows().iter().enumerate() {
            for &sample in &model.order()[row.places.clone()] {
                self.for_each_value(sample, |gene, value, weight| {
                    if !value.is_nan() {
                        let (at, lane) = (gene / LANES * model.rows().len() + number, gene % LANES);
                        let (bounds, zero) = (&bounds[at], zeros[at][lane]);
                        let value = value.max(bounds.lower[lane]).min(bounds.upper[lane]);
                        let change = weight * (value - zero);
                        sums[at].linear[lane] += change;
                        sums[at].squares[lane] += change * (value + zero);
                    }
                });
            }
        }
    }
}
