//! Grows seeds by a tile of partners at a time, under several labellings.
//!
//! With H the entropy of the partner's states, summed over groups of samples,
//!
//! ```text
//! gain / 2 ≤ H(within the seed's cells) − H(within its cells and the classes) − G²(partner) / 2
//! ```
//!
//! which for a pair is an equality. Only a set whose bound reaches the leaders is scored exactly.

use std::cmp::Reverse;

use fearless_simd::{dispatch, f32x16, prelude::*};
use fearless_simd_macros::simd;

use super::alone::{Alone, alone};
use super::counts::{Count, Counts, LANES, Lanes};
use super::exact::{Cells, Labelling, Score, Scorer};
use super::leaders::{Leaders, Set};
use super::screen::{Terms, entropy_within, sixteen, slack};
use super::seed::{Seed, SeedCells, Split};
use crate::simd::ones;
use crate::{Job, Result, Rows};

/// Seeds take turns on a tile until it has been used about this often, while it is in the cache.
const USES_OF_A_TILE: usize = 32;

/// What a scan has whatever the labels.
#[derive(Debug, Clone, Copy)]
pub(super) struct Table<'a> {
    pub states: Rows<'a, u8>,
    pub partners: &'a [u32],
    /// The partners' states.
    pub tiles: Rows<'a, Lanes<u8>>,
    pub scorer: &'a Scorer,
}

/// A table under some labellings.
pub(super) trait Scan: Sync {
    /// Offers each labelling's leaders every set of these seeds that could join them.
    fn grow(&self, seeds: &[Seed], leaders: &mut [Leaders], job: &Job) -> Result<()>;
}

/// The scan with the narrowest counts that the table allows.
pub(super) fn prepare<'a>(
    table: Table<'a>,
    labellings: &'a [Labelling],
    job: &Job,
) -> Result<Box<dyn Scan + 'a>> {
    let has_three_states = table.states.values().contains(&2);
    match (table.states.width(), has_three_states) {
        (..=0xff, false) => Kernel::<u8, 1>::boxed(table, labellings, job),
        (..=0xff, true) => Kernel::<u8, 2>::boxed(table, labellings, job),
        (..=0xffff, false) => Kernel::<u16, 1>::boxed(table, labellings, job),
        (..=0xffff, true) => Kernel::<u16, 2>::boxed(table, labellings, job),
        _ => Kernel::<u32, 2>::boxed(table, labellings, job),
    }
}

struct Kernel<'a, C, const P: usize> {
    table: Table<'a>,
    labellings: &'a [Labelling],
    /// Labellings × tiles.
    alone: Vec<Vec<Alone<C, P>>>,
    /// For each labelling.
    limits: Vec<Limits>,
    rounded_down: Terms,
    rounded_up: Terms,
    /// The most classes of any labelling.
    classes: usize,
    slack: f32,
}

/// What caps a gain: a set can add no more than its seed leaves, less its partner's own G².
///
/// With few samples the leaders soon reach the cap, and the rest of the scan costs nothing.
struct Limits {
    /// The least G² of a gene.
    weakest: Score,
    /// The most G² that a seed leaves unexplained.
    unexplained: Score,
}

impl Limits {
    /// Whether a set from `earliest` on could lead, if its seed leaves this much `unexplained`.
    #[inline(always)]
    fn allow(&self, unexplained: Score, earliest: Set, leaders: &Leaders) -> bool {
        (Reverse(unexplained - self.weakest), earliest) < leaders.bar
    }
}

/// The counts of a tile within a seed's groups.
struct Work<C, const P: usize> {
    /// By class, and then by cell.
    groups: Vec<Counts<C, P>>,
    /// By cell. These and their entropy serve every labelling.
    totals: Vec<Counts<C, P>>,
    total_entropy: Lanes<f32>,
    class_entropy: Lanes<f32>,
    /// One set's table.
    classes: Vec<Cells>,
}

impl<C, const P: usize> Work<C, P> {
    /// The bounds on half of the gain, for the partners from 16 × `part` on.
    #[inline(always)]
    fn bounds<S: Simd>(&self, simd: S, alone: &Lanes<f32>, part: usize) -> f32x16<S> {
        sixteen(simd, &self.total_entropy, part)
            - sixteen(simd, &self.class_entropy, part)
            - sixteen(simd, alone, part)
    }
}

