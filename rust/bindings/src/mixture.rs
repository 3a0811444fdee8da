//! Bindings of the `mixture` kernels.

use genesift_core::mixture::{self, Init, Parameters, Settings, Training, View};
use genesift_core::random::Key;
use numpy::{
    IntoPyArray, PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods,
};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::convert::{exception, matrix, rows};
use crate::runner::Runner;

type Vector<'py> = Bound<'py, PyArray1<f64>>;
type Matrix<'py> = Bound<'py, PyArray2<f64>>;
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
        runner: &Runner,
        test: Cells<'_>,
        training: Option<Known<'_>>,
        prior: bool,
        max_iterations: usize,
        tolerance: f64,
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
    fn fit_from(&self, py: Python<'_>, runner: &Runner, start: Given<'_>) -> PyResult<Fit> {
        let start = parameters(&start)?;
        runner
            .run(py, |job| {
                mixture::fit_from(&self.samples, &start, self.settings, job)
            })
            .map(Fit)
    }

    /// EM from the training samples' statistics.
    fn fit_from_training(&self, py: Python<'_>, runner: &Runner) -> PyResult<Fit> {
        runner
            .run(py, |job| {
                mixture::fit_from_training(&self.samples, self.settings, job)
            })
            .map(Fit)
    }

    /// The best of many starts, or None if each left a component empty.
    fn fit_from_random_starts(
        &self,
        py: Python<'_>,
        runner: &Runner,
        components: usize,
        init: &str,
        starts: u64,
        key: [u8; 32],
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
        Ok(best.map(Fit))
    }
}

/// Where EM began and ended.
#[pyclass(frozen, module = "genesift._core.mixture")]
struct Fit(mixture::Fit);

#[pymethods]
impl Fit {
    #[getter]
    fn start<'py>(&self, py: Python<'py>) -> PyResult<(Vector<'py>, Matrix<'py>, Matrix<'py>)> {
        arrays(py, self.0.start.clone())
    }

    #[getter]
    fn parameters<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<(Vector<'py>, Matrix<'py>, Matrix<'py>)> {
        arrays(py, self.0.parameters.clone())
    }

    #[getter]
    fn log_likelihood(&self) -> f64 {
        self.0.log_likelihood
    }

    #[getter]
    fn objective(&self) -> f64 {
        self.0.objective
    }

    #[getter]
    fn iterations(&self) -> usize {
        self.0.iterations
    }

    #[getter]
    fn converged(&self) -> bool {
        self.0.converged
    }

    #[getter]
    fn emptied(&self) -> bool {
        self.0.emptied
    }
}

/// The log posteriors (samples × components) and each sample's log density.
#[pyfunction]
fn predict<'py>(
    py: Python<'py>,
    runner: &Runner,
    cells: Cells<'py>,
    model: Given<'py>,
) -> PyResult<(Matrix<'py>, Vector<'py>)> {
    let (view, model) = (view(&cells)?, parameters(&model)?);
    let found = runner.run(py, |job| mixture::predict(view, &model, job))?;
    let log_posteriors = matrix(py, found.log_posteriors, model.weights.len())?;
    Ok((log_posteriors, found.log_densities.into_pyarray(py)))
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

fn arrays(py: Python<'_>, model: Parameters) -> PyResult<(Vector<'_>, Matrix<'_>, Matrix<'_>)> {
    let genes = model.means.len() / model.weights.len();
    Ok((
        model.weights.into_pyarray(py),
        matrix(py, model.means, genes)?,
        matrix(py, model.sds, genes)?,
    ))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Problem>()?;
    module.add_class::<Fit>()?;
    module.add_function(wrap_pyfunction!(predict, module)?)
}
