//! The hot loop of writing a table: floats as tab-separated cells.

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