/// A seed, ready to meet the tiles.
#[derive(Default)]
struct Plan {
    seed: Seed,
    cells: SeedCells,
    /// The labellings whose leaders a set of this seed might join.
    open: Vec<usize>,
    /// For each labelling, but filled only for those.
    splits: Vec<Split>,
}

impl<'a, C: Count, const P: usize> Kernel<'a, C, P> {
    fn boxed(
        table: Table<'a>,
        labellings: &'a [Labelling],
        job: &Job,
    ) -> Result<Box<dyn Scan + 'a>> {
        let classes = labellings.iter().fold(0, |most, l| l.sizes.len().max(most));
        let mut kernel = Self {
            table,
            labellings,
            alone: Vec::new(),
            limits: Vec::new(),
            rounded_down: Terms::new(f64::floor),
            rounded_up: Terms::new(f64::ceil),
            classes,
            slack: slack(table.states.width(), 9 * classes),
        };
        for labelling in labellings {
            let tiles = alone(table.tiles, labelling, table.scorer, job)?;
            let scores = tiles.iter().flat_map(|tile| tile.scores.0);
            let weakest = scores.take(table.partners.len()).min().unwrap_or(0);
            kernel.limits.push(Limits {
                weakest,
                unexplained: table.scorer.entropy(&labelling.sizes) - weakest,
            });
            kernel.alone.push(tiles);
        }
        Ok(Box::new(kernel))
    }

    fn plan(&self, seed: Seed, leaders: &[Leaders], plan: &mut Plan) {
        plan.seed = seed;
        plan.cells.fill(self.table.states, &seed);
        plan.splits.resize_with(leaders.len(), Split::default);
        plan.open.clear();
        let earliest = seed.with(seed.first_partner);
        for (labelling, limits) in self.limits.iter().enumerate() {
            let (split, leaders) = (&mut plan.splits[labelling], &leaders[labelling]);
            if limits.allow(limits.unexplained, earliest, leaders) {
                split.fill(&plan.cells, &self.labellings[labelling], self.table.scorer);
                if limits.allow(split.unexplained, earliest, leaders) {
                    plan.open.push(labelling);
                }
            }
        }
    }

    /// Counts a tile within a seed's groups. A class's largest cell is what the class's other cells
    /// leave, and once the cells' totals are known, the largest class is what the others leave.
    #[inline(always)]
    fn count<S: Simd>(
        &self,
        simd: S,
        (tile, labelling): (usize, usize),
        plan: &Plan,
        knows_totals: bool,
        work: &mut Work<C, P>,
    ) {
        let (rows, cells) = (self.table.tiles.row(tile), plan.cells.cells.len());
        let classes = &self.alone[labelling][tile].counts;
        let groups = &plan.splits[labelling].groups;
        let counted = classes.len() - usize::from(knows_totals);
        for (class, all) in classes[..counted].iter().enumerate() {
            let (first, largest) = (class * cells, class * cells + cells - 1);
            let mut rest = *all;
            for group in first..largest {
                work.groups[group].count(simd, rows, groups.members(group));
                rest.subtract(simd, &work.groups[group]);
            }
            work.groups[largest] = rest;
        }
        for cell in 0..cells {
            if knows_totals {
                let mut rest = work.totals[cell];
                for class in 0..counted {
                    rest.subtract(simd, &work.groups[class * cells + cell]);
                }
                work.groups[counted * cells + cell] = rest;
            } else {
                let mut total = work.groups[cell];
                for class in 1..counted {
                    total.add(simd, &work.groups[class * cells + cell]);
                }
                work.totals[cell] = total;
            }
        }
    }

    /// Scores a set exactly.
    #[inline(never)]
    fn offer(
        &self,
        (tile, labelling): (usize, usize),
        plan: &Plan,
        lane: usize,
        work: &mut Work<C, P>,
        leaders: &mut Leaders,
    ) {
        let (seed, split) = (plan.seed, &plan.splits[labelling]);
        let partner = self.table.partners.get(tile * LANES + lane);
        let Some(&partner) = partner.filter(|&&partner| seed.takes(partner)) else {
            return;
        };
        // The bound without its rounding turns most sets away, at a fraction of a triple's cost.
        let (scorer, cells) = (self.table.scorer, &plan.cells.cells);
        let bound = split.unexplained - self.alone[labelling][tile].scores.0[lane]
            + sum_of_gene(scorer, &work.groups, &split.sizes, lane)
            - sum_of_gene(scorer, &work.totals, &plan.cells.sizes, lane);
        let set = seed.with(partner);
        if seed.set_size() == 2 || (Reverse(bound), set) >= leaders.bar {
            return leaders.offer((Reverse(bound), set));
        }
        let mut group = 0;
        work.classes.clear();
        work.classes
            .resize(split.sizes.len() / cells.len(), [0; 27]);
        for class in &mut work.classes {
            for &cell in cells {
                let counts = work.groups[group].of_gene(lane, split.sizes[group]);
                class[3 * cell..][..3].copy_from_slice(&counts);
                group += 1;
            }
        }
        leaders.offer((Reverse(scorer.gain(&work.classes, 3)), set));
    }
}

