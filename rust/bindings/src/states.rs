//! Bindings of the discretisation. Cuts cross as rows of (lower, upper, fill).

use genesift_core::random::Key;
use genesift_core::states::{self, Cuts, Missing, Scheme};
use numpy::PyReadonlyArray2;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::convert::{Matrix, matrix, rows};
use crate::runner::Runner;

/// The cuts and states of each gene (a row of `values`). `given` holds the cuts of the scheme
/// "given", and `draws` the key and first stream for missing cells, which otherwise take the median.
#[pyfunction]
fn fit<'py>(
    py: Python<'py>,
    values: PyReadonlyArray2<'py, f64>,
    scheme: &str,
    given: (f64, f64),
    draws: Option<([u8; 32], u64)>,
    runner: &Runner,
) -> PyResult<(Matrix<'py>, Matrix<'py, u8>)> {
    let scheme = match scheme {
        "kmeans" => Scheme::KMeans,
        "median" => Scheme::Median,
        "tertiles" => Scheme::Tertiles,
        "given" => Scheme::Given(given.0, given.1),
        _ => return Err(PyValueError::new_err("unknown scheme")),
    };
    let values = rows(&values)?;
    let missing = draws.map_or(Missing::Median, |(key, first)| Missing::Drawn {
        key: Key(key),
        first,
    });
    let (cuts, states) = runner.run(py, |job| states::fit(values, scheme, missing, job))?;
    let cuts = cuts
        .iter()
        .flat_map(|cuts| [cuts.lower, cuts.upper, cuts.fill]);
    Ok((
        matrix(py, cuts.collect(), 3)?,
        matrix(py, states, values.width())?,
    ))
}

/// The states of each gene (a row of `values`).
#[pyfunction]
fn apply<'py>(
    py: Python<'py>,
    values: PyReadonlyArray2<'py, f64>,
    cuts: PyReadonlyArray2<'py, f64>,
    runner: &Runner,
) -> PyResult<Matrix<'py, u8>> {
    let values = rows(&values)?;
    let (cuts, _) = rows(&cuts)?.values().as_chunks();
    let cuts: Vec<Cuts> = cuts
        .iter()
        .map(|&[lower, upper, fill]| Cuts { lower, upper, fill })
        .collect();
    let states = runner.run(py, |job| states::apply(values, &cuts, job))?;
    matrix(py, states, values.width())
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(fit, module)?)?;
    module.add_function(wrap_pyfunction!(apply, module)?)
}
