//! Finds a good way to cut a cluster in two.

use super::cluster::{Cluster, add_scaled, cost, dot};
use super::points::Points;
use crate::{Job, Result};

/// Cuts to try, half a standard deviation apart and centred on the mean.
const CUTS: usize = 11;
const POWER_STEPS: usize = 3;
const TWO_MEANS_STEPS: usize = 2;
/// In bits for each unit of weight: a smaller gain is lost in rounding.
const MIN_GAIN: f64 = 1e-12;

pub struct Split {
    pub halves: [Cluster; 2],
    /// The fall in cost, which is positive.
    pub gain: f64,
}

/// The best cut across the principal axis, refined by 2-means. None if nothing is gained.
pub fn best(points: &Points, cluster: &Cluster, job: &Job) -> Result<Option<Split>> {
    job.check()?;
    let mut halves = match cluster.members[..] {
        [] | [_] => return Ok(None),
        [a, b] => [a, b].map(|only| Cluster::new(points, cluster.region, vec![only])),
        _ => {
            let slices = slices(points, cluster, job)?;
            let cut = cheapest_cut(points, cluster, &slices);
            divide(points, cluster, |at, _| slices[at] >= cut)
        }
    };
    for _ in 0..TWO_MEANS_STEPS {
        job.check()?;
        if cluster.members.len() == 2 || halves.iter().any(|half| half.members.is_empty()) {
            break;
        }
        let logs = halves[1].logs().zip(halves[0].logs());
        let preference: Vec<f64> = logs.map(|(second, first)| second - first).collect();
        let moved = divide(points, cluster, |_, point| {
            dot(points.mass(point), &preference) > 0.0
        });
        if moved[0].cost + moved[1].cost >= halves[0].cost + halves[1].cost {
            break;
        }
        halves = moved;
    }
    let gain = cluster.cost - halves[0].cost - halves[1].cost;
    Ok((gain > MIN_GAIN * cluster.weight()).then_some(Split { halves, gain }))
}

/// For each member, how many of the cuts lie below it.
fn slices(points: &Points, cluster: &Cluster, job: &Job) -> Result<Vec<u8>> {
    let d = points.dimension;
    let weights: Vec<f64> = cluster
        .members
        .iter()
        .map(|&m| points.weights[m as usize])
        .collect();
    let total: f64 = weights.iter().sum();
    let mut centre = vec![0.0; d];
    for (&member, weight) in cluster.members.iter().zip(&weights) {
        add_scaled(&mut centre, points.root(member), weight / total);
    }
    let mut offsets = vec![0.0; weights.len() * d];
    for (&member, offset) in cluster.members.iter().zip(offsets.chunks_exact_mut(d)) {
        add_scaled(offset, points.root(member), 1.0);
        add_scaled(offset, &centre, -1.0);
    }
    let axis = principal_axis(&offsets, &weights, job)?;
    let places: Vec<f64> = offsets
        .chunks_exact(d)
        .map(|offset| dot(offset, &axis))
        .collect();
    let squares: f64 = places
        .iter()
        .zip(&weights)
        .map(|(x, weight)| weight * x * x)
        .sum();
    let per_slice = 2.0 / (squares / total).sqrt();
    let slice = |place: &f64| ((place * per_slice + CUTS.div_ceil(2) as f64) as u8).min(CUTS as u8);
    Ok(places.iter().map(slice).collect())
}

/// Power iteration, from the point that adds most to the variance.
fn principal_axis(offsets: &[f64], weights: &[f64], job: &Job) -> Result<Vec<f64>> {
    let d = offsets.len() / weights.len();
    let weighted = || offsets.chunks_exact(d).zip(weights);
    let start = weighted()
        .map(|(offset, weight)| (weight * dot(offset, offset), offset))
        .fold((0.0, &offsets[..d]), |most, next| {
            if next.0 > most.0 { next } else { most }
        });
    let mut axis = start.1.to_vec();
    for _ in 0..POWER_STEPS {
        job.check()?;
        let mut next = vec![0.0; d];
        for (offset, weight) in weighted() {
            add_scaled(&mut next, offset, weight * dot(offset, &axis));
        }
        let length = dot(&next, &next).sqrt().max(f64::MIN_POSITIVE);
        axis = next.iter().map(|x| x / length).collect();
    }
    Ok(axis)
}

/// The first slice of the upper half.
fn cheapest_cut(points: &Points, cluster: &Cluster, slices: &[u8]) -> u8 {
    let d = points.dimension;
    let mut sums = vec![0.0; (CUTS + 1) * d];
    for (&member, &slice) in cluster.members.iter().zip(slices) {
        add_scaled(
            &mut sums[usize::from(slice) * d..][..d],
            points.mass(member),
            1.0,
        );
    }
    let mut below = vec![0.0; d];
    let mut cheapest = (f64::INFINITY, 1);
    for (cut, slice) in (1..=CUTS as u8).zip(sums.chunks_exact(d)) {
        if slice.iter().any(|&mass| mass > 0.0) {
            add_scaled(&mut below, slice, 1.0);
            let above = cluster
                .sum
                .iter()
                .zip(&below)
                .map(|(all, b)| (all - b).max(0.0));
            let total = cost(below.iter().copied()) + cost(above);
            if total < cheapest.0 {
                cheapest = (total, cut);
            }
        }
    }
    cheapest.1
}

/// Parts the members by a test of their position in the cluster and their point.
fn divide(
    points: &Points,
    cluster: &Cluster,
    in_second: impl Fn(usize, u32) -> bool,
) -> [Cluster; 2] {
    let mut halves = [(); 2].map(|()| Vec::with_capacity(cluster.members.len()));
    for (at, &member) in cluster.members.iter().enumerate() {
        halves[usize::from(in_second(at, member))].push(member);
    }
    halves.map(|members| Cluster::new(points, cluster.region, members))
}
