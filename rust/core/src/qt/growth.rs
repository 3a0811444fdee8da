//! Growing one candidate under the diameter rule.
//!
//! A *hopeful* neighbours every member, and its grade is its least towards them. Those with the
//! best grade are the *front*. No other row can join while one of them keeps that grade, so unless
//! two of them have a lower grade towards each other they all join, in an order that cannot matter.
//! Only such rivals, and the rows that could sway their order, need exact scores.

use std::cmp::Reverse;

use fearless_simd::{dispatch, mask8x64, prelude::*, u8x64};

use super::graph::RowSet;
use super::links::{Block, Grade, Linked, Links};
use crate::correlation::extremes::least_score;
use crate::correlation::{PERFECT, SIDE, Score};
use crate::simd::ones;
use crate::{Job, Result};

/// One member of a candidate.
#[derive(Debug, Clone, Copy)]
struct Step {
    place: u32,
    /// No candidate that starts with the members so far is larger.
    reach: u32,
}

/// A seed and the rows that joined it; perhaps only the first of them.
///
/// Removing a row that never joined changes no choice, so the steps before the first removed
/// member stay true.
#[derive(Debug, Default)]
pub struct Candidate {
    steps: Vec<Step>,
    /// The least score of two members, once it is fully grown.
    pub least: Option<Score>,
}

impl Candidate {
    pub fn seed(place: usize, links: &Links) -> Self {
        let (place, reach) = (place as u32, links.rows[place].degree() + 1);
        Self {
            steps: vec![Step { place, reach }],
            least: None,
        }
    }

    /// The size when grown, and until then an upper bound on it.
    pub fn reach(&self) -> usize {
        self.steps[self.steps.len() - 1].reach as usize
    }

    pub fn places(&self) -> impl ExactSizeIterator<Item = usize> + DoubleEndedIterator {
        self.steps.iter().map(|step| step.place as usize)
    }

    pub fn cut_back(&mut self, intact: usize) {
        self.steps.truncate(intact);
        self.steps.shrink_to(2 * intact + SIDE);
        self.least = None;
    }
}

/// Grows candidates one after another in the same buffers.
#[derive(Debug)]
pub struct Grower<'a> {
    links: &'a Links<'a>,
    job: &'a Job,
    members: RowSet,
    /// The index and bits of each word that has hopefuls.
    words: Vec<(usize, u64)>,
    /// Their grades, a block for each word.
    grades: Vec<Block>,
    front: Vec<usize>,
    /// The words that the front is in, and the least grades of their rows towards it.
    front_words: Vec<(usize, u64)>,
    towards_front: Vec<Block>,
    /// The exact score, rank and place of each row whose turn matters.
    rivals: Vec<(Score, Reverse<usize>, usize)>,
}

impl<'a> Grower<'a> {
    pub fn new(links: &'a Links<'a>, job: &'a Job) -> Self {
        Self {
            links,
            job,
            members: RowSet::none(links.rows.len()),
            words: Vec::new(),
            grades: Vec::new(),
            towards_front: Vec::new(),
            front: Vec::new(),
            front_words: Vec::new(),
            rivals: Vec::new(),
        }
    }

    /// Grows `candidate` to its end, unless it proves at once unable to reach the size `floor`.
    ///
    /// Stopping halfway does not pay, as resuming costs nearly as much as growing.
    pub fn grow(&mut self, candidate: &mut Candidate, floor: usize, live: &RowSet) -> Result<()> {
        dispatch!(self.job.level(), simd => self.grow_with(simd, candidate, floor, live))
    }

    #[inline(always)]
    fn grow_with<S: Simd>(
        &mut self,
        simd: S,
        candidate: &mut Candidate,
        floor: usize,
        live: &RowSet,
    ) -> Result<()> {
        self.job.check()?;
        self.find_hopefuls(candidate, live);
        if candidate.reach() < floor {
            return Ok(());
        }
        self.members.0.fill(0);
        self.grades.clear();
        let (none, most) = (u8x64::splat(simd, 0), u8x64::splat(simd, Grade::MAX));
        for &(_, word) in &self.words {
            let grades = mask8x64::from_bitmask(simd, word).select(most, none);
            self.grades.push(Block(grades.to_array()));
        }
        self.front.clear();
        self.front.extend(candidate.places());
        loop {
            let (best, hopefuls) = self.admit_front(simd)?;
            let size = candidate.steps.len();
            let reach = size as u32 + hopefuls;
            candidate.steps[size - 1].reach = reach;
            if hopefuls == 0 {
                candidate.least = Some(self.least(simd, candidate)?);
                return Ok(());
            }
            self.find_front(simd, best);
            if self.front.len() > 1 && self.has_rivals(simd, best)? {
                self.settle_rivals(simd, best)?;
            }
            let places = self.front.iter().map(|&place| place as u32);
            candidate
                .steps
                .extend(places.map(|place| Step { place, reach }));
        }
    }

