//! Bindings of the `pairs` kernels.

use genesift_core::pairs::{self, Search, Sets};
use numpy::{IntoPyArray, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::convert::{Matrix, Vector, exception, matrix, rows};
use crate::runner::Runner;

/// For each labelling, sets × genes and the sets' gains.
type Found<'py> = Vec<(Matrix<'py, u32>, Vector<'py>)>;

/// The sets to try: their size and the stride of their seeds, or the pairs to grow.
#[derive(FromPyObject)]
enum Tried<'py> {
    All(usize, usize),
    Grown(PyReadonlyArray2<'py, u32>),
}

/// The best `top` sets under each row of class codes, of those that reach its floor.
#[pyfunction]
fn leading_sets<'py>(
    py: Python<'py>,
    states: PyReadonlyArray2<u8>,
    labellings: PyReadonlyArray2<u8>,
    tried: Tried,
    top: usize,
    floors: Vec<f64>,
    runner: &Runner,
) -> PyResult<Found<'py>> {
    let (states, labellings) = (rows(&states)?, rows(&labellings)?);
    let search = match &tried {
        &Tried::All(2, stride) => Search::Pairs { stride },
        &Tried::All(_, stride) => Search::Triples { stride },
        Tried::Grown(pairs) => Search::Grown(rows(pairs)?.values().as_chunks().0),
    };
    let found = runner.run(py, |job| {
        pairs::leading_sets(states, labellings, search, top, &floors, job)
    })?;
    as_arrays(py, found, search.set_size())
}

/// Each gene's best pair under each row of class codes.
#[pyfunction]
fn best_pairs<'py>(
    py: Python<'py>,
    states: PyReadonlyArray2<u8>,
    labellings: PyReadonlyArray2<u8>,
    runner: &Runner,
) -> PyResult<Found<'py>> {
    let (states, labellings) = (rows(&states)?, rows(&labellings)?);
    let found = runner.run(py, |job| pairs::best_pairs(states, labellings, job))?;
    as_arrays(py, found, 2)
}

/// Labellings × genes: the G² of each gene alone.
#[pyfunction]
fn gene_scores<'py>(
    py: Python<'py>,
    states: PyReadonlyArray2<u8>,
    labellings: PyReadonlyArray2<u8>,
    runner: &Runner,
) -> PyResult<Matrix<'py>> {
    let (states, labellings) = (rows(&states)?, rows(&labellings)?);
    let scores = runner.run(py, |job| pairs::gene_scores(states, labellings, job))?;
    matrix(py, scores, states.len())
}

/// The gain of each given pair or triple of genes.
#[pyfunction]
fn gains<'py>(
    py: Python<'py>,
    states: PyReadonlyArray2<u8>,
    codes: PyReadonlyArray1<u8>,
    sets: PyReadonlyArray2<u32>,
) -> PyResult<Vector<'py>> {
    let gains = pairs::gains(rows(&states)?, codes.as_slice()?, rows(&sets)?);
    Ok(gains.map_err(exception)?.into_pyarray(py))
}

fn as_arrays(py: Python<'_>, found: Vec<Sets>, size: usize) -> PyResult<Found<'_>> {
    let arrays = |sets: Sets| Ok((matrix(py, sets.genes, size)?, sets.gains.into_pyarray(py)));
    found.into_iter().map(arrays).collect()
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(leading_sets, module)?)?;
    module.add_function(wrap_pyfunction!(best_pairs, module)?)?;
    module.add_function(wrap_pyfunction!(gene_scores, module)?)?;
    module.add_function(wrap_pyfunction!(gains, module)?)
}
