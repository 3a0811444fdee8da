//! Bindings of the `pbs` kernels. Those that take text or bytes never load NumPy.

use genesift_core::pbs;
use numpy::{IntoPyArray, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::convert::{Matrix, Vector, exception, matrix, rows};
use crate::runner::Runner;

/// Probability vectors with their counts.
#[pyclass(module = "genesift._core.pbs")]
#[derive(Default)]
struct Sample(pbs::Sample);

#[pymethods]
impl Sample {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    #[staticmethod]
    fn from_arrays(
        py: Python<'_>,
        vectors: PyReadonlyArray2<f64>,
        counts: PyReadonlyArray1<f64>,
        runner: &Runner,
    ) -> PyResult<Self> {
        let (vectors, counts) = (rows(&vectors)?, counts.as_slice()?);
        runner.run(py, |job| pbs::Sample::new(vectors, counts, job).map(Self))
    }

    /// Adds the next whole lines of a stats file.
    fn read(&mut self, text: &str) -> PyResult<()> {
        self.0.read(text).map_err(exception)
    }

    #[getter]
    fn size(&self) -> usize {
        self.0.size()
    }

    #[getter]
    fn dimension(&self) -> usize {
        self.0.dimension()
    }
}

/// Reads the lines of a code file below its header.
#[pyclass(module = "genesift._core.pbs")]
struct LetterReader(pbs::LetterReader);

#[pymethods]
impl LetterReader {
    #[new]
    fn new(
        dimension: usize,
        nrows: usize,
        nbytes: usize,
        size: usize,
        lines_read: u64,
    ) -> PyResult<Self> {
        pbs::Grid::new(dimension, nrows)
            .and_then(|grid| pbs::LetterReader::new(grid, nbytes, size, lines_read))
            .map(Self)
            .map_err(exception)
    }

    fn read(&mut self, text: &str) -> PyResult<()> {
        self.0.read(text).map_err(exception)
    }

    fn finish(&self) -> PyResult<Code> {
        self.0.finish().map(Code).map_err(exception)
    }
}

/// What a stream has held so far.
#[pyclass(module = "genesift._core.pbs")]
#[derive(Default)]
struct Tally(pbs::Tally);

#[pymethods]
impl Tally {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    /// The vectors, the gaps and the summed error.
    fn totals(&self) -> (u64, u64, f64) {
        (self.0.vectors, self.0.gaps, self.0.error)
    }
}

/// A grid and its letters.
#[pyclass(frozen, module = "genesift._core.pbs")]
struct Code(pbs::Code);

#[pymethods]
impl Code {
    #[getter]
    fn dimension(&self) -> usize {
        self.0.grid().dimension()
    }

    #[getter]
    fn nrows(&self) -> usize {
        self.0.grid().rows()
    }

    #[getter]
    fn nbytes(&self) -> usize {
        self.0.bytes()
    }

    #[getter]
    fn size(&self) -> usize {
        self.0.letters().len()
    }

    #[getter]
    fn gap(&self) -> u32 {
        self.0.gap()
    }

    fn letters<'py>(&self, py: Python<'py>) -> PyResult<Matrix<'py>> {
        matrix(py, self.0.letters().values().to_vec(), self.dimension())
    }

    /// The lines of a code file below its header.
    fn table(&self) -> Vec<u8> {
        self.0.table()
    }

    fn encode<'py>(
        &self,
        py: Python<'py>,
        vectors: PyReadonlyArray2<f64>,
        runner: &Runner,
    ) -> PyResult<Vector<'py, u32>> {
        let vectors = rows(&vectors)?;
        Ok(runner
            .run(py, |job| self.0.encode(vectors, job))?
            .into_pyarray(py))
    }

    /// The mean distance and the mean KL divergence.
    fn errors(&self, py: Python<'_>, sample: &Sample, runner: &Runner) -> PyResult<(f64, f64)> {
        runner.run(py, |job| self.0.errors(&sample.0, job))
    }

    fn unpack<'py>(&self, py: Python<'py>, packed: &[u8]) -> PyResult<Vector<'py, u32>> {
        Ok(self
            .0
            .unpack(packed, 0)
            .map_err(exception)?
            .into_pyarray(py))
    }

    fn encode_text(
        &self,
        py: Python<'_>,
        text: &str,
        keep_gaps: bool,
        tally: &mut Tally,
        runner: &Runner,
    ) -> PyResult<Vec<u8>> {
        runner.run(py, |job| {
            self.0.encode_text(text, keep_gaps, &mut tally.0, job)
        })
    }

    /// The text of `packed`, which starts `offset` bytes into its file.
    fn decode_text(
        &self,
        packed: &[u8],
        offset: u64,
        keep_gaps: bool,
        tally: &mut Tally,
    ) -> PyResult<Vec<u8>> {
        let letters = self.0.unpack(packed, offset).map_err(exception)?;
        Ok(self.0.print(&letters, keep_gaps, &mut tally.0))
    }
}

/// The most rows that make at most `regions` regions.
#[pyfunction]
fn most_rows(dimension: usize, regions: usize) -> PyResult<usize> {
    pbs::Grid::new(dimension, 1).map_err(exception)?;
    Ok(pbs::Grid::most_rows(
        dimension,
        regions.min(pbs::MAX_LETTERS),
    ))
}

#[pyfunction]
fn untrained(
    py: Python<'_>,
    dimension: usize,
    nrows: usize,
    nbytes: usize,
    runner: &Runner,
) -> PyResult<Code> {
    runner.run(py, |job| {
        pbs::Code::untrained(pbs::Grid::new(dimension, nrows)?, nbytes, job).map(Code)
    })
}

type Step = (&'static str, Option<u32>, usize, f64);

/// A code, and each step's action, region, letters and error.
#[pyfunction]
fn train(
    py: Python<'_>,
    sample: &Sample,
    nrows: usize,
    nbytes: usize,
    greedy: bool,
    prior: Option<u64>,
    runner: &Runner,
) -> PyResult<(Code, Vec<Step>)> {
    let plan = pbs::Plan {
        grid: pbs::Grid::new(sample.0.dimension(), nrows).map_err(exception)?,
        bytes: nbytes,
        greedy,
        prior,
    };
    let (code, steps) = runner.run(py, |job| pbs::train(&sample.0, plan, job))?;
    let steps = steps
        .iter()
        .map(|step| (step.action, step.region, step.letters, step.error));
    Ok((Code(code), steps.collect()))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("MAX_DIMENSIONS", pbs::MAX_DIMENSIONS)?;
    module.add_class::<Code>()?;
    module.add_class::<LetterReader>()?;
    module.add_class::<Sample>()?;
    module.add_class::<Tally>()?;
    module.add_function(wrap_pyfunction!(most_rows, module)?)?;
    module.add_function(wrap_pyfunction!(train, module)?)?;
    module.add_function(wrap_pyfunction!(untrained, module)?)
}
