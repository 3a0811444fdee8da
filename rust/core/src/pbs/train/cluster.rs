//! The points that share a letter.

use super::points::Points;

/// Keeps the log of a letter finite where all of its points have a 0.
const FLOOR: f64 = 1e-9;

#[derive(Debug, Clone)]
pub struct Cluster {
    pub region: u32,
    pub members: Vec<u32>,
    /// The sum of the members' masses.
    pub sum: Vec<f64>,
    /// The [`cost`] of `sum`.
    pub cost: f64,
}

impl Cluster {
    pub fn new(points: &Points, region: u32, members: Vec<u32>) -> Self {
        let mut sum = vec![0.0; points.dimension];
        for &member in &members {
            add_scaled(&mut sum, points.mass(member), 1.0);
        }
        Self {
            region,
            members,
            cost: cost(sum.iter().copied()),
            sum,
        }
    }

    pub fn weight(&self) -> f64 {
        self.sum.iter().sum()
    }

    /// The letter.
    pub fn mean(&self) -> Vec<f64> {
        let weight = self.weight();
        self.sum.iter().map(|s| s / weight).collect()
    }

    /// The logs of the letter. A point's best letter has the greatest product with its mass.
    pub fn logs(&self) -> impl Iterator<Item = f64> {
        let weight = self.weight();
        self.sum
            .iter()
            .map(move |s| libm::log2((s / weight).max(FLOOR)))
    }
}

/// The bits that points with this summed mass take when their letter is their mean. It exceeds
/// their summed KL divergence by their own entropy, which no choice of letters changes.
pub fn cost(sum: impl Iterator<Item = f64> + Clone) -> f64 {
    let weight: f64 = sum.clone().sum();
    -sum.filter(|&s| s / weight > 0.0)
        .map(|s| s * libm::log2(s / weight))
        .sum::<f64>()
}

#[inline(always)]
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    match (a, b) {
        // Unrolled for DNA.
        ([a0, a1, a2, a3], [b0, b1, b2, b3]) => (a0 * b0 + a2 * b2) + (a1 * b1 + a3 * b3),
        _ => a.iter().zip(b).map(|(a, b)| a * b).sum(),
    }
}

#[inline(always)]
pub fn add_scaled(sum: &mut [f64], values: &[f64], scale: f64) {
    match (sum, values) {
        ([s0, s1, s2, s3], &[a, b, c, d]) => {
            (*s0, *s1, *s2, *s3) = (
                *s0 + a * scale,
                *s1 + b * scale,
                *s2 + c * scale,
                *s3 + d * scale,
            );
        }
        (sum, _) => sum
            .iter_mut()
            .zip(values)
            .for_each(|(s, value)| *s += value * scale),
    }
}
