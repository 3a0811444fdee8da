//! Bindings of the `linear` kernels.

use genesift_core::linear::{self, Depths, Problem, SparseTable, Stored, Table};
use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::convert::{Matrix, exception, matrix, rows};
use crate::runner::Runner;

/// A model matrix: the block of each sample, columns × samples, and how many are tested.
#[pyclass(frozen, module = "genesift._core.linear")]
struct Model(linear::Model);

#[pymethods]
impl Model {
    #[new]
    fn new(
        blocks: PyReadonlyArray1<u32>,
        columns: PyReadonlyArray2<f64>,
        tested: usize,
    ) -> PyResult<Self> {
        let model = linear::Model::new(blocks.as_slice()?, rows(&columns)?, tested);
        model.map(Self).map_err(exception)
    }
}

#[derive(FromPyObject)]
enum Values<'py> {
    F32(PyReadonlyArray1<'py, f32>),
    F64(PyReadonlyArray1<'py, f64>),
}

#[derive(FromPyObject)]
enum AnyTable<'py> {
    Dense(PyReadonlyArray2<'py, f64>),
    /// SciPy's `indptr`, `indices` and `data`, and the number of genes.
    Sparse(
        PyReadonlyArray1<'py, usize>,
        PyReadonlyArray1<'py, i32>,
        Values<'py>,
        usize,
    ),
}

impl AnyTable<'_> {
    fn borrowed(&self) -> PyResult<Table<'_>> {
        match self {
            Self::Dense(by_gene) => rows(by_gene).map(Table::Dense),
            Self::Sparse(starts, columns, values, genes) => {
                let values = match values {
                    Values::F32(values) => Stored::F32(values.as_slice()?),
                    Values::F64(values) => Stored::F64(values.as_slice()?),
                };
                SparseTable::new(starts.as_slice()?, columns.as_slice()?, values, *genes)
                    .map(Table::Sparse)
                    .map_err(exception)
            }
        }
    }
}

#[derive(FromPyObject)]
struct AnyDepths<'py> {
    scales: PyReadonlyArray1<'py, f64>,
    means: PyReadonlyArray1<'py, f64>,
    dispersion: f64,
}

impl AnyDepths<'_> {
    fn borrowed(&self) -> PyResult<Depths<'_>> {
        Ok(Depths {
            scales: self.scales.as_slice()?,
            means: self.means.as_slice()?,
            dispersion: self.dispersion,
        })
    }
}

/// A row for each gene: `SUMMARY` numbers, then three for each contrast.
#[pyfunction]
fn fit<'py>(
    py: Python<'py>,
    table: AnyTable,
    model: &Model,
    contrasts: PyReadonlyArray2<f64>,
    depths: Option<AnyDepths>,
    clip: bool,
    runner: &Runner,
) -> PyResult<Matrix<'py>> {
    let table = table.borrowed()?;
    let problem = Problem {
        model: &model.0,
        contrasts: rows(&contrasts)?,
        depths: depths.as_ref().map(AnyDepths::borrowed).transpose()?,
        clip,
    };
    let fits = runner.run(py, |job| linear::fit(table, problem, job))?;
    matrix(py, fits, problem.width())
}

/// Genes × samples: the weighted residuals of the whole model.
#[pyfunction]
fn residuals<'py>(
    py: Python<'py>,
    by_gene: PyReadonlyArray2<f64>,
    model: &Model,
    depths: Option<AnyDepths>,
    runner: &Runner,
) -> PyResult<Matrix<'py>> {
    let (genes, model) = (rows(&by_gene)?, &model.0);
    let depths = depths.as_ref().map(AnyDepths::borrowed).transpose()?;
    let residuals = runner.run(py, |job| linear::residuals(genes, model, depths, job))?;
    matrix(py, residuals, genes.width())
}

/// Genes × 2: the z of Cox's score test, and the logarithm of the hazard ratio.
#[pyfunction]
fn cox<'py>(
    py: Python<'py>,
    by_gene: PyReadonlyArray2<f64>,
    times: PyReadonlyArray1<f64>,
    events: PyReadonlyArray1<bool>,
    strata: PyReadonlyArray1<u32>,
    covariates: PyReadonlyArray2<f64>,
    runner: &Runner,
) -> PyResult<Matrix<'py>> {
    let (genes, covariates) = (rows(&by_gene)?, rows(&covariates)?);
    let (times, events, strata) = (times.as_slice()?, events.as_slice()?, strata.as_slice()?);
    let fits = runner.run(py, |job| {
        linear::cox(genes, times, events, strata, covariates, job)
    })?;
    matrix(py, fits, 2)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("SUMMARY", linear::SUMMARY)?;
    module.add_class::<Model>()?;
    module.add_function(wrap_pyfunction!(fit, module)?)?;
    module.add_function(wrap_pyfunction!(residuals, module)?)?;
    module.add_function(wrap_pyfunction!(cox, module)?)
}
