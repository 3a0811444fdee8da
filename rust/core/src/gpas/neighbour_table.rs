//! The kernel for many samples: a table of class counts with a cell for every profile.
//!
//! While most cells are empty, each sample looks up the one cell per gene whose state in that gene
//! is the next one, cyclically; that meets every pair with a sole mismatch once. When cells are
//! few, the table turns [dense](super::dense).

use std::mem::swap;

use fearless_simd::{Level, Simd, dispatch};
use rayon::prelude::*;

use super::dense::{DenseTable, Scratch, one_sample_of, zeros};
use super::elimination::{Draw, Scorer, eliminate};
use super::study::Study;
use crate::memory::Aligned;
use crate::{Job, Result, memory};

/// Folding beats looking up at this many cells per sample.
const DENSE_CELLS_PER_SAMPLE: usize = 8;

/// Rows of samples are padded to a multiple of this, so that vector loops have no remainder.
const RUN: usize = 64;

/// Each gene's states, class after class.
pub struct GroupedStates<'a> {
    study: &'a Study<'a>,
    states: Vec<u8>,
    padded: usize,
}

impl<'a> GroupedStates<'a> {
    pub fn new(study: &'a Study, job: &Job) -> Result<Self> {
        let padded = study.order.len().next_multiple_of(RUN);
        let mut states = memory::filled(study.states.len() * padded, 0, "the gene states")?;
        let genes = states.par_chunks_exact_mut(padded).enumerate();
        genes.with_min_len(64).try_for_each(|(gene, row)| {
            row.iter_mut()
                .zip(study.grouped(gene))
                .for_each(|(slot, state)| *slot = state);
            job.check()
        })?;
        Ok(Self {
            study,
            states,
            padded,
        })
    }

    #[inline(always)]
    fn gene(&self, gene: u32) -> &[[u8; RUN]] {
        self.states[gene as usize * self.padded..][..self.padded]
            .as_chunks()
            .0
    }
}

/// One thread's tables.
pub struct NeighbourTable<'a> {
    data: &'a GroupedStates<'a>,
    cell_of_sample: Aligned<u32>,
    neighbour_of_sample: Aligned<u32>,
    /// Planes of packed counts, all zero between steps.
    sparse: Vec<Aligned<u32>>,
    most_dense_cells: usize,
    dense: DenseTable,
    /// A(S) of `dense`, once the draw has turned dense.
    dense_score: Option<i128>,
    trial: DenseTable,
    best: DenseTable,
    scratch: Scratch,
}

impl<'a> NeighbourTable<'a> {
    pub fn new(data: &'a GroupedStates, draw_size: usize) -> Result<Self> {
        let (samples, classes) = (data.study.order.len(), data.study.classes.len());
        let cells = 3usize.pow(draw_size as u32);
        let most_dense_cells = cells.min(DENSE_CELLS_PER_SAMPLE * samples);
        let planes = if cells > most_dense_cells {
            classes.div_ceil(2)
        } else {
            0
        };
        Ok(Self {
            data,
            cell_of_sample: zeros(data.padded)?,
            neighbour_of_sample: zeros(data.padded)?,
            sparse: (0..planes)
                .map(|_| zeros(cells.next_power_of_two()))
                .collect::<Result<_>>()?,
            most_dense_cells,
            dense: DenseTable::new(classes, most_dense_cells)?,
            dense_score: None,
            trial: DenseTable::new(classes, most_dense_cells)?,
            best: DenseTable::new(classes, most_dense_cells)?,
            scratch: Scratch::new(classes, most_dense_cells)?,
        })
    }

    pub fn eliminate_all(&mut self, level: Level, draws: &mut [Draw]) {
        dispatch!(level, simd => {
            // The tables serve one draw at a time.
            for draw in draws.chunks_mut(1) {
                eliminate(draw, &mut Vectorised { simd, table: self });
            }
        });
    }

    #[inline(always)]
    fn number_cells(&mut self, genes: &[u32]) {
        for (run, numbers) in self.cell_of_sample.as_chunks_mut().0.iter_mut().enumerate() {
            let mut cells = [0; RUN];
            for &gene in genes.iter().rev() {
                let states = &self.data.gene(gene)[run];
                for sample in 0..RUN {
                    cells[sample] = cells[sample] * 3 + u32::from(states[sample]);
                }
            }
            *numbers = cells;
        }
    }

    #[inline(always)]
    fn least_useful_by_lookup(&mut self, genes: &[u32]) -> Option<usize> {
        self.number_cells(genes);
        let fullest = self.count_samples();
        let (mut least_useful, mut highest) = (None, -1);
        let mut place = 1u32;
        for (position, &gene) in genes.iter().enumerate() {
            let samples = self
                .cell_of_sample
                .iter()
                .zip(self.data.gene(gene).as_flattened());
            for (neighbour, (&cell, &state)) in self.neighbour_of_sample.iter_mut().zip(samples) {
                *neighbour = cell.wrapping_add(if state == 2 {
                    (2 * place).wrapping_neg()
                } else {
                    place
                });
            }
            let gpas = self.weigh_neighbours(fullest);
            if gpas > highest {
                (least_useful, highest) = (Some(position), gpas);
            }
            place *= 3;
        }
        self.clear_samples();
        least_useful
    }

