//! Floats as the cells of a result table.

/// The shortest text that gives the value back, laid out as by Python's `repr`. NaN is empty.
///
/// ```
/// use genesift_core::tsv::float_cell;
///
/// let cells = [2.0, 1e-4, -2.5e-5, 1e16, 1e-300, f64::INFINITY, f64::NAN].map(float_cell);
/// assert_eq!(cells, ["2.0", "0.0001", "-2.5e-05", "1e+16", "1e-300", "inf", ""]);
/// ```
pub fn float_cell(value: f64) -> String {
    if value.is_nan() {
        return String::new();
    }
    if value == 0.0 || value.is_infinite() || (1e-4..1e16).contains(&value.abs()) {
        return zmij::Buffer::new().format(value).to_owned();
    }
    let text = format!("{value:e}");
    let (digits, exponent) = text.split_once('e').expect("{:e} writes an exponent");
    match exponent.strip_prefix('-') {
        Some(size) => format!("{digits}e-{size:0>2}"),
        None => format!("{digits}e+{exponent}"),
    }
}
