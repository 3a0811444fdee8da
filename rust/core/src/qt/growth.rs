//! Growing one candidate under the diameter rule.

use fearless_simd::{dispatch, i32x16, mask32x16, prelude::*};

use super::graph::RowSet;
use super::links::{BLOCK, Linked, Links, Weight};
use crate::correlation::ones;
use crate::{Job, Result};

/// One member of a candidate, and how things stood once it had joined.
#[derive(Debug, Clone, Copy)]
pub struct Step {
    pub place: u32,
    /// The least weight between any two members so far.
    pub least: Weight,
    /// At least the number of live rows that neighbour every member so far.
    pub hopefuls: u32,
}

/// A seed and the rows that joined it, in order; perhaps only the first of them.
///
/// Removing a row that never joined changes no choice, so the steps before the first removed
/// member stay true.
#[derive(Debug, Default)]
pub struct Candidate(pub Vec<Step>);

impl Candidate {
    pub fn seed(place: usize, links: &Links) -> Self {
        Self(vec![Step {
            place: place as u32,
            least: Weight::MAX,
            hopefuls: links.rows[place].degree() as u32,
        }])
    }

    pub fn last(&self) -> Step {
        self.0[self.0.len() - 1]
    }

    pub fn is_grown(&self) -> bool {
        self.last().hopefuls == 0
    }

    /// The size when grown, and until then an upper bound on it.
    pub fn reach(&self) -> usize {
        self.0.len() + self.last().hopefuls as usize
    }

    pub fn places(&self) -> impl Iterator<Item = usize> {
        self.0.iter().map(|step| step.place as usize)
    }
}

/// The rows that could still join, with their least weight to the members. Kept for its buffers.
#[derive(Debug, Default)]
pub struct Hopefuls {
    /// The index and bits of each word that has any, before their weights are looked up.
    words: Vec<(usize, u64)>,
    /// The first place of each block that has any.
    starts: Vec<usize>,
    weights: Vec<Block>,
}

#[derive(Debug, Clone, Copy)]
#[repr(align(64))]
struct Block([Weight; BLOCK]);

impl Hopefuls {
    /// Grows `candidate` to its end, unless it proves at once unable to reach the size `floor`.
    pub fn grow(
        &mut self,
        candidate: &mut Candidate,
        floor: usize,
        links: &Links,
        live: &RowSet,
        job: &Job,
    ) -> Result<()> {
        dispatch!(job.level(), simd => self.grow_with(simd, candidate, floor, links, live, job))
    }

    #[inline(always)]
    fn grow_with<S: Simd>(
        &mut self,
        simd: S,
        candidate: &mut Candidate,
        floor: usize,
        links: &Links,
        live: &RowSet,
        job: &Job,
    ) -> Result<()> {
        self.find_common_neighbours(candidate, links, live);
        if candidate.reach() < floor {
            return Ok(());
        }
        self.start_blocks(simd);
        let mut best = 0;
        for member in candidate.places() {
            job.check()?;
            (best, _) = self.admit(simd, &links.rows[member]);
        }
        while best > 0 {
            job.check()?;
            let (place, least) = (self.first_with(simd, best, links), best);
            let hopefuls;
            (best, hopefuls) = self.admit(simd, &links.rows[place]);
            candidate.0.push(Step {
                place: place as u32,
                least,
                hopefuls,
            });
        }
        Ok(())
    }

    /// Also brings the count of hopefuls at every step up to date.
    #[inline(always)]
    fn find_common_neighbours(&mut self, candidate: &mut Candidate, links: &Links, live: &RowSet) {
        let seed = &links.rows[candidate.0[0].place as usize];
        let span = seed.skipped..seed.skipped + seed.words.len();
        self.words.clear();
        self.words
            .extend(span.clone().zip(live.0[span].iter().copied()));
        for step in &mut candidate.0 {
            let member = &links.rows[step.place as usize];
            let (mut empty, mut count) = (0, 0);
            for (index, word) in &mut self.words {
                *word &= member.word(*index);
                empty += usize::from(*word == 0);
                count += word.count_ones();
            }
            if worth_compacting(empty, self.words.len()) {
                self.words.retain(|&(_, word)| word != 0);
            }
            step.hopefuls = count;
        }
    }

    #[inline(always)]
    fn start_blocks<S: Simd>(&mut self, simd: S) {
        self.starts.clear();
        self.weights.clear();
        let (none, most) = (i32x16::splat(simd, 0), i32x16::splat(simd, Weight::MAX));
        for &(index, word) in &self.words {
            for shift in (0..64).step_by(BLOCK) {
                let bits = word >> shift & 0xFFFF;
                if bits != 0 {
                    let weights = mask32x16::from_bitmask(simd, bits).select(most, none);
                    self.starts.push(index * 64 + shift);
                    self.weights.push(Block(weights.to_array()));
                }
            }
        }
    }

    /// Lowers every weight to that towards a new member. Gives the best weight and the number of
    /// hopefuls left. The member drops out too, as no row is its own neighbour.
    #[inline(always)]
    fn admit<S: Simd>(&mut self, simd: S, member: &Linked) -> (Weight, u32) {
        let mut best = i32x16::splat(simd, 0);
        let (mut empty, mut count) = (0, 0);
        for (&start, block) in self.starts.iter().zip(&mut self.weights) {
            let weights = i32x16::load_array(simd, block.0).min(member.block(simd, start));
            let left = weights.simd_gt(0).to_bitmask();
            best = best.max(weights);
            block.0 = weights.to_array();
            empty += usize::from(left == 0);
            count += left.count_ones();
        }
        if worth_compacting(empty, self.starts.len()) {
            self.drop_empty_blocks(simd);
        }
        (best.reduce_max(), count)
    }

    #[inline(always)]
    fn drop_empty_blocks<S: Simd>(&mut self, simd: S) {
        let mut kept = 0;
        for at in 0..self.starts.len() {
            let block = self.weights[at];
            (self.starts[kept], self.weights[kept]) = (self.starts[at], block);
            kept += usize::from(i32x16::load_array(simd, block.0).simd_gt(0).any_true());
        }
        self.starts.truncate(kept);
    }

    /// The place of least rank among the hopefuls with this weight.
    #[inline(always)]
    fn first_with<S: Simd>(&self, simd: S, weight: Weight, links: &Links) -> usize {
        let mut first = (usize::MAX, 0);
        for (start, block) in self.starts.iter().zip(&self.weights) {
            for lane in ones(
                i32x16::load_array(simd, block.0)
                    .simd_eq(weight)
                    .to_bitmask(),
            ) {
                first = first.min((links.ranks[start + lane], start + lane));
            }
        }
        first.1
    }
}

/// Compacting in the main loops would make each store wait for the lookup before it.
#[inline(always)]
fn worth_compacting(empty: usize, all: usize) -> bool {
    4 * empty > all
}
