//! A table of letters: made, printed, and applied to arrays.

use std::io::Write;
use std::sync::OnceLock;

use rayon::prelude::*;

use super::rounding::{MILLION, round_into};
use super::search::Index;
use super::text::write_vector;
use super::{Grid, Sample, checked_sum, fault};
use crate::{Job, Result, Rows, ensure, memory};

/// The most letters in a code of any width.
pub const MAX_LETTERS: usize = 1 << 20;

/// The vectors in one task.
const CHUNK: usize = 2048;

/// A code.
#[derive(Debug)]
pub struct Code {
    grid: Grid,
    bytes: usize,
    letters: Vec<f64>,
    index: OnceLock<Result<Index>>,
    printed: OnceLock<Vec<u8>>,
}

impl Code {
    pub(super) fn new(grid: Grid, bytes: usize, letters: Vec<f64>) -> Self {
        Self {
            grid,
            bytes,
            letters,
            index: OnceLock::new(),
            printed: OnceLock::new(),
        }
    }

    /// The most letters that `bytes` bytes can number, beside the gap.
    pub(super) fn capacity(bytes: usize) -> Result<usize> {
        ensure!(
            (1..=4).contains(&bytes),
            "a letter has from 1 to 4 bytes, not {bytes}."
        );
        Ok(MAX_LETTERS.min(gap(bytes) as usize))
    }

    /// The code whose letters are the centroids of the regions.
    pub fn untrained(grid: Grid, bytes: usize, job: &Job) -> Result<Self> {
        Self::from_means(grid, bytes, Vec::new(), job)
    }

    /// Rounds each mean into its region, and gives a region with none its centroid.
    /// As in PHAST, letter `r` lies in region `r`, and the further letters follow.
    pub(super) fn from_means(
        grid: Grid,
        bytes: usize,
        mut means: Vec<(u32, Vec<f64>)>,
        job: &Job,
    ) -> Result<Self> {
        ensure!(
            grid.regions() <= Self::capacity(bytes)?,
            "the grid has more regions than the code has letters."
        );
        let d = grid.dimension();
        let mut letters = memory::with_capacity((grid.regions() + means.len()) * d, "the code")?;
        let mut further = Vec::new();
        let probabilities = |units: Vec<u32>| units.into_iter().map(|u| f64::from(u) / MILLION);
        means.sort_by_key(|(region, _)| *region);
        let mut means = means.into_iter().peekable();
        for region in 0..grid.regions() as u32 {
            let mut rounded = Vec::new();
            while let Some((_, mean)) = means.next_if(|(its, _)| *its == region) {
                job.check()?;
                rounded.push(round_into(&grid, region, &mean));
            }
            job.check()?;
            rounded.sort_unstable();
            rounded.dedup();
            let mut rounded = rounded.into_iter();
            let centroid = || round_into(&grid, region, &grid.centroid(region));
            letters.extend(probabilities(rounded.next().unwrap_or_else(centroid)));
            further.extend(rounded.flat_map(probabilities));
        }
        letters.extend(further);
        Ok(Self::new(grid, bytes, letters))
    }

    /// The grid.
    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    /// The bytes of an encoded position.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// The index that stands for a gap.
    pub fn gap(&self) -> u32 {
        gap(self.bytes)
    }

    /// The letters, by index.
    pub fn letters(&self) -> Rows<'_, f64> {
        Rows::new(&self.letters, self.grid.dimension()).expect("letters are whole")
    }

    pub(super) fn index(&self) -> Result<&Index> {
        let index = self
            .index
            .get_or_init(|| Index::new(&self.grid, self.letters()));
        index.as_ref().map_err(Clone::clone)
    }

    /// Each letter as a line of text. All have the same length.
    pub(super) fn printed(&self) -> Rows<'_, u8> {
        let text = self.printed.get_or_init(|| {
            let mut text = Vec::new();
            self.letters()
                .iter()
                .for_each(|q| write_vector(&mut text, q));
            text
        });
        Rows::new(text, text.len() / self.letters().len()).expect("probabilities print alike")
    }

    /// The lines of a code file below its header.
    pub fn table(&self) -> Vec<u8> {
        let mut text = Vec::new();
        for (index, line) in self.printed().iter().enumerate() {
            write!(text, "{index}\t").expect("writing to memory cannot fail");
            text.extend(line);
        }
        text
    }

    /// The letter of each vector. A row of NaN is a gap.
    pub fn encode(&self, vectors: Rows<f64>, job: &Job) -> Result<Vec<u32>> {
        let d = self.grid.dimension();
        ensure!(
            vectors.width() == d,
            "the vectors have {} probabilities, but the code has {d}.",
            vectors.width()
        );
        let index = self.index()?;
        let mut letters = memory::filled(vectors.len(), self.gap(), "the letters")?;
        job.begin(vectors.len() as u64);
        let encode_chunk = |(chunk, letters): (usize, &mut [u32])| {
            index.search(job.level(), |searcher| {
                for (row, letter) in (chunk * CHUNK..).zip(letters.iter_mut()) {
                    job.check()?;
                    let vector = vectors.row(row);
                    if !vector.iter().all(|p| p.is_nan()) {
                        checked_sum(vector).map_err(|cause| fault("row", row, &cause))?;
                        *letter = searcher.nearest(vector).letter;
                    }
                }
                job.advance(letters.len() as u64)
            })
        };
        let outcomes = letters.par_chunks_mut(CHUNK).enumerate().map(encode_chunk);
        outcomes.find_first(Result::is_err).transpose()?;
        Ok(letters)
    }

    /// The mean distance from a vector to its letter, and the mean KL(vector ‖ letter), in bits.
    pub fn errors(&self, sample: &Sample, job: &Job) -> Result<(f64, f64)> {
        let vectors = sample.vectors(self.grid.dimension())?;
        let (index, letters) = (self.index()?, self.letters());
        job.begin(sample.size() as u64);
        let sum_chunk = |(chunk, counts): (usize, &[f64])| {
            index.search(job.level(), |searcher| {
                let (mut distance, mut kl) = (0.0, 0.0);
                for (row, count) in (chunk * CHUNK..).zip(counts) {
                    job.check()?;
                    let found = searcher.nearest(vectors.row(row));
                    distance += count * found.error;
                    kl += count * divergence(vectors.row(row), letters.row(found.letter as usize));
                }
                job.advance(counts.len() as u64)?;
                Ok((distance, kl))
            })
        };
        let chunks = sample.counts.par_chunks(CHUNK).enumerate();
        let sums: Vec<(f64, f64)> = chunks.map(sum_chunk).collect::<Result<_>>()?;
        let (distance, kl) = sums.iter().fold((0.0, 0.0), |a, b| (a.0 + b.0, a.1 + b.1));
        let total: f64 = sample.counts.iter().sum();
        Ok((distance / total, kl / total))
    }
}

fn gap(bytes: usize) -> u32 {
    u32::MAX >> (32 - 8 * bytes)
}

fn divergence(vector: &[f64], letter: &[f64]) -> f64 {
    let terms = vector.iter().zip(letter).filter(|(p, _)| **p > 0.0);
    terms.map(|(p, q)| p * libm::log2(p / q)).sum()
}
