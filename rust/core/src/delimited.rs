//! Delimited text: its records, their cells, and the numbers in them.
//!
//! Quotes follow CSV's rules where they can. A quote that breaks those rules, as in `5" tube`, is
//! text, so that one stray quote cannot swallow the rows below it.

use std::borrow::Cow;

use memchr::{memchr, memchr2, memchr2_iter};
use rayon::prelude::*;

/// Stands for a tab inside a cell of [`Record::tabbed`].
const QUOTED_TAB: u8 = 0x1f;
const MAX_LINES_IN_A_CELL: usize = 20;
const CELLS_PER_TASK: usize = 1 << 14;
const POWERS_OF_TEN: [f64; 16] = [
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
];

/// A line that is not empty, or several if a quoted cell runs over them.
#[derive(Debug, Clone, Copy)]
pub struct Record<'a> {
    /// The number of its first line.
    pub line: usize,
    /// Its text, without the line ending.
    pub text: &'a [u8],
    /// The offset and the line number just after it.
    pub next: (usize, usize),
}

impl Record<'_> {
    /// The cells without their quotes and padding, with tabs between them and nowhere else.
    pub fn tabbed(&self, separator: u8) -> Vec<u8> {
        let mut text = Vec::with_capacity(self.text.len() + 1);
        for cell in Cells::new(self.text, separator) {
            text.extend(cell.iter().map(|&byte| match byte {
                b'\t' => QUOTED_TAB,
                _ => byte,
            }));
            text.push(b'\t');
        }
        text.pop();
        text
    }
}

/// The records of a block of text. Lines end in LF, CRLF or CR.
///
/// ```
/// use genesift_core::delimited::Records;
///
/// let records = Records::new(b"a,\"b\nc\"\r\n,,\n5\" d,e", (0, 1), b',', true);
/// let found: Vec<_> = records.map(|record| (record.line, record.tabbed(b','))).collect();
/// assert_eq!(found, [(1, b"a\tb\nc".to_vec()), (4, b"5\" d\te".to_vec())]);
/// ```
#[derive(Debug)]
pub struct Records<'a> {
    block: &'a [u8],
    separator: u8,
    is_last: bool,
    /// The offset and the line number of the text that is not yet read.
    pub next: (usize, usize),
}

impl<'a> Records<'a> {
    /// Starts at an offset and a line number.
    ///
    /// Unless the block `is_last`, a record that may go on in the next block is left unread.
    pub fn new(block: &'a [u8], start: (usize, usize), separator: u8, is_last: bool) -> Self {
        Self {
            block,
            separator,
            is_last,
            next: start,
        }
    }

    /// The length of the first record of `text`, or `None` if only more text can tell.
    fn length(&self, text: &[u8]) -> Option<usize> {
        let line_end = |from: usize| match memchr2(b'\n', b'\r', &text[from..]) {
            Some(length) => Some(from + length),
            None => self.is_last.then_some(text.len()),
        };
        let (mut from, mut end) = (0, line_end(0)?);
        while let Some(open) = memchr(b'"', &text[from..end]).map(|at| from + at) {
            from = open + 1;
            let mut before = text[..open].iter().rev();
            let starts_cell = before
                .find(|&&byte| byte != b' ' || byte == self.separator)
                .is_none_or(|&byte| byte == self.separator);
            if !starts_cell {
                continue;
            }
            match quoted_length(&text[open..], self.separator) {
                Quote::Closed(length) => from = open + length,
                Quote::Open if !self.is_last => return None,
                _ => {}
            }
            if from > end {
                end = line_end(from)?;
            }
        }
        // A CR at the very end may be half of a CRLF.
        (self.is_last || text[end..] != *b"\r").then_some(end)
    }
}

impl<'a> Iterator for Records<'a> {
    type Item = Record<'a>;

