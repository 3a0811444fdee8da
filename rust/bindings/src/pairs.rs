//! Bindings of the `pairs` kernels.

use genesift_core::pairs::{self, Genes};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::convert::{Matrix, Vector, exception, matrix, rows};
use crate::runner::Runner;

/// The three states, the median split, and what a three-state gain loses.
#[derive(FromPyObject)]
struct Discretised<'py>(PyReadonlyArray2<'py, u8>, PyReadonlyArray2<'py, u8>, f64);

impl Discretised<'_> {
    fn genes(&self) -> PyResult<Genes<'_>> {
        Genes::new(rows(&self.0)?, rows(&self.1)?, self.2).map_err(exception)
    }
}

/// The genes and scores of the best `top` pairs, the best first.
#[pyfunction]
fn leading_pairs<'py>(
    py: Python<'py>,
    genes: Discretised,
    codes: PyReadonlyArray1<u8>,
    top: usize,
    runner: &Runner,
) -> PyResult<(Matrix<'py, u32>, Vector<'py>)> {
    let (genes, codes) = (genes.genes()?, codes.as_slice()?);
    let found = runner.run(py, |job| pairs::leading_pairs(genes, codes, top, job))?;
    let positions = found.iter().flat_map(|pair| [pair.a, pair.b]).collect();
    let scores = PyArray1::from_iter(py, found.iter().map(|pair| pair.score));
    Ok((matrix(py, positions, 2)?, scores))
}

/// The best score under each row of class codes.
#[pyfunction]
fn best_scores<'py>(
    py: Python<'py>,
    genes: Discretised,
    labellings: PyReadonlyArray2<u8>,
    runner: &Runner,
) -> PyResult<Vector<'py>> {
    let (genes, labellings) = (genes.genes()?, rows(&labellings)?);
    let scores = runner.run(py, |job| pairs::best_scores(genes, labellings, job))?;
    Ok(scores.into_pyarray(py))
}

/// Labellings × genes: each gene's best score, and its partner.
#[pyfunction]
fn best_partners<'py>(
    py: Python<'py>,
    genes: Discretised,
    labellings: PyReadonlyArray2<u8>,
    runner: &Runner,
) -> PyResult<(Matrix<'py>, Matrix<'py, u32>)> {
    let width = rows(&genes.0)?.len();
    let (genes, labellings) = (genes.genes()?, rows(&labellings)?);
    let (scores, partners) = runner.run(py, |job| pairs::best_partners(genes, labellings, job))?;
    Ok((matrix(py, scores, width)?, matrix(py, partners, width)?))
}

/// The gain of each given pair of genes.
#[pyfunction]
fn gains<'py>(
    py: Python<'py>,
    states: PyReadonlyArray2<u8>,
    codes: PyReadonlyArray1<u8>,
    positions: PyReadonlyArray1<usize>,
) -> PyResult<Vector<'py>> {
    let (positions, _) = positions.as_slice()?.as_chunks();
    let gains = pairs::gains(rows(&states)?, codes.as_slice()?, positions);
    Ok(gains.map_err(exception)?.into_pyarray(py))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(leading_pairs, module)?)?;
    module.add_function(wrap_pyfunction!(best_scores, module)?)?;
    module.add_function(wrap_pyfunction!(best_partners, module)?)?;
    module.add_function(wrap_pyfunction!(gains, module)?)
}
