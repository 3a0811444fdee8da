//! Motif finding in DNA and RNA.
//!
//! [`simple_consensus`] is a beam search over one k-mer from each sequence. [`find`] seeds many
//! matrices, refines them by EM against a Markov background, and ranks them by one lower bound on
//! the log Bayes factor. Both spend their time in the `screen`, which scores a register of windows
//! at once in bytes and leaves few of them for exact scoring. A [`Collection`] names a motif by the
//! known ones that it resembles.
//!
//! A sequence is a slice of codes: 0 to 3 for A, C, G and T, and [`MASKED`] for any other letter.

mod background;
mod beam;
mod calls;
mod columns;
mod compare;
mod consensus;
mod contrast;
mod controls;
mod corpus;
mod em;
mod family;
mod finder;
mod mask;
mod matrix;
mod patterns;
mod prior;
mod records;
mod screen;
mod search;
mod shuffle;
mod sites;
mod tally;
mod text;
mod words;

pub use compare::{Collection, Match, Shares};
pub use consensus::{Alignment, Consensus, simple_consensus};
pub use controls::Controls;
pub use finder::{Findings, MAX_FAMILIES, Motif, Request, Settings, find, shuffled_scores};
pub use sites::Occurrence;

/// The code of a letter that no site may hold.
pub const MASKED: u8 = 4;

/// The widest motif that [`find`] can fit.
pub const MAX_WIDTH: usize = 32;

/// Where a motif occurs.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Site {
    /// The position of the sequence among those given.
    pub sequence: usize,
    /// The first letter, from 0, on the given strand.
    pub start: usize,
    /// Whether the motif reads along the other strand.
    pub reverse: bool,
}

fn complement(letter: u8) -> u8 {
    if letter < MASKED { 3 - letter } else { MASKED }
}

/// A table of columns as the other strand sees it.
fn mirrored<T: Copy>(columns: &[[T; 4]]) -> impl Iterator<Item = [T; 4]> {
    columns.iter().rev().map(|&[a, c, g, t]| [t, g, c, a])
}
