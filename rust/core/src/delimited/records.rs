//! The records of delimited text, and their cells.
//!
//! Quotes follow CSV's rules where they can. A quote that breaks those rules, as in `5" tube`, is
//! text, so that one stray quote cannot swallow the rows below it.

use std::borrow::Cow;

use memchr::{memchr, memchr2, memchr2_iter};

/// Stands for a tab inside a cell of [`Record::tabbed`].
const QUOTED_TAB: u8 = 0x1f;
const MAX_LINES_IN_A_CELL: usize = 20;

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

    /// The length of the first record of `text` and the line breaks inside it, or `None` if only
    /// more text can tell.
    fn extent(&self, text: &[u8]) -> Option<(usize, usize)> {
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
        (self.is_last || text[end..] != *b"\r").then(|| (end, line_breaks(&text[..from])))
    }
}

impl<'a> Iterator for Records<'a> {
    type Item = Record<'a>;

    fn next(&mut self) -> Option<Record<'a>> {
        loop {
            let (offset, line) = self.next;
            let rest = self.block.get(offset..).filter(|rest| !rest.is_empty())?;
            let (length, breaks) = self.extent(rest)?;
            let (text, after) = rest.split_at(length);
            let ending = after.len().min(1) + usize::from(after.starts_with(b"\r\n"));
            self.next = (offset + text.len() + ending, line + 1 + breaks);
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
pub(super) struct Cells<'a> {
    /// The text from the next cell on, or `None` after the last cell.
    pub(super) rest: Option<&'a [u8]>,
    separator: u8,
}

impl<'a> Cells<'a> {
    pub(super) fn new(text: &'a [u8], separator: u8) -> Self {
        let rest = Some(match separator {
            b' ' => text.trim_ascii(),
            _ => text,
        });
        Self { rest, separator }
    }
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