    fn next(&mut self) -> Option<Record<'a>> {
        loop {
            let (offset, line) = self.next;
            let rest = self.block.get(offset..).filter(|rest| !rest.is_empty())?;
            let (text, after) = rest.split_at(self.length(rest)?);
            let ending = after.len().min(1) + usize::from(after.starts_with(b"\r\n"));
            self.next = (offset + text.len() + ending, line + 1 + line_breaks(text));
            if !text.iter().all(|byte| b" \t,;|\"".contains(byte)) {
                let next = self.next;
                return Some(Record { line, text, next });
            }
        }
    }
}

fn line_breaks(text: &[u8]) -> usize {
    let breaks = memchr2_iter(b'\n', b'\r', text);
    breaks
        .filter(|&at| !text[at..].starts_with(b"\r\n"))
        .count()
}

enum Quote {
    /// A quoted cell of this length, with its quotes.
    Closed(usize),
    /// The text ended first.
    Open,
    /// The quote is part of the cell's text.
    Stray,
}

/// What the quote at the start of `text` opens.
fn quoted_length(text: &[u8], separator: u8) -> Quote {
    let (mut at, mut breaks) = (1, 0);
    while let Some(length) = memchr::memchr3(b'"', b'\n', b'\r', &text[at..]) {
        at += length + 1;
        if text[at - 1] != b'"' {
            breaks += usize::from(!text[at - 1..].starts_with(b"\r\n"));
            if breaks > MAX_LINES_IN_A_CELL {
                return Quote::Stray;
            }
        } else if text.get(at) == Some(&b'"') {
            at += 1;
        } else {
            let ends_cell = text[at..]
                .iter()
                .find(|&&byte| byte != b' ' || byte == separator)
                .is_none_or(|byte| [separator, b'\n', b'\r'].contains(byte));
            // Two stray quotes would pass for one cell, but it would hold rows of numbers.
            let is_number = |pair: &[u8]| pair[0] == separator && pair[1].is_ascii_digit();
            let holds_rows = breaks > 0 && text[..at].windows(2).any(is_number);
            return if ends_cell && !holds_rows {
                Quote::Closed(at)
            } else {
                Quote::Stray
            };
        }
    }
    Quote::Open
}

/// The cells of a record. With a space as the separator, any run of spaces and tabs is one.
struct Cells<'a> {
    rest: Option<&'a [u8]>,
    separator: u8,
}

impl<'a> Cells<'a> {
    fn new(text: &'a [u8], separator: u8) -> Self {
        let rest = Some(match separator {
            b' ' => text.trim_ascii(),
            _ => text,
        });
        Self { rest, separator }
    }

    /// Takes the next cell if it is a short decimal, as nearly all are. Its digits and the power
    /// of ten are exact as floats, so their quotient is the nearest float.
    #[inline(always)]
    fn short_number(&mut self, mark: u8) -> Option<f64> {
        let text = self.rest?;
        let start = usize::from(text.first() == Some(&b'-'));
        let mut digits = 0;
        let point = add_digits(text, start, &mut digits);
        let has_mark = text.get(point) == Some(&mark);
        let end = match has_mark {
            true => add_digits(text, point + 1, &mut digits),
            false => point,
        };
        if point == start || end - start > 15 {
            return None;
        }
        self.rest = match text.get(end) {
            Some(&byte) if byte != self.separator => return None,
            _ => text.get(end + 1..),
        };
        let value = match has_mark {
            true => digits as i64 as f64 / POWERS_OF_TEN[end - point - 1],
            false => digits as i64 as f64,
        };
        Some(f64::from_bits(value.to_bits() | (start as u64) << 63))
    }
}

/// Appends the digits from `at` on to `digits`, and returns where they end.
#[inline(always)]
fn add_digits(text: &[u8], mut at: usize, digits: &mut u64) -> usize {
    while let Some(digit @ 0..10) = text.get(at).map(|byte| byte.wrapping_sub(b'0')) {
        *digits = digits.wrapping_mul(10).wrapping_add(digit.into());
        at += 1;
    }
    at
}

