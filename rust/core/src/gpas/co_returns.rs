//! What the second round keeps: how often each pair of genes is drawn and returned together.

use super::search::Recorder;
use super::tally::add;

/// Two genes × genes tables. Entry (a, b) counts draws in which a came no later than b, so the
/// diagonal counts single genes and a pair's count is the sum of its two entries.
#[derive(Debug, Clone)]
pub struct CoReturns {
    genes: usize,
    /// Draws that held both genes.
    pub held: Vec<u64>,
    /// Draws that returned both genes.
    pub returns: Vec<u64>,
}

impl CoReturns {
    /// No draws yet, among a few dozen genes.
    pub fn new(genes: usize) -> Self {
        Self {
            genes,
            held: vec![0; genes * genes],
            returns: vec![0; genes * genes],
        }
    }
}

impl Recorder for CoReturns {
    fn record(&mut self, drawn: &[u32], returned: &[u32], _score: f64) {
        for (table, genes) in [(&mut self.held, drawn), (&mut self.returns, returned)] {
            for (position, &first) in genes.iter().enumerate() {
                let row = &mut table[first as usize * self.genes..];
                genes[position..]
                    .iter()
                    .for_each(|&second| row[second as usize] += 1);
            }
        }
    }

    fn merge(&mut self, other: &Self) {
        add(&mut self.held, &other.held);
        add(&mut self.returns, &other.returns);
    }
}
