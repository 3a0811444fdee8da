//! Bindings of the `univariate` kernels.

use genesift_core::univariate::{self, Statistic};
use numpy::PyReadonlyArray2;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::convert::{Matrix, matrix, rows};
use crate::runner::Runner;

/// Genes × labellings: a statistic of each gene under each row of class codes.
#[pyfunction]
fn scores<'py>(
    py: Python<'py>,
    by_gene: PyReadonlyArray2<f64>,
    labellings: PyReadonlyArray2<u8>,
    statistic: &str,
    s0: f64,
    runner: &Runner,
) -> PyResult<Matrix<'py>> {
    let statistic = Statistic::named(statistic, s0)
        .ok_or_else(|| PyValueError::new_err("there is no such statistic"))?;
    let (genes, labellings) = (rows(&by_gene)?, rows(&labellings)?);
    let scores = runner.run(py, |job| {
        univariate::scores(genes, labellings, statistic, job)
    })?;
    matrix(py, scores, labellings.len())
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(scores, module)?)
}
