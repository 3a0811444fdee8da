//! Bindings of the normalisation. A sparse table crosses as the three arrays of SciPy's CSR.

use genesift_core::preprocess::summary::Summary;
use genesift_core::preprocess::{Sparse, arrange, log_norm, sizes, summary};
use genesift_core::random::Key;
use numpy::{
    IntoPyArray, PyReadonlyArray1, PyReadonlyArray2, PyReadwriteArray1, PyReadwriteArray2,
    PyUntypedArrayMethods,
};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::convert::{Matrix, Vector, exception, matrix, rows};
use crate::runner::Runner;

type Floats<'py> = PyReadonlyArray1<'py, f64>;
type Places<'py> = PyReadonlyArray1<'py, usize>;
type Starts<'py> = PyReadonlyArray1<'py, i64>;

fn cells<'a>(table: &'a mut PyReadwriteArray2<'_, f64>) -> PyResult<&'a mut [f64]> {
    if !table.is_c_contiguous() {
        return Err(PyValueError::new_err("the matrix must be in C order"));
    }
    Ok(table.as_slice_mut()?)
}

fn layout<'a>(starts: &'a Starts<'_>, cells: usize) -> PyResult<Sparse<'a>> {
    Sparse::new(starts.as_slice()?, cells).map_err(exception)
}

/// A row for each field of a summary.
fn summary_table<'py>(py: Python<'py>, genes: &[Summary]) -> PyResult<Matrix<'py>> {
    let fields: [fn(&Summary) -> f64; 7] = [
        |gene| gene.present,
        |gene| gene.above,
        |gene| gene.least,
        |gene| gene.least_above,
        |gene| gene.greatest,
        |gene| gene.mean,
        |gene| gene.variance,
    ];
    let mut table = Vec::with_capacity(fields.len() * genes.len());
    for field in fields {
        table.extend(genes.iter().map(field));
    }
    matrix(py, table, genes.len())
}

/// The summary of each gene (a row of `values`).
#[pyfunction]
fn summarise<'py>(
    py: Python<'py>,
    values: PyReadonlyArray2<'py, f64>,
    scales: Floats<'py>,
    level: f64,
    runner: &Runner,
) -> PyResult<Matrix<'py>> {
    let (values, scales) = (rows(&values)?, scales.as_slice()?);
    summary_table(
        py,
        &runner.run(py, |job| summary::dense(values, scales, level, job))?,
    )
}

/// The summary of each of the `width` genes of a sparse table.
#[pyfunction]
fn summarise_sparse<'py>(
    py: Python<'py>,
    table: (Floats<'py>, PyReadonlyArray1<'py, i32>, Starts<'py>),
    width: usize,
    scales: Floats<'py>,
    level: f64,
    runner: &Runner,
) -> PyResult<Matrix<'py>> {
    let (values, genes, scales) = (table.0.as_slice()?, table.1.as_slice()?, scales.as_slice()?);
    let samples = layout(&table.2, values.len())?;
    let found = runner.run(py, |job| {
        summary::sparse(samples, (genes, values), width, (scales, level), job)
    })?;
    summary_table(py, &found)
}

/// For each chosen gene, its geometric mean and the variance of its logarithm.
#[pyfunction]
fn levels<'py>(
    py: Python<'py>,
    values: PyReadonlyArray2<'py, f64>,
    chosen: Places<'py>,
    floor: f64,
    sizes: Floats<'py>,
    runner: &Runner,
) -> PyResult<Matrix<'py>> {
    let (values, chosen, given) = (rows(&values)?, chosen.as_slice()?, sizes.as_slice()?);
    let found = runner.run(py, |job| sizes::levels(values, chosen, floor, given, job))?;
    matrix(py, found.into_flattened(), 2)
}

/// Each sample's median ratio of the chosen genes to their levels.
#[pyfunction]
fn median_ratios<'py>(
    py: Python<'py>,
    values: PyReadonlyArray2<'py, f64>,
    chosen: Places<'py>,
    levels: Floats<'py>,
    floor: f64,
    runner: &Runner,
) -> PyResult<Vector<'py>> {
    let (values, chosen, levels) = (rows(&values)?, chosen.as_slice()?, levels.as_slice()?);
    let medians = runner.run(py, |job| {
        sizes::median_ratios(values, chosen, levels, floor, job)
    })?;
    Ok(medians.into_pyarray(py))
}

