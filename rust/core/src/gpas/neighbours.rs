//! The first deletions for one labelling of many samples, on a sparse table of counters.
//!
//! Each sample looks up the one cell per gene whose state in that gene is the next one, cyclically.
//! That meets every pair with a sole mismatch once.

use fearless_simd::Simd;
use fearless_simd_macros::simd;

use super::dense::zeros;
use super::draw::Draw;
use super::study::SortedStudy;
use crate::Result;
use crate::memory::Aligned;

/// One thread's tables.
pub struct Neighbours<'a> {
    study: &'a SortedStudy<'a>,
    cell_of_sample: Aligned<u32>,
    neighbour_of_sample: Aligned<u32>,
    /// Planes of packed counters, all zero between steps.
    planes: Vec<Aligned<u32>>,
    /// Classes × planes: what a sample weighs with one count.
    weights: Vec<[i128; 2]>,
}

impl<'a> Neighbours<'a> {
    pub fn new(study: &'a SortedStudy, draw_size: usize) -> Result<Self> {
        let cells = 3usize.pow(draw_size as u32).next_power_of_two();
        let planes = 0..study.weights.planes();
        let of_class = |class| (planes.clone()).map(move |p| study.weights.with_counters(class, p));
        Ok(Self {
            study,
            cell_of_sample: zeros(study.padded)?,
            neighbour_of_sample: zeros(study.padded)?,
            weights: (0..study.classes.len()).flat_map(of_class).collect(),
            planes: planes.map(|_| zeros(cells)).collect::<Result<_>>()?,
        })
    }

    /// Deletes genes until `left` remain, or until the draw stops, which gives it its score.
    #[simd]
    pub fn thin<S: Simd>(&mut self, simd: S, draw: &mut Draw, left: usize) {
        while draw.genes().len() > left {
            self.study
                .number_cells(simd, draw.genes(), &mut self.cell_of_sample);
            let fullest = self.count_samples();
            let Some(position) = self.least_useful(draw.genes(), fullest) else {
                let both_ways = self.weigh(&self.cell_of_sample, fullest);
                draw.score = (both_ways - self.study.weights.diagonal()) / 2;
                return self.clear_samples();
            };
            draw.remove(position);
            self.clear_samples();
        }
    }

    #[inline(always)]
    fn least_useful(&mut self, genes: &[u32], fullest: usize) -> Option<usize> {
        let (mut least_useful, mut highest) = (None, -1);
        let mut place = 1u32;
        for (position, &gene) in genes.iter().enumerate() {
            let samples = self
                .cell_of_sample
                .iter()
                .zip(self.study.gene(gene).as_flattened());
            for (neighbour, (&cell, &state)) in self.neighbour_of_sample.iter_mut().zip(samples) {
                *neighbour = cell.wrapping_add(if state == 2 {
                    (2 * place).wrapping_neg()
                } else {
                    place
                });
            }
            let gpas = self.weigh(&self.neighbour_of_sample, fullest);
            if gpas > highest {
                (least_useful, highest) = (Some(position), gpas);
            }
            place *= 3;
        }
        least_useful
    }

    /// Fills the table, and returns a bound on its largest counter.
    #[inline(never)]
    fn count_samples(&mut self) -> usize {
        let mut seen = 0;
        for (class, members) in self.study.classes.iter().enumerate() {
            let (plane, packed) = self.study.weights.packed(class);
            let plane = &mut self.planes[plane][..];
            for &cell in &self.cell_of_sample[members.clone()] {
                let counters = &mut plane[cell as usize];
                *counters += packed;
                seen |= *counters;
            }
        }
        ((seen | seen >> 16) & 0xffff) as usize
    }

    #[inline(never)]
    fn clear_samples(&mut self) {
        for (class, members) in self.study.classes.iter().enumerate() {
            let plane = &mut self.planes[self.study.weights.packed(class).0][..];
            for &cell in &self.cell_of_sample[members.clone()] {
                plane[cell as usize] = 0;
            }
        }
    }

    /// The weight of the pairs between each sample and its entry of `cells`.
    /// Kept out of the vectorised caller, where it would become slower gathers.
    #[inline(never)]
    fn weigh(&self, cells: &[u32], fullest: usize) -> i128 {
        // This many packed counters add up without carrying from one half into the other.
        let safe_run = 0xffff / fullest;
        let by_class = self.weights.chunks_exact(self.planes.len());
        let mut weight = 0;
        for (members, weights) in self.study.classes.iter().zip(by_class) {
            for (plane, [low_weight, high_weight]) in self.planes.iter().zip(weights) {
                let (mut low, mut high) = (0u32, 0u32);
                for run in cells[members.clone()].chunks(safe_run) {
                    let packed = sum_at(plane, run);
                    (low, high) = (low + (packed & 0xffff), high + (packed >> 16));
                }
                weight += low_weight * i128::from(low) + high_weight * i128::from(high);
            }
        }
        weight
    }
}

/// The sum of `plane` at `cells`. Its length is a power of two, so a mask stands for bounds checks.
#[inline(always)]
fn sum_at(plane: &[u32], cells: &[u32]) -> u32 {
    let mask = plane.len().saturating_sub(1);
    let plane = &plane[..=mask];
    cells.iter().map(|&cell| plane[cell as usize & mask]).sum()
}
