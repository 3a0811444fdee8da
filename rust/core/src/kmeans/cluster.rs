//! A centre, and the running sums of its members.

use fearless_simd::{f64x8, prelude::*};
use fearless_simd_macros::simd;

use super::grid::Grid;
use super::points::{Block, Points, ROWS_AT_ONCE, add_to};
use crate::simd::{or_zero, presence};
use crate::{Job, Result, memory};

/// The members' values in one block of columns, in the two parts of their [`Grid`].
#[derive(Clone, Default)]
#[repr(align(64))]
struct Sums {
    high: Block,
    low: Block,
    count: Block,
}

pub struct Cluster {
    pub centre: Vec<Block>,
    /// The rows that came and went since the last averaging.
    pub joined: Vec<u32>,
    pub left: Vec<u32>,
    pub size: usize,
    /// How far the centre last moved.
    pub drift: f64,
    /// What that move took off the members' squared distances.
    pub gain: f64,
    sums: Vec<Sums>,
}

impl Cluster {
    pub fn new(centre: Vec<Block>) -> Result<Self> {
        Ok(Self {
            sums: memory::filled(centre.len(), Sums::default(), "the centres")?,
            centre,
            joined: Vec::new(),
            left: Vec::new(),
            size: 0,
            drift: 0.0,
            gain: 0.0,
        })
    }

    /// Puts the centre of an empty cluster elsewhere.
    pub fn jump_to(&mut self, centre: Vec<Block>) {
        let steps = centre.as_flattened().iter().zip(self.centre.as_flattened());
        self.drift = steps
            .map(|(new, old)| (new - old) * (new - old))
            .sum::<f64>()
            .sqrt();
        self.centre = centre;
    }
}

/// Moves the centre to its members' mean. In a column that none of them has, it stays.
#[simd]
pub fn average<S: Simd>(simd: S, cluster: &mut Cluster, points: &Points, job: &Job) -> Result<()> {
    (cluster.drift, cluster.gain) = (0.0, 0.0);
    if cluster.joined.is_empty() && cluster.left.is_empty() {
        return Ok(());
    }
    cluster.size = cluster.size + cluster.joined.len() - cluster.left.len();
    for (rows, sign) in [(&mut cluster.left, -1.0), (&mut cluster.joined, 1.0)] {
        let (groups, rest) = rows.as_chunks::<ROWS_AT_ONCE>();
        for &group in groups {
            job.check()?;
            add_rows(simd, &mut cluster.sums, points, group, sign);
        }
        for &row in rest {
            add_rows(simd, &mut cluster.sums, points, [row], sign);
        }
        rows.clear();
    }
    let (mut squares, mut gains) = ([0.0; 8], [0.0; 8]);
    for (centre, sums) in cluster.centre.iter_mut().zip(&cluster.sums) {
        let (old, count) = (
            f64x8::load_array(simd, *centre),
            f64x8::load_array(simd, sums.count),
        );
        let new = count.simd_gt(0.0).select(mean(simd, sums), old);
        new.store_array(centre);
        add_to(simd, &mut squares, (new - old) * (new - old));
        add_to(simd, &mut gains, (new - old) * (new - old) * count);
    }
    cluster.drift = squares.iter().sum::<f64>().sqrt();
    cluster.gain = gains.iter().sum();
    Ok(())
}

#[inline(always)]
fn add_rows<S: Simd, const N: usize>(
    simd: S,
    sums: &mut [Sums],
    points: &Points,
    rows: [u32; N],
    sign: f64,
) {
    let band = points.band(rows.map(|row| row as usize));
    for (block, (sums, grid)) in sums.iter_mut().zip(&points.grids).enumerate() {
        let grid = Grid {
            coarse: f64x8::load_array(simd, grid.coarse),
            fine: f64x8::load_array(simd, grid.fine),
        };
        let [mut highs, mut lows, mut count] = [f64x8::splat(simd, 0.0); 3];
        for values in band.block(simd, block) {
            let (high, low) = grid.split(or_zero(values));
            (highs, lows, count) = (highs + high, lows + low, count + presence(values));
        }
        add_to(simd, &mut sums.high, highs * sign);
        add_to(simd, &mut sums.low, lows * sign);
        add_to(simd, &mut sums.count, count * sign);
    }
}

/// The division is corrected by its remainder, so that the mean of equal values is that value.
#[inline(always)]
fn mean<S: Simd>(simd: S, sums: &Sums) -> f64x8<S> {
    let (high, low) = (
        f64x8::load_array(simd, sums.high),
        f64x8::load_array(simd, sums.low),
    );
    let count = f64x8::load_array(simd, sums.count);
    let rough = (high + low) / count;
    rough + (rough.mul_add_precise(-count, high) + low) / count
}
