//! Bindings of the `univariate` kernels.

use genesift_core::univariate::{self, Labellings, Statistic};
use numpy::{PyArray1, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::convert::{Matrix, Vector, matrix, rows};
use crate::runner::Runner;

#[derive(FromPyObject)]
enum Outcomes<'py> {
    Classes(PyReadonlyArray2<'py, u8>),
    Numbers(PyReadonlyArray2<'py, f64>),
}

/// Labellings × genes: a statistic of each gene under each row of class codes or numbers.
#[pyfunction]
fn scores<'py>(
    py: Python<'py>,
    by_gene: PyReadonlyArray2<f64>,
    labellings: Outcomes,
    statistic: &str,
    s0: f64,
    runner: &Runner,
) -> PyResult<Matrix<'py>> {
    let statistic = Statistic::named(statistic, s0)
        .ok_or_else(|| PyValueError::new_err("there is no such statistic"))?;
    let genes = rows(&by_gene)?;
    let labellings = match &labellings {
        Outcomes::Classes(codes) => Labellings::Classes(rows(codes)?),
        Outcomes::Numbers(numbers) => Labellings::Numbers(rows(numbers)?),
    };
    let scores = runner.run(py, |job| {
        univariate::scores(genes, labellings, statistic, job)
    })?;
    matrix(py, scores, genes.len())
}

/// Counts the null scores that reach each of some ascending levels.
#[pyclass(module = "genesift._core.univariate")]
struct Tally(univariate::Tally);

#[pymethods]
impl Tally {
    #[new]
    fn new(levels: PyReadonlyArray1<f64>) -> PyResult<Self> {
        Ok(Self(univariate::Tally::new(levels.as_slice()?)))
    }

    /// Takes in labellings × genes, and gives the `ranks` largest sizes of each row, in order.
    fn add<'py>(
        &mut self,
        py: Python<'py>,
        nulls: PyReadonlyArray2<f64>,
        ranks: usize,
        runner: &Runner,
    ) -> PyResult<Matrix<'py>> {
        let nulls = rows(&nulls)?;
        let ranks = ranks.clamp(1, nulls.width());
        let leaders = runner.run(py, |job| self.0.add(nulls, ranks, job))?;
        matrix(py, leaders, ranks)
    }

    /// For each level, how many of the scores so far reach it.
    fn reached<'py>(&self, py: Python<'py>) -> Vector<'py, u64> {
        PyArray1::from_vec(py, self.0.reached())
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Tally>()?;
    module.add_function(wrap_pyfunction!(scores, module)?)
}
