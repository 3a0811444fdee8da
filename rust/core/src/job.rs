//! What a running kernel shares with its caller.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use fearless_simd::Level;

use crate::{Error, Result};

/// The progress, cancel flag and SIMD level of one call.
///
/// A kernel calls [`advance`](Self::advance) or [`check`](Self::check) at least every 50 ms.
///
/// ```
/// use genesift_core::{Error, Job};
///
/// let job = Job::default();
/// job.begin(10);
/// assert_eq!(job.advance(4), Ok(()));
/// assert_eq!(job.progress(), (4, 10));
/// job.cancel();
/// assert_eq!(job.check(), Err(Error::Cancelled));
/// ```
#[derive(Debug)]
pub struct Job {
    level: Level,
    cancelled: AtomicBool,
    total: AtomicU64,
    done: OwnCacheLine,
}

/// Keeps the counter that every thread writes away from the fields that every thread reads.
#[derive(Debug, Default)]
#[repr(align(128))]
struct OwnCacheLine(AtomicU64);

impl Job {
    /// A job whose kernels run at `level`.
    pub fn new(level: Level) -> Self {
        Self {
            level,
            cancelled: AtomicBool::new(false),
            total: AtomicU64::new(0),
            done: OwnCacheLine::default(),
        }
    }

    /// The level to dispatch on. Dispatch inside a rayon closure: outside, it has no effect.
    pub fn level(&self) -> Level {
        self.level
    }

    /// Starts a stage of `total` steps.
    pub fn begin(&self, total: u64) {
        self.done.0.store(0, Relaxed);
        self.total.store(total, Relaxed);
    }

    /// Records finished steps, and fails if the job was cancelled.
    pub fn advance(&self, steps: u64) -> Result<()> {
        self.done.0.fetch_add(steps, Relaxed);
        self.check()
    }

    /// Fails if the job was cancelled.
    #[inline]
    pub fn check(&self) -> Result<()> {
        if self.cancelled.load(Relaxed) {
            Err(Error::Cancelled)
        } else {
            Ok(())
        }
    }

    /// Asks the kernel to stop.
    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    /// The steps done and the steps in all, in the current stage.
    pub fn progress(&self) -> (u64, u64) {
        let total = self.total.load(Relaxed);
        (self.done.0.load(Relaxed).min(total), total)
    }
}

impl Default for Job {
    fn default() -> Self {
        Self::new(Level::new())
    }
}
