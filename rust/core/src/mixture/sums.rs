//! The weighted sums from which the M step takes every parameter.

use fearless_simd::f64x8;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::samples::BLOCK;
use crate::lanes::{Grid, LANES, Lanes};
use crate::simd::{or_zero, where_present};
use crate::{Job, Result};

/// By component: the sums of the samples' shares, and by gene those of shares × values.
#[derive(Debug, Clone)]
pub struct Sums {
    pub sizes: Vec<f64>,
    pub values: Grid,
    pub squares: Grid,
    /// The shares of the cells that are present. It has no rows if none is missing.
    present: Grid,
    /// Of the test samples.
    pub log_likelihood: f64,
    /// Room for each component's members in one block.
    members: Vec<Members>,
}

/// A row's offset in its block, and its share in a component.
type Member = (u32, f64);

#[derive(Debug, Clone)]
struct Members {
    rows: [Member; BLOCK],
    count: usize,
}

impl Sums {
    pub fn zeros(components: usize, genes: usize, has_missing: bool) -> Result<Self> {
        Ok(Self {
            sizes: vec![0.0; components],
            values: Grid::zeros(components, genes)?,
            squares: Grid::zeros(components, genes)?,
            present: Grid::zeros(if has_missing { components } else { 0 }, genes)?,
            log_likelihood: 0.0,
            members: vec![
                Members {
                    rows: [(0, 0.0); BLOCK],
                    count: 0
                };
                components
            ],
        })
    }

    pub fn clear(&mut self) {
        self.sizes.fill(0.0);
        for grid in [&mut self.values, &mut self.squares, &mut self.present] {
            grid.cells.fill(Lanes::default());
        }
        self.log_likelihood = 0.0;
    }

    /// Adds `other` to the first components.
    pub fn add(&mut self, other: &Self) {
        for (size, more) in self.sizes.iter_mut().zip(&other.sizes) {
            *size += more;
        }
        self.values.add(&other.values);
        self.squares.add(&other.squares);
        self.present.add(&other.present);
        self.log_likelihood += other.log_likelihood;
    }

    /// The summed shares, values and squares of eight genes in a component.
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S, component: usize, position: usize) -> [f64x8<S>; 3] {
        let cell = component * self.values.width + position;
        let count = match self.present.cells.get(cell) {
            Some(present) => present.load(simd),
            None => f64x8::splat(simd, self.sizes[component]),
        };
        [
            count,
            self.values.cells[cell].load(simd),
            self.squares.cells[cell].load(simd),
        ]
    }

    /// Adds each row wholly to the component that `labels` gives it.
    #[inline(always)]
    pub fn add_members<S: Simd>(
        &mut self,
        simd: S,
        rows: &Grid,
        labels: &[usize],
        job: &Job,
    ) -> Result<()> {
        let mut shares = Grid::zeros(self.sizes.len(), BLOCK)?;
        for (block, labels) in labels.chunks(BLOCK).enumerate() {
            shares.cells.fill(Lanes::default());
            for (row, &label) in labels.iter().enumerate() {
                shares.set(label, row, 1.0);
            }
            add_shares(simd, self, rows.rows(block * BLOCK, labels.len()), &shares);
            job.check()?;
        }
        Ok(())
    }

    /// Adds the members in strips as wide as the registers allow, which does not alter the sums.
    /// Every component takes a strip in turn, while it is in the nearest cache.
    #[inline(always)]
    fn add_rows<S: Simd, const MISSING: bool>(
        &mut self,
        simd: S,
        block: &[Lanes],
        members: &[Members],
    ) {
        let (width, mut position) = (self.values.width, 0);
        while position < width {
            let strip = match width - position {
                4.. if S::f64s::LEN == LANES => 4,
                2.. => 2,
                _ => 1,
            };
            for (component, members) in members.iter().enumerate() {
                let members = &members.rows[..members.count];
                match strip {
                    _ if members.is_empty() => {}
                    4 => self.add_genes::<S, 4, MISSING>(simd, component, position, block, members),
                    2 => self.add_genes::<S, 2, MISSING>(simd, component, position, block, members),
                    _ => self.add_genes::<S, 1, MISSING>(simd, component, position, block, members),
                }
            }
            position += strip;
        }
    }

    /// Adds the `N` × 8 genes from `position` on, which stay in registers meanwhile.
    #[inline(always)]
    fn add_genes<S: Simd, const N: usize, const MISSING: bool>(
        &mut self,
        simd: S,
        component: usize,
        position: usize,
        block: &[Lanes],
        members: &[Member],
    ) {
        let [mut values, mut squares, mut present] = [[f64x8::splat(simd, 0.0); N]; 3];
        let block = &block[position..];
        for &(offset, share) in members {
            let (offset, share) = (offset as usize, f64x8::splat(simd, share));
            for (at, cells) in block[offset..offset + N].iter().enumerate() {
                let mut cells = cells.load(simd);
                if MISSING {
                    present[at] += where_present(cells, share);
                    cells = or_zero(cells);
                }
                let weighted = share * cells;
                values[at] += weighted;
                squares[at] += weighted * cells;
            }
        }
        let first = component * self.values.width + position;
        for at in 0..N {
            self.values.cells[first + at].add(values[at]);
            self.squares.cells[first + at].add(squares[at]);
            if MISSING {
                self.present.cells[first + at].add(present[at]);
            }
        }
    }
}

/// Adds a block of rows, each with its `shares` (components × [`BLOCK`]).
#[simd]
pub fn add_shares<S: Simd>(simd: S, sums: &mut Sums, block: &[Lanes], shares: &Grid) {
    let width = sums.values.width;
    let groups = (block.len() / width).div_ceil(LANES);
    let mut all_members = std::mem::take(&mut sums.members);
    // With many genes a sample has a share in one component only, and the others skip it.
    for (component, members) in all_members.iter_mut().enumerate() {
        let (mut size, mut count) = (f64x8::splat(simd, 0.0), 0);
        for (group, shares) in shares.row(component)[..groups].iter().enumerate() {
            size += shares.load(simd);
            for (lane, &share) in shares.0.iter().enumerate() {
                members.rows[count % BLOCK] = (((group * LANES + lane) * width) as u32, share);
                count += usize::from(share > 0.0);
            }
        }
        sums.sizes[component] += size.reduce_sum();
        members.count = count;
    }
    if sums.present.cells.is_empty() {
        sums.add_rows::<S, false>(simd, block, &all_members);
    } else {
        sums.add_rows::<S, true>(simd, block, &all_members);
    }
    sums.members = all_members;
}
