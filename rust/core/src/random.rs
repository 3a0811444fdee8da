//! Seeded random streams.
//!
//! Task *i* of a job draws from ChaCha8 stream *i* of the job's key, so any split over threads or
//! machines gives the same numbers. Checkpoints depend on these samplers, so tests pin them.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use rand_distr::{Binomial, Distribution};

/// The key of a family of independent streams.
#[derive(Debug, Clone, Copy)]
pub struct Key(pub [u8; 32]);

impl Key {
    /// The stream with this number.
    #[inline]
    pub fn stream(&self, index: u64) -> Stream {
        let mut generator = ChaCha8Rng::from_seed(self.0);
        generator.set_stream(index);
        Stream(generator)
    }
}

/// One stream of random numbers.
#[derive(Debug, Clone)]
pub struct Stream(ChaCha8Rng);

impl Stream {
    /// A uniform integer in `0..bound`, by Lemire's unbiased method. `bound` is in `1..2^32`.
    #[inline]
    pub fn below(&mut self, bound: usize) -> usize {
        debug_assert!(bound > 0 && u32::try_from(bound).is_ok());
        let bound = bound as u32;
        loop {
            let product = u64::from(self.0.next_u32()) * u64::from(bound);
            let low = product as u32;
            if low >= bound || low >= bound.wrapping_neg() % bound {
                return (product >> 32) as usize;
            }
        }
    }

    /// A uniform number in `[0, 1)`.
    #[inline]
    pub fn unit(&mut self) -> f64 {
        (self.0.next_u64() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// The successes among a whole number of `trials`. Past 10¹⁵ trials, their expected number.
    pub fn binomial(&mut self, trials: f64, chance: f64) -> f64 {
        match Binomial::new(trials as u64, chance) {
            Ok(binomial) if trials < 1e15 => binomial.sample(&mut self.0) as f64,
            _ => trials * chance,
        }
    }

    /// Puts `items` in a uniformly random order.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }

    /// Fills `picks` with distinct integers in `0..bound`, in random order.
    #[inline]
    pub fn distinct(&mut self, bound: usize, picks: &mut [u32]) {
        assert!(picks.len() <= bound);
        let mut filled = 0;
        while filled < picks.len() {
            let pick = self.below(bound) as u32;
            let repeated = picks[..filled]
                .iter()
                .fold(false, |seen, &earlier| seen | (earlier == pick));
            picks[filled] = pick;
            filled += usize::from(!repeated);
        }
    }
}

/// The place of the positive weight that holds `target`, which loses the weights before it.
///
/// With a uniform target below their sum, this draws in proportion to the weights; 0 if all are 0.
pub(crate) fn holder(weights: impl Iterator<Item = f64>, target: &mut f64) -> usize {
    let mut last = 0;
    for (place, weight) in weights.enumerate().filter(|&(_, weight)| weight > 0.0) {
        last = place;
        if *target < weight {
            break;
        }
        *target -= weight;
    }
    last
}
