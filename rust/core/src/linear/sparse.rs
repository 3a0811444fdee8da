//! A run of genes of a sparse table. The zeros of a model row are all clipped alike, so the sums
//! start from a table of zeros, and each stored value corrects them.

use std::ops::Range;

use fearless_simd::{f64x8, prelude::*};

use super::equations::Sums;
use super::{Bounds, Depths, Genes, LANES, Model};
use crate::{Job, Result, ensure};

/// The sums of a task's genes over one model row stay in the cache.
const MAX_GENES_PER_TASK: usize = 1024;
const MAX_SUMS_PER_TASK: usize = 1 << 20;

pub fn genes_per_task(model: &Model) -> usize {
    let fitting = MAX_SUMS_PER_TASK / model.rows().len();
    fitting.clamp(1, MAX_GENES_PER_TASK).next_multiple_of(LANES)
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
            let place = |gene| ends[0] + columns.partition_point(|&at| (at as usize) < gene);
            place(genes.start)..place(genes.end)
        };
        Self {
            table,
            spans: table.starts.windows(2).map(span).collect(),
            genes,
            depths,
        }
    }

    /// Makes the sums that clipping does not change.
    #[inline(always)]
    pub fn count<S: Simd>(
        &self,
        simd: S,
        model: &Model,
        sums: &mut Vec<Sums<S>>,
        job: &Job,
    ) -> Result<()> {
        sums.clear();
        for first in self.genes.clone().step_by(LANES) {
            job.check()?;
            for row in model.rows() {
                let mut total = Sums::zero(simd);
                total.count += row.places.len() as f64;
                if let Some(depths) = self.depths {
                    let means = depths.means(simd, first);
                    for &sample in &model.order()[row.places.clone()] {
                        total.weight += depths.weight(sample, means);
                    }
                } else {
                    total.weight = total.count;
                }
                sums.push(total);
            }
        }
        self.for_each_value(model, |at, lane, value, weight| {
            let sums = &mut sums[at];
            if value.is_nan() {
                sums.count[lane] -= 1.0;
                sums.weight[lane] = (sums.weight[lane] - weight) * sums.count[lane].min(1.0);
            } else {
                sums.plain[lane] += value;
            }
        });
        Ok(())
    }

    /// Visits each stored value with the place of its sums, its lane there, and its weight.
    #[inline(always)]
    fn for_each_value(&self, model: &Model, mut visit: impl FnMut(usize, usize, f64, f64)) {
        let rows = model.rows();
        for (number, row) in rows.iter().enumerate() {
            for &sample in &model.order()[row.places.clone()] {
                for at in self.spans[sample].clone() {
                    let gene = self.table.columns[at] as usize;
                    let weight = (self.depths)
                        .map_or(1.0, |depths| depths.weight(sample, depths.means[gene]));
                    let offset = gene - self.genes.start;
                    let place = offset / LANES * rows.len() + number;
                    visit(place, offset % LANES, self.table.value(at), weight);
                }
            }
        }
    }
}

impl<S: Simd> Genes<S> for SparseGenes<'_> {
    #[inline(always)]
    fn add_up(&self, model: &Model, bounds: &[Bounds<S>], sums: &mut [Sums<S>]) {
        let mut zeros = Vec::with_capacity(sums.len());
        for (sums, bounds) in sums.iter_mut().zip(bounds) {
            let zero = bounds.clip(f64x8::splat(sums.weight.simd, 0.0));
            sums.linear = sums.weight * zero;
            sums.squares = sums.linear * zero;
            zeros.push(zero);
        }
        self.for_each_value(model, |at, lane, value, weight| {
            if !value.is_nan() {
                let (bounds, zero) = (&bounds[at], zeros[at][lane]);
                let value = value.max(bounds.lower[lane]).min(bounds.upper[lane]);
                let change = weight * (value - zero);
                sums[at].linear[lane] += change;
                sums[at].squares[lane] += change * (value + zero);
            }
        });
    }
}
