//! Counts the states of 128 genes at once, by adding up the rows of a group's samples.

use fearless_simd::{SimdIntElement, prelude::*, u8x64, u16x32, u32x16};
use rayon::prelude::*;

use crate::{Job, Result, Rows, memory};

pub(super) const LANES: usize = 128;

/// One number for each gene of a tile.
#[derive(Debug, Clone, Copy)]
#[repr(align(64))]
pub(super) struct Lanes<T>(pub [T; LANES]);

impl<T: Copy + Default> Default for Lanes<T> {
    #[inline(always)]
    fn default() -> Self {
        Self([T::default(); LANES])
    }
}

/// A byte for each gene of a tile, in registers.
pub(super) type ByteLanes<S> = [u8x64<S>; 2];

/// An integer that can hold the number of samples. The narrower it is, the more fit in a vector.
pub(super) trait Count:
    SimdIntElement + Default + Into<u32> + Send + Sync + 'static
{
    type Vector<S: Simd>: SimdInt<S, Element = Self>;

    /// Writes 64 counts.
    fn widen<S: Simd>(bytes: u8x64<S>, counts: &mut [Self]);

    /// Reads 64 counts that are below 256.
    fn narrow<S: Simd>(simd: S, counts: &[Self]) -> u8x64<S>;
}

impl Count for u8 {
    type Vector<S: Simd> = u8x64<S>;

    #[inline(always)]
    fn widen<S: Simd>(bytes: u8x64<S>, counts: &mut [Self]) {
        bytes.store_slice(counts);
    }

    #[inline(always)]
    fn narrow<S: Simd>(simd: S, counts: &[Self]) -> u8x64<S> {
        u8x64::from_slice(simd, counts)
    }
}

impl Count for u16 {
    type Vector<S: Simd> = u16x32<S>;

    #[inline(always)]
    fn widen<S: Simd>(bytes: u8x64<S>, counts: &mut [Self]) {
        let (low, high) = bytes.widen();
        low.store_slice(&mut counts[..32]);
        high.store_slice(&mut counts[32..]);
    }

    #[inline(always)]
    fn narrow<S: Simd>(simd: S, counts: &[Self]) -> u8x64<S> {
        let low = u16x32::from_slice(simd, &counts[..32]);
        low.relaxed_narrow(u16x32::from_slice(simd, &counts[32..]))
    }
}

impl Count for u32 {
    type Vector<S: Simd> = u32x16<S>;

    #[inline(always)]
    fn widen<S: Simd>(bytes: u8x64<S>, counts: &mut [Self]) {
        for at in 0..64 {
            counts[at] = bytes[at].into();
        }
    }

    #[inline(always)]
    fn narrow<S: Simd>(simd: S, counts: &[Self]) -> u8x64<S> {
        u8x64::from_fn(simd, |at| counts[at] as u8)
    }
}

/// A group's samples in states 1 to `P`, for each gene of a tile. The rest are in state 0.
#[derive(Debug, Clone, Copy)]
pub(super) struct Counts<C, const P: usize>(pub [Lanes<C>; P]);

impl<C: Count, const P: usize> Default for Counts<C, P> {
    #[inline(always)]
    fn default() -> Self {
        Self([Lanes::default(); P])
    }
}

impl<C: Count, const P: usize> Counts<C, P> {
    /// Counts the `members`, whose rows are in `tile`.
    #[inline(always)]
    pub fn count<S: Simd>(&mut self, simd: S, tile: &[Lanes<u8>], members: &[u32]) {
        let (first, rest) = members.split_at(members.len().min(usize::from(u8::MAX)));
        self.count_few(simd, tile, first);
        if size_of::<C>() > 1 {
            for few in rest.chunks(usize::from(u8::MAX)) {
                let mut more = Self::default();
                more.count_few(simd, tile, few);
                self.add(simd, &more);
            }
        }
    }

    /// Counts at most 255 members, in bytes.
    #[inline(always)]
    fn count_few<S: Simd>(&mut self, simd: S, tile: &[Lanes<u8>], members: &[u32]) {
        let mut states = [[u8x64::splat(simd, 0); 2]; P];
        if P == 1 {
            states[0] = sum_rows(simd, tile, members);
        } else {
            // The two states share a byte, and each half holds up to 15.
            for fifteen in members.chunks(15) {
                let [low, high] = sum_rows(simd, tile, fifteen);
                states[0] = [states[0][0] + (low & 15), states[0][1] + (high & 15)];
                states[P - 1] = [
                    states[P - 1][0] + (low >> 4),
                    states[P - 1][1] + (high >> 4),
                ];
            }
        }
        for (state, counts) in self.0.iter_mut().enumerate() {
            C::widen(states[state][0], &mut counts.0[..64]);
            C::widen(states[state][1], &mut counts.0[64..]);
        }
    }

