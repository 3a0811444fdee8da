//! Bindings of the `lda` kernels.

use genesift_core::lda;
use numpy::{IntoPyArray, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::convert::{Matrix, Vector, matrix, rows};
use crate::runner::Runner;

/// The weight of each gene.
#[pyfunction]
fn weights<'py>(
    py: Python<'py>,
    by_gene: PyReadonlyArray2<f64>,
    codes: PyReadonlyArray1<u8>,
    power: f64,
    runner: &Runner,
) -> PyResult<Vector<'py>> {
    let (genes, codes) = (rows(&by_gene)?, codes.as_slice()?);
    let weights = runner.run(py, |job| lda::weights(genes, codes, power, job))?;
    Ok(weights.into_pyarray(py))
}

/// The positions of the first `count` genes of a forward selection.
#[pyfunction]
fn forward_selection(
    py: Python<'_>,
    by_gene: PyReadonlyArray2<f64>,
    codes: PyReadonlyArray1<u8>,
    count: usize,
    runner: &Runner,
) -> PyResult<Vec<usize>> {
    let (genes, codes) = (rows(&by_gene)?, codes.as_slice()?);
    runner.run(py, |job| lda::forward_selection(genes, codes, count, job))
}

/// The coefficients and intercepts, as classes × genes, and the genes' weights.
#[pyfunction]
fn fit<'py>(
    py: Python<'py>,
    by_gene: PyReadonlyArray2<f64>,
    codes: PyReadonlyArray1<u8>,
    power: f64,
    ridge: f64,
    runner: &Runner,
) -> PyResult<(Matrix<'py>, Matrix<'py>, Vector<'py>)> {
    let (genes, codes) = (rows(&by_gene)?, codes.as_slice()?);
    let fitted = runner.run(py, |job| lda::fit(genes, codes, power, ridge, job))?;
    Ok((
        matrix(py, fitted.coefficients, genes.len())?,
        matrix(py, fitted.intercepts, genes.len())?,
        fitted.weights.into_pyarray(py),
    ))
}

/// Samples × 5: the genes that each has, its mean and variance, and those to expect.
#[pyfunction]
fn sample_levels<'py>(
    py: Python<'py>,
    by_gene: PyReadonlyArray2<f64>,
    means: PyReadonlyArray1<f64>,
    variances: PyReadonlyArray1<f64>,
    runner: &Runner,
) -> PyResult<Matrix<'py>> {
    let genes = rows(&by_gene)?;
    let (means, variances) = (means.as_slice()?, variances.as_slice()?);
    let levels = runner.run(py, |job| lda::sample_levels(genes, means, variances, job))?;
    matrix(py, levels.into_flattened(), 5)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(sample_levels, module)?)?;
    module.add_function(wrap_pyfunction!(weights, module)?)?;
    module.add_function(wrap_pyfunction!(forward_selection, module)?)?;
    module.add_function(wrap_pyfunction!(fit, module)?)
}
