//! Bindings of the `mixture` kernels.

use genesift_core::mixture::{self, Init, Parameters, Settings, Training, View};
use genesift_core::random::Key;
use numpy::{IntoPyArray, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::convert::{Matrix, exception, matrix, rows};
use crate::runner::Runner;

/// Weights, means and SDs.
type Given<'py> = (
    PyReadonlyArray1<'py, f64>,
    PyReadonlyArray2<'py, f64>,
    PyReadonlyArray2<'py, f64>,
);
/// A samples × genes matrix, and the positions of the samples and the genes to use.
type Cells<'py> = (
    PyReadonlyArray2<'py, f64>,
    PyReadonlyArray1<'py, usize>,
    PyReadonlyArray1<'py, usize>,
);
/// Training samples, their class codes and the number of classes.
type Known<'py> = (Cells<'py>, Vec<usize>, usize);

/// Samples that are ready for any number of fits, and how EM is to run on them.
#[pyclass(frozen, module = "genesift._core.mixture")]
struct Problem {
    samples: mixture::Samples,
    settings: Settings,
}

#[pymethods]
impl Problem {
    #[new]
    fn new(
        test: Cells<'_>,
        training: Option<Known<'_>>,
        prior: bool,
        max_iterations: usize,
        tolerance: f64,
        runner: &Runner,
    ) -> PyResult<Self> {
        let training = match &training {
            Some((train, codes, classes)) => Some(Training {
                view: view(train)?,
                codes,
                classes: *classes,
            }),
            None => None,
        };
        let (py, test) = (test.0.py(), view(&test)?);
        let samples = runner.run(py, |job| mixture::Samples::new(test, training, job))?;
        Ok(Self {
            samples,
            settings: Settings {
                prior,
                max_iterations,
                tolerance,
            },
        })
    }

    /// EM from the given parameters.
    fn fit_from(&self, py: Python<'_>, start: Given<'_>, runner: &Runner) -> PyResult<Fit> {
        let start = parameters(&start)?;
        let fit = runner.run(py, |job| {
            mixture::fit_from(&self.samples, &start, self.settings, job)
        })?;
        Fit::new(py, fit)
    }

    /// EM from the training samples' statistics.
    fn fit_from_training(&self, py: Python<'_>, runner: &Runner) -> PyResult<Fit> {
        let fit = runner.run(py, |job| {
            mixture::fit_from_training(&self.samples, self.settings, job)
        })?;
        Fit::new(py, fit)
    }

    /// The best of many starts, or None if each left a component empty.
    fn fit_from_random_starts(
        &self,
        py: Python<'_>,
        components: usize,
        init: &str,
        starts: u64,
        key: [u8; 32],
        runner: &Runner,
    ) -> PyResult<Option<Fit>> {
        let init = match init {
            "hartigan" => Init::Hartigan,
            "kmeans++" => Init::PlusPlus,
            "random" => Init::Random,
            _ => return Err(PyValueError::new_err("there is no such kind of start")),
        };
        let Self { samples, settings } = self;
        let best = runner.run(py, |job| {
            mixture::fit_from_random_starts(
                samples,
                components,
                init,
                starts,
                Key(key),
                *settings,
                job,
            )
        })?;
        best.map(|fit| Fit::new(py, fit)).transpose()
    }
}

/// Where EM began and ended; see [`mixture::Fit`].
#[pyclass(frozen, get_all, module = "genesift._core.mixture")]
struct Fit {
    start: Py<PyTuple>,
    parameters: Py<PyTuple>,
    log_likelihood: f64,
    objective: f64,
    iterations: usize,
    converged: bool,
    emptied: bool,
}

impl Fit {
    fn new(py: Python<'_>, fit: mixture::Fit) -> PyResult<Self> {
        Ok(Self {
            start: arrays(py, fit.start)?,
            parameters: arrays(py, fit.parameters)?,
            log_likelihood: fit.log_likelihood,
            objective: fit.objective,
            iterations: fit.iterations,
            converged: fit.converged,
            emptied: fit.emptied,
        })
    }
}

/// The log posteriors, samples × components.
#[pyfunction]
fn predict<'py>(
    py: Python<'py>,
    cells: Cells<'py>,
    model: Given<'py>,
    runner: &Runner,
) -> PyResult<Matrix<'py>> {
    let (view, model) = (view(&cells)?, parameters(&model)?);
    let found = runner.run(py, |job| mixture::predict(view, &model, job))?;
    matrix(py, found, model.weights.len())
}

/// Either order serves, which saves a large fit a copy of the matrix that pandas holds.
fn view<'a>((values, samples, genes): &'a Cells<'_>) -> PyResult<View<'a>> {
    let (height, width) = (values.shape()[0], values.shape()[1]);
    let steps = if values.is_c_contiguous() {
        (width, 1)
    } else {
        (1, height)
    };
    View::new(
        values.as_slice()?,
        steps,
        samples.as_slice()?,
        genes.as_slice()?,
    )
    .map_err(exception)
}

fn parameters((weights, means, sds): &Given<'_>) -> PyResult<Parameters> {
    Ok(Parameters {
        weights: weights.as_array().to_vec(),
        means: rows(means)?.values().to_vec(),
        sds: rows(sds)?.values().to_vec(),
    })
}

fn arrays(py: Python<'_>, model: Parameters) -> PyResult<Py<PyTuple>> {
    let genes = model.means.len() / model.weights.len();
    let (means, sds) = (
        matrix(py, model.means, genes)?,
        matrix(py, model.sds, genes)?,
    );
    let parts = (model.weights.into_pyarray(py), means, sds);
    Ok(parts.into_pyobject(py)?.unbind())
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Problem>()?;
    module.add_class::<Fit>()?;
    module.add_function(wrap_pyfunction!(predict, module)?)
}
