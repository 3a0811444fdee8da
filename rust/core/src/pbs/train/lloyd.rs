//! Moves points between neighbouring clusters, and merges neighbours.

use fearless_simd::{dispatch, f64x8, prelude::*};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::cluster::{Cluster, cost};
use super::points::Points;
use crate::pbs::Grid;
use crate::pbs::forest::Forest;
use crate::{Job, Result, Rows};

const LANES: usize = 8;
const MAX_STEPS: usize = 30;
/// The neighbours of a cluster that it may merge with.
const PARTNERS: usize = 6;

/// Runs Lloyd steps until one gains no more than `tolerance`, and drops empty clusters.
pub fn settle(
    points: &Points,
    grid: &Grid,
    clusters: &mut Vec<Cluster>,
    tolerance: f64,
    job: &Job,
) -> Result<()> {
    // A cell has more faces in more dimensions.
    let count = (4 * points.dimension).min(64).next_multiple_of(LANES);
    let neighbours = neighbours(grid, clusters, count, job)?;
    let total_cost = |clusters: &[Cluster]| clusters.iter().map(|c| c.cost).sum::<f64>();
    let mut logs: Vec<f64> = clusters.iter().flat_map(Cluster::logs).collect();
    let mut changed = vec![true; clusters.len()];
    for _ in 0..MAX_STEPS {
        let before = total_cost(clusters);
        step(points, clusters, &neighbours, &mut logs, &mut changed, job)?;
        if before - total_cost(clusters) <= tolerance {
            break;
        }
    }
    clusters.retain(|cluster| !cluster.members.is_empty());
    Ok(())
}

/// Gives each point the best of its cluster's neighbours, then renews the clusters that changed.
fn step(
    points: &Points,
    clusters: &mut [Cluster],
    neighbours: &[Vec<u32>],
    logs: &mut [f64],
    changed: &mut [bool],
    job: &Job,
) -> Result<()> {
    let letters = Rows::new(logs, points.dimension)?;
    let leave = |(at, (cluster, near)): (usize, (&mut Cluster, &Vec<u32>))| {
        job.check()?;
        if near.is_empty() || !(changed[at] || near.iter().any(|&n| changed[n as usize])) {
            return Ok(Vec::new());
        }
        let members = &mut cluster.members;
        Ok(dispatch!(job.level(), simd => leavers(simd, points, members, letters, at, near)))
    };
    let each = clusters.par_iter_mut().zip(neighbours).enumerate();
    let moves: Vec<Vec<(u32, u32)>> = each.map(leave).collect::<Result<_>>()?;
    changed.fill(false);
    for (from, moves) in moves.into_iter().enumerate() {
        for (point, to) in moves {
            clusters[to as usize].members.push(point);
            (changed[from], changed[to as usize]) = (true, true);
        }
    }
    let each = clusters
        .par_iter_mut()
        .zip(logs.par_chunks_exact_mut(points.dimension));
    each.zip(changed)
        .filter(|(_, changed)| **changed)
        .for_each(|((cluster, logs), _)| {
            *cluster = Cluster::new(points, cluster.region, std::mem::take(&mut cluster.members));
            logs.iter_mut()
                .zip(cluster.logs())
                .for_each(|(old, new)| *old = new);
        });
    Ok(())
}