impl<'a> Iterator for Cells<'a> {
    type Item = Cow<'a, [u8]>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let separator = self.separator;
        let other = if separator == b' ' { b'\t' } else { separator };
        let mut text = self.rest?;
        while text
            .first()
            .is_some_and(|&byte| byte == b' ' || (byte == other && other != separator))
        {
            text = &text[1..];
        }
        let quoted = match text.first().map(|&byte| byte == b'"') {
            Some(true) => quoted_length(text, separator),
            _ => Quote::Stray,
        };
        let from = match quoted {
            Quote::Closed(length) => length,
            _ => 0,
        };
        let length = text[from..]
            .iter()
            .position(|&byte| byte == separator || byte == other);
        self.rest = length.map(|length| &text[from + length + 1..]);
        Some(
            match text[..length.map_or(text.len(), |length| from + length)].trim_ascii() {
                [b'"', inner @ .., b'"'] if from > 0 && inner.contains(&b'"') => {
                    let mut cell = inner.trim_ascii().to_vec();
                    let mut is_doubled = false;
                    cell.retain(|&byte| {
                        is_doubled = byte == b'"' && !is_doubled;
                        byte != b'"' || is_doubled
                    });
                    Cow::Owned(cell)
                }
                [b'"', inner @ .., b'"'] => Cow::Borrowed(inner.trim_ascii()),
                cell => Cow::Borrowed(cell),
            },
        )
    }
}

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
    /// assert_eq!(layout.parse(&records, &mut values).irregular, [1]);
    /// assert_eq!(values[..2], [-1.5, 2000.0]);
    /// ```
    pub fn parse<'a>(&self, records: &[Record<'a>], values: &mut [f64]) -> Parsed<'a> {
        let (width, texts) = (self.count(Column::Number).max(1), self.count(Column::Text));
        let step = CELLS_PER_TASK.div_ceil(width);
        let tasks = records
            .par_chunks(step)
            .zip(values.par_chunks_mut(step * width));
        let parts = tasks.enumerate().map(|(task, (records, values))| {
            let mut part = Parsed::default();
            for (row, (record, values)) in records.iter().zip(values.chunks_mut(width)).enumerate()
            {
                match self.parse_row(record.text, values, &mut part.texts) {
                    Some(words) => part.missing_words += words,
                    None => {
                        part.texts.resize((row + 1) * texts, Cow::default());
                        part.irregular.push(task * step + row);
                    }
                }
            }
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
    fn parse_row<'a>(
        &self,
        text: &'a [u8],
        values: &mut [f64],
        texts: &mut Vec<Cow<'a, [u8]>>,
    ) -> Option<usize> {
        let (mut cells, mut values) = (Cells::new(text, self.separator), values.iter_mut());
        // A mark that is also the separator can only stand inside quotes. No cell holds a NUL.
        let bare_mark = self
            .mark
            .filter(|&mark| mark != self.separator)
            .unwrap_or(0);
        let mut words = 0;
        for column in &self.columns {
            match column {
                Column::Number => {
                    *values.next()? = match cells.short_number(bare_mark) {
                        Some(value) => value,
                        None => self.any_number(&cells.next()?, &mut words)?,
                    }
                }
                Column::Text => texts.push(cells.next()?),
                Column::Unread => drop(cells.next()?),
            }
        }
        cells.rest.is_none().then_some(words)
    }

    fn any_number(&self, cell: &[u8], words: &mut usize) -> Option<f64> {
        if cell.is_empty() {
            return Some(f64::NAN);
        }
        let value = match self.mark {
            Some(b'.') => fast_float2::parse(cell).ok(),
            _ if cell.contains(&b'.') => None,
            Some(mark) => {
                let pointed = cell
                    .iter()
                    .map(|&byte| if byte == mark { b'.' } else { byte });
                fast_float2::parse(pointed.collect::<Vec<_>>()).ok()
            }
            None => fast_float2::parse(cell).ok(),
        };
        value.filter(|value: &f64| value.is_finite()).or_else(|| {
            *words += 1;
            let mut missing = self.missing.iter();
            missing
                .any(|word| word.as_bytes().eq_ignore_ascii_case(cell))
                .then_some(f64::NAN)
        })
    }
}
