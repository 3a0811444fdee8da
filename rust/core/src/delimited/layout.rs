//! The rows of a table, as numbers and texts.

use std::borrow::Cow;

use fearless_simd::{Level, dispatch, prelude::*, u8x64};
use rayon::prelude::*;

use super::decimals::{BATCH, short_decimals};
use super::records::{Cells, Record};
use crate::simd::ones;

const CELLS_PER_TASK: usize = 1 << 14;

/// What a column holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Column {
    /// Values of the table.
    Number,
    /// Ids or annotation.
    Text,
    /// Nothing that is wanted.
    Unread,
}

/// How the rows of a table are written.
#[derive(Debug)]
pub struct Layout {
    /// The byte between cells.
    pub separator: u8,
    /// The decimal mark. While it is unknown, only whole numbers are read.
    pub mark: Option<u8>,
    /// The words for a missing value, in any letter case. An empty cell is always missing.
    pub missing: Vec<String>,
    /// What each column holds.
    pub columns: Vec<Column>,
}

/// What [`Layout::parse`] finds besides the numbers.
#[derive(Debug, Default)]
pub struct Parsed<'a> {
    /// The cells of the text columns, row by row; empty ones for an irregular row.
    pub texts: Vec<Cow<'a, [u8]>>,
    /// The rows of another width or with an unusual cell, whose numbers are not set.
    pub irregular: Vec<usize>,
    /// How many cells of the other rows hold a word for a missing value.
    pub missing_words: usize,
}

impl Layout {
    /// How many columns are of this kind.
    pub fn count(&self, kind: Column) -> usize {
        self.columns.iter().filter(|&&each| each == kind).count()
    }