/// Takes out the members of cluster `own` that a neighbour suits better, with that neighbour.
#[simd]
fn leavers<S: Simd>(
    simd: S,
    points: &Points,
    members: &mut Vec<u32>,
    logs: Rows<f64>,
    own: usize,
    near: &[u32],
) -> Vec<(u32, u32)> {
    let d = points.dimension;
    // For each eight neighbours and each dimension: their logs less the cluster's own.
    let mut contrasts = vec![[0.0; LANES]; near.len().div_ceil(LANES) * d];
    for (at, &other) in near.iter().enumerate() {
        let pairs = logs.row(other as usize).iter().zip(logs.row(own));
        for (lanes, (theirs, ours)) in contrasts[at / LANES * d..].iter_mut().zip(pairs) {
            lanes[at % LANES] = theirs - ours;
        }
    }
    let mut moves = Vec::new();
    let mut stayed = 0;
    for at in 0..members.len() {
        let member = members[at];
        let mass = points.mass(member);
        let mut best = (0.0, 0);
        for block in 0..near.len().div_ceil(LANES) {
            let mut gains = f64x8::splat(simd, 0.0);
            for (lanes, &m) in contrasts[block * d..][..d].iter().zip(mass) {
                gains += f64x8::load_array_ref(simd, lanes) * m;
            }
            if gains.simd_gt(best.0).any_true() {
                let gain = gains.reduce_max();
                let lane = gains.simd_eq(gain).to_bitmask().trailing_zeros() as usize;
                best = (gain, near[block * LANES + lane]);
            }
        }
        if best.0 > 0.0 {
            moves.push((member, best.1));
        } else {
            members[stayed] = member;
            stayed += 1;
        }
    }
    members.truncate(stayed);
    moves
}

/// Merges the neighbours that cost least to merge, until `keep` clusters are left.
pub fn merge(
    points: &Points,
    grid: &Grid,
    clusters: &mut Vec<Cluster>,
    keep: usize,
    job: &Job,
) -> Result<()> {
    while clusters.len() > keep {
        let mut pairs = Vec::new();
        for (a, near) in neighbours(grid, clusters, PARTNERS, job)?
            .iter()
            .enumerate()
        {
            job.check()?;
            for &b in near {
                let (first, second) = (&clusters[a], &clusters[b as usize]);
                let merged = cost(first.sum.iter().zip(&second.sum).map(|(x, y)| x + y));
                pairs.push((merged - first.cost - second.cost, a, b as usize));
            }
        }
        crate::ensure!(
            !pairs.is_empty(),
            "the grid has more regions than the code has letters."
        );
        pairs.par_sort_by(|x, y| x.0.total_cmp(&y.0));
        // A merge makes the costs of its clusters' other pairs stale, so those wait for a new pass.
        let mut touched = vec![false; clusters.len()];
        let mut excess = clusters.len() - keep;
        for (_, a, b) in pairs {
            if excess > 0 && !touched[a] && !touched[b] {
                let mut members = std::mem::take(&mut clusters[b].members);
                members.extend(&clusters[a].members);
                clusters[a] = Cluster::new(points, clusters[a].region, members);
                (touched[a], touched[b]) = (true, true);
                excess -= 1;
            }
        }
        clusters.retain(|cluster| !cluster.members.is_empty());
    }
    Ok(())
}

/// For each cluster, the `count` nearest others of its region in square-root space.
fn neighbours(grid: &Grid, clusters: &[Cluster], count: usize, job: &Job) -> Result<Vec<Vec<u32>>> {
    let roots: Vec<f64> = clusters
        .iter()
        .flat_map(Cluster::mean)
        .map(f64::sqrt)
        .collect();
    let roots = Rows::new(&roots, grid.dimension())?;
    let regions: Vec<u32> = clusters.iter().map(|cluster| cluster.region).collect();
    let forest = Forest::new(roots, &regions, grid.regions(), 16);
    let nearest_to = |(own, root): (usize, &[f64])| {
        job.check()?;
        let mut nearest: Vec<(f64, u32)> = Vec::with_capacity(count + 1);
        let mut reach = f64::INFINITY;
        forest.visit(forest.tree(regions[own]), root, &mut |leaf| {
            for &other in forest.order[leaf]
                .iter()
                .filter(|&&other| other as usize != own)
            {
                let pairs = root.iter().zip(roots.row(other as usize));
                let distance: f64 = pairs.map(|(a, b)| (a - b) * (a - b)).sum();
                if distance < reach {
                    let at = nearest.partition_point(|near| near.0 <= distance);
                    nearest.insert(at, (distance, other));
                    nearest.truncate(count);
                    reach = nearest.get(count - 1).map_or(reach, |last| last.0);
                }
            }
            reach
        });
        Ok(nearest.iter().map(|&(_, other)| other).collect())
    };
    roots.par_iter().enumerate().map(nearest_to).collect()
}
