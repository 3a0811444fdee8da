//! The scores of all neighbours, laid out for growing candidates sixteen rows at a time.
//!
//! Rows get new numbers, their *places*, so that neighbours tend to be close. Each has a bit for
//! every place from its first neighbour to its last, and the weights of the set bits in order.

use fearless_simd::{i32x16, mask32x16, prelude::*};
use rayon::prelude::*;

use super::graph::{Graph, RowSet, members};
use crate::{Error, Job, Result, memory};

/// The places in a block.
pub const BLOCK: usize = 16;

/// A score less the threshold, plus one: positive for neighbours, and 0 for any other pair.
pub type Weight = i32;

#[derive(Debug)]
pub struct Links {
    /// The rank of the row at each place.
    pub ranks: Vec<usize>,
    pub rows: Vec<Linked>,
}

/// The neighbours of one row.
#[derive(Debug)]
pub struct Linked {
    /// The number of words before `words`, all empty.
    pub skipped: usize,
    pub words: Vec<u64>,
    /// The number of neighbours before each word.
    before: Vec<u32>,
    /// Ends with a block of padding, so that a whole vector can always be read.
    weights: Vec<Weight>,
}

impl Links {
    /// Fails, before it allocates them, if the links need more than `budget` bytes.
    pub fn new(graph: &Graph, budget: usize, job: &Job) -> Result<Self> {
        let ranks = arrange(graph, budget, job)?;
        let mut places = vec![0; ranks.len()];
        ranks
            .iter()
            .enumerate()
            .for_each(|(place, &rank)| places[rank] = place);
        let everyone = RowSet::all(graph.len());

        job.begin(ranks.len() as u64);
        let link = |(place, &rank): (usize, &usize)| {
            let mut set = RowSet::none(ranks.len());
            graph.each_neighbour(rank, &everyone, |neighbour| set.insert(places[neighbour]));
            let mut row = Linked::new(&set)?;
            let (first, words) = (row.skipped * 64, row.words.iter().copied());
            for (other, weight) in members(words).map(|bit| first + bit).zip(&mut row.weights) {
                if other > place {
                    break;
                }
                job.check()?;
                *weight = graph.compare(rank, ranks[other], job).score - graph.threshold + 1;
            }
            job.advance(1).map(|()| row)
        };
        let mut rows: Vec<Linked> = ranks
            .par_iter()
            .enumerate()
            .map(link)
            .collect::<Result<_>>()?;
        mirror(&mut rows, job)?;
        Ok(Self { ranks, rows })
    }
}

/// The rows, with each connected group together and, within it, each large ball together.
fn arrange(graph: &Graph, budget: usize, job: &Job) -> Result<Vec<usize>> {
    let everyone = RowSet::all(graph.len());
    let degrees: Vec<usize> = (0..graph.len())
        .map(|row| job.check().map(|()| graph.degree(row, &everyone, job)))
        .collect::<Result<_>>()?;
    let (mut unseen, mut unplaced) = (everyone.clone(), everyone);
    let mut ranks = Vec::with_capacity(graph.len());
    let mut bytes = 0;
    for first in 0..graph.len() {
        if !unseen.contains(first) {
            continue;
        }
        unseen.remove(first);
        let mut group = vec![first];
        let mut visited = 0;
        while let Some(&row) = group.get(visited) {
            job.check()?;
            let known = group.len();
            graph.each_neighbour(row, &unseen, |neighbour| group.push(neighbour));
            group[known..].iter().for_each(|&row| unseen.remove(row));
            bytes += degrees[row] * size_of::<Weight>();
            visited += 1;
        }
        bytes += group.len() * group.len().div_ceil(64) * (size_of::<u64>() + size_of::<u32>());
        group.sort_unstable_by_key(|&row| (std::cmp::Reverse(degrees[row]), row));
        for centre in group {
            if unplaced.contains(centre) {
                let mut ball = graph.ball(centre, &unplaced);
                ball.iter().for_each(|&row| unplaced.remove(row));
                ball.sort_unstable_by_key(|&row| (degrees[row], row));
                ranks.extend(ball);
            }
        }
    }
    if bytes > budget {
        let pairs = degrees.iter().sum::<usize>() as f64 / 2e6;
        let (needed, free) = (bytes as f64 / 1e9, budget as f64 / 1e9);
        return Err(Error::TooLarge(format!(
            "The diameter rule needs {needed:.1} GB for the {pairs:.1} million pairs that reach \
             this threshold, but {free:.1} GB is free. Raise the threshold, filter the table or \
             use the radius rule."
        )));
    }
    Ok(ranks)
}

/// Copies each weight towards an earlier place to that place's row.
fn mirror(rows: &mut [Linked], job: &Job) -> Result<()> {
    let mut filled = vec![0; rows.len()];
    for place in 0..rows.len() {
        job.check()?;
        let (earlier, rest) = rows.split_at_mut(place);
        let row = &rest[0];
        for (other, &weight) in row.places().zip(&row.weights) {
            let Some(partner) = earlier.get_mut(other) else {
                break;
            };
            partner.weights[filled[other]] = weight;
            filled[other] += 1;
            filled[place] += 1;
        }
    }
    Ok(())
}

impl Linked {
    /// Links to the places in `set`, with weights of 0.
    fn new(set: &RowSet) -> Result<Self> {
        let end = set
            .0
            .iter()
            .rposition(|&word| word != 0)
            .map_or(0, |last| last + 1);
        let skipped = set.0[..end].iter().take_while(|&&word| word == 0).count();
        let words = set.0[skipped..end].to_vec();
        let mut before = Vec::with_capacity(words.len());
        let mut degree = 0;
        for word in &words {
            before.push(degree);
            degree += word.count_ones();
        }
        Ok(Self {
            skipped,
            words,
            before,
            weights: memory::filled(degree as usize + BLOCK, 0, "the scores of neighbours")?,
        })
    }

    pub fn degree(&self) -> usize {
        self.weights.len() - BLOCK
    }

    fn places(&self) -> impl Iterator<Item = usize> {
        members(self.words.iter().copied()).map(|bit| self.skipped * 64 + bit)
    }

    /// The neighbours among the places `64 * index..64 * (index + 1)`.
    #[inline(always)]
    pub fn word(&self, index: usize) -> u64 {
        self.words
            .get(index.wrapping_sub(self.skipped))
            .copied()
            .unwrap_or(0)
    }

    /// The weights from that of `place` on, and the bits from that of `place` to its word's end.
    #[inline(always)]
    fn from(&self, place: usize) -> (&[Weight], u64) {
        let index = (place / 64).wrapping_sub(self.skipped);
        let word = self.words.get(index).copied().unwrap_or(0);
        let before = self.before.get(index).copied().unwrap_or(0);
        let start = before + (word & ((1 << (place % 64)) - 1)).count_ones();
        (
            &self.weights[start as usize..][..BLOCK],
            word >> (place % 64),
        )
    }

    /// The weight towards a neighbour.
    pub fn weight(&self, place: usize) -> Weight {
        self.from(place).0[0]
    }

    /// The weights towards the block that starts at `place`.
    #[inline(always)]
    pub fn block<S: Simd>(&self, simd: S, place: usize) -> i32x16<S> {
        let (weights, bits) = self.from(place);
        i32x16::from_slice(simd, weights).expand(mask32x16::from_bitmask(simd, bits & 0xFFFF))
    }
}
