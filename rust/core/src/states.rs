//! Discretisation: each gene's values become the states 0, 1 and 2.
//!
//! Learning a gene's cuts costs one sort of its values.
//!
//! ```
//! use genesift_core::states::{Cuts, Scheme};
//!
//! let cuts = Cuts::learn(&[0.0, 1.0, 5.0, 6.0, 20.0], 5.0, Scheme::KMeans);
//! assert_eq!([0.0, 6.0, 20.0, f64::NAN].map(|value| cuts.state(value)), [0, 1, 2, 1]);
//! ```

use rayon::prelude::*;

use crate::random::{Key, Stream};
use crate::{Job, Result, Rows, ensure, memory};

/// Lloyd's iterations on a line settle in a few dozen; this only guards against rounding cycles.
const MAX_ITERATIONS: usize = 1000;
const GENES_PER_TASK: usize = 64;

/// How the cuts are placed.
#[derive(Debug, Clone, Copy)]
pub enum Scheme {
    /// Between the centres of 3-means, started at the minimum, median and maximum.
    KMeans,
    /// One cut, at the median.
    Median,
    /// At the two tertiles.
    Tertiles,
    /// At these two values, for data that are states already.
    Given(f64, f64),
}

/// What stands in for the missing cells of the training samples.
#[derive(Debug, Clone, Copy)]
pub enum Missing {
    /// The gene's median, which also takes part in placing the cuts.
    Median,
    /// The gene's own values, so that a missing cell favours no state. Gene *i* draws from
    /// the stream `first + i`.
    Drawn {
        /// The key of the streams.
        key: Key,
        /// The stream of the first gene.
        first: u64,
    },
}

/// One gene's rule from value to state.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Cuts {
    /// Values up to this one are state 0.
    pub lower: f64,
    /// Values above this one are state 2.
    pub upper: f64,
    /// The value that a missing cell of a new sample takes: the median.
    pub fill: f64,
}

impl Cuts {
    /// Learns the cuts from a gene's sorted values, which are at least one, and their median.
    pub fn learn(sorted: &[f64], fill: f64, scheme: Scheme) -> Self {
        let (lower, upper) = match scheme {
            Scheme::KMeans => three_means(sorted, fill),
            Scheme::Median => (fill, f64::MAX),
            Scheme::Tertiles => (quantile(sorted, 1, 3), quantile(sorted, 2, 3)),
            Scheme::Given(lower, upper) => (lower, upper),
        };
        Self { lower, upper, fill }
    }

    /// The state of a value. One that lies on a cut goes down.
    #[inline]
    pub fn state(&self, value: f64) -> u8 {
        let value = if value.is_nan() { self.fill } else { value };
        u8::from(value > self.lower) + u8::from(value > self.upper)
    }
}

/// The cuts of each gene (a row of `values`), and its states.
pub fn fit(
    values: Rows<f64>,
    scheme: Scheme,
    missing: Missing,
    job: &Job,
) -> Result<(Vec<Cuts>, Vec<u8>)> {
    let mut states = memory::filled(values.values().len(), 0, "the gene states")?;
    let cuts = (
        values.par_iter(),
        states.par_chunks_exact_mut(values.width()),
    )
        .into_par_iter()
        .with_min_len(GENES_PER_TASK)
        .enumerate()
        .map(|(row, (gene, states))| {
            let mut sorted = sorted_present(gene);
            if sorted.is_empty() {
                sorted.push(0.0);
            }
            let (median, absent) = (quantile(&sorted, 1, 2), gene.len() - sorted.len());
            let mut drawn = Vec::new();
            match missing {
                _ if absent == 0 => {}
                Missing::Median => {
                    let middle = sorted.len() / 2;
                    sorted.splice(middle..middle, std::iter::repeat_n(median, absent));
                }
                Missing::Drawn { key, first } => {
                    drawn = evenly_drawn(&sorted, absent, &mut key.stream(first + row as u64));
                }
            }
            let cuts = Cuts::learn(&sorted, median, scheme);
            for (state, &value) in states.iter_mut().zip(gene) {
                let stand_in = if value.is_nan() { drawn.pop() } else { None };
                *state = cuts.state(stand_in.unwrap_or(value));
            }
            job.check().map(|()| cuts)
        })
        .collect::<Result<_>>()?;
    Ok((cuts, states))
}

