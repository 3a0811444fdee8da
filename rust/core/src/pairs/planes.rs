//! Genes as bit planes, sixteen to a block, with what is known of each gene alone.

use std::ops::Range;

use rayon::prelude::*;

use super::Genes;
use super::exact::Labelling;
use crate::{Job, Result};

pub(super) const LANES: usize = 16;
const WORD: usize = u32::BITS as usize;

/// One number for each gene of a block.
#[derive(Debug, Clone, Copy, Default)]
#[repr(align(64))]
pub(super) struct Lanes<T>(pub [T; LANES]);

/// Three planes: state 0, state 1 and the lower half. The other cells follow by subtraction.
pub(super) type Planes<T> = [Lanes<T>; 3];

/// A group's count in states 0, 1 and 2, and in the lower and upper half.
pub(super) type Margins = [Lanes<f32>; 5];

/// A set of samples: a class, or all of them. Each is packed on its own, into the fewest words.
#[derive(Debug)]
pub(super) struct Group {
    members: Vec<u32>,
    /// Its place among a block's words.
    pub words: Range<usize>,
    /// What a squared count is worth in the chi-square.
    pub weight: f32,
}

/// What the screen needs of sixteen genes.
#[derive(Debug)]
pub(super) struct Block {
    /// One entry for every 32 samples of each group.
    pub words: Vec<Planes<u32>>,
    /// One entry for each group.
    pub margins: Vec<Margins>,
    /// Per labelling, on states and on halves: what a gene takes from its pairs' weighted sums.
    pub alone: Vec<[Lanes<f32>; 2]>,
    /// On states and on halves: ∞ for a late copy of other genes, and otherwise 0.
    pub late: [Lanes<f32>; 2],
}

/// A batch of labellings, laid out for the screen.
#[derive(Debug, Default)]
pub(super) struct Layout {
    /// All samples, then the counted classes of each labelling.
    pub groups: Vec<Group>,
    /// Per labelling, its places in `groups`.
    pub counted: Vec<Range<usize>>,
    pub blocks: Vec<Block>,
}

impl Layout {
    pub fn new(
        genes: Genes,
        late: &[Vec<bool>; 2],
        batch: &[Labelling],
        job: &Job,
    ) -> Result<Self> {
        let (mut layout, everyone) = (Self::default(), 0..genes.samples() as u32);
        layout.add_group(everyone.clone().collect(), 0.0);
        for labels in batch {
            job.check()?;
            let first = layout.groups.len();
            let mut classes = vec![Vec::new(); labels.sizes.len()];
            for (sample, &code) in everyone.clone().zip(&labels.codes) {
                classes[usize::from(code)].push(sample);
            }
            for (members, weight) in classes.into_iter().zip(weights(labels)) {
                layout.add_group(members, weight);
            }
            layout.counted.push(first..layout.groups.len());
        }
        layout.blocks = (0..genes.len().div_ceil(LANES))
            .into_par_iter()
            .map(|block| {
                job.check()?;
                let late = late
                    .each_ref()
                    .map(|late| infinite_where(&late[block * LANES..]));
                Ok(layout.block(&by_sample(genes, block), late, genes.offset as f32))
            })
            .collect::<Result<_>>()?;
        Ok(layout)
    }

    /// The bytes that a labelling adds to the layout of this many genes.
    pub fn bytes(labels: &Labelling, genes: usize) -> usize {
        let counted = labels.sizes.iter().take(weights(labels).len());
        let group =
            |size: &usize| size.div_ceil(WORD) * size_of::<Planes<u32>>() + size_of::<Margins>();
        counted.map(group).sum::<usize>() * genes.div_ceil(LANES)
    }

    fn add_group(&mut self, members: Vec<u32>, weight: f32) {
        let first = self.groups.last().map_or(0, |last| last.words.end);
        self.groups.push(Group {
            words: first..first + members.len().div_ceil(WORD),
            members,
            weight,
        });
    }