    /// Fills the sparse table, and returns a bound on its largest count.
    #[inline(never)]
    fn count_samples(&mut self) -> usize {
        let mut seen = 0;
        for (class, members) in self.data.study.classes.iter().enumerate() {
            let (plane, one) = (&mut self.sparse[class / 2][..], one_sample_of(class));
            for &cell in &self.cell_of_sample[members.clone()] {
                let count = &mut plane[cell as usize];
                *count += one;
                seen |= *count;
            }
        }
        ((seen | seen >> 16) & 0xffff) as usize
    }

    #[inline(never)]
    fn clear_samples(&mut self) {
        for (class, members) in self.data.study.classes.iter().enumerate() {
            let plane = &mut self.sparse[class / 2][..];
            for &cell in &self.cell_of_sample[members.clone()] {
                plane[cell as usize] = 0;
            }
        }
    }

    /// The weight of the pairs between each sample and its neighbouring cell.
    /// Kept out of the vectorised caller, where it would become slower gathers.
    #[inline(never)]
    fn weigh_neighbours(&self, fullest: usize) -> i128 {
        let study = self.data.study;
        // This many packed counts add up without carrying from one class into the other.
        let safe_run = 0xffff / fullest;
        let mut weight = 0;
        for (class, members) in study.classes.iter().enumerate() {
            for (index, plane) in self.sparse.iter().enumerate() {
                let mut pairs = [0u32; 2];
                for run in self.neighbour_of_sample[members.clone()].chunks(safe_run) {
                    let packed = sum_at(plane, run);
                    pairs = [pairs[0] + (packed & 0xffff), pairs[1] + (packed >> 16)];
                }
                for (other, count) in (2 * index..study.classes.len()).zip(pairs) {
                    weight += study.weights.pair(class, other) * i128::from(count);
                }
            }
        }
        weight
    }

    #[inline(always)]
    fn turn_dense<S: Simd>(&mut self, simd: S, genes: &[u32]) -> i128 {
        self.number_cells(genes);
        self.dense.fill(
            self.data.study,
            &self.cell_of_sample,
            3usize.pow(genes.len() as u32),
        );
        self.dense.score(simd, self.data.study, &mut self.scratch)
    }

    #[inline(always)]
    fn least_useful_by_folding<S: Simd>(&mut self, simd: S, genes: &[u32]) -> Option<usize> {
        let score = match self.dense_score {
            Some(score) => score,
            None => self.turn_dense(simd, genes),
        };
        let (mut least_useful, mut highest) = (None, score - 1);
        for position in 0..genes.len() {
            self.trial.fold(simd, &self.dense, position);
            let without = self.trial.score(simd, self.data.study, &mut self.scratch);
            if without > highest {
                (least_useful, highest) = (Some(position), without);
                swap(&mut self.trial, &mut self.best);
            }
        }
        swap(&mut self.dense, &mut self.best);
        self.dense_score = Some(highest.max(score));
        least_useful
    }

    /// A(S) of a set that stopped while its table was still sparse.
    fn score_by_lookup(&mut self, genes: &[u32]) -> i128 {
        let study = self.data.study;
        self.number_cells(genes);
        let fullest = self.count_samples();
        self.neighbour_of_sample
            .copy_from_slice(&self.cell_of_sample);
        let both_ways = self.weigh_neighbours(fullest);
        self.clear_samples();
        let classes = study.classes.iter().enumerate();
        let with_itself: i128 = classes
            .map(|(class, members)| study.weights.pair(class, class) * members.len() as i128)
            .sum();
        (both_ways - with_itself) / 2
    }
}

/// The sum of `plane` at `cells`. Its length is a power of two, so a mask stands for bounds checks.
#[inline(always)]
fn sum_at(plane: &[u32], cells: &[u32]) -> u32 {
    let mask = plane.len().saturating_sub(1);
    let plane = &plane[..=mask];
    cells.iter().map(|&cell| plane[cell as usize & mask]).sum()
}

struct Vectorised<'a, 'b, S> {
    simd: S,
    table: &'a mut NeighbourTable<'b>,
}

impl<S: Simd> Scorer for Vectorised<'_, '_, S> {
    #[inline(always)]
    fn least_useful(&mut self, genes: &[u32]) -> Option<usize> {
        if 3usize.pow(genes.len() as u32) > self.table.most_dense_cells {
            self.table.least_useful_by_lookup(genes)
        } else {
            self.table.least_useful_by_folding(self.simd, genes)
        }
    }

    #[inline(always)]
    fn finish(&mut self, genes: &[u32]) -> f64 {
        let table = &mut *self.table;
        let score = table
            .dense_score
            .take()
            .unwrap_or_else(|| table.score_by_lookup(genes));
        table.data.study.weights.scaled(score as f64)
    }
}
