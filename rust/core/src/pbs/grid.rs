//! The partition of the simplex into regions.
//!
//! With `n` rows, a region is a cell `c` of integers whose slack `n - sum(c)` is in `1..d`.
//! Regions are numbered in the lexicographic order of their cells.

use super::MAX_LETTERS;
use crate::{Result, ensure};

/// The longest probability vector.
pub const MAX_DIMENSIONS: usize = 4096;

/// With more rows times dimensions, a region might hold no point with six decimals.
const FINEST: usize = 500_000;

/// A grid over the simplex.
#[derive(Debug, Clone)]
pub struct Grid {
    dimension: usize,
    rows: usize,
    /// At `k * (rows + 1) + used`: the ways to end a cell with `k` entries after a sum of `used`.
    endings: Vec<u32>,
}

impl Grid {
    /// The grid with `rows` rows in each dimension.
    pub fn new(dimension: usize, rows: usize) -> Result<Self> {
        ensure!(
            (2..=MAX_DIMENSIONS).contains(&dimension),
            "the dimension must be from 2 to {MAX_DIMENSIONS}, not {dimension}."
        );
        let most = Self::most_rows(dimension, MAX_LETTERS);
        ensure!(
            (1..=most).contains(&rows),
            "a grid in {dimension} dimensions has from 1 to {most} rows, not {rows}."
        );
        let width = rows + 1;
        let mut endings = vec![0u32; (dimension + 1) * width];
        endings[rows.saturating_sub(dimension - 1)..rows].fill(1);
        for k in 1..=dimension {
            for used in (0..rows).rev() {
                let at = k * width + used;
                endings[at] = endings[at + 1] + endings[at - width];
            }
        }
        Ok(Self {
            dimension,
            rows,
            endings,
        })
    }

    /// The most rows that make at most `regions` regions, and at least 1. `dimension` is 2 or more.
    pub fn most_rows(dimension: usize, regions: usize) -> usize {
        // C(sum + d - 1, sum) cells have each sum, and a grid takes the last d - 1 sums.
        let mut cells = vec![1u128];
        let (mut rows, mut count) = (1, 1);
        while (rows + 1) * dimension <= FINEST {
            cells.push(cells[rows - 1] * (rows + dimension - 1) as u128 / rows as u128);
            count += cells[rows];
            count -= (rows + 1).checked_sub(dimension).map_or(0, |at| cells[at]);
            if count > regions as u128 {
                break;
            }
            rows += 1;
        }
        rows
    }

    /// The length of a vector.
    #[inline]
    pub fn dimension(&self) -> usize {
        self.dimension
    }

    /// The rows in each dimension.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of regions.
    pub fn regions(&self) -> usize {
        self.endings(self.dimension, 0) as usize
    }

    #[inline]
    fn endings(&self, entries: usize, used: usize) -> u32 {
        self.endings[entries * (self.rows + 1) + used]
    }

    /// The row that holds a probability.
    #[inline]
    pub(super) fn row_of(&self, probability: f64) -> usize {
        ((probability * self.rows as f64) as u32 as usize).min(self.rows - 1)
    }

    /// The region of a vector.
    #[inline]
    pub(super) fn region_of(&self, vector: &[f64]) -> u32 {
        if self.rows == 1 {
            return 0;
        }
        self.number(vector.iter().map(|&p| self.row_of(p)))
            .unwrap_or_else(|| self.region_beside(vector))
    }

    /// The number of a cell, if it is a region.
    #[inline]
    fn number(&self, cell: impl Iterator<Item = usize>) -> Option<u32> {
        let (mut number, mut used) = (0, 0);
        for (left, row) in (1..self.dimension + 1).rev().zip(cell) {
            if used + row >= self.rows {
                return None;
            }
            number += self.endings(left, used) - self.endings(left, used + row);
            used += row;
        }
        (self.rows - used < self.dimension).then_some(number)
    }

    /// For a vector on a corner of the grid, or just off the simplex: moves the entries that are
    /// nearest to another row until the cell is a region.
    #[cold]
    fn region_beside(&self, vector: &[f64]) -> u32 {
        let mut cell: Vec<usize> = vector.iter().map(|&p| self.row_of(p)).collect();
        loop {
            if let Some(number) = self.number(cell.iter().copied()) {
                return number;
            }
            let above = |i: usize| vector[i] * self.rows as f64 - cell[i] as f64;
            let by_height = |a: &usize, b: &usize| above(*a).total_cmp(&above(*b));
            let entries = 0..self.dimension;
            if cell.iter().sum::<usize>() >= self.rows {
                let lowest = entries.filter(|&i| cell[i] > 0).min_by(by_height);
                cell[lowest.expect("the sum is positive")] -= 1;
            } else {
                let highest = entries.max_by(by_height);
                cell[highest.expect("a vector has entries")] += 1;
            }
        }
    }

    /// The cell of a region.
    pub(super) fn cell(&self, region: u32) -> Vec<usize> {
        let (mut rest, mut used) = (region, 0);
        let next_row = |left: usize| {
            let later = &self.endings[left * (self.rows + 1)..][used..self.rows];
            let row = later.partition_point(|&endings| later[0] - endings <= rest) - 1;
            rest -= later[0] - later[row];
            used += row;
            row
        };
        (1..=self.dimension).rev().map(next_row).collect()
    }

    /// The centre of a region.
    pub(super) fn centroid(&self, region: u32) -> Vec<f64> {
        let cell = self.cell(region);
        let share = (self.rows - cell.iter().sum::<usize>()) as f64 / self.dimension as f64;
        cell.iter()
            .map(|&row| (row as f64 + share) / self.rows as f64)
            .collect()
    }
}
