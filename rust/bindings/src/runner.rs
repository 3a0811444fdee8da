//! Runs a kernel on its own threads, without the GIL, while the caller watches for signals.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use genesift_core::{Job, simd};
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;

use crate::convert::{LimitError, exception};

const POLL: Duration = Duration::from_millis(25);

/// How to run kernels: on how many threads, at which SIMD level, and whom to tell of progress.
#[pyclass(frozen, module = "genesift._core")]
pub struct Runner {
    #[pyo3(get)]
    threads: usize,
    progress: Option<Py<PyAny>>,
    /// A position in [`simd::levels`].
    level: usize,
}

#[pymethods]
impl Runner {
    #[new]
    #[pyo3(signature = (threads, progress=None, simd=None))]
    fn new(threads: usize, progress: Option<Py<PyAny>>, simd: Option<&str>) -> PyResult<Self> {
        let level = simd_levels()
            .iter()
            .position(|&name| simd.is_none_or(|wanted| wanted == name))
            .ok_or_else(|| PyValueError::new_err("this processor lacks that SIMD level"))?;
        Ok(Self {
            threads: threads.max(1),
            progress,
            level,
        })
    }
}

impl Runner {
    /// Runs `work` to its end, or until a signal handler or the progress callback raises.
    pub fn run<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&Job) -> genesift_core::Result<T> + Send,
    ) -> PyResult<T> {
        let job = &Job::new(simd::levels()[self.level].1);
        // rayon's global pool would hang in a forked child.
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(self.threads)
            .build()
            .map_err(|error| {
                let threads = self.threads;
                LimitError::new_err(format!(
                    "cannot start {threads} threads ({error}); use fewer"
                ))
            })?;
        let outcome = py.detach(|| {
            pool.in_place_scope(|scope| {
                let (sender, receiver) = channel();
                scope.spawn(move |_| {
                    // The receiver is gone only when the job was cancelled.
                    let _ = sender.send(catch_unwind(AssertUnwindSafe(|| work(job))));
                });
                loop {
                    match receiver.recv_timeout(POLL) {
                        Err(RecvTimeoutError::Timeout) => {
                            Python::attach(|py| self.poll(py, job))
                                .inspect_err(|_| job.cancel())?;
                        }
                        Ok(Ok(result)) => return result.map_err(exception),
                        // PyO3's own exception for a panic would escape `except Exception`.
                        _ => return Err(PyRuntimeError::new_err("a genesift kernel has a bug")),
                    }
                }
            })
        })?;
        let (_, total) = job.progress();
        self.report(py, total, total)?;
        Ok(outcome)
    }

    /// Signals reach only the calling thread, so it checks for them on the workers' behalf.
    fn poll(&self, py: Python<'_>, job: &Job) -> PyResult<()> {
        py.check_signals()?;
        let (done, total) = job.progress();
        self.report(py, done, total)
    }

    fn report(&self, py: Python<'_>, done: u64, total: u64) -> PyResult<()> {
        match &self.progress {
            Some(callback) if total > 0 => callback.call1(py, (done, total)).map(drop),
            _ => Ok(()),
        }
    }
}

/// The processors that this process may use, given its affinity and cgroup quota.
#[pyfunction]
fn available_threads() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// The names of the SIMD levels that this processor can run, the fastest first.
#[pyfunction]
fn simd_levels() -> Vec<&'static str> {
    simd::levels().into_iter().map(|(name, _)| name).collect()
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Runner>()?;
    module.add_function(wrap_pyfunction!(available_threads, module)?)?;
    module.add_function(wrap_pyfunction!(simd_levels, module)?)
}
