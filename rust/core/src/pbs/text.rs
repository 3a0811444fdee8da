//! Lines of numbers, read and written quickly.

use std::io::Write;

use super::rounding::MILLION;

/// A spreadsheet's failed cells. Taken for comments, they would drop a position from a sequence.
const CELL_ERRORS: [&str; 7] = [
    "#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!",
];

/// What a line holds.
#[derive(Debug, PartialEq)]
pub(super) enum Line {
    /// A comment or no fields.
    Blank,
    /// A lone `-`.
    Gap,
    /// Numbers alone.
    Numbers,
}

/// The lines of `text`, without their line feeds.
#[inline]
pub(super) fn lines(text: &str) -> impl Iterator<Item = &str> {
    let unended = (!text.is_empty() && !text.ends_with('\n')).then_some(text.len());
    let mut start = 0;
    let ends = memchr::memchr_iter(b'\n', text.as_bytes()).chain(unended);
    ends.map(move |end| &text[std::mem::replace(&mut start, end + 1)..end])
}

/// Reads a line into `numbers`, or says what is wrong with it.
#[inline]
pub(super) fn read_line(line: &str, numbers: &mut Vec<f64>) -> Result<Line, String> {
    numbers.clear();
    if line == "-" {
        return Ok(Line::Gap);
    }
    let mut at = 0;
    while at < line.len() {
        let rest = &line.as_bytes()[at..];
        let is_blank = |byte: &u8| matches!(byte, b'\t' | b' ');
        if let Some(value) = six_decimals(rest).filter(|_| rest.get(8).is_none_or(is_blank)) {
            numbers.push(value);
            at += 9;
            continue;
        }
        let length = rest.iter().position(is_blank).unwrap_or(rest.len());
        if length > 0 {
            match line[at..at + length].parse() {
                Ok(value) => numbers.push(value),
                Err(_) => return read_unusual_line(line, numbers),
            }
        }
        at += length + 1;
    }
    Ok(if numbers.is_empty() {
        Line::Blank
    } else {
        Line::Numbers
    })
}

/// The value of a leading `d.dddddd`, which is how PHAST prints every probability.
#[inline]
fn six_decimals(bytes: &[u8]) -> Option<f64> {
    let digits = u64::from_le_bytes(*bytes.first_chunk()?) ^ u64::from_le_bytes(*b"0.000000");
    // The top bit of a byte is set if a digit is above 9, or if the point is anything else.
    if (digits | digits.wrapping_add(0x7676_7676_7676_7f76)) & 0x8080_8080_8080_8080 != 0 {
        return None;
    }
    let digits = (digits & !0xffff) | (digits & 0xff) << 8;
    let pairs = (digits * 10 + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    // Both numbers are exact, so the quotient is the double that a full parser gives.
    Some(f64::from((fours as u32) * 10_000 + (fours >> 32) as u32) / MILLION)
}

/// Comments, faults, and the quotes and separators of spreadsheets.
#[cold]
fn read_unusual_line(line: &str, numbers: &mut Vec<f64>) -> Result<Line, String> {
    numbers.clear();
    match fields(line)[..] {
        [] => return Ok(Line::Blank),
        [first, ..] if first.starts_with('#') && !CELL_ERRORS.contains(&first) => {
            return Ok(Line::Blank);
        }
        ["-"] => return Ok(Line::Gap),
        ref fields => {
            for field in fields {
                numbers.push(field.parse().map_err(|_| not_a_number(field))?);
            }
        }
    }
    Ok(Line::Numbers)
}

fn fields(line: &str) -> Vec<&str> {
    // A comma inside one of several words is part of a number, as in 0,25 or 1,000.
    let mut words = line.split_whitespace();
    let commas = words.next().is_some_and(|word| word.ends_with(',')) || words.next().is_none();
    let separator = if commas && !line.contains(';') {
        ','
    } else {
        ';'
    };
    line.split(|c: char| c.is_whitespace() || c == separator)
        .map(|field| field.trim_matches('"'))
        .filter(|field| !field.is_empty())
        .collect()
}

fn not_a_number(field: &str) -> String {
    let shown: String = field.chars().take(30).collect();
    let remedy = if field.contains(',') {
        "Write numbers with a decimal point and no commas."
    } else if field.starts_with('#') {
        "Mend the cell."
    } else {
        "Mend it, or start the line with # if it is a heading."
    };
    format!("{shown:?} is not a number. {remedy}")
}

/// Whether a line is a title or column names: it starts with a letter, and holds no probability.
pub(super) fn is_heading(line: &str) -> bool {
    let fields = fields(line);
    let is_probability = |field: &&str| field.parse().is_ok_and(|p: f64| (0.0..1.0).contains(&p));
    fields
        .first()
        .is_some_and(|field| field.starts_with(char::is_alphabetic))
        && !fields.iter().any(is_probability)
}

/// Appends probabilities as C's `%f` prints them, with tabs between and a line feed after.
pub(super) fn write_vector(text: &mut Vec<u8>, vector: &[f64]) {
    for (i, &p) in vector.iter().enumerate() {
        let mut units = (p * MILLION + 0.5) as u32;
        if f64::from(units) / MILLION == p {
            let mut field = *b"0.000000";
            for place in [7, 6, 5, 4, 3, 2, 0] {
                field[place] += (units % 10) as u8;
                units /= 10;
            }
            text.extend(field);
        } else {
            write!(text, "{p:.6}").expect("writing to memory cannot fail");
        }
        text.push(if i + 1 < vector.len() { b'\t' } else { b'\n' });
    }
}
