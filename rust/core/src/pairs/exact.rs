//! The score of one pair, from its table of counts.

use std::cmp::Ordering;

use super::Genes;
use crate::{Result, ensure};

/// Two genes by position, `a` before `b`, and their score. The better pair sorts first.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Pair {
    /// The earlier gene.
    pub a: u32,
    /// The later gene.
    pub b: u32,
    /// The larger of the two schemes' scores.
    pub score: f64,
}

impl Eq for Pair {}

impl Ord for Pair {
    fn cmp(&self, other: &Self) -> Ordering {
        let by_position = (self.a, self.b).cmp(&(other.a, other.b));
        other.score.total_cmp(&self.score).then(by_position)
    }
}

impl PartialOrd for Pair {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// A class for each sample, numbered from the smallest class up, with none empty.
#[derive(Debug)]
pub(super) struct Labelling {
    pub codes: Vec<u8>,
    pub sizes: Vec<usize>,
}

impl Labelling {
    pub fn new(codes: &[u8], samples: usize) -> Result<Self> {
        ensure!(codes.len() == samples, "each sample needs one class");
        let mut sizes = [0; 256];
        for &code in codes {
            sizes[usize::from(code)] += 1;
        }
        let mut present: Vec<_> = (0..256).filter(|&code| sizes[code] > 0).collect();
        present.sort_by_key(|&code| sizes[code]);
        let mut renumbered = [0; 256];
        for (new, &code) in present.iter().enumerate() {
            renumbered[code] = new as u8;
        }
        Ok(Self {
            codes: codes.iter().map(|&c| renumbered[usize::from(c)]).collect(),
            sizes: present.iter().map(|&code| sizes[code]).collect(),
        })
    }

    /// The pair of genes `a` and `b`, with its score.
    pub fn score(&self, genes: &Genes, a: usize, b: usize) -> Pair {
        let on_halves = self.gain(genes.halves.row(a), genes.halves.row(b));
        let on_states = self.gain(genes.states.row(a), genes.states.row(b));
        Pair {
            a: a as u32,
            b: b as u32,
            score: on_halves.max(rounded(on_states - genes.offset)),
        }
    }

    /// The chi-square of two genes together, less that of each alone.
    pub fn gain(&self, a: &[u8], b: &[u8]) -> f64 {
        let mut counts = vec![[0u32; 9]; self.sizes.len()];
        for ((&class, &a), &b) in self.codes.iter().zip(a).zip(b) {
            counts[usize::from(class)][usize::from(3 * a + b)] += 1;
        }
        let together = self.chi_square(&counts, |&cells| cells);
        let a_alone = self.chi_square(&counts, |c| [0, 3, 6].map(|i| c[i] + c[i + 1] + c[i + 2]));
        let b_alone = self.chi_square(&counts, |c| [0, 1, 2].map(|i| c[i] + c[i + 3] + c[i + 6]));
        rounded(together - a_alone - b_alone)
    }

    /// Pearson's chi-square of the classes against the cells that `merge` makes of the nine.
    fn chi_square<const CELLS: usize>(
        &self,
        counts: &[[u32; 9]],
        merge: impl Fn(&[u32; 9]) -> [u32; CELLS],
    ) -> f64 {
        let (mut squares, mut totals) = ([0.0; CELLS], [0.0f64; CELLS]);
        for (class, &size) in counts.iter().zip(&self.sizes) {
            let weight = 1.0 / size as f64;
            for (cell, count) in merge(class).map(f64::from).into_iter().enumerate() {
                squares[cell] += count * count * weight;
                totals[cell] += count;
            }
        }
        let sum: f64 = (0..CELLS).map(|i| squares[i] / totals[i].max(1.0)).sum();
        self.codes.len() as f64 * (sum - 1.0)
    }
}

/// Drops rounding noise, and the sign of zero, so that equal tables tie in any cell order.
fn rounded(score: f64) -> f64 {
    (score * 1e9).round() / 1e9 + 0.0
}
