//! Bindings of the normalisation.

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
type Genes<'py> = PyReadonlyArray1<'py, i32>;
/// The genes and values of a sparse table's cells, to write to.
type Cells<'py> = (PyReadwriteArray1<'py, i32>, PyReadwriteArray1<'py, f64>);

fn cells<'a>(table: &'a mut PyReadwriteArray2<'_, f64>) -> PyResult<&'a mut [f64]> {
    if !table.is_c_contiguous() {
        return Err(PyValueError::new_err("the matrix must be in C order"));
    }
    Ok(table.as_slice_mut()?)
}

/// Where a sparse table's cells lie: each sample's start, each cell's gene, and the number of genes.
type Layout<'py> = (PyReadonlyArray1<'py, i64>, Genes<'py>, usize);

#[derive(FromPyObject)]
enum Stored<'py> {
    Single(PyReadonlyArray1<'py, f32>),
    Double(Floats<'py>),
}

fn sparse<'a>((starts, genes, width): &'a Layout<'_>) -> PyResult<Sparse<'a>> {
    Sparse::new(starts.as_slice()?, genes.as_slice()?, *width).map_err(exception)
}

fn gene_table<const N: usize>(py: Python<'_>, genes: Vec<[f64; N]>) -> PyResult<Matrix<'_>> {
    matrix(py, genes.into_flattened(), N)
}

/// The counts and extremes of each gene (a row of `values`).
#[pyfunction]
fn ranges<'py>(
    py: Python<'py>,
    values: PyReadonlyArray2<'py, f64>,
    level: f64,
    runner: &Runner,
) -> PyResult<Matrix<'py>> {
    let values = rows(&values)?;
    gene_table(
        py,
        runner.run(py, |job| summary::ranges(values, level, job))?,
    )
}

/// The same for a sparse table.
#[pyfunction]
fn sparse_ranges<'py>(
    py: Python<'py>,
    layout: Layout<'py>,
    values: Floats<'py>,
    level: f64,
    runner: &Runner,
) -> PyResult<Matrix<'py>> {
    let (table, values) = (sparse(&layout)?, values.as_slice()?);
    gene_table(
        py,
        runner.run(py, |job| summary::sparse_ranges(table, values, level, job))?,
    )
}

/// The mean and variance of each gene (a row of `values`), with a scale for each sample.
#[pyfunction]
fn moments<'py>(
    py: Python<'py>,
    values: PyReadonlyArray2<'py, f64>,
    scales: Floats<'py>,
    runner: &Runner,
) -> PyResult<Matrix<'py>> {
    let (values, scales) = (rows(&values)?, scales.as_slice()?);
    gene_table(
        py,
        runner.run(py, |job| summary::moments(values, scales, job))?,
    )
}

/// The same for a sparse table.
#[pyfunction]
fn sparse_moments<'py>(
    py: Python<'py>,
    layout: Layout<'py>,
    values: Floats<'py>,
    scales: Floats<'py>,
    runner: &Runner,
) -> PyResult<Matrix<'py>> {
    let (table, values, scales) = (sparse(&layout)?, values.as_slice()?, scales.as_slice()?);
    gene_table(
        py,
        runner.run(py, |job| {
            summary::sparse_moments(table, values, scales, job)
        })?,
    )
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
    gene_table(py, found)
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

/// The same for a sparse table.
#[pyfunction]
fn sparse_transform<'py>(
    py: Python<'py>,
    layout: Layout<'py>,
    mut values: PyReadwriteArray1<'py, f64>,
    unit: f64,
    scales: Floats<'py>,
    runner: &Runner,
) -> PyResult<()> {
    let (table, values, scales) = (sparse(&layout)?, values.as_slice_mut()?, scales.as_slice()?);
    runner.run(py, |job| log_norm::sparse(table, values, unit, scales, job))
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

/// The same for a sparse table.
#[pyfunction]
fn sparse_thin<'py>(
    py: Python<'py>,
    layout: Layout<'py>,
    mut values: PyReadwriteArray1<'py, f64>,
    unit: f64,
    shares: Floats<'py>,
    key: [u8; 32],
    runner: &Runner,
) -> PyResult<()> {
    let (table, values, shares) = (sparse(&layout)?, values.as_slice_mut()?, shares.as_slice()?);
    runner.run(py, |job| {
        log_norm::thin_sparse(table, values, unit, shares, Key(key), job)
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

/// Copies some samples of a sparse table, moving its genes, and returns the samples' starts.
#[pyfunction]
fn sparse_copy<'py>(
    py: Python<'py>,
    layout: Layout<'py>,
    values: Stored<'py>,
    samples: Places<'py>,
    places: Genes<'py>,
    mut copy: Cells<'py>,
    runner: &Runner,
) -> PyResult<Vector<'py, i64>> {
    let (table, samples, places) = (sparse(&layout)?, samples.as_slice()?, places.as_slice()?);
    let copy = (copy.0.as_slice_mut()?, copy.1.as_slice_mut()?);
    let starts = match &values {
        Stored::Single(values) => {
            let from = (table, values.as_slice()?);
            runner.run(py, |job| {
                arrange::copy_sparse(from, samples, places, copy, job)
            })
        }
        Stored::Double(values) => {
            let from = (table, values.as_slice()?);
            runner.run(py, |job| {
                arrange::copy_sparse(from, samples, places, copy, job)
            })
        }
    };
    Ok(starts?.into_pyarray(py))
}

/// Drops genes from a sparse table in place.
#[pyfunction]
fn sparse_drop<'py>(
    py: Python<'py>,
    mut starts: PyReadwriteArray1<'py, i64>,
    mut cells: Cells<'py>,
    places: Genes<'py>,
    runner: &Runner,
) -> PyResult<()> {
    let (starts, places) = (starts.as_slice_mut()?, places.as_slice()?);
    let cells = (cells.0.as_slice_mut()?, cells.1.as_slice_mut()?);
    runner.run(py, |job| arrange::drop_sparse(starts, cells, places, job))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(ranges, module)?)?;
    module.add_function(wrap_pyfunction!(moments, module)?)?;
    module.add_function(wrap_pyfunction!(levels, module)?)?;
    module.add_function(wrap_pyfunction!(median_ratios, module)?)?;
    module.add_function(wrap_pyfunction!(transform, module)?)?;
    module.add_function(wrap_pyfunction!(thin, module)?)?;
    module.add_function(wrap_pyfunction!(arrange_dense, module)?)?;
    module.add_function(wrap_pyfunction!(sparse_ranges, module)?)?;
    module.add_function(wrap_pyfunction!(sparse_moments, module)?)?;
    module.add_function(wrap_pyfunction!(sparse_transform, module)?)?;
    module.add_function(wrap_pyfunction!(sparse_thin, module)?)?;
    module.add_function(wrap_pyfunction!(sparse_copy, module)?)?;
    module.add_function(wrap_pyfunction!(sparse_drop, module)?)
}
