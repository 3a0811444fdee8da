//! Bindings of the `enrichment` kernel.

use genesift_core::enrichment;
use numpy::{IntoPyArray, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::convert::{Vector, rows};
use crate::runner::Runner;

/// The hypergeometric p-value of each row: an overlap, and the sizes of its two sets.
#[pyfunction]
fn overlap_p_values<'py>(
    py: Python<'py>,
    overlaps: PyReadonlyArray2<usize>,
    population: usize,
    runner: &Runner,
) -> PyResult<Vector<'py>> {
    let overlaps = rows(&overlaps)?;
    let p_values = runner.run(py, |job| {
        enrichment::overlap_p_values(overlaps, population, job)
    })?;
    Ok(p_values.into_pyarray(py))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(overlap_p_values, module)?)
}
