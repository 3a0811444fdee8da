//! The hot loops of reading and writing a table: between tab-separated cells and floats.

/// The number in each cell, NaN for the words in `missing`, or `None` if a cell is anything else.
///
/// ```
/// use genesift_core::numbers::parse_cells;
///
/// let values = parse_cells("1.5\t -2e3\tNA", &["NA"]).unwrap();
/// assert!(values[..2] == [1.5, -2000.0] && values[2].is_nan());
/// assert_eq!(parse_cells("1.5\t2 kg", &["NA"]), None);
/// ```
pub fn parse_cells(text: &str, missing: &[impl AsRef<[u8]>]) -> Option<Vec<f64>> {
    let mut rest = text.as_bytes();
    let mut values = Vec::with_capacity(memchr::memchr_iter(b'\t', rest).count() + 1);
    loop {
        let (value, length) = match fast_float2::parse_partial(rest) {
            Ok((value, length)) if rest.get(length).is_none_or(|&next| next == b'\t') => {
                (value, length)
            }
            _ => unusual_cell(rest, missing)?,
        };
        values.push(value);
        match rest.get(length + 1..) {
            Some(after) => rest = after,
            None => return Some(values),
        }
    }
}

/// The value and length of a first cell that is missing or has spaces around it.
fn unusual_cell(text: &[u8], missing: &[impl AsRef<[u8]>]) -> Option<(f64, usize)> {
    let length = text
        .iter()
        .position(|&byte| byte == b'\t')
        .unwrap_or(text.len());
    let cell = text[..length].trim_ascii();
    let is_missing = missing.iter().any(|word| word.as_ref() == cell);
    let value = if is_missing {
        f64::NAN
    } else {
        fast_float2::parse(cell).ok()?
    };
    Some((value, length))
}

/// Each value after a tab, as the shortest text that gives it back; NaN is an empty cell.
/// With `brief`, single precision is enough.
///
/// ```
/// use genesift_core::numbers::format_cells;
///
/// assert_eq!(format_cells([2.0, f64::NAN, 0.1], false), "\t2\t\t0.1");
/// assert_eq!(format_cells([1.0 / 3.0], true), "\t0.33333334");
/// ```
pub fn format_cells(values: impl IntoIterator<Item = f64>, brief: bool) -> String {
    let (mut text, mut buffer) = (String::new(), zmij::Buffer::new());
    for value in values {
        let digits = match value as f32 {
            single if single.is_nan() => "",
            single if brief && single.is_normal() => buffer.format(single),
            _ => buffer.format(value),
        };
        text.push('\t');
        text.push_str(digits.strip_suffix(".0").unwrap_or(digits));
    }
    text
}
