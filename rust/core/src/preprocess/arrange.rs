//! Reordering and dropping genes, so that a table needs one copy at most.

use rayon::prelude::*;

use super::{Sparse, rows_per_task};
use crate::simd::ones;
use crate::{Job, Result, ensure};

/// Makes row *i* what row `rows[i]` was, with its cells in the order of `columns`.
///
/// Rows that are not named end up after those that are.
pub fn dense(values: &mut [f64], rows: &[usize], columns: &[usize], job: &Job) -> Result<()> {
    let width = columns.len();
    ensure!(
        width > 0 && values.len().is_multiple_of(width),
        "each column needs one place"
    );
    let mut place_of: Vec<usize> = (0..values.len() / width).collect();
    let mut row_at = place_of.clone();
    for (place, &row) in rows.iter().enumerate() {
        let found = place_of[row];
        ensure!(found >= place, "row {row} is named twice");
        if found > place {
            let (before, after) = values.split_at_mut(found * width);
            before[place * width..][..width].swap_with_slice(&mut after[..width]);
            place_of.swap(row, row_at[place]);
            row_at.swap(place, found);
        }
        job.check()?;
    }
    if columns.is_sorted() {
        return Ok(());
    }
    let kept = values[..rows.len() * width].par_chunks_mut(width);
    kept.with_min_len(rows_per_task(width))
        .try_for_each_init(Vec::new, |before, row| {
            row.clone_into(before);
            for (cell, &column) in row.iter_mut().zip(columns) {
                *cell = before[column];
            }
            job.check()
        })
}

/// Copies some `samples` of a sparse table, with each gene *g* moved to `places[g]`, or left out
/// if that is negative. Returns where each sample starts in `copy`.
pub fn copy_sparse<T: Copy + Into<f64>>(
    (table, values): (Sparse, &[T]),
    samples: &[usize],
    places: &[i32],
    copy: (&mut [i32], &mut [f64]),
    job: &Job,
) -> Result<Vec<i64>> {
    // Scattering a sample and reading it back sorts it in linear time.
    let mut scattered = vec![0.0; places.len()];
    let mut filled = vec![0u64; places.len().div_ceil(64)];
    let (mut starts, mut end) = (vec![0], 0);
    for cells in samples.iter().map(|&sample| table.sample(sample)) {
        for (&gene, &value) in table.genes[cells.clone()].iter().zip(&values[cells]) {
            if let Ok(place) = usize::try_from(places[gene as usize]) {
                scattered[place] = value.into();
                filled[place / 64] |= 1 << (place % 64);
            }
        }
        for (word, bits) in filled.iter_mut().enumerate() {
            for place in ones(std::mem::take(bits)).map(|bit| 64 * word + bit) {
                (copy.0[end], copy.1[end]) = (place as i32, scattered[place]);
                end += 1;
            }
        }
        starts.push(end as i64);
        job.check()?;
    }
    Ok(starts)
}

/// The same in place, for every sample and for `places` that keep the order of the genes.
pub fn drop_sparse(
    starts: &mut [i64],
    (genes, values): (&mut [i32], &mut [f64]),
    places: &[i32],
    job: &Job,
) -> Result<()> {
    let (mut start, mut end) = (0, 0);
    for stop in starts {
        for cell in start..*stop as usize {
            let place = places[genes[cell] as usize];
            (genes[end], values[end]) = (place, values[cell]);
            end += usize::from(place >= 0);
        }
        (start, *stop) = (*stop as usize, end as i64);
        job.check()?;
    }
    Ok(())
}
