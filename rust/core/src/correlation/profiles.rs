//! Rows made ready to correlate, in an order that depends only on their values.

use std::cmp::Ordering;

use rayon::prelude::*;

use super::{Kind, Measure};
use crate::random::Stream;
use crate::{Job, Result, ensure, memory};

/// Rows are padded with NaN to a multiple of this, and every sum has this many accumulators.
pub(super) const LANES: usize = 8;

/// One row, with NaN where a value is missing.
#[derive(Debug, Clone, Copy)]
pub struct Profile<'a> {
    pub(super) values: &'a [f64],
    pub(super) moments: Moments,
}

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Moments {
    pub present: usize,
    pub mean: f64,
    /// What makes the centred row a unit vector.
    pub scale: f64,
}

/// Why a row has no correlation with any other.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unfit {
    /// It has fewer values than the least overlap.
    TooFewValues,
    /// Its values are all the same.
    Constant,
    /// Under the jackknife: its values are all the same but one.
    ConstantButOne,
}

/// The rows of a table.
#[derive(Debug)]
pub struct Profiles {
    measure: Measure,
    values: Vec<f64>,
    moments: Vec<std::result::Result<Moments, Unfit>>,
    /// The fit rows, by rank.
    ranked: Vec<usize>,
}

impl Profiles {
    /// Copies `count` rows from `cell(row, column)`.
    ///
    /// A row's *rank* is its place when the fit rows are sorted by their values, NaN last, and
    /// then by position.
    pub fn new(
        measure: Measure,
        count: usize,
        cell: impl Fn(usize, usize) -> f64 + Sync,
        job: &Job,
    ) -> Result<Self> {
        ensure!(measure.width > 0, "the rows have no values");
        ensure!(u32::try_from(count).is_ok(), "there are too many rows");
        let stride = measure.width.next_multiple_of(LANES);
        let mut values = blank(count, stride, job)?;
        let rows = values.par_chunks_mut(stride).enumerate();
        rows.try_for_each(|(row, values)| {
            for (column, value) in values[..measure.width].iter_mut().enumerate() {
                *value = cell(row, column);
            }
            job.check()
        })?;

        let mut ranked: Vec<usize> = (0..count).collect();
        let row = |index: usize| &values[index * stride..][..stride];
        ranked.par_sort_by(|&a, &b| by_values(row(a), row(b)));

        let moments: Vec<_> = values
            .par_chunks_mut(stride)
            .map(|row| job.check().map(|()| prepare(row, &measure)))
            .collect::<Result<_>>()?;
        ranked.retain(|&row| moments[row].is_ok());
        Ok(Self {
            measure,
            values,
            moments,
            ranked,
        })
    }

    /// A copy of each of `rows`, shuffled within its present positions by `stream(its index)`.
    pub fn shuffled(
        measure: Measure,
        rows: &[Profile],
        stream: impl Fn(usize) -> Stream + Sync,
        job: &Job,
    ) -> Result<Self> {
        let stride = measure.width.next_multiple_of(LANES);
        let mut values = blank(rows.len(), stride, job)?;
        let copies = values.par_chunks_mut(stride).zip(rows).enumerate();
        copies.try_for_each_init(Vec::new, |deck, (index, (copy, row))| {
            deck.clear();
            deck.extend(row.values.iter().filter(|value| !value.is_nan()));
            stream(index).shuffle(deck);
            let places = copy.iter_mut().zip(row.values);
            for ((place, _), &value) in places.filter(|(_, old)| !old.is_nan()).zip(&*deck) {
                *place = value;
            }
            job.check()
        })?;
        Ok(Self {
            measure,
            values,
            moments: rows.iter().map(|row| Ok(row.moments)).collect(),
            ranked: (0..rows.len()).collect(),
        })
    }

    /// How these rows are compared.
    pub fn measure(&self) -> Measure {
        self.measure
    }

    /// The position in the table of the row of each rank.
    pub fn positions(&self) -> &[usize] {
        &self.ranked
    }

