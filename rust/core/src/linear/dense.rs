//! Eight genes of a dense table, as lanes.

use fearless_simd::{f64x8, prelude::*};

use super::equations::Sums;
use super::{Bounds, Depths, Genes, LANES, Model, indicator};
use crate::Rows;
use crate::simd::{or_zero, presence, where_present};

/// Both are 0 for a missing cell.
#[derive(Clone, Copy)]
pub struct Cell<S: Simd> {
    pub value: f64x8<S>,
    pub weight: f64x8<S>,
}

pub struct DenseGenes<S: Simd> {
    /// One for each sample, in the order in which they were loaded.
    pub cells: Vec<Cell<S>>,
    /// Each gene's first value. Taking it off keeps the sums of squares accurate.
    shifts: f64x8<S>,
}

impl<S: Simd> DenseGenes<S> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        Self {
            cells: Vec::new(),
            shifts: f64x8::splat(simd, 0.0),
        }
    }

    /// Loads the genes from `first` on. Spare lanes repeat the last gene.
    #[inline(always)]
    pub fn load(&mut self, rows: Rows<f64>, first: usize, order: &[usize], depths: Option<Depths>) {
        let simd = self.shifts.simd;
        let genes: [&[f64]; LANES] =
            std::array::from_fn(|lane| rows.row((first + lane).min(rows.len() - 1)));
        let firsts = genes.map(|gene| *gene.iter().find(|value| !value.is_nan()).unwrap_or(&0.0));
        self.shifts = f64x8::load_array_ref(simd, &firsts);
        let means = depths.map_or(self.shifts, |depths| depths.means(simd, first));
        self.cells.clear();
        for &sample in order {
            let value = f64x8::from_fn(simd, |lane| genes[lane][sample]) - self.shifts;
            let weight = match depths {
                Some(depths) => where_present(value, depths.weight(depths.scales[sample], means)),
                None => presence(value),
            };
            let value = or_zero(value);
            self.cells.push(Cell { value, weight });
        }
    }

    /// Makes the sums of the values as they are.
    #[inline(always)]
    pub fn sum(&self, model: &Model, sums: &mut Vec<Sums<S>>) {
        let simd = self.shifts.simd;
        sums.clear();
        for row in model.rows() {
            let mut total = Sums::zero(simd);
            for cell in &self.cells[row.places.clone()] {
                total.count += indicator(simd, cell.weight.simd_gt(0.0));
                total.plain += cell.value;
                total.weight += cell.weight;
                total.linear += cell.weight * cell.value;
                total.squares += cell.weight * cell.value * cell.value;
            }
            total.plain += total.count * self.shifts;
            sums.push(total);
        }
    }
}

impl<S: Simd> Genes<S> for DenseGenes<S> {
    #[inline(always)]
    fn sum_clipped(&self, model: &Model, bounds: &[Bounds<S>], sums: &mut [Sums<S>]) {
        let zero = f64x8::splat(self.shifts.simd, 0.0);
        for ((row, bounds), sums) in model.rows().iter().zip(bounds).zip(sums) {
            let (mut linear, mut squares) = (zero, zero);
            for cell in &self.cells[row.places.clone()] {
                let value = bounds.clip(cell.value);
                let weighted = cell.weight * value;
                linear += weighted;
                squares += weighted * value;
            }
            (sums.linear, sums.squares) = (linear, squares);
        }
    }
}
