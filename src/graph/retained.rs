//! For each object: whether it is reachable, its dominator, and its retained size.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use super::dominators::{self, RankedTree, TOP};
use super::links::{LinksMut, shallow_size};
use super::{Graph, Via};
use crate::error::Result;
use crate::heap::ObjectIndex;
use crate::index::{Bytes, Flat, FlatMut};

const UNREACHABLE: u32 = u32::MAX;
const NO_DOMINATOR: u32 = u32::MAX - 1;
const BLOCK: usize = 1 << 16;

pub(crate) struct Retention {
    dominators: Flat<u32>,
    low_halves: Flat<u32>,
    /// Empty if the heap is under 4 GiB.
    high_halves: Flat<u32>,
}

impl Retention {
    #[inline]
    pub fn is_reachable(&self, object: ObjectIndex) -> bool {
        self.dominators[object.index()] != UNREACHABLE
    }

    /// `None` at the top of the tree, and for an unreachable object.
    #[inline]
    pub fn dominator(&self, object: ObjectIndex) -> Option<ObjectIndex> {
        Some(self.dominators[object.index()]).filter(|&dominator| dominator < NO_DOMINATOR).map(ObjectIndex)
    }

    #[inline]
    pub fn size(&self, object: ObjectIndex) -> Option<u64> {
        self.is_reachable(object).then(|| self.size_or_zero(object.index()))
    }

    #[inline(always)]
    fn size_or_zero(&self, object: usize) -> u64 {
        u64::from(self.high_halves.get(object).copied().unwrap_or(0)) << 32 | u64::from(self.low_halves[object])
    }

    /// Up to `count` wanted objects that retain most, and more than nothing, in no order.
    pub fn largest(&self, count: usize, is_wanted: impl Fn(ObjectIndex) -> bool) -> Vec<(u64, ObjectIndex)> {
        let mut kept = BinaryHeap::with_capacity(count + 1);
        let mut floor = 0;
        for object in 0..self.low_halves.len() {
            let size = self.size_or_zero(object);
            if size > floor && is_wanted(ObjectIndex(object as u32)) {
                kept.push(Reverse((size, ObjectIndex(object as u32))));
                if kept.len() > count {
                    kept.pop();
                    floor = kept.peek().map_or(u64::MAX, |least| least.0.0);
                }
            }
        }
        kept.into_iter().map(|Reverse(entry)| entry).collect()
    }
}

impl<'a> Graph<'a> {
    pub fn retention(&self) -> Result<&'a Retention> {
        self.parts.retention.get_or_build(|| {
            self.warn_of_missing_roots()?;
            let [dominators, low, high] = self.store().arrays("dominators", || self.build_retention())?;
            Ok(Retention { dominators: dominators.into(), low_halves: low.into(), high_halves: high.into() })
        })
    }

    fn build_retention(&self) -> Result<[Bytes; 3]> {
        let mut roots: Vec<u32> = self.root_set()?.iter().collect();
        roots.sort_unstable();
        // Most objects are of a class that is a root, and a reference to a root changes nothing.
        let is_root = |address| self.index_of(address).is_some_and(|class| roots.binary_search(&class.0).is_ok());
        let rooted = self.classes_where(|class| class.address.is_some_and(is_root));
        let LinksMut { starts, entries, sizes } =
            self.collect_links(|object, edge| !(matches!(edge.via, Via::Class) && rooted.contains(object.class)))?;
        let tree = dominators::solve(self.store(), starts, entries, &roots)?;
        let (objects, totals) = self.sum_up(&tree, sizes)?;
        self.by_object(tree, &objects, &totals)
    }

    /// By rank: the object, and its retained size.
    fn sum_up(&self, tree: &RankedTree, sizes: FlatMut<u8>) -> Result<(FlatMut<u32>, FlatMut<u64>)> {
        let (lookup, count) = (self.lookup, tree.dominators.len());
        let phase = self.monitor().phase("Summing retained sizes", (tree.ranks.len() + count) as u64);
        let (mut objects, mut totals) = (self.store().zeroed::<u32>(count)?, self.store().zeroed::<u64>(count)?);
        let (shared_objects, shared_totals) = (objects.shared(), totals.shared());
        tree.ranks.par_chunks(BLOCK).enumerate().try_for_each(|(block, ranks)| {
            for (object, &rank) in ((block * BLOCK) as u32..).zip(ranks).filter(|&(_, &rank)| rank != TOP) {
                shared_objects[rank as usize].store(object, Relaxed);
                shared_totals[rank as usize].store(shallow_size(&lookup, &sizes, object), Relaxed);
            }
            phase.advance(ranks.len() as u64)
        })?;
        for (rank, &dominator) in tree.dominators.iter().enumerate().skip(1).rev() {
            phase.pass(rank)?;
            totals[dominator as usize] = totals[dominator as usize].saturating_add(totals[rank]);
        }
        objects[TOP as usize] = NO_DOMINATOR;
        Ok((objects, totals))
    }

    fn by_object(&self, tree: RankedTree, objects: &[u32], totals: &[u64]) -> Result<[Bytes; 3]> {
        let RankedTree { mut ranks, dominators } = tree;
        let phase = self.monitor().phase("Ordering retained sizes", ranks.len() as u64);
        let is_large = u32::try_from(totals[TOP as usize]).is_err();
        let mut low = self.store().zeroed::<u32>(ranks.len())?;
        let mut high = self.store().zeroed::<u32>(if is_large { ranks.len() } else { 0 })?;
        let total = |rank: u32| if rank == TOP { 0 } else { totals[rank as usize] };
        high.par_iter_mut().zip(&*ranks).for_each(|(high, &rank)| *high = (total(rank) >> 32) as u32);
        ranks.par_chunks_mut(BLOCK).zip(low.par_chunks_mut(BLOCK)).try_for_each(|(ranks, low)| {
            for (rank, low) in ranks.iter_mut().zip(low) {
                *low = total(*rank) as u32;
                *rank = if *rank == TOP { UNREACHABLE } else { objects[dominators[*rank as usize] as usize] };
            }
            phase.advance(ranks.len() as u64)
        })?;
        Ok([ranks.freeze(), low.freeze(), high.freeze()])
    }
}
