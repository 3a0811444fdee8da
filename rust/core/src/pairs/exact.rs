//! The G² and the gain of a set of genes, in integers.

use crate::{Result, ensure};

/// A score in units of [`Scorer::unit`].
pub(super) type Score = i64;

/// One class's samples in the cells of genes a, b and c, at 9a + 3b + c. A pair is b and c.
pub(super) type Cells = [u32; 27];

/// A class for each sample, numbered from the smallest class up, with none empty.
#[derive(Debug)]
pub(super) struct Labelling {
    pub codes: Vec<u8>,
    pub sizes: Vec<u32>,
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
}

/// Scores tables of counts. Its logarithm of a product is exactly the sum of its factors', so
/// scores that are equal on paper are equal here, in any order of cells.
#[derive(Debug)]
pub(super) struct Scorer {
    x_ln_x: Vec<Score>,
    /// The G² of a score of 1.
    pub unit: f64,
}

impl Scorer {
    pub fn new(samples: usize) -> Self {
        // No sum exceeds a few times n ln n, which this keeps within 63 bits.
        let scale = ((1u64 << 55) / samples.next_power_of_two() as u64) as f64;
        let mut ln = vec![0; samples + 1];
        for prime in 2..=samples {
            if ln[prime] != 0 {
                continue;
            }
            let ln_prime = (libm::log(prime as f64) * scale).round() as Score;
            let powers = std::iter::successors(Some(prime), |power| power.checked_mul(prime));
            for power in powers.take_while(|&power| power <= samples) {
                for multiple in (power..=samples).step_by(power) {
                    ln[multiple] += ln_prime;
                }
            }
        }
        Self {
            x_ln_x: (0..).zip(ln).map(|(x, ln)| x * ln).collect(),
            unit: 2.0 / scale,
        }
    }

    #[inline(always)]
    pub fn to_f64(&self, score: Score) -> f64 {
        score as f64 * self.unit
    }

    /// Half of the G², for the screen.
    #[inline(always)]
    pub fn in_nats(&self, score: Score) -> f32 {
        (self.to_f64(score) / 2.0) as f32
    }

    /// The sum of x ln x over some counts.
    #[inline(always)]
    pub fn sum(&self, counts: &[u32]) -> Score {
        let mut sum = 0;
        for &count in counts {
            sum += self.x_ln_x[count as usize];
        }
        sum
    }

    /// The entropy of some counts times their total. For class sizes, no set scores higher.
    #[inline(always)]
    pub fn entropy(&self, counts: &[u32]) -> Score {
        self.sum(&[counts.iter().sum()]) - self.sum(counts)
    }

    /// The G² of a pair less those of its genes; of a triple, less the best pair and gene in it.
    pub fn gain(&self, classes: &[Cells], genes: usize) -> Score {
        let b = self.g_squared::<3>(classes, |cell| cell / 3 % 3);
        let c = self.g_squared::<3>(classes, |cell| cell % 3);
        let bc = self.g_squared::<9>(classes, |cell| cell % 9);
        if genes == 2 {
            return bc - b - c;
        }
        let a = self.g_squared::<3>(classes, |cell| cell / 9);
        let ab = self.g_squared::<9>(classes, |cell| cell / 3);
        let ac = self.g_squared::<9>(classes, |cell| cell / 9 * 3 + cell % 3);
        self.g_squared::<27>(classes, |cell| cell) - (ab + c).max(ac + b).max(bc + a)
    }

    /// The G² of the classes against the `N` cells that `merge` makes of the 27.
    #[inline(always)]
    fn g_squared<const N: usize>(
        &self,
        classes: &[Cells],
        merge: impl Fn(usize) -> usize,
    ) -> Score {
        let (mut totals, mut within_classes) = ([0; N], 0);
        for class in classes {
            let mut merged = [0; N];
            for (cell, count) in class.iter().enumerate() {
                merged[merge(cell)] += count;
            }
            for cell in 0..N {
                totals[cell] += merged[cell];
            }
            within_classes += self.entropy(&merged);
        }
        self.entropy(&totals) - within_classes
    }
}
