//! Rounds a letter to the six decimals of a code file.

use super::Grid;

/// The units in 1.
pub(super) const MILLION: f64 = 1e6;

/// The millionths nearest to `vector` that are positive, sum to 1 and lie in `region`.
///
/// Plain rounding could move a region's only letter out of it, or give an entry of 0, from which
/// the KL divergence of any other vector is infinite.
pub(super) fn round_into(grid: &Grid, region: u32, vector: &[f64]) -> Vec<u32> {
    let bounds: Vec<(u32, u32)> = (grid.cell(region).into_iter())
        .map(|row| (row_start(grid, row).max(1), row_start(grid, row + 1) - 1))
        .collect();
    let mut units: Vec<u32> = (vector.iter().zip(&bounds))
        .map(|(p, &(least, most))| ((p * MILLION).round() as u32).clamp(least, most))
        .collect();
    let excess = units.iter().sum::<u32>() as i32 - MILLION as i32;
    let step = -excess.signum();
    for _ in 0..excess.abs() {
        let moved = |i: usize| units[i].wrapping_add_signed(step);
        let miss = |i: usize| (f64::from(moved(i)) - vector[i] * MILLION).abs();
        let cheapest = (0..units.len())
            .filter(|&i| (bounds[i].0..=bounds[i].1).contains(&moved(i)))
            .min_by(|&a, &b| miss(a).total_cmp(&miss(b)))
            .expect("a grid is coarse enough for six decimals");
        units[cheapest] = moved(cheapest);
    }
    units
}

/// The first millionth in `row`, by the floating-point arithmetic that a reader will use.
fn row_start(grid: &Grid, row: usize) -> u32 {
    let exact = (row as u64 * MILLION as u64).div_ceil(grid.rows() as u64) as u32;
    let falls_short = row < grid.rows() && grid.row_of(f64::from(exact) / MILLION) < row;
    exact + u32::from(falls_short)
}