impl<C: Count, const P: usize> Scan for Kernel<'_, C, P> {
    fn grow(&self, seeds: &[Seed], leaders: &mut [Leaders], job: &Job) -> Result<()> {
        let mut work = Work {
            groups: vec![Counts::default(); 9 * self.classes],
            totals: vec![Counts::default(); 9],
            total_entropy: Lanes::default(),
            class_entropy: Lanes::default(),
            classes: Vec::new(),
        };
        let mut plans = Vec::new();
        for seeds in seeds.chunks(USES_OF_A_TILE.div_ceil(self.labellings.len())) {
            plans.resize_with(seeds.len(), Plan::default);
            for (plan, &seed) in plans.iter_mut().zip(seeds) {
                self.plan(seed, leaders, plan);
            }
            for (tile, partners) in self.table.partners.chunks(LANES).enumerate() {
                job.check()?;
                for plan in &plans {
                    if !plan.open.is_empty() && partners.last() >= Some(&plan.seed.first_partner) {
                        dispatch!(job.level(), simd => {
                            meet(simd, self, plan, tile, &mut work, leaders)
                        });
                    }
                }
            }
        }
        Ok(())
    }
}

/// The sum of x ln x over one gene's counts in some groups.
#[inline(always)]
fn sum_of_gene<C: Count, const P: usize>(
    scorer: &Scorer,
    groups: &[Counts<C, P>],
    sizes: &[u32],
    lane: usize,
) -> Score {
    let mut sum = 0;
    for (group, &size) in sizes.iter().enumerate() {
        sum += scorer.sum(&groups[group].of_gene(lane, size));
    }
    sum
}

/// Grows one seed by one tile.
#[simd]
fn meet<S: Simd, C: Count, const P: usize>(
    simd: S,
    kernel: &Kernel<C, P>,
    plan: &Plan,
    tile: usize,
    work: &mut Work<C, P>,
    leaders: &mut [Leaders],
) {
    let earliest = plan
        .seed
        .with(kernel.table.partners[tile * LANES].max(plan.seed.first_partner));
    let mut knows_totals = false;
    for &labelling in &plan.open {
        let (split, leaders) = (&plan.splits[labelling], &mut leaders[labelling]);
        if !kernel.limits[labelling].allow(split.unexplained, earliest, leaders) {
            continue;
        }
        kernel.count(simd, (tile, labelling), plan, knows_totals, work);
        if !knows_totals {
            let (sizes, terms) = (&plan.cells.sizes, &kernel.rounded_up);
            entropy_within(simd, &work.totals, sizes, terms, &mut work.total_entropy);
            knows_totals = true;
        }
        let (sizes, terms) = (&split.sizes, &kernel.rounded_down);
        entropy_within(simd, &work.groups, sizes, terms, &mut work.class_entropy);
        let alone = &kernel.alone[labelling][tile].nats;
        let floor = kernel.table.scorer.in_nats(leaders.bar.0.0) - kernel.slack;
        let mut highest = f32x16::splat(simd, f32::MIN);
        for part in 0..LANES / 16 {
            highest = highest.max(work.bounds(simd, alone, part));
        }
        if highest.simd_ge(floor).any_true() {
            for part in 0..LANES / 16 {
                let promising = work.bounds(simd, alone, part).simd_ge(floor);
                for lane in ones(promising.to_bitmask()) {
                    kernel.offer((tile, labelling), plan, 16 * part + lane, work, leaders);
                }
            }
        }
    }
}
