//! Bindings of the number parser and formatter.

use genesift_core::numbers;
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

/// The numbers of a few megabytes of tab-separated cells, or None if a cell is not plain.
#[pyfunction]
fn parse_cells<'py>(
    py: Python<'py>,
    text: &str,
    missing: Vec<String>,
) -> Option<Bound<'py, PyArray1<f64>>> {
    py.detach(|| numbers::parse_cells(text, &missing))
        .map(|values| values.into_pyarray(py))
}

/// One row of numbers, each after a tab.
#[pyfunction]
#[pyo3(signature = (values, *, brief))]
fn format_cells(values: PyReadonlyArray1<f64>, brief: bool) -> String {
    numbers::format_cells(values.as_array().iter().copied(), brief)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(format_cells, module)?)?;
    module.add_function(wrap_pyfunction!(parse_cells, module)?)
}
