//! The best of many random starts.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Mutex;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::em::{Fit, Settings, iterate, model_of_partition};
use super::partition::{Init, partition};
use super::samples::Samples;
use crate::random::Key;
use crate::{Job, Result, ensure};

/// The fit with the highest objective, or `None` if every start left a component empty.
///
/// Start *i* depends on stream *i* of `key` alone, so more starts never give a worse fit.
pub fn fit_from_random_starts(
    samples: &Samples,
    components: usize,
    init: Init,
    starts: u64,
    key: Key,
    settings: Settings,
    job: &Job,
) -> Result<Option<Fit>> {
    ensure!(
        components >= samples.classes().max(1),
        "each known class needs a component"
    );
    if components - samples.classes() > samples.tested {
        return Ok(None);
    }
    job.begin(starts);
    let tried = Mutex::new(FxHashSet::default());
    // A fit follows from its partition alone, so it does not matter which start gets there first.
    let run = |start: u64| -> Result<Option<(Fit, u64)>> {
        let Some(labels) = partition(samples, components, init, key.stream(start), job)? else {
            return Ok(None);
        };
        let fingerprint = BuildHasherDefault::<DefaultHasher>::new().hash_one(&labels);
        if !tried
            .lock()
            .is_ok_and(|mut tried| tried.insert(fingerprint))
        {
            return Ok(None);
        }
        let model = model_of_partition(samples, components, &labels, settings.prior, job)?;
        let fit = iterate(samples, model, settings, job, 0)?;
        Ok((!fit.emptied).then_some((fit, fingerprint)))
    };
    let best = (0..starts)
        .into_par_iter()
        .map(|start| run(start).and_then(|fit| job.advance(1).map(|()| fit)))
        .try_reduce(
            || None,
            |a, b| {
                let both = a.into_iter().chain(b);
                Ok(both.max_by(|a, b| a.0.objective.total_cmp(&b.0.objective).then(a.1.cmp(&b.1))))
            },
        )?;
    Ok(best.map(|(fit, _)| fit))
}
