//! Bindings of the formatter of result tables.

use genesift_core::tsv::float_cell;
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

/// A column's cells.
#[pyfunction]
fn float_cells(values: PyReadonlyArray1<f64>) -> Vec<String> {
    values.as_array().iter().copied().map(float_cell).collect()
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(float_cells, module)?)
}