    /// Parses the records in parallel, and puts their numbers in `values`, row by row.
    ///
    /// ```
    /// use genesift_core::Job;
    /// use genesift_core::delimited::{Column, Layout, Records};
    ///
    /// let layout = Layout {
    ///     separator: b';',
    ///     mark: Some(b','),
    ///     missing: vec!["NA".into()],
    ///     columns: vec![Column::Text, Column::Number, Column::Number],
    /// };
    /// let records: Vec<_> = Records::new(b"g;-1,5;2e3\nh;2 kg;na", (0, 1), b';', true).collect();
    /// let mut values = [0.0; 4];
    /// assert_eq!(layout.parse(&records, &mut values, Job::default().level()).irregular, [1]);
    /// assert_eq!(values[..2], [-1.5, 2000.0]);
    /// ```
    pub fn parse<'a>(
        &self,
        records: &[Record<'a>],
        values: &mut [f64],
        level: Level,
    ) -> Parsed<'a> {
        let (width, texts) = (self.count(Column::Number).max(1), self.count(Column::Text));
        let runs: Vec<_> = self.columns.chunk_by(PartialEq::eq).collect();
        let step = CELLS_PER_TASK.div_ceil(width);
        let tasks = records
            .par_chunks(step)
            .zip(values.par_chunks_mut(step * width));
        let parts = tasks.enumerate().map(|(task, (records, values))| {
            let (mut part, mut ends) = (Parsed::default(), Vec::new());
            dispatch!(level, simd => {
                for (row, (record, values)) in records.iter().zip(values.chunks_mut(width)).enumerate() {
                    match self.parse_row(simd, record.text, &runs, values, &mut ends, &mut part.texts) {
                        Some(words) => part.missing_words += words,
                        None => {
                            part.texts.resize((row + 1) * texts, Cow::default());
                            part.irregular.push(task * step + row);
                        }
                    }
                }
            });
            part
        });
        let mut whole = Parsed::default();
        for mut part in parts.collect::<Vec<_>>() {
            whole.texts.append(&mut part.texts);
            whole.irregular.append(&mut part.irregular);
            whole.missing_words += part.missing_words;
        }
        whole
    }

    /// Returns the number of words for a missing value, or `None` if the row is irregular.
    #[inline(always)]
    fn parse_row<'a, S: Simd>(
        &self,
        simd: S,
        text: &'a [u8],
        runs: &[&[Column]],
        mut values: &mut [f64],
        ends: &mut Vec<u32>,
        texts: &mut Vec<Cow<'a, [u8]>>,
    ) -> Option<usize> {
        let text = if self.separator == b' ' {
            text.trim_ascii()
        } else {
            text
        };
        let (mut cells, mut words) = (Cells::new(text, self.separator), 0);
        let ends = cell_ends(simd, text, self.separator, ends);
        for run in runs {
            if run[0] != Column::Number {
                for &column in *run {
                    let cell = cells.next()?;
                    texts.extend((column == Column::Text).then_some(cell));
                }
                continue;
            }
            let values = values.split_off_mut(..run.len())?;
            let start = text.len() - cells.rest?.len();
            let first = ends.partition_point(|&end| (end as usize) < start);
            if let Some(ends) = ends.get(first..first + run.len())
                && let Some(count) = self.unquoted_numbers(text, start, ends, values)
            {
                words += count;
                cells.rest = text.get(ends[run.len() - 1] as usize + 1..);
            } else {
                for value in values {
                    *value = self.number(&cells.next()?, &mut words)?;
                }
            }
        }
        cells.rest.is_none().then_some(words)
    }

    /// Sets the values of the cells from `start` to each of `ends`, and returns the number of words
    /// for a missing value. It fails on quotes and on runs of spaces, where ends are not cells'.
    #[inline(always)]
    fn unquoted_numbers(
        &self,
        text: &[u8],
        mut start: usize,
        ends: &[u32],
        values: &mut [f64],
    ) -> Option<usize> {
        let mut words = 0;
        for (values, ends) in values.chunks_mut(BATCH).zip(ends.chunks(BATCH)) {
            let unusual = short_decimals(text, start, ends, self.mark.unwrap_or(0), values);
            for at in ones(unusual) {
                let from = if at == 0 {
                    start
                } else {
                    ends[at - 1] as usize + 1
                };
                let cell = &text[from..ends[at] as usize];
                if self.separator == b' ' && cell.trim_ascii().is_empty() {
                    return None;
                }
                values[at] = self.number(cell.trim_ascii(), &mut words)?;
            }
            start = ends[ends.len() - 1] as usize + 1;
        }
        Some(words)
    }

    /// Any cell as a number. A word for a missing value is counted in `words`.
    #[inline(always)]
    fn number(&self, cell: &[u8], words: &mut usize) -> Option<f64> {
        let Some(last) = cell.last() else {
            return Some(f64::NAN);
        };
        let is_cell = |word: &String| word.as_bytes().eq_ignore_ascii_case(cell);
        if !last.is_ascii_digit() && self.missing.iter().any(is_cell) {
            *words += 1;
            return Some(f64::NAN);
        }
        let value: f64 = match self.mark {
            Some(b'.') => fast_float2::parse(cell).ok()?,
            _ if cell.contains(&b'.') => return None,
            mark => {
                let pointed = cell
                    .iter()
                    .map(|&byte| if Some(byte) == mark { b'.' } else { byte });
                fast_float2::parse(pointed.collect::<Vec<_>>()).ok()?
            }
        };
        value.is_finite().then_some(value)
    }
}

/// The position of each separator, and then the text's length. `room` is reused between rows.
#[inline(always)]
fn cell_ends<'a, S: Simd>(
    simd: S,
    text: &[u8],
    separator: u8,
    room: &'a mut Vec<u32>,
) -> &'a [u32] {
    let (chunks, tail) = text.as_chunks::<64>();
    let mut last = [0; 64];
    last[..tail.len()].copy_from_slice(tail);
    last[tail.len()] = separator;
    let mut count = 0;
    for (at, chunk) in chunks.iter().chain([&last]).enumerate() {
        if room.len() < count + 72 {
            room.resize(2 * (count + 72), 0);
        }
        let bytes = u8x64::from_slice(simd, chunk);
        let mut found = bytes.simd_eq(u8x64::splat(simd, separator)).to_bitmask();
        let more = found.count_ones() as usize;
        // Twelve are written whether or not there are as many, which spares a branch for each.
        for places in room[count..]
            .as_chunks_mut::<12>()
            .0
            .iter_mut()
            .take(more.div_ceil(12))
        {
            for place in places {
                *place = 64 * at as u32 + found.trailing_zeros();
                found &= found.wrapping_sub(1);
            }
        }
        count += more;
    }
    &room[..count]
}
