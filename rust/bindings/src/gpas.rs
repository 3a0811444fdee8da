//! Bindings of GPAS. Sets of genes cross as a score each and rows padded with -1.

use genesift_core::gpas::{self, Choice, CoReturns, GeneSet, Kernel, MAX_GENES, Recorder, Study};
use genesift_core::random::Key;
use genesift_core::{Job, Rows, ensure};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use rayon::prelude::*;

use crate::convert::{Matrix, Vector, exception, matrix, rows};
use crate::runner::Runner;

/// The arguments of [`Tally::new`].
type TallyParts<'py> = (
    u64,
    Vector<'py, u64>,
    Vector<'py, u64>,
    Vector<'py>,
    Matrix<'py, i32>,
);
type Sets<'py> = (Vector<'py>, Matrix<'py, i32>);

fn sets_to_arrays<'py>(py: Python<'py>, sets: &[GeneSet]) -> PyResult<Sets<'py>> {
    let width = sets
        .iter()
        .map(|set| set.genes().len())
        .max()
        .unwrap_or(0)
        .max(1);
    let scores: Vec<f64> = sets.iter().map(|set| set.score).collect();
    let genes = sets
        .iter()
        .flat_map(|set| &set.slots[..width])
        .map(|&gene| gene as i32);
    Ok((scores.into_pyarray(py), matrix(py, genes.collect(), width)?))
}

/// The counts and best sets of some draws under one labelling.
#[pyclass(frozen, module = "genesift._core.gpas")]
struct Tally(gpas::Tally);

#[pymethods]
impl Tally {
    /// `held` is empty for permuted labels.
    #[new]
    fn new(
        draws: u64,
        returns: PyReadonlyArray1<u64>,
        held: PyReadonlyArray1<u64>,
        scores: PyReadonlyArray1<f64>,
        sets: PyReadonlyArray2<i32>,
    ) -> PyResult<Self> {
        let (returns, held) = (returns.as_slice()?, held.as_slice()?);
        let (scores, sets) = (scores.as_slice()?, rows(&sets)?);
        let fits = (held.is_empty() || held.len() == returns.len())
            && scores.len() == sets.len()
            && sets.width() <= MAX_GENES
            && sets
                .values()
                .iter()
                .all(|&gene| i64::from(gene) < returns.len() as i64);
        if !fits {
            return Err(PyValueError::new_err(
                "the parts of a tally do not fit together",
            ));
        }
        let mut tally = gpas::Tally::new(returns.len(), !held.is_empty());
        tally.draws = draws;
        tally.returns.copy_from_slice(returns);
        tally.held.copy_from_slice(held);
        for (set, &score) in sets.iter().zip(scores) {
            let genes: Vec<u32> = set
                .iter()
                .filter_map(|&gene| gene.try_into().ok())
                .collect();
            tally.offer(&genes, score);
        }
        Ok(Self(tally))
    }

    /// The arguments that rebuild this tally.
    fn __getnewargs__<'py>(&self, py: Python<'py>) -> PyResult<TallyParts<'py>> {
        let (scores, sets) =
            sets_to_arrays(py, &[&self.0.leaders()[..], &self.0.best_of_gene].concat())?;
        Ok((self.0.draws, self.returns(py), self.held(py), scores, sets))
    }

    fn plus(&self, other: &Self) -> Self {
        let mut sum = self.0.clone();
        sum.merge(&other.0);
        Self(sum)
    }

    #[getter]
    fn draws(&self) -> u64 {
        self.0.draws
    }

    #[getter]
    fn returns<'py>(&self, py: Python<'py>) -> Vector<'py, u64> {
        PyArray1::from_slice(py, &self.0.returns)
    }

    #[getter]
    fn held<'py>(&self, py: Python<'py>) -> Vector<'py, u64> {
        PyArray1::from_slice(py, &self.0.held)
    }

    /// The best returned sets, best first.
    fn leaders<'py>(&self, py: Python<'py>) -> PyResult<Sets<'py>> {
        sets_to_arrays(py, &self.0.leaders())
    }

    /// Each gene's best returned set; -inf and no genes if it never returned.
    fn best_of_each_gene<'py>(&self, py: Python<'py>) -> PyResult<Sets<'py>> {
        sets_to_arrays(py, &self.0.best_of_gene)
    }
}

/// Which draws to make: `start..stop`, counted within the shard.
#[derive(FromPyObject)]
struct Plan {
    key: [u8; 32],
    draw_size: usize,
    start: u64,
    stop: u64,
    shard: (u64, u64),
}

impl Plan {
    /// Announces the draws of `runs` runs to the job.
    fn begin(&self, runs: usize, job: &Job) -> gpas::Plan {
        job.begin(self.stop.saturating_sub(self.start) * runs as u64);
        gpas::Plan {
            key: Key(self.key),
            draw_size: self.draw_size,
            draws: self.start..self.stop,
            shard: self.shard,
        }
    }
}

