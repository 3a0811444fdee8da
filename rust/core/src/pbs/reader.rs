//! Reads the letters of a code file.

use super::text::{Line, lines, read_line};
use super::{Code, Grid, checked_sum, fault};
use crate::{Result, Rows, ensure, memory};

/// Reads the lines of a code file below its header: on each, an index and then a letter.
#[derive(Debug)]
pub struct LetterReader {
    grid: Grid,
    bytes: usize,
    letters: Vec<f64>,
    /// The line of each letter, or 0 until it is read.
    found_on: Vec<u64>,
    lines_read: u64,
}

impl LetterReader {
    /// Expects `size` letters after a header of `lines_read` lines.
    pub fn new(grid: Grid, bytes: usize, size: usize, lines_read: u64) -> Result<Self> {
        let most = Code::capacity(bytes)?;
        ensure!(
            (1..=most).contains(&size),
            "with NBYTES = {bytes}, CODESIZE must be from 1 to {most}, not {size}."
        );
        Ok(Self {
            grid,
            bytes,
            letters: Vec::new(),
            found_on: vec![0; size],
            lines_read,
        })
    }

    /// Adds the next whole lines.
    pub fn read(&mut self, text: &str) -> Result<()> {
        let mut numbers = Vec::new();
        for line in lines(text) {
            self.lines_read += 1;
            read_line(line, &mut numbers)
                .and_then(|kind| match kind {
                    Line::Blank => Ok(()),
                    _ => self.push(&numbers),
                })
                .map_err(|cause| fault("line", self.lines_read, &cause))?;
        }
        Ok(())
    }

    fn push(&mut self, numbers: &[f64]) -> std::result::Result<(), String> {
        let (d, size) = (self.grid.dimension(), self.found_on.len());
        if numbers.len() != d + 1 {
            return Err(format!(
                "a letter needs an index and {d} probabilities, but the line has {} numbers.",
                numbers.len()
            ));
        }
        let index = numbers[0] as usize;
        if index as f64 != numbers[0] || index >= size {
            return Err(format!(
                "the index is {}, but CODESIZE allows whole numbers from 0 to {}.",
                numbers[0],
                size - 1
            ));
        }
        if self.found_on[index] != 0 {
            let earlier = self.found_on[index];
            return Err(format!(
                "index {index} is also on line {earlier}. Each must appear once."
            ));
        }
        checked_sum(&numbers[1..])?;
        self.found_on[index] = self.lines_read;
        (self.letters.try_reserve(d)).map_err(|_| "the code does not fit in memory.")?;
        self.letters.extend(&numbers[1..]);
        Ok(())
    }

    /// The code, if every letter was read.
    pub fn finish(&self) -> Result<Code> {
        if let Some(missing) = self.found_on.iter().position(|&line| line == 0) {
            let cause = format!(
                "the file ends with no line for index {missing}, though CODESIZE is {}. \
                 Copy the file or train the code again.",
                self.found_on.len()
            );
            return Err(fault("line", self.lines_read, &cause));
        }
        let as_read = Rows::new(&self.letters, self.grid.dimension())?;
        let mut lines = self.found_on.clone();
        lines.sort_unstable();
        let mut letters = memory::with_capacity(self.letters.len(), "the code")?;
        for line in &self.found_on {
            letters.extend(as_read.row(lines.partition_point(|earlier| earlier < line)));
        }
        Ok(Code::new(self.grid.clone(), self.bytes, letters))
    }
}
