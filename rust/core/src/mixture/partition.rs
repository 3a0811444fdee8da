//! First partitions of the test samples. Here a missing cell counts as its gene's mean.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f64x8};
use fearless_simd_macros::simd;

use super::samples::Samples;
use crate::lanes::{Grid, Lanes};
use crate::random::{Stream, holder};
use crate::simd::or_zero;
use crate::{Job, Result};

/// Late sweeps move a few samples between touching clusters, which EM does as well.
const MAX_SWEEPS: usize = 20;

/// How a random start divides the test samples.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Init {
    /// As `PlusPlus`, and then single samples move while that lowers the sum of squares.
    Hartigan,
    /// By the nearest centre: the training means, and test samples drawn by k-means++.
    PlusPlus,
    /// Uniformly at random.
    Random,
}

/// Each test sample's component, with the new ones numbered in order of appearance.
/// `None` if the samples are too alike to fill the new components.
pub fn partition(
    samples: &Samples,
    components: usize,
    init: Init,
    mut stream: Stream,
    job: &Job,
) -> Result<Option<Vec<usize>>> {
    let known = samples.classes();
    let mut labels = match init {
        Init::Random => at_random(samples.tested, known, components, &mut stream),
        _ => {
            dispatch!(job.level(), simd => plus_plus(simd, samples, components, &mut stream, job))?
        }
    };
    if (known..components).any(|component| !labels.contains(&component)) {
        return Ok(None);
    }
    if init == Init::Hartigan {
        dispatch!(job.level(), simd => hartigan(simd, samples, components, &mut labels, job))?;
    }
    let mut numbers: Vec<_> = (0..components)
        .map(|old| (old < known).then_some(old))
        .collect();
    let mut next = known;
    for label in &mut labels {
        *label = *numbers[*label].get_or_insert_with(|| {
            next += 1;
            next - 1
        });
    }
    Ok(Some(labels))
}

fn at_random(tested: usize, known: usize, components: usize, stream: &mut Stream) -> Vec<usize> {
    let mut labels: Vec<_> = (known..components).collect();
    labels.resize_with(tested, || stream.below(components));
    stream.shuffle(&mut labels);
    labels
}

#[simd]
fn plus_plus<S: Simd>(
    simd: S,
    samples: &Samples,
    components: usize,
    stream: &mut Stream,
    job: &Job,
) -> Result<Vec<usize>> {
    let mut clusters = Clusters::of_training(simd, samples, components)?;
    let mut labels = vec![0; samples.tested];
    let mut nearest = vec![f64::INFINITY; samples.tested];
    for component in 0..components {
        if component >= samples.classes() {
            let seed = match component {
                0 => stream.below(samples.tested),
                _ => {
                    let mut target = stream.unit() * nearest.iter().sum::<f64>();
                    holder(nearest.iter().copied(), &mut target)
                }
            };
            clusters.change(simd, component, samples.test.row(seed), 1.0);
        }
        for (sample, (label, nearest)) in labels.iter_mut().zip(&mut nearest).enumerate() {
            let distance = clusters.distance(simd, component, samples.test.row(sample));
            *label = if distance < *nearest {
                component
            } else {
                *label
            };
            *nearest = nearest.min(distance);
            job.check()?;
        }
    }
    Ok(labels)
}

/// Hartigan's method. Unlike Lloyd's, it allows for a sample's pull on its own centre, which in
/// many dimensions is enough to hold it in the wrong cluster.
#[simd]
fn hartigan<S: Simd>(
    simd: S,
    samples: &Samples,
    components: usize,
    labels: &mut [usize],
    job: &Job,
) -> Result<()> {
    let mut clusters = Clusters::of_training(simd, samples, components)?;
    for (sample, &label) in labels.iter().enumerate() {
        clusters.change(simd, label, samples.test.row(sample), 1.0);
        job.check()?;
    }
    let mut settled = 0;
    for sample in (0..labels.len()).cycle().take(MAX_SWEEPS * labels.len()) {
        let (row, own) = (samples.test.row(sample), labels[sample]);
        let best = clusters.best_home(simd, row, own);
        settled = if best == own { settled + 1 } else { 0 };
        if best != own {
            clusters.change(simd, own, row, -1.0);
            clusters.change(simd, best, row, 1.0);
            labels[sample] = best;
        } else if settled == labels.len() {
            break;
        }
        job.check()?;
    }
    Ok(())
}

struct Clusters {
    centres: Grid,
    sizes: Vec<f64>,
}

impl Clusters {
    /// The known classes with their training samples, which never move, and empty new clusters.
    #[inline(always)]
    fn of_training<S: Simd>(simd: S, samples: &Samples, components: usize) -> Result<Self> {
        let mut centres = Grid::zeros(components, samples.genes)?;
        for class in 0..samples.classes() {
            for (position, centre) in centres.row_mut(class).iter_mut().enumerate() {
                let [count, values, _] = samples.known.load(simd, class, position);
                centre.store(values / count.max(1.0));
            }
        }
        let mut sizes = samples.known.sizes.clone();
        sizes.resize(components, 0.0);
        Ok(Self { centres, sizes })
    }

    /// Adds (`sign` 1) or removes (−1) a sample.
    #[inline(always)]
    fn change<S: Simd>(&mut self, simd: S, cluster: usize, row: &[Lanes], sign: f64) {
        self.sizes[cluster] += sign;
        let pull = sign / self.sizes[cluster];
        for (centre, cells) in self.centres.row_mut(cluster).iter_mut().zip(row) {
            let cells = cells.load(simd);
            centre.add((or_zero(cells) - centre.load(simd)) * pull);
        }
    }

    /// The squared distance from a cluster's centre.
    #[inline(always)]
    fn distance<S: Simd>(&self, simd: S, cluster: usize, row: &[Lanes]) -> f64 {
        let mut total = f64x8::splat(simd, 0.0);
        for (centre, cells) in self.centres.row(cluster).iter().zip(row) {
            let cells = cells.load(simd);
            let gap = or_zero(cells) - centre.load(simd);
            total += gap * gap;
        }
        total.reduce_sum()
    }

    /// The cluster in which a sample adds least to the sum of squares. A last member stays.
    #[inline(always)]
    fn best_home<S: Simd>(&self, simd: S, row: &[Lanes], own: usize) -> usize {
        if self.sizes[own] < 2.0 {
            return own;
        }
        let (mut best, mut least) = (own, f64::INFINITY);
        for (cluster, &size) in self.sizes.iter().enumerate() {
            let step = if cluster == own { -1.0 } else { 1.0 };
            let cost = self.distance(simd, cluster, row) * (size / (size + step));
            best = if cost < least { cluster } else { best };
            least = least.min(cost);
        }
        best
    }
}
