//! Bindings of the `kmeans` kernels.

use genesift_core::kmeans::{self, Stop};
use genesift_core::random::Key;
use numpy::{IntoPyArray, PyArray1, PyArray2, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::convert::{matrix, rows};
use crate::runner::Runner;

/// A finished run; see [`kmeans::Fit`].
#[pyclass(frozen, get_all, module = "genesift._core.kmeans")]
struct Fit {
    labels: Py<PyArray1<u32>>,
    centres: Py<PyArray2<f64>>,
    squared_distances: Py<PyArray1<f64>>,
    distortions: Py<PyArray1<f64>>,
    converged: bool,
}

impl Fit {
    fn new(py: Python<'_>, fit: kmeans::Fit, width: usize) -> PyResult<Self> {
        Ok(Self {
            labels: fit.labels.into_pyarray(py).unbind(),
            centres: matrix(py, fit.centres, width)?.unbind(),
            squared_distances: fit.squared_distances.into_pyarray(py).unbind(),
            distortions: fit.distortions.into_pyarray(py).unbind(),
            converged: fit.converged,
        })
    }
}

/// Lloyd's algorithm from the given centres.
#[pyfunction]
fn from_centres(
    values: PyReadonlyArray2<'_, f64>,
    centres: PyReadonlyArray2<'_, f64>,
    iterations: usize,
    tolerance: f64,
    runner: &Runner,
) -> PyResult<Fit> {
    let (py, values, centres) = (values.py(), rows(&values)?, rows(&centres)?);
    let stop = Stop {
        iterations,
        tolerance,
    };
    let fit = runner.run(py, |job| kmeans::from_centres(values, centres, stop, job))?;
    Fit::new(py, fit, values.width())
}

/// The best run from `starts` k-means++ starts.
#[pyfunction]
fn best_of_starts(
    values: PyReadonlyArray2<'_, f64>,
    k: usize,
    starts: u64,
    key: [u8; 32],
    iterations: usize,
    tolerance: f64,
    runner: &Runner,
) -> PyResult<Fit> {
    let (py, values) = (values.py(), rows(&values)?);
    let stop = Stop {
        iterations,
        tolerance,
    };
    let fit = runner.run(py, |job| {
        kmeans::best_of_starts(values, k, starts, Key(key), stop, job)
    })?;
    Fit::new(py, fit, values.width())
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Fit>()?;
    module.add_function(wrap_pyfunction!(from_centres, module)?)?;
    module.add_function(wrap_pyfunction!(best_of_starts, module)?)
}
