//! Sequences in an order and orientation that do not depend on how they were given.

use rayon::prelude::*;

use super::{MASKED, complement};
use crate::random::Stream;
use crate::{Job, Result};

/// A sequence in its canonical orientation.
pub struct Record {
    pub letters: Vec<u8>,
    pub position: usize,
    pub flipped: bool,
}

impl AsRef<[u8]> for Record {
    fn as_ref(&self) -> &[u8] {
        &self.letters
    }
}

/// The sequences in a random order that depends on their content alone.
pub fn arranged(
    sequences: &[&[u8]],
    both_strands: bool,
    stream: &mut Stream,
    job: &Job,
) -> Result<Vec<Record>> {
    let orient = |(position, given): (usize, &&[u8])| {
        job.check()?;
        let forward = given.iter().map(|&letter| letter.min(MASKED));
        let mirror = given.iter().rev().map(|&letter| complement(letter));
        let flipped = both_strands && mirror.clone().lt(forward.clone());
        let letters = if flipped {
            mirror.collect()
        } else {
            forward.collect()
        };
        Ok(Record {
            letters,
            position,
            flipped,
        })
    };
    let mut records: Vec<_> = sequences
        .par_iter()
        .enumerate()
        .map(orient)
        .collect::<Result<_>>()?;
    records.par_sort_by(|a, b| a.letters.cmp(&b.letters));
    stream.shuffle(&mut records);
    Ok(records)
}