/// A systematic sample of `count` of the values, in random order.
fn evenly_drawn(sorted: &[f64], count: usize, stream: &mut Stream) -> Vec<f64> {
    let (start, step) = (stream.unit(), sorted.len() as f64 / count as f64);
    let place = |j: usize| (((j as f64 + start) * step) as usize).min(sorted.len() - 1);
    let mut drawn: Vec<f64> = (0..count).map(|j| sorted[place(j)]).collect();
    stream.shuffle(&mut drawn);
    drawn
}

/// The states of each gene (a row of `values`) under its cuts.
pub fn apply(values: Rows<f64>, cuts: &[Cuts], job: &Job) -> Result<Vec<u8>> {
    ensure!(
        cuts.len() == values.len(),
        "{} genes have {} sets of cuts",
        values.len(),
        cuts.len()
    );
    let mut states = memory::filled(values.values().len(), 0, "the gene states")?;
    (
        states.par_chunks_exact_mut(values.width()),
        values.par_iter(),
        cuts,
    )
        .into_par_iter()
        .with_min_len(GENES_PER_TASK)
        .try_for_each(|(states, gene, &cuts)| {
            for (state, &value) in states.iter_mut().zip(gene) {
                *state = cuts.state(value);
            }
            job.check()
        })?;
    Ok(states)
}

fn sorted_present(values: &[f64]) -> Vec<f64> {
    // Integers sort faster than floats. This map keeps the order and is its own inverse.
    let flip = |bits: i64| bits ^ ((bits >> 63) & i64::MAX);
    let mut keys = Vec::with_capacity(values.len());
    keys.extend(
        values
            .iter()
            .filter(|value| !value.is_nan())
            .map(|value| flip(value.to_bits() as i64)),
    );
    keys.sort_unstable();
    keys.into_iter()
        .map(|key| f64::from_bits(flip(key) as u64))
        .collect()
}

/// The `part / whole` quantile, interpolated as NumPy's and R's defaults are.
fn quantile(sorted: &[f64], part: usize, whole: usize) -> f64 {
    let position = (sorted.len() - 1) * part;
    let (below, above) = (sorted[position / whole], sorted[position.div_ceil(whole)]);
    let share = (position % whole) as f64 / whole as f64;
    (below * (1.0 - share) + above * share).clamp(below, above)
}

fn three_means(sorted: &[f64], median: f64) -> (f64, f64) {
    let mut running = vec![0.0; sorted.len() + 1];
    for (index, value) in sorted.iter().enumerate() {
        running[index + 1] = running[index] + value;
    }
    let mut centres = [sorted[0], median, sorted[sorted.len() - 1]];
    let mut edges = [usize::MAX; 4];
    let cuts = |centres: [f64; 3]| {
        (
            centres[0].midpoint(centres[1]),
            centres[1].midpoint(centres[2]),
        )
    };
    for _ in 0..MAX_ITERATIONS {
        let (lower, upper) = cuts(centres);
        let up_to = |cut: f64| sorted.partition_point(|&value| value <= cut);
        let moved = [0, up_to(lower), up_to(upper), sorted.len()];
        if moved == edges {
            break;
        }
        edges = moved;
        for (centre, span) in centres.iter_mut().zip(edges.windows(2)) {
            let (start, end) = (span[0], span[1]);
            if start < end {
                let mean = (running[end] - running[start]) / (end - start) as f64;
                // Rounding must not move the mean of equal values off them.
                *centre = mean.max(sorted[start]).min(sorted[end - 1]);
            }
        }
    }
    cuts(centres)
}
