//! Training data: probability vectors with their counts.

use super::text::{Line, is_heading, lines, read_line};
use super::{MAX_DIMENSIONS, checked_sum, fault};
use crate::{Error, Job, Result, Rows, ensure};

/// Counts up to this cannot overflow a sum.
const MAX_COUNT: f64 = 1e100;

/// Vectors that sum to 1, each with a positive count.
#[derive(Debug, Default)]
pub struct Sample {
    dimension: usize,
    values: Vec<f64>,
    pub(super) counts: Vec<f64>,
    lines_read: u64,
}

impl Sample {
    /// The rows of `vectors`, each divided by its sum.
    pub fn new(vectors: Rows<f64>, counts: &[f64], job: &Job) -> Result<Self> {
        ensure!(vectors.len() == counts.len(), "each vector needs one count");
        let mut sample = Self::default();
        for (row, (vector, &count)) in vectors.iter().zip(counts).enumerate() {
            job.check()?;
            sample.reserve(vector.len())?;
            (sample.push(count, vector)).map_err(|cause| fault("row", row, &cause))?;
        }
        Ok(sample)
    }

    /// Adds the next whole lines of a stats file: on each, a count and then a vector.
    pub fn read(&mut self, text: &str) -> Result<()> {
        let mut numbers = Vec::new();
        for line in lines(text) {
            self.lines_read += 1;
            let kind = read_line(line, &mut numbers);
            self.reserve(numbers.len())?;
            match kind {
                Ok(Line::Blank) => Ok(()),
                Ok(Line::Gap) => {
                    Err("a stats file has a count and a vector on each line, and no gaps.".into())
                }
                Ok(Line::Numbers) if numbers[0].fract() != 0.0 => Err(format!(
                    "the count {:?} is not a whole number. Put a count before each vector.",
                    numbers[0]
                )),
                Ok(Line::Numbers) => self.push(numbers[0], &numbers[1..]),
                Err(_) if self.dimension == 0 && is_heading(line) => Ok(()),
                Err(cause) => Err(cause),
            }
            .map_err(|cause| fault("line", self.lines_read, &cause))?;
        }
        Ok(())
    }

    fn reserve(&mut self, values: usize) -> Result<()> {
        (self.values.try_reserve(values))
            .and_then(|()| self.counts.try_reserve(1))
            .map_err(|_| Error::TooLarge("the vectors do not fit in memory; use fewer.".into()))
    }

    fn push(&mut self, count: f64, vector: &[f64]) -> std::result::Result<(), String> {
        if !(0.0..=MAX_COUNT).contains(&count) {
            return Err(format!(
                "the count is {count:?}. Counts must be from 0 to {MAX_COUNT:e}."
            ));
        }
        let found = vector.len();
        if self.dimension == 0 && !(2..=MAX_DIMENSIONS).contains(&found) {
            return Err(format!(
                "a vector needs from 2 to {MAX_DIMENSIONS} probabilities, but this has {found}."
            ));
        }
        if self.dimension != 0 && found != self.dimension {
            return Err(format!(
                "earlier lines have {} probabilities after the count, but this has {found}. \
                 Mend or remove the line.",
                self.dimension
            ));
        }
        self.dimension = found;
        let sum = checked_sum(vector)?;
        if count > 0.0 {
            self.values.extend(vector.iter().map(|p| p / sum));
            self.counts.push(count);
        }
        Ok(())
    }

    /// The number of vectors.
    pub fn size(&self) -> usize {
        self.counts.len()
    }

    /// The length of a vector, or 0 before the first.
    pub fn dimension(&self) -> usize {
        self.dimension
    }

    /// The vectors, which must be some and have `dimension` entries.
    pub(super) fn vectors(&self, dimension: usize) -> Result<Rows<'_, f64>> {
        ensure!(self.size() > 0, "there is no vector with a count above 0.");
        ensure!(
            dimension == self.dimension,
            "the vectors have {} probabilities, but the code has {dimension}.",
            self.dimension
        );
        Rows::new(&self.values, dimension)
    }
}