/// Transforms genes × samples in place.
#[pyfunction]
fn transform<'py>(
    py: Python<'py>,
    mut values: PyReadwriteArray2<'py, f64>,
    unit: f64,
    scales: Floats<'py>,
    runner: &Runner,
) -> PyResult<()> {
    let (values, scales) = (cells(&mut values)?, scales.as_slice()?);
    runner.run(py, |job| log_norm::dense(values, unit, scales, job))
}

/// Transforms the stored cells of a sparse table in place.
#[pyfunction]
fn transform_sparse<'py>(
    py: Python<'py>,
    mut values: PyReadwriteArray1<'py, f64>,
    starts: Starts<'py>,
    unit: f64,
    scales: Floats<'py>,
    runner: &Runner,
) -> PyResult<()> {
    let (values, scales) = (values.as_slice_mut()?, scales.as_slice()?);
    let samples = layout(&starts, values.len())?;
    runner.run(py, |job| {
        log_norm::sparse(samples, values, unit, scales, job)
    })
}

/// Turns genes × samples into counts, and thins them in place.
#[pyfunction]
fn thin<'py>(
    py: Python<'py>,
    mut values: PyReadwriteArray2<'py, f64>,
    unit: f64,
    shares: Floats<'py>,
    key: [u8; 32],
    runner: &Runner,
) -> PyResult<()> {
    let (values, shares) = (cells(&mut values)?, shares.as_slice()?);
    runner.run(py, |job| {
        log_norm::thin(values, unit, shares, Key(key), job)
    })
}

/// The same for a sparse table of `width` genes.
#[pyfunction]
fn thin_sparse<'py>(
    py: Python<'py>,
    mut table: (
        PyReadwriteArray1<'py, f64>,
        PyReadonlyArray1<'py, i32>,
        Starts<'py>,
    ),
    width: usize,
    unit: f64,
    shares: Floats<'py>,
    key: [u8; 32],
    runner: &Runner,
) -> PyResult<()> {
    let (values, genes, shares) = (
        table.0.as_slice_mut()?,
        table.1.as_slice()?,
        shares.as_slice()?,
    );
    let samples = layout(&table.2, values.len())?;
    runner.run(py, |job| {
        log_norm::thin_sparse(
            samples,
            (genes, values),
            width,
            (unit, shares),
            Key(key),
            job,
        )
    })
}

/// Moves these rows to the front, with their columns in this order.
#[pyfunction(name = "arrange")]
fn arrange_dense<'py>(
    py: Python<'py>,
    mut values: PyReadwriteArray2<'py, f64>,
    rows: Places<'py>,
    columns: Places<'py>,
    runner: &Runner,
) -> PyResult<()> {
    let (values, rows, columns) = (cells(&mut values)?, rows.as_slice()?, columns.as_slice()?);
    runner.run(py, |job| arrange::dense(values, rows, columns, job))
}

/// Moves or drops the genes of a sparse table, and returns the samples' new starts.
#[pyfunction]
fn arrange_sparse<'py>(
    py: Python<'py>,
    mut table: (
        PyReadwriteArray1<'py, f64>,
        PyReadwriteArray1<'py, i32>,
        Starts<'py>,
    ),
    places: PyReadonlyArray1<'py, i32>,
    runner: &Runner,
) -> PyResult<Vector<'py, i64>> {
    let (values, genes, places) = (
        table.0.as_slice_mut()?,
        table.1.as_slice_mut()?,
        places.as_slice()?,
    );
    let samples = layout(&table.2, values.len())?;
    let starts = runner.run(py, |job| {
        arrange::sparse(samples, genes, values, places, job)
    })?;
    Ok(starts.into_pyarray(py))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(summarise, module)?)?;
    module.add_function(wrap_pyfunction!(summarise_sparse, module)?)?;
    module.add_function(wrap_pyfunction!(levels, module)?)?;
    module.add_function(wrap_pyfunction!(median_ratios, module)?)?;
    module.add_function(wrap_pyfunction!(transform, module)?)?;
    module.add_function(wrap_pyfunction!(transform_sparse, module)?)?;
    module.add_function(wrap_pyfunction!(thin, module)?)?;
    module.add_function(wrap_pyfunction!(thin_sparse, module)?)?;
    module.add_function(wrap_pyfunction!(arrange_dense, module)?)?;
    module.add_function(wrap_pyfunction!(arrange_sparse, module)?)
}
