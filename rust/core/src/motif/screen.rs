//! The inner loop: a rough score for a whole register of windows, in bytes.
//!
//! Each letter of each column has a penalty, and one byte shuffle looks up two columns for every
//! window. A window's margin is its allowance less its penalties. Only integers are added, so
//! every SIMD level passes the same windows.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::u8x16;

use super::MAX_WIDTH;
use super::text::Text;
use crate::simd::ones;

/// Steps of a byte to one nat.
pub const UNITS: f32 = 4.0;

/// The greatest penalty of one letter: two must fit in a byte.
pub const MAX_PENALTY: u8 = 127;

/// The bytes that one register of windows can touch.
const REACH: usize = 64 + 2 * MAX_WIDTH;

#[derive(Debug, Clone)]
pub struct Screen {
    width: u8,
    /// The first column of a pair, and the penalty of each pair of letters there.
    tables: [(u8, [u8; 16]); MAX_WIDTH / 2],
    table_count: usize,
    /// The runs of columns in which a surprising letter adds to the allowance.
    runs: [(u8, u8); MAX_WIDTH / 2],
    run_count: usize,
}

impl Screen {
    /// A screen for windows of `width`. Columns past [`MAX_WIDTH`] are not looked at.
    #[inline(always)]
    pub fn new(width: usize, penalties: impl Iterator<Item = [u8; 4]>) -> Self {
        let mut screen = Self {
            width: width as u8,
            tables: [(0, [0; 16]); MAX_WIDTH / 2],
            table_count: 0,
            runs: [(0, 0); MAX_WIDTH / 2],
            run_count: 0,
        };
        let mut columns = penalties.take(MAX_WIDTH).enumerate();
        while let Some((column, first)) = columns.find(|(_, penalties)| *penalties != [0; 4]) {
            let second = columns.next().map_or([0; 4], |(_, penalties)| penalties);
            let rows = second.map(|next| u32::from_ne_bytes(first) + u32::from(next) * 0x0101_0101);
            let (offset, table) = &mut screen.tables[screen.table_count];
            *offset = column as u8;
            table.copy_from_slice(rows.map(u32::to_ne_bytes).as_flattened());
            screen.table_count += 1;
        }
        screen
    }

    /// Weighs this column against the background. Columns come in rising order.
    #[inline(always)]
    pub fn weigh(&mut self, columns: Range<usize>) {
        let (start, end) = (columns.start as u8, columns.end as u8);
        match self.runs[..self.run_count].last_mut() {
            Some(run) if run.1 == start => run.1 = end,
            _ => {
                self.runs[self.run_count] = (start, end);
                self.run_count += 1;
            }
        }
    }

    /// Visits, from left to right, each window whose penalties are under `limit`.
    #[inline(always)]
    pub fn passing<S: Simd>(
        &self,
        simd: S,
        text: &Text,
        starts: Range<usize>,
        limit: i32,
        mut visit: impl FnMut(usize),
    ) {
        for at in starts.clone().step_by(S::u8s::LEN) {
            let margins = self.margins(simd, text, at, limit);
            let passed = margins.simd_gt(S::u8s::splat(simd, 0)).to_bitmask();
            for lane in ones(passed & lanes_before(starts.end - at)) {
                visit(at + lane);
            }
        }
    }

    /// The margin and start of the leftmost best window, if any beats a margin of `least`.
    #[inline(always)]
    pub fn best<S: Simd>(
        &self,
        simd: S,
        text: &Text,
        starts: Range<usize>,
        least: u8,
    ) -> Option<(u8, usize)> {
        let zero = S::u8s::splat(simd, 0);
        let lanes = S::u8s::from_fn(simd, |lane| lane as u8);
        let (mut most, mut start) = (least, 0);
        for at in starts.clone().step_by(S::u8s::LEN) {
            let inside = lanes.simd_lt(S::u8s::splat(simd, (starts.end - at).min(64) as u8));
            let margins = inside.select(self.margins(simd, text, at, 192), zero);
            let top = margins.reduce_max();
            let lane = margins
                .simd_eq(S::u8s::splat(simd, top))
                .to_bitmask()
                .trailing_zeros();
            start = if top > most {
                at + lane as usize
            } else {
                start
            };
            most = most.max(top);
        }
        (most > least).then_some((most, start))
    }

    #[inline(always)]
    fn margins<S: Simd>(&self, simd: S, text: &Text, at: usize, limit: i32) -> S::u8s {
        // Differences of the running total are signed, so the allowance is centred on 128.
        let mut allowance = S::u8s::splat(simd, 128);
        for &(start, end) in &self.runs[..self.run_count] {
            let cumulative = &text.cumulative[at..][..REACH];
            allowance = allowance + load(simd, cumulative, end) - load(simd, cumulative, start);
        }
        let bonus = S::u8s::splat(simd, (limit - 128).clamp(0, 255) as u8);
        let mut penalty = S::u8s::splat(simd, (128 - limit).clamp(0, 255) as u8);
        let pairs = &text.pairs[at..][..REACH];
        for (column, table) in &self.tables[..self.table_count] {
            let table = S::u8s::block_splat(u8x16::from_slice(simd, table));
            penalty =
                penalty.saturating_add(table.swizzle_dyn_within_blocks(load(simd, pairs, *column)));
        }
        let fits = load(simd, &text.room[at..], 0).simd_ge(S::u8s::splat(simd, self.width));
        let margins = allowance.saturating_add(bonus).saturating_sub(penalty);
        fits.select(margins, S::u8s::splat(simd, 0))
    }
}

/// The remainder changes no offset, and spares a bounds check.
#[inline(always)]
fn load<S: Simd>(simd: S, bytes: &[u8], offset: u8) -> S::u8s {
    S::u8s::from_slice(
        simd,
        &bytes[usize::from(offset) % (2 * MAX_WIDTH)..][..S::u8s::LEN],
    )
}

#[inline(always)]
fn lanes_before(end: usize) -> u64 {
    if end < 64 { (1 << end) - 1 } else { u64::MAX }
}
