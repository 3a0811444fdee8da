//! The letters under a motif's weighted sites.

use std::ops::AddAssign;

use super::MAX_WIDTH;
use super::matrix::Hit;
use super::text::{FLANK, Text};

const FRAME: usize = MAX_WIDTH + 2 * FLANK;

/// Sums over the sites of one batch, by strand, laid out for the vector unit.
pub struct Frames {
    counts: [[[f32; FRAME]; 4]; 2],
    surprisal: [[f32; FRAME]; 2],
}

/// Sums over all sites for one column of a motif or its flanks.
#[derive(Debug, Clone, Copy, Default)]
pub struct Tally {
    pub counts: [f64; 4],
    /// The weighted sum of the letters' surprisal under the background.
    pub surprisal: f64,
}

impl Frames {
    pub fn new() -> Self {
        Self {
            counts: [[[0.0; FRAME]; 4]; 2],
            surprisal: [[0.0; FRAME]; 2],
        }
    }

    #[inline(always)]
    pub fn add(&mut self, text: &Text, hit: &Hit) {
        let (strand, weight) = (usize::from(hit.reverse), hit.weight as f32);
        let mut letters = [0u32; FRAME];
        let mut surprisals = [0.0; FRAME];
        surprisals.copy_from_slice(&text.surprisal[hit.start - FLANK..][..FRAME]);
        for (wide, &letter) in letters
            .iter_mut()
            .zip(&text.letters[hit.start - FLANK..][..FRAME])
        {
            *wide = letter.into();
        }
        for (base, counts) in (0..).zip(&mut self.counts[strand]) {
            for (count, &letter) in counts.iter_mut().zip(&letters) {
                *count += if letter == base { weight } else { 0.0 };
            }
        }
        for (at, total) in self.surprisal[strand].iter_mut().enumerate() {
            *total += if letters[at] < 4 { weight } else { 0.0 } * surprisals[at];
        }
    }

    /// Moves the sums into the tallies of a motif and its flanks.
    pub fn drain_into(&mut self, tallies: &mut [Tally]) {
        let last = tallies.len() - 1;
        let [forward, reverse] = &self.counts;
        for (at, tally) in tallies.iter_mut().enumerate() {
            *tally += Tally {
                counts: std::array::from_fn(|b| {
                    f64::from(forward[b][at] + reverse[3 - b][last - at])
                }),
                surprisal: f64::from(self.surprisal[0][at] + self.surprisal[1][last - at]),
            };
        }
        *self = Self::new();
    }
}

impl Tally {
    /// The weight of the sites that have a letter here.
    pub fn cover(&self) -> f64 {
        self.counts.iter().sum()
    }

    /// The column as the other strand sees it.
    pub fn mirrored(&self) -> Self {
        let [a, c, g, t] = self.counts;
        Self {
            counts: [t, g, c, a],
            ..*self
        }
    }

    pub fn halve(&mut self) {
        self.counts = self.counts.map(|count| count / 2.0);
        self.surprisal /= 2.0;
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        for (count, more) in self.counts.iter_mut().zip(other.counts) {
            *count += more;
        }
        self.surprisal += other.surprisal;
    }
}
