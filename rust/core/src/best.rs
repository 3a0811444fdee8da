//! The best few of many items.

use std::collections::BinaryHeap;

/// Keeps the `size` least items offered. Their order is total, so that of the offers cannot matter.
#[derive(Debug)]
pub struct Best<T> {
    worst_on_top: BinaryHeap<T>,
    size: usize,
}

impl<T: Ord> Best<T> {
    pub fn new(size: usize) -> Self {
        Self {
            worst_on_top: BinaryHeap::new(),
            size,
        }
    }

    /// The item to beat, once there is no more room.
    #[inline]
    pub fn worst(&self) -> Option<&T> {
        let is_full = self.worst_on_top.len() == self.size;
        self.worst_on_top.peek().filter(|_| is_full)
    }

    #[inline]
    pub fn offer(&mut self, item: T) {
        if self.worst_on_top.len() < self.size {
            self.worst_on_top.push(item);
        } else if let Some(mut worst) = self.worst_on_top.peek_mut().filter(|worst| item < **worst)
        {
            *worst = item;
        }
    }

    /// The items, in no particular order.
    pub fn into_vec(self) -> Vec<T> {
        self.worst_on_top.into_vec()
    }
}