    /// The fit rows, by rank.
    pub fn ranked(&self) -> Vec<Profile<'_>> {
        self.ranked.iter().flat_map(|&row| self.get(row)).collect()
    }

    /// Every row in the table's order, or why it is unfit.
    pub fn iter(&self) -> impl Iterator<Item = std::result::Result<Profile<'_>, Unfit>> {
        (0..self.moments.len()).map(|row| self.get(row))
    }

    fn get(&self, row: usize) -> std::result::Result<Profile<'_>, Unfit> {
        let stride = self.measure.width.next_multiple_of(LANES);
        let values = &self.values[row * stride..][..stride];
        self.moments[row].map(|moments| Profile { values, moments })
    }
}

/// Rows of NaN, written in steps because touching a gigabyte outlasts a user's patience.
fn blank(count: usize, stride: usize, job: &Job) -> Result<Vec<f64>> {
    let cells = count.saturating_mul(stride);
    let mut values = memory::with_capacity(cells, "a copy of the table")?;
    while values.len() < cells {
        job.check()?;
        values.resize(cells.min(values.len() + (1 << 20)), f64::NAN);
    }
    Ok(values)
}

fn by_values(a: &[f64], b: &[f64]) -> Ordering {
    let order = |(a, b): (&f64, &f64)| a.partial_cmp(b).unwrap_or(a.is_nan().cmp(&b.is_nan()));
    let mut orders = a.iter().zip(b).map(order);
    orders
        .find(|order| order.is_ne())
        .unwrap_or(Ordering::Equal)
}

fn prepare(row: &mut [f64], measure: &Measure) -> std::result::Result<Moments, Unfit> {
    let count = |wanted: &dyn Fn(f64) -> bool| row.iter().filter(|&&x| wanted(x)).count();
    let present = row.iter().filter(|x| !x.is_nan()).count();
    if present < measure.min_overlap {
        return Err(Unfit::TooFewValues);
    }
    let least = fold(row, f64::INFINITY, |x| x, |a, x| if x < a { x } else { a });
    let most = fold(row, -f64::INFINITY, |x| x, |a, x| if x > a { x } else { a });
    if least == most {
        return Err(Unfit::Constant);
    }
    if measure.kind == Kind::Jackknife && count(&|x| x > least).min(count(&|x| x < most)) == 1 {
        return Err(Unfit::ConstantButOne);
    }
    if measure.kind == Kind::Spearman {
        replace_by_ranks(row);
    } else {
        condition(row, least, most);
    }
    let add = |sum: f64, x: f64| sum + if x.is_nan() { 0.0 } else { x };
    let mean = fold(row, 0.0, |x| x, add) / present as f64;
    let scale = 1.0 / fold(row, 0.0, |x| (x - mean) * (x - mean), add).sqrt();
    Ok(Moments {
        present,
        mean,
        scale,
    })
}

/// Joins the terms of a row in [`LANES`] independent chains, which the compiler vectorises.
#[inline]
fn fold(row: &[f64], start: f64, term: impl Fn(f64) -> f64, join: impl Fn(f64, f64) -> f64) -> f64 {
    let mut lanes = [start; LANES];
    for chunk in row.as_chunks::<LANES>().0 {
        for (lane, &value) in lanes.iter_mut().zip(chunk) {
            *lane = join(*lane, term(value));
        }
    }
    lanes.into_iter().fold(start, join)
}

/// Rescales and shifts a row, both without rounding, where its size would overflow a product of
/// squares or its offset would drown its spread.
fn condition(row: &mut [f64], least: f64, most: f64) {
    let (near, far) = if most.abs() < least.abs() {
        (most, least)
    } else {
        (least, most)
    };
    // A difference of two numbers within a factor of two is exact.
    let offset = if near / far >= 0.5 { near } else { 0.0 };
    let (_, exponent) = libm::frexp(far);
    if exponent.abs() > 100 {
        row.iter_mut()
            .for_each(|x| *x = libm::scalbn(*x - offset, -exponent));
    } else if offset != 0.0 {
        row.iter_mut().for_each(|x| *x -= offset);
    }
}

/// Ranks the present values; ties share their mean rank.
pub(super) fn replace_by_ranks(row: &mut [f64]) {
    let cells = row.iter().copied().zip(0..);
    let mut sorted: Vec<(f64, usize)> = cells.filter(|(value, _)| !value.is_nan()).collect();
    sorted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let mut below = 0;
    for tied in sorted.chunk_by(|a, b| a.0 == b.0) {
        for &(_, column) in tied {
            row[column] = below as f64 + (tied.len() - 1) as f64 / 2.0;
        }
        below += tied.len();
    }
}
