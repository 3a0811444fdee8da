//! A motif's probabilities, ready to scan with.

use std::ops::Range;

use fearless_simd::Simd;
use libm::logf;

use super::MAX_WIDTH;
use super::screen::{MAX_PENALTY, Screen, UNITS};
use super::text::Text;

/// The letter shares of a column, or nothing for a spacer, which follows the background.
pub type Column = Option<[f64; 4]>;

/// A window that may be a site.
#[derive(Debug, Clone, Copy)]
pub struct Hit {
    pub start: usize,
    pub reverse: bool,
    /// ln of the window's probability under the motif over that under the background.
    pub log_ratio: f32,
    /// The probability that it is a site.
    pub weight: f64,
}

#[derive(Debug, Clone)]
pub struct Matrix {
    pub width: usize,
    strands: Vec<Strand>,
    /// The log ratio of the best word against a uniform background.
    best: f32,
}

#[derive(Debug, Clone)]
struct Strand {
    /// The position and log probabilities of each column that is no spacer.
    columns: Vec<(usize, [f32; 4])>,
    screen: Screen,
}

impl Matrix {
    pub fn new(columns: &[Column], both_strands: bool) -> Self {
        let width = columns.len();
        let logs = |(position, column): (usize, &Column)| {
            Some((position, (*column)?.map(|share| logf(share as f32))))
        };
        let forward: Vec<(usize, [f32; 4])> = columns.iter().enumerate().filter_map(logs).collect();
        let best = forward
            .iter()
            .map(|(_, logs)| greatest(logs) + logf(4.0))
            .sum();
        let mirror =
            |&(position, [a, c, g, t]): &(usize, [f32; 4])| (width - 1 - position, [t, g, c, a]);
        let reverse = both_strands.then(|| forward.iter().rev().map(mirror).collect());
        let strands = [Some(forward), reverse].into_iter().flatten();
        Self {
            width,
            strands: strands.map(|columns| Strand::new(width, columns)).collect(),
            best,
        }
    }

    /// The number of places for a site in a sequence.
    #[inline]
    pub fn places(&self, text: &Text, sequence: usize) -> f64 {
        (self.strands.len() * text.windows(sequence, self.width)) as f64
    }

    /// Replaces `hits` with the windows of `span` whose log ratio is about `floor` or more.
    #[inline(always)]
    pub fn scan<S: Simd>(
        &self,
        simd: S,
        text: &Text,
        span: &Range<usize>,
        floor: f32,
        hits: &mut Vec<Hit>,
    ) {
        hits.clear();
        let starts = span.start..(span.end + 1).saturating_sub(self.width);
        // Two units make up for the screen's rounding.
        let limit = i32::from(((self.best - floor) * UNITS) as i16) + 2;
        for (strand, reverse) in self.strands.iter().zip([false, true]) {
            strand
                .screen
                .passing(simd, text, starts.clone(), limit, |start| {
                    let log_ratio = strand.log_ratio(text, start);
                    if log_ratio >= floor {
                        hits.push(Hit {
                            start,
                            reverse,
                            log_ratio,
                            weight: 0.0,
                        });
                    }
                });
        }
    }
}

impl Strand {
    fn new(width: usize, columns: Vec<(usize, [f32; 4])>) -> Self {
        let mut penalties = vec![[0; 4]; width];
        for (position, logs) in &columns {
            let best = greatest(logs);
            penalties[*position] =
                logs.map(|log| (((best - log) * UNITS + 0.5) as u8).min(MAX_PENALTY));
        }
        let mut screen = Screen::new(width, penalties.into_iter());
        for &(position, _) in &columns {
            screen.weigh(position..position + 1);
        }
        Self { columns, screen }
    }

    #[inline(always)]
    fn log_ratio(&self, text: &Text, start: usize) -> f32 {
        let (letters, surprisal) = (
            &text.letters[start..][..MAX_WIDTH],
            &text.surprisal[start..][..MAX_WIDTH],
        );
        let term = |(at, logs): &(usize, [f32; 4])| {
            logs[usize::from(letters[at % MAX_WIDTH] & 3)] + surprisal[at % MAX_WIDTH]
        };
        self.columns.iter().map(term).sum()
    }
}

fn greatest(logs: &[f32; 4]) -> f32 {
    logs[0].max(logs[1]).max(logs[2].max(logs[3]))
}
