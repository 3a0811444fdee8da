//! Bindings of the reader of delimited text.

use genesift_core::delimited::{Column, Layout, Records};
use numpy::PyReadwriteArray2;
use pyo3::prelude::*;
use pyo3::types::{PyList, PyString};

use crate::runner::Runner;

/// A line's number, its tab-separated text and the place after it.
type Line<'py> = (usize, Bound<'py, PyString>, Place);
/// An offset in a block, and the number of the line that starts there.
type Place = (usize, usize);

/// Up to `most` lines, and the place after the empty lines that follow them.
#[pyfunction]
fn split_lines<'py>(
    py: Python<'py>,
    block: &[u8],
    start: Place,
    separator: u8,
    is_last: bool,
    most: usize,
) -> PyResult<(Vec<Line<'py>>, Place)> {
    let mut records = Records::new(block, start, separator, is_last);
    let lines = records.by_ref().take(most).map(|record| {
        let text = PyString::from_bytes(py, &record.tabbed(separator))?;
        Ok((record.line, text, record.next))
    });
    Ok((lines.collect::<PyResult<_>>()?, records.next))
}

/// What `parse_rows` found.
#[pyclass(frozen, get_all, module = "genesift._core.delimited")]
struct Rows {
    lines: Py<PyList>,
    texts: Py<PyList>,
    irregular: Vec<(usize, String)>,
    missing_words: usize,
    end: Place,
}

/// Parses as many records as `values` has rows. `columns` has `n` for a column of numbers, `t`
/// for one of text, and any other letter for one that is not read.
#[pyfunction]
#[expect(clippy::too_many_arguments)]
fn parse_rows(
    py: Python<'_>,
    block: &[u8],
    start: Place,
    separator: u8,
    is_last: bool,
    columns: &str,
    mark: Option<u8>,
    missing: Vec<String>,
    mut values: PyReadwriteArray2<f64>,
    runner: &Runner,
) -> PyResult<Rows> {
    let columns = columns.bytes().map(|letter| match letter {
        b'n' => Column::Number,
        b't' => Column::Text,
        _ => Column::Unread,
    });
    let layout = Layout {
        separator,
        mark,
        missing,
        columns: columns.collect(),
    };
    let values = values.as_slice_mut()?;
    let most = values.len() / layout.count(Column::Number).max(1);
    let mut reader = Records::new(block, start, separator, is_last);
    let (records, parsed) = runner.run(py, |job| {
        let records: Vec<_> = reader.by_ref().take(most).collect();
        let parsed = layout.parse(&records, values, job.level());
        Ok((records, parsed))
    })?;
    let texts = parsed
        .texts
        .iter()
        .map(|cell| PyString::from_bytes(py, cell));
    let irregular = parsed.irregular.iter().map(|&row| {
        let text = PyString::from_bytes(py, &records[row].tabbed(separator))?;
        Ok((row, text.to_string()))
    });
    Ok(Rows {
        lines: PyList::new(py, records.iter().map(|record| record.line))?.unbind(),
        texts: PyList::new(py, texts.collect::<PyResult<Vec<_>>>()?)?.unbind(),
        irregular: irregular.collect::<PyResult<_>>()?,
        missing_words: parsed.missing_words,
        end: reader.next,
    })
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Rows>()?;
    module.add_function(wrap_pyfunction!(parse_rows, module)?)?;
    module.add_function(wrap_pyfunction!(split_lines, module)?)
}
