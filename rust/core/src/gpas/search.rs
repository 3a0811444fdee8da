//! Many draws, in parallel.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;

use super::elimination::{Draw, MAX_GENES};
use super::kernel::{Kernel, Prepared};
use super::study::Study;
use crate::random::Key;
use crate::{Job, Result, Rows, ensure};

/// A thread claims about this much work at a time, which keeps the shared counters quiet.
const BATCH_NANOSECONDS: f64 = 300_000.0;

/// Which draws to make. Draw *i* always holds the genes of random stream *i*.
#[derive(Debug, Clone)]
pub struct Plan {
    /// The key of the random streams.
    pub key: Key,
    /// The genes in each draw.
    pub draw_size: usize,
    /// The draws, counted within the shard.
    pub draws: Range<u64>,
    /// Shard `i` of `n`, from 0, makes draws `i`, `i + n`, `i + 2n` and so on.
    pub shard: (u64, u64),
    /// The kernel, or `None` for the faster one.
    pub kernel: Option<Kernel>,
}

/// What is kept of the draws. The order of recording and merging must not matter.
pub trait Recorder: Send {
    /// Takes in one draw, before and after elimination.
    fn record(&mut self, drawn: &[u32], returned: &Draw);
    /// Takes in everything that another recorder has seen.
    fn merge(&mut self, other: &Self);
}

/// Makes the planned draws, advancing `job` by one for each.
pub fn search<R: Recorder>(
    study: &Study,
    plan: &Plan,
    job: &Job,
    new_recorder: impl Fn() -> R + Sync,
) -> Result<R> {
    let (genes, size) = (study.states.len(), plan.draw_size);
    check_size(size, genes)?;
    let (fastest, nanoseconds) = Kernel::fastest(study, size, job.level());
    let prepared = Prepared::new(study, plan.kernel.unwrap_or(fastest), job)?;
    let batch = (BATCH_NANOSECONDS / nanoseconds).clamp(1.0, 1024.0) as u64;
    let batches = plan
        .draws
        .end
        .saturating_sub(plan.draws.start)
        .div_ceil(batch);
    let next = AtomicU64::new(plan.draws.start);

    let work = |_thread| -> Result<R> {
        let mut worker = prepared.worker(size)?;
        let mut recorder = new_recorder();
        let mut picks = vec![0; batch as usize * size];
        let mut draws = Vec::new();
        loop {
            let start = next.fetch_add(batch, Relaxed);
            if start >= plan.draws.end {
                return Ok(recorder);
            }
            draws.clear();
            for (index, picks) in (start..plan.draws.end).zip(picks.chunks_exact_mut(size)) {
                plan.key
                    .stream(plan.shard.0 + index * plan.shard.1)
                    .distinct(genes, picks);
                draws.push(Draw::new(picks));
            }
            worker.eliminate_all(job.level(), &mut draws);
            for (drawn, returned) in picks.chunks_exact(size).zip(&draws) {
                recorder.record(drawn, returned);
            }
            job.advance(draws.len() as u64)?;
        }
    };
    (0..rayon::current_num_threads().min(batches as usize))
        .into_par_iter()
        .with_max_len(1)
        .map(work)
        .try_reduce_with(|mut all, part| {
            all.merge(&part);
            Ok(all)
        })
        .unwrap_or_else(|| Ok(new_recorder()))
}

/// Eliminates from each row of `draws`, which holds distinct genes.
pub fn eliminate_given(
    study: &Study,
    draws: Rows<u32>,
    kernel: Option<Kernel>,
    job: &Job,
) -> Result<Vec<Draw>> {
    let genes = study.states.len();
    check_size(draws.width(), genes)?;
    ensure!(
        draws.values().iter().all(|&gene| (gene as usize) < genes),
        "a draw holds an unknown gene"
    );
    let kernel = kernel.unwrap_or_else(|| Kernel::fastest(study, draws.width(), job.level()).0);
    let mut thinned: Vec<Draw> = draws.iter().map(Draw::new).collect();
    Prepared::new(study, kernel, job)?
        .worker(draws.width())?
        .eliminate_all(job.level(), &mut thinned);
    Ok(thinned)
}

fn check_size(size: usize, genes: usize) -> Result<()> {
    ensure!(
        (1..=MAX_GENES.min(genes)).contains(&size),
        "cannot draw {size} of {genes} genes"
    );
    Ok(())
}
