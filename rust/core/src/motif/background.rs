//! What sequences look like without a motif: a Markov chain, tilted to each sequence's GC share.

use std::array::from_fn;
use std::f64::consts::LN_2;

use libm::log;

use super::MASKED;
use super::screen::UNITS;
use super::text::Text;
use crate::{Job, Result, memory};

/// Where the contexts of 0, 1 and 2 letters begin in a table of all 21.
const CONTEXTS: [usize; 3] = [0, 1, 5];

/// A sequence's own GC share outweighs the overall one from this many letters on.
const TILT_PRIOR: f64 = 100.0;

#[derive(Debug, Clone)]
pub struct Background {
    pub order: usize,
    /// The probability of each letter after each context.
    next: [[f64; 4]; 21],
}

impl Background {
    pub fn fit(text: &Text, both_strands: bool, job: &Job) -> Result<Self> {
        // Triples of codes, the masked one included, hold the counts of every order.
        let mut triples = [0u64; 512];
        let mut triple = 0o444;
        for letters in text.letters.chunks(1 << 16) {
            job.check()?;
            for &letter in letters {
                triple = (triple << 3 | usize::from(letter)) & 0o777;
                triples[triple] += 1;
            }
        }
        let mut counts = [[1.0; 4]; 21];
        let mut letters = 0;
        for (triple, &count) in triples.iter().enumerate() {
            let word = [triple >> 6, triple >> 3 & 7, triple & 7];
            for suffix in (0..3).map(|from| &word[from..]) {
                if suffix.iter().all(|&letter| letter < 4) {
                    letters += if suffix.len() == 1 { count } else { 0 };
                    let mirror: Vec<_> = suffix.iter().rev().map(|letter| 3 - letter).collect();
                    for word in [suffix, &mirror].iter().take(1 + usize::from(both_strands)) {
                        let last = word.len() - 1;
                        counts[context(&word[..last])][word[last]] += count as f64;
                    }
                }
            }
        }
        Ok(Self {
            order: usize::from(letters >= 2_000) + usize::from(letters >= 10_000),
            next: counts.map(|row| row.map(|count| count / row.iter().sum::<f64>())),
        })
    }

    /// The share of each letter.
    pub fn shares(&self) -> [f64; 4] {
        self.next[0]
    }

    /// The probability of a word at any one place.
    pub fn probability(&self, word: &[usize]) -> f64 {
        let chance =
            |at: usize| self.next[context(&word[at.saturating_sub(self.order)..at])][word[at]];
        (0..word.len()).map(chance).product()
    }

    /// Records in `text` how surprising each of its letters is.
    pub fn annotate(&self, text: &mut Text, job: &Job) -> Result<()> {
        text.surprisal = memory::filled(text.letters.len(), 0.0, "the background")?;
        text.cumulative = memory::filled(text.letters.len(), 0, "the background")?;
        let logs = self.next.map(|row| row.map(log));
        for span in &text.spans {
            let table = self.tilted(&logs, &text.letters[span.clone()]);
            let (mut recent, mut known, mut total) = (0, 0, 0i64);
            for at in span.clone() {
                if (at - span.start) % (1 << 16) == 0 {
                    job.check()?;
                }
                let letter = usize::from(text.letters[at]);
                if letter < usize::from(MASKED) {
                    let context = CONTEXTS[known] + (recent & ((1 << (2 * known)) - 1));
                    let (surprisal, excess) = table[context][letter];
                    text.surprisal[at] = surprisal;
                    total += excess;
                    (recent, known) = (recent << 2 & 15 | letter, self.order.min(known + 1));
                } else {
                    known = 0;
                }
                text.cumulative[at + 1] = (total >> 16) as u8;
            }
        }
        Ok(())
    }

    /// Each letter's surprisal in this sequence, and its excess over ln 4 in 2⁻¹⁶ of a unit.
    fn tilted(&self, logs: &[[f64; 4]; 21], letters: &[u8]) -> [[(f32, i64); 4]; 21] {
        let overall = self.shares()[1] + self.shares()[2];
        let strong = letters.iter().filter(|&&letter| letter == 1 || letter == 2);
        let valid = letters.iter().filter(|&&letter| letter < MASKED).count();
        let own = (strong.count() as f64 + TILT_PRIOR * overall) / (valid as f64 + TILT_PRIOR);
        let odds = own / overall * (1.0 - overall) / (1.0 - own);
        let tilt = log(odds);
        from_fn(|context| {
            let [a, c, g, t] = self.next[context];
            let norm = log(a + t + odds * (c + g));
            from_fn(|letter| {
                let surprisal = norm - logs[context][letter] - [0.0, tilt, tilt, 0.0][letter];
                let excess = (surprisal - 2.0 * LN_2) * f64::from(UNITS) * 65536.0;
                (surprisal as f32, excess as i64)
            })
        })
    }
}

fn context(letters: &[usize]) -> usize {
    CONTEXTS[letters.len()] + letters.iter().fold(0, |code, letter| 4 * code + letter)
}