    #[inline(always)]
    pub fn add<S: Simd>(&mut self, simd: S, other: &Self) {
        self.combine::<S, true>(simd, other);
    }

    #[inline(always)]
    pub fn subtract<S: Simd>(&mut self, simd: S, other: &Self) {
        self.combine::<S, false>(simd, other);
    }

    #[inline(always)]
    fn combine<S: Simd, const ADD: bool>(&mut self, simd: S, other: &Self) {
        let width = C::Vector::<S>::LEN;
        for state in 0..P {
            for part in 0..LANES / width {
                let own = &mut self.0[state].0[part * width..][..width];
                let a = C::Vector::from_slice(simd, own);
                let b = C::Vector::from_slice(simd, &other.0[state].0[part * width..][..width]);
                if ADD { a + b } else { a - b }.store_slice(own);
            }
        }
    }

    /// One gene's counts of all three states, in a group of this size.
    #[inline(always)]
    pub fn of_gene(&self, lane: usize, size: u32) -> [u32; 3] {
        let count = |state: usize| self.0.get(state).map_or(0, |counts| counts.0[lane].into());
        [size - count(0) - count(1), count(0), count(1)]
    }
}

#[inline(always)]
fn sum_rows<S: Simd>(simd: S, tile: &[Lanes<u8>], members: &[u32]) -> ByteLanes<S> {
    let [mut low, mut high] = [u8x64::splat(simd, 0); 2];
    for &member in members {
        let row = narrowed(simd, &tile[member as usize]);
        low += row[0];
        high += row[1];
    }
    [low, high]
}

/// Numbers below 256, as bytes.
#[inline(always)]
pub(super) fn narrowed<S: Simd, C: Count>(simd: S, lanes: &Lanes<C>) -> ByteLanes<S> {
    [
        C::narrow(simd, &lanes.0[..64]),
        C::narrow(simd, &lanes.0[64..]),
    ]
}

/// Tiles × samples: these genes' states as 0, 1 and 16, so that one sum of rows counts them all.
pub(super) fn tiles(states: Rows<u8>, genes: &[u32], job: &Job) -> Result<Vec<Lanes<u8>>> {
    let rows = genes.len().div_ceil(LANES) * states.width();
    let mut tiles = memory::filled(rows, Lanes::default(), "the states by sample")?;
    (tiles.par_chunks_mut(states.width()))
        .zip(genes.par_chunks(LANES))
        .try_for_each(|(tile, genes)| {
            for (lane, &gene) in genes.iter().enumerate() {
                for (row, &state) in tile.iter_mut().zip(states.row(gene as usize)) {
                    row.0[lane] = if state == 2 { 16 } else { state };
                }
            }
            job.check()
        })?;
    Ok(tiles)
}

/// Samples sorted into numbered groups.
#[derive(Debug, Default)]
pub(super) struct Groups {
    members: Vec<u32>,
    /// Where each group starts and ends among the members.
    spans: Vec<[u32; 2]>,
}

impl Groups {
    /// Empties the groups, and makes room for this many members in each.
    pub fn reset(&mut self, capacities: impl Iterator<Item = u32>) {
        let mut end = 0;
        self.spans.clear();
        for capacity in capacities {
            self.spans.push([end, end]);
            end += capacity;
        }
        if self.members.len() < end as usize {
            self.members.resize(end as usize, 0);
        }
    }

    /// Puts each of the `samples` in its group.
    #[inline]
    pub fn fill(&mut self, samples: &[u32], group_of: impl Fn(usize) -> usize) {
        let (members, spans) = (&mut self.members[..], &mut self.spans[..]);
        for &sample in samples {
            let [_, end] = &mut spans[group_of(sample as usize)];
            members[*end as usize] = sample;
            *end += 1;
        }
    }

    #[inline(always)]
    pub fn members(&self, group: usize) -> &[u32] {
        let [start, end] = self.spans[group];
        &self.members[start as usize..end as usize]
    }
}