fn kernel_named(name_and_depth: &Bound<'_, PyAny>) -> PyResult<Option<Kernel>> {
    match name_and_depth.extract::<(String, usize)>()? {
        (name, _) if name == "auto" => Ok(None),
        (name, _) if name == "pair-bits" => Ok(Some(Kernel::PairBits)),
        (name, depth) if name == "neighbours" => Ok(Some(Kernel::Neighbours(depth))),
        (name, depth) if name == "near-pairs" => Ok(Some(Kernel::NearPairs(depth))),
        _ => Err(PyValueError::new_err("unknown kernel")),
    }
}

/// One tally for each row of `labellings`. The first is detailed if `first_is_real`.
#[pyfunction]
fn count_returns(
    py: Python<'_>,
    states: PyReadonlyArray2<u8>,
    labellings: PyReadonlyArray2<u8>,
    ordered: bool,
    first_is_real: bool,
    plan: Plan,
    runner: &Runner,
) -> PyResult<Vec<Tally>> {
    let (states, labellings) = (rows(&states)?, rows(&labellings)?);
    runner.run(py, |job| {
        let plan = plan.begin(labellings.len(), job);
        let new = |run| gpas::Tally::new(states.len(), first_is_real && run == 0);
        let tallies = gpas::search(&Study::new(states, labellings, ordered)?, &plan, job, new)?;
        Ok(tallies.into_iter().map(Tally).collect())
    })
}

/// For each labelling and its row of `genes`: draws that held, and that returned, each pair.
#[pyfunction]
fn count_co_returns<'py>(
    py: Python<'py>,
    states: PyReadonlyArray2<u8>,
    labellings: PyReadonlyArray2<u8>,
    ordered: bool,
    genes: PyReadonlyArray2<u32>,
    plan: Plan,
    runner: &Runner,
) -> PyResult<Vec<(Vector<'py, u64>, Vector<'py, u64>)>> {
    let (states, labellings, genes) = (rows(&states)?, rows(&labellings)?, rows(&genes)?);
    let counts: Vec<Vec<CoReturns>> = runner.run(py, |job| {
        ensure!(
            genes
                .values()
                .iter()
                .all(|&gene| (gene as usize) < states.len()),
            "unknown gene"
        );
        let plan = plan.begin(labellings.len(), job);
        let count = |(labels, genes): (&[u8], &[u32])| {
            let chosen: Vec<u8> = genes
                .iter()
                .flat_map(|&gene| states.row(gene as usize))
                .copied()
                .collect();
            let [chosen, labels] = [&chosen, labels].map(|rows| Rows::new(rows, states.width()));
            let study = Study::new(chosen?, labels?, ordered)?;
            gpas::search(&study, &plan, job, |_| CoReturns::new(genes.len()))
        };
        labellings
            .par_iter()
            .zip(genes.par_iter())
            .map(count)
            .collect()
    })?;
    Ok(counts
        .into_iter()
        .flatten()
        .map(|run| (run.held.into_pyarray(py), run.returns.into_pyarray(py)))
        .collect())
}

/// For one labelling after another, the set that each row of `draws` returns.
#[pyfunction]
fn eliminate<'py>(
    py: Python<'py>,
    states: PyReadonlyArray2<u8>,
    labellings: PyReadonlyArray2<u8>,
    ordered: bool,
    draws: PyReadonlyArray2<u32>,
    #[pyo3(from_py_with = kernel_named)] kernel: Option<Kernel>,
    runner: &Runner,
) -> PyResult<Sets<'py>> {
    let study = Study::new(rows(&states)?, rows(&labellings)?, ordered).map_err(exception)?;
    let draws = rows(&draws)?;
    let sets = runner.run(py, |job| gpas::eliminate_given(&study, draws, kernel, job))?;
    sets_to_arrays(py, &sets)
}

/// For `runs` labellings like these: how many share a pass over the draws, and roughly how many
/// seconds a draw takes for each of them on one thread.
#[pyfunction]
fn cost(
    states: PyReadonlyArray2<u8>,
    labellings: PyReadonlyArray2<u8>,
    ordered: bool,
    runs: usize,
    draw_size: usize,
) -> PyResult<(usize, f64)> {
    let study = Study::new(rows(&states)?, rows(&labellings)?, ordered).map_err(exception)?;
    let choice = Choice::new(&study, runs.max(1), draw_size, None, Job::default().level());
    Ok((choice.runs_at_once, choice.nanoseconds / 1e9))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("MAX_GENES", MAX_GENES)?;
    module.add_class::<Tally>()?;
    module.add_function(wrap_pyfunction!(count_returns, module)?)?;
    module.add_function(wrap_pyfunction!(count_co_returns, module)?)?;
    module.add_function(wrap_pyfunction!(eliminate, module)?)?;
    module.add_function(wrap_pyfunction!(cost, module)?)
}
