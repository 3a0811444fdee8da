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

/// A set of samples: a class, or all of them.
#[derive(Debug, Clone)]
pub(super) struct Group {
    /// One bit per sample, from `first_word` to the last word that holds any.
    pub masks: Vec<u32>,
    pub first_word: usize,
    pub size: f32,
    /// What a squared count is worth in the chi-square.
    pub weight: f32,
}

/// What the screen needs of sixteen genes.
#[derive(Debug)]
pub(super) struct Block {
    /// One entry for every 32 samples.
    pub words: Vec<Planes<u32>>,
    /// One entry for each group.
    pub margins: Vec<Margins>,
    /// Per labelling, on states and on halves: what a gene takes from its pairs' weighted sums.
    pub alone: Vec<[Lanes<f32>; 2]>,
    /// On states and on halves: ∞ for a late copy of other genes, and otherwise 0.
    pub late: [Lanes<f32>; 2],
}

/// A batch of labellings, laid out for the screen.
#[derive(Debug)]
pub(super) struct Layout {
    /// With two classes: all samples, then the smaller class of each labelling.
    /// Otherwise: the classes of the only labelling.
    pub groups: Vec<Group>,
    pub blocks: Vec<Block>,
    pub two_classes: bool,
    everyone: Group,
}

impl Layout {
    pub fn new(
        genes: Genes,
        late: &[Vec<bool>; 2],
        batch: &[Labelling],
        job: &Job,
    ) -> Result<Self> {
        // In class order, a class of the first labelling spans the fewest words.
        let mut order: Vec<usize> = (0..genes.samples()).collect();
        order.sort_by_key(|&sample| batch[0].codes[sample]);
        let samples = order.len() as f32;
        let two_classes = batch[0].sizes.len() == 2;
        let everyone = Group::new(&order, 0.0, |_| true);
        let groups = if two_classes {
            let smaller_classes = batch.iter().map(|labels| {
                let weight = samples * samples / (labels.sizes[0] * labels.sizes[1]) as f32;
                Group::new(&order, weight, |sample| labels.codes[sample] == 0)
            });
            std::iter::once(everyone.clone())
                .chain(smaller_classes)
                .collect()
        } else {
            let Labelling { codes, sizes } = &batch[0];
            let class = |(class, &size): (usize, &usize)| {
                Group::new(&order, samples / size as f32, |sample| {
                    usize::from(codes[sample]) == class
                })
            };
            sizes.iter().enumerate().map(class).collect()
        };
        let mut layout = Self {
            groups,
            blocks: Vec::new(),
            two_classes,
            everyone,
        };
        layout.blocks = (0..genes.len().div_ceil(LANES))
            .into_par_iter()
            .map(|block| {
                job.check()?;
                let late = late
                    .each_ref()
                    .map(|late| infinite_where(&late[block * LANES..]));
                Ok(layout.block(pack(genes, block, &order), late, genes.offset as f32))
            })
            .collect::<Result<_>>()?;
        Ok(layout)
    }

    fn block(&self, words: Vec<Planes<u32>>, late: [Lanes<f32>; 2], offset: f32) -> Block {
        let margins: Vec<_> = self.groups.iter().map(|g| g.margins(&words)).collect();
        let (groups, all) = (self.groups.len(), self.everyone.margins(&words));
        let alone = |counted: Range<usize>| {
            let mut alone = [Lanes([offset / 2.0; LANES]), Lanes::default()];
            for (group, margins) in self.groups[counted.clone()].iter().zip(&margins[counted]) {
                // A chi-square is a weighted sum less a constant. A gain has the constant once in
                // its favour, and each of its two genes takes half.
                let half_constant = group.size * group.size / self.everyone.size / 2.0;
                for lane in 0..LANES {
                    let term = |i: usize| margins[i].0[lane].powi(2) / all[i].0[lane].max(1.0);
                    alone[0].0[lane] +=
                        group.weight * (term(0) + term(1) + term(2) - half_constant);
                    alone[1].0[lane] += group.weight * (term(3) + term(4) - half_constant);
                }
            }
            alone
        };
        let alone = if self.two_classes {
            (1..groups).map(|group| alone(group..group + 1)).collect()
        } else {
            vec![alone(0..groups)]
        };
        Block {
            words,
            margins,
            alone,
            late,
        }
    }
}

impl Group {
    fn new(order: &[usize], weight: f32, holds: impl Fn(usize) -> bool) -> Self {
        let all: Vec<u32> = order.chunks(WORD).map(|word| bits(word, &holds)).collect();
        let first_word = all.iter().position(|&mask| mask != 0).unwrap_or(0);
        let last_word = all.iter().rposition(|&mask| mask != 0).unwrap_or(0);
        Self {
            masks: all[first_word..=last_word].to_vec(),
            first_word,
            size: all.iter().map(|mask| mask.count_ones()).sum::<u32>() as f32,
            weight,
        }
    }

    fn margins(&self, words: &[Planes<u32>]) -> Margins {
        let mut counts = Planes::<u32>::default();
        for (planes, mask) in words[self.first_word..].iter().zip(&self.masks) {
            for (counts, plane) in counts.iter_mut().zip(planes) {
                for (count, bits) in counts.0.iter_mut().zip(plane.0) {
                    *count += (bits & mask).count_ones();
                }
            }
        }
        let [zero, one, lower] = counts.map(|plane| plane.0.map(|count| count as f32));
        let two = std::array::from_fn(|lane| self.size - zero[lane] - one[lane]);
        [zero, one, two, lower, lower.map(|count| self.size - count)].map(Lanes)
    }
}

fn pack(genes: Genes, block: usize, order: &[usize]) -> Vec<Planes<u32>> {
    let mut words = vec![Planes::default(); order.len().div_ceil(WORD)];
    for (lane, gene) in (block * LANES..genes.len()).take(LANES).enumerate() {
        let (states, halves) = (genes.states.row(gene), genes.halves.row(gene));
        for (planes, samples) in words.iter_mut().zip(order.chunks(WORD)) {
            planes[0].0[lane] = bits(samples, |sample| states[sample] == 0);
            planes[1].0[lane] = bits(samples, |sample| states[sample] == 1);
            planes[2].0[lane] = bits(samples, |sample| halves[sample] == 0);
        }
    }
    words
}

fn infinite_where(flags: &[bool]) -> Lanes<f32> {
    Lanes(std::array::from_fn(|lane| match flags.get(lane) {
        Some(true) => f32::INFINITY,
        _ => 0.0,
    }))
}

fn bits(samples: &[usize], is_set: impl Fn(usize) -> bool) -> u32 {
    let push = |word, &sample| word << 1 | u32::from(is_set(sample));
    samples.iter().fold(0, push)
}
