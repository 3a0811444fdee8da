//! The training vectors, with near-duplicates pooled.

use std::f64::consts::TAU;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::cluster::{add_scaled, cost};
use crate::pbs::{Grid, Sample};
use crate::random::Key;
use crate::{Job, Result, Rows, memory};

/// Bins along each axis of square-root space. The last tells millionths apart.
const RESOLUTIONS: [u32; 4] = [1 << 8, 1 << 10, 1 << 13, 1 << 21];
/// With fewer points for each letter, the bins are too coarse.
const POINTS_PER_LETTER: usize = 16;
const PSEUDO_VECTORS: usize = 4096;

/// Weighted points in the simplex.
#[derive(Debug, Default)]
pub struct Points {
    pub dimension: usize,
    pub regions: Vec<u32>,
    pub weights: Vec<f64>,
    /// Each point times its weight.
    masses: Vec<f64>,
    /// The square roots of each point, where distance is like KL divergence.
    roots: Vec<f64>,
    pub total_weight: f64,
    /// The weighted sum of the vectors' entropies, from before they were pooled.
    pub entropy: f64,
}

impl Points {
    /// Pools the vectors of each region in the coarsest bins that leave `letters` a choice.
    pub fn pooled(sample: &Sample, grid: &Grid, letters: usize, job: &Job) -> Result<Self> {
        let d = grid.dimension();
        let vectors = sample.vectors(d)?;
        let wanted = letters * POINTS_PER_LETTER;
        let skipped = if vectors.len() <= wanted {
            RESOLUTIONS.len() - 1
        } else {
            0
        };
        let (mut bins, mut regions) = Default::default();
        for &resolution in &RESOLUTIONS[skipped..] {
            (bins, regions) = bin(vectors, grid, resolution, job)?;
            if regions.len() >= wanted {
                break;
            }
        }
        let total: f64 = sample.counts.iter().sum();
        let mut masses = memory::filled(regions.len() * d, 0.0, "the training vectors")?;
        for ((vector, count), &bin) in vectors.iter().zip(&sample.counts).zip(&bins) {
            // The floor keeps a weight that is vanishingly small from becoming 0.
            let weight = (count / total).max(1e-100);
            add_scaled(&mut masses[bin as usize * d..][..d], vector, weight);
        }
        let mut points = Self {
            dimension: d,
            entropy: entropy(vectors, &sample.counts, job)? / total,
            ..Self::default()
        };
        let masses = Rows::new(&masses, d)?;
        // Points that share a cluster should be near each other in memory.
        let mut order: Vec<(u32, u32)> = masses.iter().map(locality).zip(0..).collect();
        order.par_sort_unstable();
        for (_, bin) in order {
            job.check()?;
            points.push(regions[bin as usize], masses.row(bin as usize));
        }
        Ok(points)
    }

    /// Adds draws from Dirichlet(½) that weigh `weight` in all, beside 1 for the data.
    pub fn add_prior(&mut self, grid: &Grid, weight: f64, seed: u64) {
        let mut random = Key(*b"genesift: the prior of PBS codes").stream(seed);
        // The square of a normal variable, by Box and Muller's method, is Gamma(½).
        let mut gamma = || {
            let cosine = libm::cos(TAU * random.unit());
            -libm::log(1.0 - random.unit()) * cosine * cosine
        };
        for _ in 0..PSEUDO_VECTORS {
            let draws: Vec<f64> = (0..self.dimension).map(|_| gamma()).collect();
            let sum: f64 = draws.iter().sum();
            let vector: Vec<f64> = draws.iter().map(|draw| draw / sum).collect();
            let mass: Vec<f64> = vector
                .iter()
                .map(|p| p * weight / PSEUDO_VECTORS as f64)
                .collect();
            self.entropy += cost(mass.iter().copied());
            self.push(grid.region_of(&vector), &mass);
        }
    }

    fn push(&mut self, region: u32, mass: &[f64]) {
        let weight: f64 = mass.iter().sum();
        self.regions.push(region);
        self.weights.push(weight);
        self.masses.extend(mass);
        self.roots.extend(mass.iter().map(|m| (m / weight).sqrt()));
        self.total_weight += weight;
    }

    #[inline(always)]
    pub fn mass(&self, point: u32) -> &[f64] {
        &self.masses[point as usize * self.dimension..][..self.dimension]
    }

    #[inline(always)]
    pub fn root(&self, point: u32) -> &[f64] {
        &self.roots[point as usize * self.dimension..][..self.dimension]
    }
}

/// A key that nearby points tend to share: the largest entry, then three entries' leading bits.
fn locality(mass: &[f64]) -> u32 {
    let weight: f64 = mass.iter().sum();
    let largest = (0..mass.len()).max_by(|&a, &b| mass[a].total_cmp(&mass[b]));
    let largest = largest.expect("a vector has entries");
    [1, 2, 3].iter().fold(largest as u32, |key, step| {
        key << 5 | ((mass[(largest + step) % mass.len()] / weight).sqrt() * 31.0) as u32
    })
}

/// The bin of each vector, and the region of each bin.
fn bin(
    vectors: Rows<f64>,
    grid: &Grid,
    resolution: u32,
    job: &Job,
) -> Result<(Vec<u32>, Vec<u32>)> {
    let width = vectors.width() + 1;
    let mut keys = memory::with_capacity(vectors.len() * width, "the training vectors")?;
    for vector in vectors.iter() {
        job.check()?;
        keys.push(grid.region_of(vector));
        keys.extend(
            vector
                .iter()
                .map(|p| (p.sqrt() * f64::from(resolution)) as u32),
        );
    }
    let mut numbers = FxHashMap::default();
    let (mut bins, mut regions) = (Vec::with_capacity(vectors.len()), Vec::new());
    for key in keys.chunks_exact(width) {
        job.check()?;
        bins.push(*numbers.entry(key).or_insert_with(|| {
            regions.push(key[0]);
            regions.len() as u32 - 1
        }));
    }
    Ok((bins, regions))
}

fn entropy(vectors: Rows<f64>, counts: &[f64], job: &Job) -> Result<f64> {
    let weighted = |(vector, count): (&[f64], &f64)| {
        job.check()?;
        Ok(count * cost(vector.iter().copied()))
    };
    let entropies: Vec<f64> = vectors
        .par_iter()
        .zip(counts)
        .map(weighted)
        .collect::<Result<_>>()?;
    Ok(entropies.iter().sum())
}
