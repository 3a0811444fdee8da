//! A k-d tree over the letters of each region.
//!
//! The trees hold the square roots of the letters. There the squared distance between two
//! probability vectors is a lower bound on their KL divergence in nats, in either direction.

use std::ops::Range;

use crate::Rows;

/// The trees of all regions. A node is a range of [`order`](Self::order), cut at its middle.
#[derive(Debug)]
pub(super) struct Forest {
    /// The letters by region, then by leaf, then by index.
    pub order: Vec<u32>,
    /// Where each region starts in `order`.
    starts: Vec<u32>,
    /// At a node's middle: the axis and the place of its cut.
    cuts: Vec<(usize, f64)>,
    leaf_size: usize,
}

impl Forest {
    /// Plants the trees, given each letter's square roots and region.
    pub fn new(roots: Rows<f64>, regions: &[u32], region_count: usize, leaf_size: usize) -> Self {
        let mut order: Vec<u32> = (0..regions.len() as u32).collect();
        order.sort_by_key(|&letter| regions[letter as usize]);
        let mut starts = vec![0; region_count + 1];
        for &region in regions {
            starts[region as usize + 1] += 1;
        }
        let mut forest = Self {
            order,
            starts,
            cuts: vec![(0, 0.0); regions.len()],
            leaf_size,
        };
        for region in 0..region_count {
            forest.starts[region + 1] += forest.starts[region];
            forest.divide(roots, forest.tree(region as u32));
        }
        forest
    }

    /// The root node of a region.
    #[inline]
    pub fn tree(&self, region: u32) -> Range<usize> {
        self.starts[region as usize] as usize..self.starts[region as usize + 1] as usize
    }

    fn divide(&mut self, roots: Rows<f64>, node: Range<usize>) {
        let letters = &mut self.order[node.clone()];
        if letters.len() <= self.leaf_size {
            return letters.sort_unstable();
        }
        let axis = widest_axis(roots, letters);
        let place = |letter: u32| roots.row(letter as usize)[axis];
        let half = letters.len() / 2;
        letters
            .select_nth_unstable_by(half, |&a, &b| place(a).total_cmp(&place(b)).then(a.cmp(&b)));
        let middle = node.start + half;
        self.cuts[middle] = (axis, place(letters[half]));
        self.divide(roots, node.start..middle);
        self.divide(roots, middle..node.end);
    }

    /// Gives `scan` each leaf that may hold a letter within reach of `point`, the nearest first.
    /// `scan` returns the squared distance that is still of interest, and so does this.
    pub fn visit(
        &self,
        node: Range<usize>,
        point: &[f64],
        scan: &mut impl FnMut(Range<usize>) -> f64,
    ) -> f64 {
        if node.len() <= self.leaf_size {
            return scan(node);
        }
        let middle = node.start + node.len() / 2;
        let (axis, place) = self.cuts[middle];
        let offset = point[axis] - place;
        let (below, above) = (node.start..middle, middle..node.end);
        let (near, far) = if offset < 0.0 {
            (below, above)
        } else {
            (above, below)
        };
        let reach = self.visit(near, point, scan);
        if offset * offset <= reach {
            self.visit(far, point, scan)
        } else {
            reach
        }
    }
}

/// The axis along which the letters vary most.
fn widest_axis(roots: Rows<f64>, letters: &[u32]) -> usize {
    let spread = |axis: usize| {
        let places = letters.iter().map(|&at| roots.row(at as usize)[axis]);
        let (sum, squares) = places.fold((0.0, 0.0), |(s, q), x| (s + x, q + x * x));
        squares - sum * sum / letters.len() as f64
    };
    let spreads = (0..roots.width()).map(|axis| (axis, spread(axis)));
    let widest = spreads.max_by(|a, b| a.1.total_cmp(&b.1));
    widest.map_or(0, |(axis, _)| axis)
}
