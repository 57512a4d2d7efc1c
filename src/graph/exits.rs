//! Where shortest paths leave the subtrees of the dominator tree. Objects are their positions in that tree here.
//!
//! An exit is an object whose parent on its shortest path is not its dominator. A group of objects can free more
//! than its members' subtrees only through exits, so the many objects inside a subtree need no visit.

use std::ops::Range;

use rayon::prelude::*;

use super::Graph;
use super::grouping::{Pair, group_listed, sort_rows};
use super::scratch::Marks;
use crate::error::Result;
use crate::heap::ObjectIndex;
use crate::index::{Bytes, Flat, FlatMut};

/// Exits are numbered in the order of their parents' positions.
pub(super) struct Exits {
    /// For each position, and for the end: the first exit whose parent is there or later.
    firsts: Flat<u32>,
    /// The position of each exit.
    positions: Flat<u32>,
    /// A segment tree of minimums, with its root at 1. Its leaves are the dominators of the exits.
    dominators: Flat<u32>,
    /// The row starts of the exits' referrers, as compressed sparse rows: one for each position, and one for the end.
    referrer_starts: Flat<u32>,
    referrers: Flat<u32>,
}

impl Exits {
    pub fn count(&self) -> usize {
        self.positions.len()
    }

    pub fn referrer_count(&self) -> usize {
        self.referrers.len()
    }

    /// Hands over each exit that is outside the subtree and has its parent inside.
    #[inline]
    pub fn leaving(&self, subtree: Range<u32>, mut take: impl FnMut(u32)) {
        let leaf = |position: u32| self.count() + self.firsts[position as usize] as usize;
        let (mut low, mut high) = (leaf(subtree.start), leaf(subtree.end));
        while low < high {
            if low % 2 == 1 {
                self.leaves_before(low, subtree.start, &mut take);
            }
            if high % 2 == 1 {
                self.leaves_before(high - 1, subtree.start, &mut take);
            }
            (low, high) = (low.div_ceil(2), high / 2);
        }
    }

    /// The exits below the node `top` whose dominator comes before `limit`.
    fn leaves_before(&self, top: usize, limit: u32, take: &mut impl FnMut(u32)) {
        let mut node = top;
        loop {
            if self.dominators[node] < limit {
                let Some(exit) = node.checked_sub(self.count()) else {
                    node *= 2;
                    continue;
                };
                take(self.positions[exit]);
            }
            while node != top && node % 2 == 1 {
                node /= 2;
            }
            if node == top {
                return;
            }
            node += 1;
        }
    }

    /// The objects outside an exit's subtree whose references to it count, in order.
    pub fn referrers(&self, exit: u32) -> &[u32] {
        &self.referrers[self.referrer_starts[exit as usize] as usize..self.referrer_starts[exit as usize + 1] as usize]
    }
}

impl<'a> Graph<'a> {
    pub(super) fn exits(&self) -> Result<&'a Exits> {
        self.part(&self.parts.exits, |graph| {
            let [firsts, positions, dominators, referrer_starts, referrers] =
                graph.store().arrays("exits", || graph.build_exits())?.map(Flat::from);
            Ok(Exits { firsts, positions, dominators, referrer_starts, referrers })
        })
    }

    fn build_exits(&self) -> Result<[Bytes; 5]> {
        let (store, tree, retention, paths) = (self.store(), self.tree()?, self.retention()?, self.paths(None)?);
        let (links, judge) = (self.links()?, self.judge()?);
        let count = self.lookup.index_end();
        let is_exit = Marks::of(store, count, |object| {
            let object = ObjectIndex(object);
            paths.parent(object).is_some_and(|parent| retention.dominator(object) != Some(parent))
        })?;

        let by_parent = |objects: Range<u32>, pairs: &mut Vec<Pair>| {
            let parent = |exit| Some([tree.position(paths.parent(ObjectIndex(exit))?), exit]);
            pairs.extend(is_exit.within(objects).filter_map(parent));
        };
        let (firsts, mut exits) =
            group_listed(store, (count, tree.end(), is_exit.count()), "Finding shared objects", by_parent)?;
        let mut dominators = store.zeroed::<u32>(2 * exits.len())?;
        // Each exit's number gives way to its position.
        dominators[exits.len()..].par_iter_mut().zip(&mut *exits).for_each(|(dominator, exit)| {
            *dominator = retention.dominator(ObjectIndex(*exit)).map_or(0, |dominator| tree.position(dominator));
            *exit = tree.position(ObjectIndex(*exit));
        });
        (1..exits.len()).rev().for_each(|node| dominators[node] = dominators[2 * node].min(dominators[2 * node + 1]));

        let by_target = |sources: Range<u32>, pairs: &mut Vec<Pair>| {
            // Each step is a loop of its own, so that its cache misses overlap.
            let mut references = Vec::new();
            for source in sources.filter(|&source| paths.reaches(ObjectIndex(source))) {
                references.extend(links.row(source).map(|(target, strength)| (source, target, strength)));
            }
            keep_where(&mut references, |(_, target, _)| is_exit.contains(target));
            let level = |object: u32| paths.level(ObjectIndex(object));
            keep_where(&mut references, |(source, target, strength)| {
                judge.counts(level(source), strength, level(target), target)
            });
            let position = |object: u32| tree.position(ObjectIndex(object));
            pairs.extend(references.iter().map(|&(source, target, _)| [position(target), position(source)]));
            keep_where(pairs, |[target, source]| (source < target) | (source >= tree.span_at(target).end));
        };
        let (starts, mut referrers) =
            group_listed(store, (count, tree.end(), links.entries.len()), "Finding who shares them", by_target)?;
        sort_rows(&starts, &mut referrers);
        Ok([firsts, exits, dominators, starts, referrers].map(FlatMut::freeze))
    }
}

/// Like `Vec::retain`, for a choice that is too irregular to branch on.
#[inline(always)]
fn keep_where<T: Copy>(items: &mut Vec<T>, is_kept: impl Fn(T) -> bool) {
    let mut kept = 0;
    for at in 0..items.len() {
        let item = items[at];
        items[kept] = item;
        kept += usize::from(is_kept(item));
    }
    items.truncate(kept);
}
