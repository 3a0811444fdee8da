//! Bindings of the `qt` kernels.

use genesift_core::correlation::{
    Kind, Match, Measure, Profiles, Score, Unfit, score_of, similarity_of,
};
use genesift_core::qt::{self, Rule, Settings, null};
use genesift_core::random::Key;
use genesift_core::{Job, ensure};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use rayon::prelude::*;

use crate::convert::Vector;
use crate::runner::Runner;

/// Positions, signed correlations and overlaps.
type Matches<'py> = (Vector<'py, isize>, Vector<'py>, Vector<'py, isize>);

/// Rows made ready to correlate.
#[pyclass(frozen, name = "Profiles", module = "genesift._core.qt")]
struct PyProfiles(Profiles);

#[pymethods]
impl PyProfiles {
    /// Copies these rows and columns of `values`, which may have any layout.
    #[new]
    #[expect(clippy::too_many_arguments, reason = "they are keywords in Python")]
    fn new(
        py: Python<'_>,
        values: PyReadonlyArray2<'_, f64>,
        rows: PyReadonlyArray1<'_, isize>,
        columns: PyReadonlyArray1<'_, isize>,
        similarity: &str,
        absolute: bool,
        min_overlap: usize,
        runner: &Runner,
    ) -> PyResult<Self> {
        let (values, rows, columns) = (values.as_array(), rows.as_slice()?, columns.as_slice()?);
        let kind = match similarity {
            "pearson" => Kind::Pearson,
            "spearman" => Kind::Spearman,
            "jackknife" => Kind::Jackknife,
            _ => return Err(PyValueError::new_err("unknown similarity")),
        };
        let measure = Measure {
            kind,
            absolute,
            width: columns.len(),
            min_overlap,
        };
        let cell =
            |row: usize, column: usize| values[[rows[row] as usize, columns[column] as usize]];
        runner
            .run(py, |job| Profiles::new(measure, rows.len(), cell, job))
            .map(Self)
    }

    /// For each row: 0 if it is fit, 1 with too few values, 2 if constant, 3 if so but for one.
    fn faults<'py>(&self, py: Python<'py>) -> Vector<'py, u8> {
        let codes = self.0.iter().map(|row| match row {
            Ok(_) => 0,
            Err(Unfit::TooFewValues) => 1,
            Err(Unfit::Constant) => 2,
            Err(Unfit::ConstantButOne) => 3,
        });
        PyArray1::from_iter(py, codes)
    }

    /// The members of all clusters in turn, then each cluster's size and least similarity.
    fn clusters<'py>(
        &self,
        py: Python<'py>,
        diameter: bool,
        threshold: f64,
        min_size: usize,
        memory: usize,
        runner: &Runner,
    ) -> PyResult<(Matches<'py>, Vector<'py, isize>, Vector<'py>)> {
        let settings = Settings {
            rule: if diameter {
                Rule::Diameter
            } else {
                Rule::Radius
            },
            threshold: score_of(threshold),
            min_size,
            memory,
        };
        let found = runner.run(py, |job| qt::clusters(&self.0, &settings, job))?;
        let members: Vec<_> = found
            .iter()
            .flat_map(|cluster| cluster.members.clone())
            .collect();
        Ok((
            matches(py, &members),
            PyArray1::from_iter(
                py,
                found.iter().map(|cluster| cluster.members.len() as isize),
            ),
            PyArray1::from_iter(py, found.iter().map(|cluster| similarity_of(cluster.least))),
        ))
    }

    /// The rows, by rank, that have a similarity with the one row of `target`; and that similarity.
    fn against<'py>(
        &self,
        py: Python<'py>,
        target: &Self,
        runner: &Runner,
    ) -> PyResult<(Matches<'py>, Vector<'py>)> {
        let found: Vec<(usize, Match)> = runner.run(py, |job: &Job| {
            self.check_target(target)?;
            let (measure, target) = (self.0.measure(), target.0.ranked()[0]);
            let rows = self.0.ranked().into_par_iter().zip(self.0.positions());
            rows.filter_map(|(row, &position)| match job.check() {
                Ok(()) => Some(Ok((position, measure.compare(job.level(), &target, &row)?))),
                Err(error) => Some(Err(error)),
            })
            .collect()
        })?;
        let scores = found.iter().map(|(_, found)| similarity_of(found.score));
        Ok((matches(py, &found), PyArray1::from_iter(py, scores)))
    }

    /// Each fit row's best similarity, or NaN: in the table, then in each shuffled copy.
    fn best_of_rows<'py>(
        &self,
        py: Python<'py>,
        shuffles: usize,
        key: [u8; 32],
        runner: &Runner,
    ) -> PyResult<Vector<'py>> {
        let best = runner.run(py, |job| {
            null::best_of_rows(&self.0, shuffles, Key(key), job)
        })?;
        Ok(similarities(py, best))
    }

    /// The best similarity, or NaN, of any row but `skip` with each shuffled copy of `target`.
    fn best_with_target<'py>(
        &self,
        py: Python<'py>,
        target: &Self,
        skip: Option<usize>,
        shuffles: usize,
        key: [u8; 32],
        runner: &Runner,
    ) -> PyResult<Vector<'py>> {
        let best = runner.run(py, |job| {
            self.check_target(target)?;
            let others = self
                .0
                .iter()
                .enumerate()
                .filter(|&(row, _)| Some(row) != skip);
            let rows: Vec<_> = others.flat_map(|(_, row)| row).collect();
            null::best_with_target(&target.0, &rows, shuffles, Key(key), job)
        })?;
        Ok(similarities(py, best))
    }
}

impl PyProfiles {
    fn check_target(&self, target: &Self) -> genesift_core::Result<()> {
        ensure!(
            target.0.positions().len() == 1 && target.0.measure() == self.0.measure(),
            "the target must be one fit row under the same measure"
        );
        Ok(())
    }
}

fn matches<'py>(py: Python<'py>, found: &[(usize, Match)]) -> Matches<'py> {
    let signed = |found: &Match| {
        similarity_of(if found.inverse {
            -found.score
        } else {
            found.score
        })
    };
    (
        PyArray1::from_iter(py, found.iter().map(|(position, _)| *position as isize)),
        PyArray1::from_iter(py, found.iter().map(|(_, found)| signed(found))),
        PyArray1::from_iter(py, found.iter().map(|(_, found)| found.overlap as isize)),
    )
}

fn similarities(py: Python<'_>, scores: Vec<Option<Score>>) -> Vector<'_> {
    let values = scores
        .into_iter()
        .map(|score| score.map_or(f64::NAN, similarity_of));
    values.collect::<Vec<_>>().into_pyarray(py)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<PyProfiles>()
}
