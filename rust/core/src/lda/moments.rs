//! Each gene's class means and spread, and the weight that its differences earn it.

use rayon::prelude::*;

use super::class_pairs;
use crate::{Job, Result, Rows, ensure, memory};

const GENES_PER_TASK: usize = 256;

/// The weight of each gene. The weights sum to 1, unless no gene differs between classes.
///
/// `power` is a multiple of 1/2. The higher it is, the more weight goes to the best few genes.
pub fn weights(genes: Rows<f64>, codes: &[u8], power: f64, job: &Job) -> Result<Vec<f64>> {
    Moments::of(genes, codes, job)?.weights(power, job)
}

/// The first two moments of a table, over the cells that it has.
pub(super) struct Moments {
    /// The samples in each class.
    pub sizes: Vec<usize>,
    /// Genes × classes. A class without values has the mean of the others.
    means: Vec<f64>,
    /// The plain mean of each gene's class means.
    pub centres: Vec<f64>,
    /// 1 over each gene's pooled SD, moderated so that a nearly constant gene cannot stand out.
    pub scales: Vec<f64>,
}

impl Moments {
    pub fn of(genes: Rows<f64>, codes: &[u8], job: &Job) -> Result<Self> {
        ensure!(codes.len() == genes.width(), "each sample needs one class");
        let classes = codes.iter().max().map_or(0, |&last| usize::from(last) + 1);
        let mut members = vec![Vec::new(); classes];
        for (sample, &code) in codes.iter().enumerate() {
            members[usize::from(code)].push(sample);
        }
        ensure!(
            classes > 1 && members.iter().all(|class| !class.is_empty()) && !genes.is_empty(),
            "a classifier needs genes, and samples of every class"
        );
        let mut means = memory::filled(genes.len() * classes, 0.0, "the class means")?;
        let mut spreads = vec![Spread::default(); genes.len()];
        (genes.values().par_chunks(GENES_PER_TASK * genes.width()))
            .zip(means.par_chunks_mut(GENES_PER_TASK * classes))
            .zip(spreads.par_chunks_mut(GENES_PER_TASK))
            .try_for_each(|((values, means), spreads)| {
                let rows = values.chunks(genes.width()).zip(means.chunks_mut(classes));
                for (spread, (gene, means)) in spreads.iter_mut().zip(rows) {
                    *spread = Spread::of(gene, &members, means);
                }
                job.check()
            })?;
        let typical = median_positive(spreads.iter().map(|spread| spread.variance));
        let scale = |spread: &Spread| (spread.precision / (spread.variance + typical)).sqrt();
        Ok(Self {
            sizes: members.iter().map(Vec::len).collect(),
            means,
            centres: spreads.iter().map(|spread| spread.centre).collect(),
            scales: spreads.iter().map(scale).collect(),
        })
    }

    /// The degrees of freedom within classes.
    pub fn freedom(&self) -> usize {
        (self.sizes.iter().sum::<usize>() - self.sizes.len()).max(1)
    }

    /// Classes × genes: how far each class mean lies from the gene's centre, times `scales`.
    pub fn contrasts(&self, scales: &[f64]) -> Vec<Vec<f64>> {
        let classes = self.sizes.len();
        let of_class = |class: usize| {
            let means = self.means[class..].iter().step_by(classes);
            (means.zip(&self.centres).zip(scales))
                .map(|((mean, centre), scale)| (mean - centre) * scale)
                .collect()
        };
        (0..classes).map(of_class).collect()
    }

    /// One gene's values about their class means, times `scale`. A missing cell gives 0.
    pub fn residuals(
        &self,
        gene: usize,
        values: &[f64],
        codes: &[u8],
        scale: f64,
    ) -> impl Iterator<Item = f64> {
        let means = &self.means[gene * self.sizes.len()..];
        values.iter().zip(codes).map(move |(value, &code)| {
            let residual = (value - means[usize::from(code)]) * scale;
            if residual.is_nan() { 0.0 } else { residual }
        })
    }

