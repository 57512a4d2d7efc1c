//! Where shortest paths leave the subtrees of the dominator tree. Objects are their positions in that tree here.
//!
//! An exit is an object whose parent on its shortest path is not its dominator. A group of objects can free more
//! than its members' subtrees only through exits, so the many objects inside a subtree need no visit.

use std::ops::Range;

use super::Graph;
use super::tree::Tree;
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
        let phase = self.heap().monitor().phase("Finding shared objects", 2 * self.lookup.index_end() as u64);
        let exit_parent = |object| paths.parent(object).filter(|&parent| retention.dominator(object) != Some(parent));
        let exits =
            || (0..self.lookup.index_end() as u32).map(ObjectIndex).filter_map(|at| Some((at, exit_parent(at)?)));

        let mut firsts = store.zeroed::<u32>(tree.end() + 1)?;
        exits().for_each(|(_, parent)| firsts[tree.position(parent) as usize] += 1);
        let count = to_ends(&mut firsts);
        let (mut positions, mut dominators) = (store.zeroed::<u32>(count)?, store.zeroed::<u32>(2 * count)?);
        for (object, parent) in exits() {
            let exit = take_place(&mut firsts, tree.position(parent));
            positions[exit] = tree.position(object);
            dominators[count + exit] = retention.dominator(object).map_or(0, |dominator| tree.position(dominator));
        }
        (1..count).rev().for_each(|node| dominators[node] = dominators[2 * node].min(dominators[2 * node + 1]));

        // Going backwards while rows fill from their ends leaves each row in order.
        let for_each_reference = |take: &mut dyn FnMut(u32, u32)| -> Result<()> {
            for position in (1..tree.end() as u32).rev() {
                phase.pass(position as usize)?;
                let source = tree.object_at(position);
                for (number, strength) in links.row(source.0) {
                    let target = ObjectIndex(number);
                    if exit_parent(target).is_some()
                        && judge.counts(paths.level(source), strength, paths.level(target), number)
                        && !tree.span(target).contains(&position)
                    {
                        take(tree.position(target), position);
                    }
                }
            }
            Ok(())
        };
        let (starts, referrers) = self.grouped(tree, for_each_reference)?;
        Ok([firsts, positions, dominators, starts, referrers].map(FlatMut::freeze))
    }

    /// Groups the values that `list` gives by their keys, which are positions, into compressed sparse rows.
    fn grouped(
        &self,
        tree: &Tree,
        list: impl Fn(&mut dyn FnMut(u32, u32)) -> Result<()>,
    ) -> Result<(FlatMut<u32>, FlatMut<u32>)> {
        let mut starts = self.store().zeroed::<u32>(tree.end() + 1)?;
        list(&mut |key, _| starts[key as usize] += 1)?;
        let mut values = self.store().zeroed::<u32>(to_ends(&mut starts))?;
        list(&mut |key, value| values[take_place(&mut starts, key)] = value)?;
        Ok((starts, values))
    }
}

/// Turns the lengths of rows into their ends by a prefix sum, and returns the last.
fn to_ends(lengths: &mut [u32]) -> usize {
    let end = lengths.iter_mut().fold(0, |start, length| {
        *length += start;
        *length
    });
    end as usize
}

/// The last free place of a row. Once all are taken, its end has become its start.
fn take_place(ends: &mut [u32], row: u32) -> usize {
    ends[row as usize] -= 1;
    ends[row as usize] as usize
}