    fn block(&self, samples: &[Flags], late: [Lanes<f32>; 2], offset: f32) -> Block {
        let mut words = Vec::with_capacity(self.groups.iter().map(|g| g.words.len()).sum());
        for group in &self.groups {
            words.extend(group.members.chunks(WORD).map(|some| pack(samples, some)));
        }
        let margins: Vec<_> = self.groups.iter().map(|g| g.margins(&words)).collect();
        let all = &margins[0];
        let alone = |counted: &Range<usize>| {
            let mut alone = [Lanes([offset / 2.0; LANES]), Lanes::default()];
            for index in counted.clone() {
                let (group, margins) = (&self.groups[index], &margins[index]);
                // A chi-square is a weighted sum less a constant. A gain has the constant once in
                // its favour, and each of its two genes takes half.
                let half_constant = group.size() * group.size() / samples.len() as f32 / 2.0;
                for lane in 0..LANES {
                    let term = |i: usize| margins[i].0[lane].powi(2) / all[i].0[lane].max(1.0);
                    alone[0].0[lane] +=
                        group.weight * (term(0) + term(1) + term(2) - half_constant);
                    alone[1].0[lane] += group.weight * (term(3) + term(4) - half_constant);
                }
            }
            alone
        };
        Block {
            alone: self.counted.iter().map(alone).collect(),
            words,
            margins,
            late,
        }
    }
}

/// The weights of the classes to count. Of two, the smaller one's counts give the chi-square.
fn weights(labels: &Labelling) -> Vec<f32> {
    let samples = labels.codes.len() as f32;
    match labels.sizes[..] {
        [smaller, larger] => vec![samples * samples / (smaller * larger) as f32],
        _ => labels.sizes.iter().map(|&n| samples / n as f32).collect(),
    }
}

impl Group {
    fn size(&self) -> f32 {
        self.members.len() as f32
    }

    fn margins(&self, words: &[Planes<u32>]) -> Margins {
        let mut counts = Planes::<u32>::default();
        for planes in &words[self.words.clone()] {
            for (counts, plane) in counts.iter_mut().zip(planes) {
                for (count, bits) in counts.0.iter_mut().zip(plane.0) {
                    *count += bits.count_ones();
                }
            }
        }
        let [zero, one, lower] = counts.map(|plane| plane.0.map(|count| count as f32));
        let two = std::array::from_fn(|lane| self.size() - zero[lane] - one[lane]);
        [
            zero,
            one,
            two,
            lower,
            lower.map(|count| self.size() - count),
        ]
        .map(Lanes)
    }
}

/// One sample's bit in each plane, for each gene of a block.
type Flags = [[u8; LANES]; 3];

fn by_sample(genes: Genes, block: usize) -> Vec<Flags> {
    let mut samples = vec![Flags::default(); genes.samples()];
    for (lane, gene) in (block * LANES..genes.len()).take(LANES).enumerate() {
        let values = genes.states.row(gene).iter().zip(genes.halves.row(gene));
        for (flags, (&state, &half)) in samples.iter_mut().zip(values) {
            flags[0][lane] = u8::from(state == 0);
            flags[1][lane] = u8::from(state == 1);
            flags[2][lane] = u8::from(half == 0);
        }
    }
    samples
}

/// Up to 32 samples as one word. It is filled by bytes, since a vector holds more of those.
fn pack(samples: &[Flags], members: &[u32]) -> Planes<u32> {
    let mut planes = Planes::<u32>::default();
    for eight in members.chunks(8) {
        let mut bytes = Flags::default();
        for &member in eight {
            let flags = samples[member as usize].as_flattened();
            for (byte, flag) in bytes.as_flattened_mut().iter_mut().zip(flags) {
                *byte = *byte << 1 | flag;
            }
        }
        for (plane, bytes) in planes.iter_mut().zip(bytes) {
            for (word, byte) in plane.0.iter_mut().zip(bytes) {
                *word = *word << 8 | u32::from(byte);
            }
        }
    }
    planes
}

fn infinite_where(flags: &[bool]) -> Lanes<f32> {
    Lanes(std::array::from_fn(|lane| match flags.get(lane) {
        Some(true) => f32::INFINITY,
        _ => 0.0,
    }))
}