    /// Each pair of classes shares out weight by its genes' differences to the `power`. It has
    /// the more to share the closer its classes are, so that an easy class cannot take it all.
    pub fn weights(&self, power: f64, job: &Job) -> Result<Vec<f64>> {
        let contrasts = self.contrasts(&self.scales);
        let pairs = class_pairs(contrasts.len());
        let differences = |(a, b): (usize, usize), first: usize| {
            let genes = contrasts[a][first..].iter().zip(&contrasts[b][first..]);
            genes.map(move |(a, b)| raised((a - b).abs(), power))
        };
        let factors: Vec<f64> = (pairs.par_iter())
            .map(|&pair| {
                let total: f64 = differences(pair, 0).sum();
                let factor = libm::pow(total, -1.0 - 2.0 / power);
                job.check()?;
                Ok(if factor.is_finite() { factor } else { 0.0 })
            })
            .collect::<Result<_>>()?;
        let mut weights = vec![0.0; self.scales.len()];
        let tasks = weights.par_chunks_mut(GENES_PER_TASK).enumerate();
        tasks.try_for_each(|(task, weights)| {
            for (&pair, factor) in pairs.iter().zip(&factors) {
                let genes = differences(pair, task * GENES_PER_TASK);
                for (weight, difference) in weights.iter_mut().zip(genes) {
                    *weight += factor * difference;
                }
            }
            job.check()
        })?;
        let total = weights.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        Ok(weights.iter().map(|weight| weight / total).collect())
    }
}

/// What one gene has beside its class means.
#[derive(Clone, Default)]
struct Spread {
    centre: f64,
    variance: f64,
    /// The precision of its class means, as a share of what it would be with no cell missing.
    precision: f64,
}

impl Spread {
    fn of(gene: &[f64], members: &[Vec<usize>], means: &mut [f64]) -> Self {
        let (mut squares, mut freedom, mut ideal, mut real) = (0.0, 0.0, 0.0, 0.0);
        let (mut total, mut present) = (0.0, 0.0);
        for (mean, members) in means.iter_mut().zip(members) {
            let (count, class_mean, class_squares) = class_moments(gene, members);
            *mean = class_mean;
            if count > 0.0 {
                squares += class_squares;
                freedom += count - 1.0;
                ideal += 1.0 / members.len() as f64;
                real += 1.0 / count;
                total += class_mean;
                present += 1.0;
            }
        }
        let centre = total / f64::max(present, 1.0);
        for mean in means.iter_mut().filter(|mean| mean.is_nan()) {
            *mean = centre;
        }
        Self {
            centre,
            variance: squares / f64::max(freedom, 1.0),
            precision: if real > 0.0 { ideal / real } else { 0.0 },
        }
    }
}

/// The count, mean and sum of squares of the members' values. Each is taken less the first, which
/// keeps the squares accurate and makes those of equal values exactly zero.
#[inline]
fn class_moments(gene: &[f64], members: &[usize]) -> (f64, f64, f64) {
    let values = || members.iter().map(|&sample| gene[sample]);
    // Most genes have every cell, and are summed faster without a test of each.
    let complete = shifted_moments(values());
    match complete.1.is_nan() {
        true => shifted_moments(values().filter(|value| !value.is_nan())),
        false => complete,
    }
}

#[inline(always)]
fn shifted_moments(mut values: impl Iterator<Item = f64>) -> (f64, f64, f64) {
    let Some(first) = values.next() else {
        return (0.0, f64::NAN, 0.0);
    };
    let (count, sum, squares) = values.fold((1_u32, 0.0, 0.0), |(count, sum, squares), value| {
        let shifted = value - first;
        (count + 1, sum + shifted, squares + shifted * shifted)
    });
    let shift = sum / f64::from(count);
    (
        f64::from(count),
        first + shift,
        f64::max(squares - sum * shift, 0.0),
    )
}

/// 1 if no value is positive.
fn median_positive(values: impl Iterator<Item = f64>) -> f64 {
    let mut positive: Vec<f64> = values.filter(|&value| value > 0.0).collect();
    match positive.len() {
        0 => 1.0,
        count => *positive.select_nth_unstable_by(count / 2, f64::total_cmp).1,
    }
}

/// `base` to a multiple of 1/2, by operations that every processor rounds alike.
#[inline]
fn raised(base: f64, power: f64) -> f64 {
    let whole = power as u32;
    let root = if power > f64::from(whole) {
        base.sqrt()
    } else {
        1.0
    };
    (0..whole).fold(root, |product, _| product * base)
}
