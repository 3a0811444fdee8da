//! A table of class counts with a cell for every profile, scored by folding one gene away.

use fearless_simd::prelude::*;
use fearless_simd::{u32x4, u32x16};

use super::study::Study;
use crate::Result;
use crate::memory::Aligned;

/// Vector loads and stores may run this far past the last cell.
const SLACK: usize = 16;

/// Two classes' counts share a u32, so K classes take ⌈K/2⌉ planes of cells.
#[inline(always)]
pub fn one_sample_of(class: usize) -> u32 {
    1 << (16 * (class % 2))
}

pub fn zeros(len: usize) -> Result<Aligned<u32>> {
    Aligned::zeros(len, "the table of profiles")
}

/// Class counts for the 3^k profiles of k genes. Gene j's state is digit j of the cell's number.
pub struct DenseTable {
    planes: Vec<Aligned<u32>>,
    cells: usize,
}

impl DenseTable {
    /// Room for `cells` cells.
    pub fn new(classes: usize, cells: usize) -> Result<Self> {
        let planes = (0..classes.div_ceil(2))
            .map(|_| zeros(cells + SLACK))
            .collect::<Result<_>>()?;
        Ok(Self { planes, cells })
    }

    /// Counts the samples, whose cell numbers are below `cells`.
    #[inline(always)]
    pub fn fill(&mut self, study: &Study, cell_of_sample: &[u32], cells: usize) {
        self.cells = cells;
        for plane in &mut self.planes {
            plane[..cells + SLACK].fill(0);
        }
        for (class, members) in study.classes.iter().enumerate() {
            let (plane, one) = (&mut self.planes[class / 2][..], one_sample_of(class));
            for &cell in &cell_of_sample[members.clone()] {
                plane[cell as usize] += one;
            }
        }
    }

    /// Becomes `table` without the gene at `position`.
    #[inline(always)]
    pub fn fold<S: Simd>(&mut self, simd: S, table: &Self, position: usize) {
        let stride = 3usize.pow(position as u32);
        self.cells = table.cells / 3;
        for (folded, plane) in self.planes.iter_mut().zip(&table.planes) {
            let (folded, plane) = (&mut folded[..], &plane[..]);
            match stride {
                1 => {
                    let (triples, _) = plane[..table.cells].as_chunks();
                    for (sum, [a, b, c]) in folded.iter_mut().zip(triples) {
                        *sum = a + b + c;
                    }
                }
                3 => add_thirds::<S, u32x4<S>>(simd, plane, folded, self.cells, 3),
                9 => add_thirds::<S, u32x16<S>>(simd, plane, folded, self.cells, 9),
                27 => add_thirds::<S, u32x16<S>>(simd, plane, folded, self.cells, 27),
                81 => add_thirds::<S, u32x16<S>>(simd, plane, folded, self.cells, 81),
                _ => add_thirds::<S, u32x16<S>>(simd, plane, folded, self.cells, stride),
            }
            folded[self.cells..][..SLACK].fill(0);
        }
    }

    /// A(S), as an integer.
    #[inline(always)]
    pub fn score<S: Simd>(&self, simd: S, study: &Study, scratch: &mut Scratch) -> i128 {
        let len = self.cells.next_multiple_of(SLACK);
        let several = self.planes.len() > 1;
        let totals = &mut scratch.totals[..len];
        if several {
            totals.fill(0);
            for plane in &self.planes {
                for (total, packed) in totals.iter_mut().zip(&plane[..]) {
                    *total += (packed & 0xffff) + (packed >> 16);
                }
            }
        }
        let zero = u32x16::splat(simd, 0);
        let mut squares = zero;
        for (plane, with_total) in self
            .planes
            .iter()
            .zip(scratch.with_total.chunks_exact_mut(2))
        {
            let (mut first_sum, mut second_sum) = (zero, zero);
            for (packed, total) in plane[..len].as_chunks().0.iter().zip(totals.as_chunks().0) {
                let packed = u32x16::load_array_ref(simd, packed);
                let (first, second) = (packed & 0xffff, packed >> 16);
                let total = if several {
                    u32x16::load_array_ref(simd, total)
                } else {
                    first + second
                };
                squares += first * first + second * second;
                first_sum += first * total;
                second_sum += second * total;
            }
            with_total.copy_from_slice(&[first_sum.reduce_sum(), second_sum.reduce_sum()]);
        }
        study
            .weights
            .within_cells(squares.reduce_sum(), &scratch.with_total, &study.classes)
    }
}

/// Working space for [`DenseTable::score`].
pub struct Scratch {
    totals: Aligned<u32>,
    with_total: Vec<u32>,
}

impl Scratch {
    pub fn new(classes: usize, cells: usize) -> Result<Self> {
        Ok(Self {
            totals: zeros(cells + SLACK)?,
            with_total: vec![0; classes.next_multiple_of(2)],
        })
    }
}

/// Adds the three runs of `stride` cells in each block. A vector may spill past its run; the next
/// block overwrites the spill.
#[inline(always)]
fn add_thirds<S: Simd, V: SimdInt<S, Element = u32>>(
    simd: S,
    plane: &[u32],
    folded: &mut [u32],
    cells: usize,
    stride: usize,
) {
    let span = stride.next_multiple_of(V::LEN);
    let (mut plane, mut folded) = (
        &plane[..3 * cells + span - stride],
        &mut folded[..cells + span - stride],
    );
    while plane.len() >= 2 * stride + span && folded.len() >= span {
        let (a, b, c) = (
            &plane[..span],
            &plane[stride..][..span],
            &plane[2 * stride..][..span],
        );
        let sums = &mut folded[..span];
        let mut end = V::LEN;
        while end <= span {
            let lanes = end - V::LEN..end;
            let sum = V::from_slice(simd, &a[lanes.clone()])
                + V::from_slice(simd, &b[lanes.clone()])
                + V::from_slice(simd, &c[lanes.clone()]);
            sum.store_slice(&mut sums[lanes]);
            end += V::LEN;
        }
        plane = &plane[3 * stride..];
        folded = &mut folded[stride..];
    }
}
