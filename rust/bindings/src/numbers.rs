//! Bindings of the number formatter.

use genesift_core::numbers;
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

/// One row of numbers, each after a tab.
#[pyfunction]
#[pyo3(signature = (values, *, brief))]
fn format_cells(values: PyReadonlyArray1<f64>, brief: bool) -> String {
    numbers::format_cells(values.as_array().iter().copied(), brief)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(format_cells, module)?)
}