    /// Also brings the reach of every step up to date.
    #[inline(always)]
    fn find_hopefuls(&mut self, candidate: &mut Candidate, live: &RowSet) {
        let seed = &self.links.rows[candidate.steps[0].place as usize];
        let span = seed.skipped..seed.skipped + seed.words.len();
        self.words.clear();
        self.words
            .extend(span.clone().zip(live.0[span].iter().copied()));
        for (step, size) in candidate.steps.iter_mut().zip(1..) {
            let member = &self.links.rows[step.place as usize];
            let (mut empty, mut count) = (0, 0);
            for (index, word) in &mut self.words {
                *word &= member.word(*index);
                empty += usize::from(*word == 0);
                count += word.count_ones();
            }
            if worth_compacting(empty, self.words.len()) {
                self.words.retain(|&(_, word)| word != 0);
            }
            step.reach = size + count;
        }
    }

    #[inline(always)]
    fn find_front<S: Simd>(&mut self, simd: S, best: Grade) {
        self.front.clear();
        self.front_words.resize(self.words.len(), (0, 0));
        let mut found = 0;
        for (&(index, _), block) in self.words.iter().zip(&self.grades) {
            let word = load(simd, block).simd_eq(best).to_bitmask();
            self.front_words[found] = (index, word);
            found += usize::from(word != 0);
        }
        self.front_words.truncate(found);
        for &(index, word) in &self.front_words {
            ones(word).for_each(|lane| self.front.push(index * SIDE + lane));
        }
    }

    /// Whether two rows of the front are below `grade` towards each other.
    #[inline(always)]
    fn has_rivals<S: Simd>(&mut self, simd: S, grade: Grade) -> Result<bool> {
        let (grades, words) = (&mut self.towards_front, &self.front_words);
        grades.clear();
        grades.resize(words.len(), Block([Grade::MAX; SIDE]));
        lower(simd, grades, words, &self.front, self.links, self.job)?;
        let mut rivals = 0;
        for (&(_, word), block) in words.iter().zip(grades) {
            rivals |= load(simd, block).simd_lt(grade).to_bitmask() & word;
        }
        Ok(rivals != 0)
    }

    /// Makes members of the front. Gives the best grade and the number of the hopefuls left.
    #[inline(always)]
    fn admit_front<S: Simd>(&mut self, simd: S) -> Result<(Grade, u32)> {
        lower(
            simd,
            &mut self.grades,
            &self.words,
            &self.front,
            self.links,
            self.job,
        )?;
        for &place in &self.front {
            self.members.insert(place);
        }
        let none = u8x64::splat(simd, 0);
        let (mut best, mut empty, mut count) = (none, 0, 0);
        for ((index, word), block) in self.words.iter_mut().zip(&mut self.grades) {
            let members = mask8x64::from_bitmask(simd, self.members.0[*index]);
            let grades = members.select(none, load(simd, block));
            block.0 = grades.to_array();
            best = best.max(grades);
            *word = grades.simd_gt(0).to_bitmask();
            empty += usize::from(*word == 0);
            count += word.count_ones();
        }
        if worth_compacting(empty, self.words.len()) {
            let mut kept = 0;
            for at in 0..self.words.len() {
                (self.words[kept], self.grades[kept]) = (self.words[at], self.grades[at]);
                kept += usize::from(self.words[kept].1 != 0);
            }
            self.words.truncate(kept);
            self.grades.truncate(kept);
        }
        Ok((best.reduce_max(), count))
    }

