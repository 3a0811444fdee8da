//! Turns text into packed letters and back, a block at a time.

use rayon::prelude::*;

use super::search::Searcher;
use super::text::{Line, lines, read_line};
use super::{Code, checked_sum, fault};
use crate::{Job, Result};

/// The bytes of text in one task. It is fixed, so that errors add up alike on any threads.
const PIECE: usize = 1 << 16;

/// What a stream has held so far.
#[derive(Debug, Default, Clone, Copy)]
pub struct Tally {
    /// Positions that are not gaps.
    pub vectors: u64,
    /// Gaps, kept or not.
    pub gaps: u64,
    /// The summed distance of the vectors from their letters, when encoding.
    pub error: f64,
    lines: u64,
}

/// One task's output. At a fault it stops, and its last line is the faulty one.
#[derive(Default)]
struct Encoded {
    packed: Vec<u8>,
    tally: Tally,
    fault: Option<String>,
}

impl Code {
    /// Encodes the next whole lines of a stream: on each, a vector or `-` for a gap.
    pub fn encode_text(
        &self,
        text: &str,
        keep_gaps: bool,
        tally: &mut Tally,
        job: &Job,
    ) -> Result<Vec<u8>> {
        let index = self.index()?;
        let encode = |piece: &&str| {
            index.search(job.level(), |searcher| {
                self.encode_piece(piece, keep_gaps, searcher, job)
            })
        };
        let pieces: Vec<Encoded> = pieces(text).par_iter().map(encode).collect::<Result<_>>()?;
        let mut packed = Vec::new();
        for piece in pieces {
            tally.lines += piece.tally.lines;
            if let Some(cause) = piece.fault {
                return Err(fault("line", tally.lines, &cause));
            }
            tally.vectors += piece.tally.vectors;
            tally.gaps += piece.tally.gaps;
            tally.error += piece.tally.error;
            packed.extend(piece.packed);
        }
        Ok(packed)
    }

    fn encode_piece(
        &self,
        text: &str,
        keep_gaps: bool,
        searcher: &mut Searcher,
        job: &Job,
    ) -> Result<Encoded> {
        let mut out = Encoded::default();
        let mut vector = Vec::new();
        for line in lines(text) {
            job.check()?;
            out.tally.lines += 1;
            match self.read_position(line, &mut vector) {
                Ok(Line::Blank) => {}
                Ok(Line::Gap) => {
                    out.tally.gaps += 1;
                    if keep_gaps {
                        self.pack(self.gap(), &mut out.packed);
                    }
                }
                Ok(Line::Numbers) => {
                    let found = searcher.nearest(&vector);
                    out.tally.vectors += 1;
                    out.tally.error += found.error;
                    self.pack(found.letter, &mut out.packed);
                }
                Err(cause) => {
                    out.fault = Some(cause);
                    break;
                }
            }
        }
        Ok(out)
    }

    #[inline]
    fn read_position(
        &self,
        line: &str,
        vector: &mut Vec<f64>,
    ) -> std::result::Result<Line, String> {
        let kind = read_line(line, vector)?;
        if kind == Line::Numbers {
            let (found, d) = (vector.len(), self.grid().dimension());
            if found != d {
                return Err(format!(
                    "the code needs {d} probabilities on a line, or - for a gap, but this has \
                     {found}. Check that the file and the code belong together."
                ));
            }
            checked_sum(vector)?;
        }
        Ok(kind)
    }

    #[inline]
    fn pack(&self, letter: u32, packed: &mut Vec<u8>) {
        for byte in (0..self.bytes()).rev() {
            packed.push((letter >> (8 * byte)) as u8);
        }
    }

    /// The letters in `packed`, which starts `offset` bytes into its file.
    pub fn unpack(&self, packed: &[u8], offset: u64) -> Result<Vec<u32>> {
        let (bytes, size, gap) = (self.bytes(), self.letters().len(), self.gap());
        let big_endian = |letter: &[u8]| letter.iter().fold(0, |n, &b| n << 8 | u32::from(b));
        let letters: Vec<u32> = packed.chunks_exact(bytes).map(big_endian).collect();
        let is_unknown = |&letter: &u32| letter != gap && letter as usize >= size;
        let (at, cause) = if let Some(at) = letters.iter().position(is_unknown) {
            let (letter, last) = (letters[at], size - 1);
            (
                at,
                format!("the letter is {letter}, but the code ends at {last}. Use"),
            )
        } else if letters.len() * bytes < packed.len() {
            let cause =
                format!("the data end inside a letter of {bytes} bytes. Copy them again, or use");
            (letters.len(), cause)
        } else {
            return Ok(letters);
        };
        let cause = format!("{cause} the code that they were encoded with.");
        Err(fault("byte", offset + (at * bytes) as u64 + 1, &cause))
    }

    /// A line for each of `letters`, which come from [`unpack`](Self::unpack).
    pub fn print(&self, letters: &[u32], keep_gaps: bool, tally: &mut Tally) -> Vec<u8> {
        let (printed, gap) = (self.printed(), self.gap());
        let mut text = Vec::with_capacity(letters.len() * printed.width());
        for &letter in letters {
            if letter != gap {
                tally.vectors += 1;
                text.extend_from_slice(printed.row(letter as usize));
            } else {
                tally.gaps += 1;
                if keep_gaps {
                    text.extend_from_slice(b"-\n");
                }
            }
        }
        text
    }
}

/// Cuts `text` into runs of whole lines.
fn pieces(mut text: &str) -> Vec<&str> {
    let mut pieces = Vec::new();
    while !text.is_empty() {
        let beyond = text.as_bytes().get(PIECE..).unwrap_or_default();
        let end = memchr::memchr(b'\n', beyond).map_or(text.len(), |at| PIECE + at + 1);
        pieces.push(&text[..end]);
        text = &text[end..];
    }
    pieces
}
