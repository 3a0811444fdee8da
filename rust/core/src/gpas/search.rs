//! Many draws, in parallel.

use std::iter::repeat_n;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;

use super::cost::Choice;
use super::dense::LANES;
use super::draw::{Draw, MAX_GENES};
use super::kernel::{Kernel, Prepared};
use super::study::Study;
use super::tally::GeneSet;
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
}

/// What is kept of the draws. The order of recording and merging must not matter.
pub trait Recorder: Send {
    /// Takes in one draw, the genes that it returned, and their score A(S).
    fn record(&mut self, drawn: &[u32], returned: &[u32], score: f64);
    /// Takes in everything that another recorder has seen.
    fn merge(&mut self, other: &Self);
}

/// Makes the planned draws under every labelling, which each get a `new_recorder(run)`. `job`
/// advances by one for each draw and labelling.
pub fn search<R: Recorder>(
    study: &Study,
    plan: &Plan,
    job: &Job,
    new_recorder: impl Fn(usize) -> R + Sync,
) -> Result<Vec<R>> {
    let choice = choose(study, plan.draw_size, None, job)?;
    let mut recorders = Vec::new();
    for runs in groups(study, &choice) {
        recorders.extend(search_runs(study, runs, &choice, plan, job, &new_recorder)?);
    }
    Ok(recorders)
}

fn search_runs<R: Recorder>(
    study: &Study,
    runs: Range<usize>,
    choice: &Choice,
    plan: &Plan,
    job: &Job,
    new_recorder: &(impl Fn(usize) -> R + Sync),
) -> Result<Vec<R>> {
    let (genes, size) = (study.states.len(), plan.draw_size);
    let prepared = Prepared::new(study, runs.clone(), choice.kernel, job)?;
    let new_recorders = || runs.clone().map(new_recorder).collect::<Vec<R>>();
    let batch = (BATCH_NANOSECONDS / choice.nanoseconds).clamp(1.0, 1024.0) as usize;
    let batch = batch.div_ceil(runs.len()).next_multiple_of(LANES);
    let batches = (plan.draws.end.saturating_sub(plan.draws.start)).div_ceil(batch as u64);
    let next = AtomicU64::new(plan.draws.start);

    let work = |_thread| -> Result<Vec<R>> {
        let mut worker = prepared.worker(size)?;
        let mut recorders = new_recorders();
        let mut picks = vec![0; batch * size];
        let mut draws = Vec::new();
        loop {
            let start = next.fetch_add(batch as u64, Relaxed);
            if start >= plan.draws.end {
                return Ok(recorders);
            }
            draws.clear();
            for (index, picks) in (start..plan.draws.end).zip(picks.chunks_exact_mut(size)) {
                plan.key
                    .stream(plan.shard.0 + index * plan.shard.1)
                    .distinct(genes, picks);
                draws.extend(repeat_n(Draw::new(picks), runs.len()));
            }
            worker.eliminate_all(job.level(), &mut draws, runs.len());
            for (drawn, copies) in picks.chunks_exact(size).zip(draws.chunks(runs.len())) {
                for (recorder, draw) in recorders.iter_mut().zip(copies) {
                    recorder.record(drawn, draw.genes(), study.weights.scaled(draw.score));
                }
            }
            job.advance(draws.len() as u64)?;
        }
    };
    (0..rayon::current_num_threads().min(batches as usize))
        .into_par_iter()
        .with_max_len(1)
        .map(work)
        .try_reduce_with(|mut all, part| {
            all.iter_mut()
                .zip(&part)
                .for_each(|(all, part)| all.merge(part));
            Ok(all)
        })
        .unwrap_or_else(|| Ok(new_recorders()))
}

/// Labellings × draws: the set that each row of `draws`, which holds distinct genes, returns.
pub fn eliminate_given(
    study: &Study,
    draws: Rows<u32>,
    kernel: Option<Kernel>,
    job: &Job,
) -> Result<Vec<GeneSet>> {
    let choice = choose(study, draws.width(), kernel, job)?;
    ensure!(
        (draws.values().iter()).all(|&gene| (gene as usize) < study.states.len()),
        "a draw holds an unknown gene"
    );
    let mut sets = Vec::new();
    for runs in groups(study, &choice) {
        let copies = |genes| repeat_n(Draw::new(genes), runs.len());
        let mut thinned: Vec<Draw> = draws.iter().flat_map(copies).collect();
        Prepared::new(study, runs.clone(), choice.kernel, job)?
            .worker(draws.width())?
            .eliminate_all(job.level(), &mut thinned, runs.len());
        for run in 0..runs.len() {
            let returned = thinned.iter().skip(run).step_by(runs.len());
            sets.extend(
                returned.map(|draw| GeneSet::new(draw.genes(), study.weights.scaled(draw.score))),
            );
        }
    }
    Ok(sets)
}

fn choose(study: &Study, size: usize, kernel: Option<Kernel>, job: &Job) -> Result<Choice> {
    let (genes, runs) = (study.states.len(), study.labellings.len());
    ensure!(
        (1..=MAX_GENES.min(genes)).contains(&size),
        "cannot draw {size} of {genes} genes"
    );
    Ok(Choice::new(study, runs, size, kernel, job.level()))
}

/// The labellings that share each pass over the draws.
fn groups(study: &Study, choice: &Choice) -> impl Iterator<Item = Range<usize>> {
    let (runs, step) = (study.labellings.len(), choice.runs_at_once);
    (0..runs)
        .step_by(step)
        .map(move |start| start..runs.min(start + step))
}