    /// Plays out the front by exact scores, and keeps those that join while at this grade.
    #[inline(always)]
    fn settle_rivals<S: Simd>(&mut self, simd: S, grade: Grade) -> Result<()> {
        let links = self.links;
        // Sorts the front into rivals, rows at this very grade to another, and the untouched.
        let (mut rivals, mut close) = (0, 0);
        let blocks = self.front_words.iter().zip(&self.towards_front);
        let grades = blocks.flat_map(|(&(_, word), block)| ones(word).map(|lane| block.0[lane]));
        for (at, least) in grades.enumerate() {
            if least <= grade {
                self.front.swap(at, close);
                if least < grade {
                    self.front.swap(close, rivals);
                    rivals += 1;
                }
                close += 1;
            }
        }
        // A row at this grade to a rival can lower its score, so its turn matters too.
        self.rivals.clear();
        while self.rivals.len() < rivals {
            let place = self.front[self.rivals.len()];
            let score = self.least_to_members(simd, place, grade)?;
            self.rivals
                .push((score, Reverse(links.ranks[place]), place));
            let others = rivals..close;
            for at in others {
                if links.rows[place].grade(self.front[at]) == grade {
                    self.front.swap(at, rivals);
                    rivals += 1;
                }
            }
        }
        self.front.drain(..rivals);
        while let Some(next) = (0..self.rivals.len()).max_by_key(|&at| self.rivals[at]) {
            self.job.check()?;
            let (.., joined) = self.rivals.swap_remove(next);
            self.front.push(joined);
            self.rivals.retain_mut(|(score, _, place)| {
                let towards = links.rows[joined].grade(*place);
                if towards == grade {
                    *score = links.score(joined, *place, self.job).min(*score);
                }
                towards >= grade
            });
        }
        Ok(())
    }

    /// The least score of a row to the members towards which it has this grade.
    #[inline(always)]
    fn least_to_members<S: Simd>(&self, simd: S, place: usize, grade: Grade) -> Result<Score> {
        let row = &self.links.rows[place];
        let mut least = PERFECT;
        for index in row.skipped..row.skipped + row.words.len() {
            let members = self.members.0[index];
            if members != 0 {
                let grades = load(simd, row.block(index));
                for lane in ones(grades.simd_eq(grade).to_bitmask() & members) {
                    self.job.check()?;
                    least = least.min(self.links.score(place, index * SIDE + lane, self.job));
                }
            }
        }
        Ok(least)
    }

    /// The least score of two members. One of them joined at the last grade.
    #[inline(always)]
    fn least<S: Simd>(&self, simd: S, candidate: &Candidate) -> Result<Score> {
        let mut least = PERFECT;
        let last = candidate.places().next_back().expect("there is a seed");
        let grades = candidate
            .places()
            .map(|place| self.links.rows[last].grade(place));
        let grade = grades.fold(Grade::MAX, Grade::min);
        if grade == Grade::MAX {
            let rows: Vec<_> = candidate
                .places()
                .map(|at| self.links.profiles[at])
                .collect();
            return least_score(self.links.graph.measure, &rows, self.job);
        }
        for place in candidate.places().skip(1).rev() {
            match self.least_to_members(simd, place, grade)? {
                PERFECT => break,
                score => least = least.min(score),
            }
        }
        Ok(least)
    }
}

/// Lowers `grades`, a block for each of `words`, to those towards each of the `places`.
///
/// Nearly all the time of a dense graph is spent here, much of it waiting for memory, so it reads
/// several rows at once.
#[inline(always)]
fn lower<S: Simd>(
    simd: S,
    grades: &mut [Block],
    words: &[(usize, u64)],
    places: &[usize],
    links: &Links,
    job: &Job,
) -> Result<()> {
    #[inline(always)]
    fn by<S: Simd, const N: usize>(
        simd: S,
        grades: &mut [Block],
        words: &[(usize, u64)],
        rows: [&Linked; N],
    ) {
        for (&(index, _), block) in words.iter().zip(grades) {
            let mut least = load(simd, block);
            for row in rows {
                least = least.min(load(simd, row.block(index)));
            }
            block.0 = least.to_array();
        }
    }
    let (fours, rest) = places.as_chunks::<4>();
    for four in fours {
        job.check()?;
        by(simd, grades, words, four.map(|place| &links.rows[place]));
    }
    for &place in rest {
        by(simd, grades, words, [&links.rows[place]]);
    }
    job.check()
}

#[inline(always)]
fn load<S: Simd>(simd: S, block: &Block) -> u8x64<S> {
    u8x64::load_array(simd, block.0)
}

/// Compacting in the main loops would make each store wait for the lookup before it.
#[inline(always)]
fn worth_compacting(empty: usize, all: usize) -> bool {
    8 * empty > all
}
