//! Quality threshold clustering.
//!
//! Two rows are neighbours when their similarity reaches a threshold. Every row proposes a
//! candidate cluster, the best one is taken out, and the rest compete again. A [`Rule`] says what
//! a candidate is. Rows are known by their rank (see [`Profiles::new`]), which settles the last
//! ties, so the order of a table cannot matter.
//!
//! Finding the neighbours of n rows of m values takes n²·m/2 steps and at most about n²/8 bytes.
//!
//! ```
//! use genesift_core::Job;
//! use genesift_core::correlation::{Kind, Measure, Profiles, score_of};
//! use genesift_core::qt::{Rule, Settings, clusters};
//!
//! let table = [[1.0, 2.0, 3.0], [9.0, 1.0, 5.0], [2.0, 4.0, 6.5]];
//! let measure = Measure { kind: Kind::Pearson, absolute: false, width: 3, min_overlap: 3 };
//! let job = Job::default();
//! let profiles = Profiles::new(measure, 3, |row, column| table[row][column], &job)?;
//! let settings =
//!     Settings { rule: Rule::Radius, threshold: score_of(0.9), min_size: 2, memory: 1 << 20 };
//! let found = clusters(&profiles, &settings, &job)?;
//! assert_eq!(found[0].members.iter().map(|member| member.0).collect::<Vec<_>>(), [0, 2]);
//! # Ok::<(), genesift_core::Error>(())
//! ```

mod diameter;
mod graph;
mod growth;
mod links;
pub mod null;
mod radius;

use std::cmp::Reverse;

use rayon::prelude::*;

use crate::correlation::extremes::least_score;
use crate::correlation::{Match, Profiles, Score};
use crate::{Job, Result, ensure};
use graph::Graph;

/// What makes a candidate cluster.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Rule {
    /// A row and all its neighbours (Moreno).
    Radius,
    /// Rows that are all neighbours, grown from a seed (Heyer, Kruglyak and Yooseph 1999).
    Diameter,
}

/// The choices of one clustering.
#[derive(Debug, Clone, Copy)]
pub struct Settings {
    /// What makes a candidate.
    pub rule: Rule,
    /// The least score of two neighbours; not negative.
    pub threshold: Score,
    /// Clustering ends when the best candidate is smaller.
    pub min_size: usize,
    /// The bytes that the diameter rule may spend on the scores of neighbours.
    pub memory: usize,
}

/// One cluster.
#[derive(Debug, Clone)]
pub struct Cluster {
    /// Each member's position in the table and its match with the centre or seed, which comes
    /// first. The rest follow by falling score.
    pub members: Vec<(usize, Match)>,
    /// The least score of any two members.
    pub least: Score,
}

/// The clusters, in the order in which they are taken out.
pub fn clusters(profiles: &Profiles, settings: &Settings, job: &Job) -> Result<Vec<Cluster>> {
    ensure!(
        settings.threshold >= 0,
        "the threshold must not be negative"
    );
    ensure!(settings.min_size >= 1, "a cluster needs a member");
    let rows = profiles.ranked();
    let graph = Graph::new(profiles.measure(), &rows, settings.threshold, job)?;
    let found = match settings.rule {
        Rule::Radius => radius::clusters(&graph, settings.min_size, job)?,
        Rule::Diameter => diameter::clusters(&graph, settings, job)?,
    };
    let described = found.par_iter();
    described
        .map(|ranks| describe(&graph, profiles.positions(), ranks, job))
        .collect()
}

fn describe(graph: &Graph, positions: &[usize], ranks: &[usize], job: &Job) -> Result<Cluster> {
    let centre = ranks[0];
    let mut members = Vec::with_capacity(ranks.len());
    for &rank in ranks {
        job.check()?;
        members.push((rank, graph.compare(centre, rank, job)));
    }
    members[1..].sort_unstable_by_key(|&(rank, found)| (Reverse(found.score), rank));
    // The worst pair is most likely among the outermost members; meeting it early prunes the rest.
    let rows: Vec<_> = members
        .iter()
        .rev()
        .map(|&(rank, _)| graph.rows[rank])
        .collect();
    for (rank, _) in &mut members {
        *rank = positions[*rank];
    }
    Ok(Cluster {
        members,
        least: least_score(graph.measure, &rows, job)?,
    })
}
