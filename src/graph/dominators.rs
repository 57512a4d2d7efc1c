//! The dominator tree, by the semi-NCA algorithm.
//!
//! A depth-first search gives each reachable object a rank from 1; rank 0 is a root above all roots.
//! Only references outside the search tree are ever reversed, and in a heap those are the minority.

use super::links::{NO_ROW, Row};
use super::scratch::{Marks, Stack};
use crate::error::Result;
use crate::index::{FlatMut, Store, prefetch};

pub(super) const TOP: u32 = 0;
/// How many references ahead their memory is asked for.
const LOOKAHEAD: usize = 24;

pub(super) struct RankedTree {
    /// By object; `TOP` for one that is unreachable.
    pub ranks: FlatMut<u32>,
    /// By rank. A dominator's rank is always the lower one.
    pub dominators: FlatMut<u32>,
}

/// `starts` and `entries` are rows of references. The roots must be distinct.
pub(super) fn solve(store: &Store, starts: FlatMut<u32>, entries: FlatMut<u32>, roots: &[u32]) -> Result<RankedTree> {
    let Search { ranks, mut parents, crossings } = search(store, starts, entries, roots)?;
    let (ends, sources) = group_by_target(store, crossings, parents.len())?;
    let semis = semidominators(store, &parents, ends, sources)?;
    settle(store, &mut parents, &semis)?;
    Ok(RankedTree { ranks, dominators: parents })
}

struct Search {
    ranks: FlatMut<u32>,
    /// By rank.
    parents: FlatMut<u32>,
    /// The references outside the search tree, as the ranks of target and source.
    crossings: Stack<[u32; 2]>,
}

/// Each start of a row is read once, so the object's rank takes its place.
fn search(store: &Store, mut ranks: FlatMut<u32>, entries: FlatMut<u32>, roots: &[u32]) -> Result<Search> {
    let count = ranks.len();
    let phase = store.monitor().phase("Following references", count as u64);
    let (mut parents, mut crossings) = (store.zeroed::<u32>(count + 1)?, Stack::new(store, entries.len())?);
    let mut unfinished = Stack::<[u32; 2]>::new(store, count)?;
    // Once only the top can dominate an object, further references to it change nothing.
    let (mut seen, mut under_top) = (Marks::new(store, count)?, Marks::new(store, count)?);
    for &root in roots {
        seen.insert(root);
        under_top.insert(root);
    }
    let mut last_rank = TOP;
    for &root in roots {
        last_rank += 1;
        phase.pass(last_rank as usize)?;
        let (root_rank, mut rank) = (last_rank, last_rank);
        let mut row = Row { entries: &entries, at: std::mem::replace(&mut ranks[root as usize], rank) };
        loop {
            let Some((target, _)) = row.next() else {
                let Some(resumed) = unfinished.pop() else { break };
                [rank, row.at] = resumed;
                continue;
            };
            if seen.insert(target) {
                if row.at != NO_ROW {
                    unfinished.push([rank, row.at]);
                }
                last_rank += 1;
                phase.pass(last_rank as usize)?;
                parents[last_rank as usize] = rank;
                rank = last_rank;
                row.at = std::mem::replace(&mut ranks[target as usize], rank);
                for upcoming in row.upcoming() {
                    prefetch(&ranks, upcoming);
                    seen.prefetch(upcoming);
                }
            } else if !under_top.contains(target) {
                let target_rank = ranks[target as usize];
                let has_two_roots = target_rank < root_rank;
                if has_two_roots {
                    under_top.insert(target);
                }
                crossings.push([target_rank, if has_two_roots { TOP } else { rank }]);
            }
        }
    }
    (0..).zip(ranks.iter_mut()).filter(|(object, _)| !seen.contains(*object)).for_each(|(_, rank)| *rank = TOP);
    parents.truncate(last_rank as usize + 1);
    Ok(Search { ranks, parents, crossings })
}

/// The sources, sorted by their target, and for each target where its own end.
fn group_by_target(store: &Store, crossings: Stack<[u32; 2]>, ranks: usize) -> Result<(FlatMut<u32>, FlatMut<u32>)> {
    let crossings = crossings.items();
    let phase = store.monitor().phase("Reversing references", 2 * crossings.len() as u64);
    let (mut places, mut sources) = (store.zeroed::<u32>(ranks)?, store.zeroed::<u32>(crossings.len())?);
    for block in phase.blocks(crossings) {
        block?.iter().for_each(|&[target, _]| places[target as usize] += 1);
    }
    places.iter_mut().fold(0, |start, place| start + std::mem::replace(place, start));
    for block in phase.blocks(crossings) {
        let block = block?;
        for (at, &[target, source]) in block.iter().enumerate() {
            prefetch(&places, block.get(at + LOOKAHEAD).map_or(TOP, |&[target, _]| target));
            let place = &mut places[target as usize];
            sources[*place as usize] = source;
            *place += 1;
        }
    }
    Ok((places, sources))
}

/// A shortcut up the search tree.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Shortcut {
    ancestor: u32,
    /// The lowest semidominator on the way, not counting the ancestor's.
    lowest: u32,
}

/// Going down the ranks, each entry of `ends` is replaced by the semidominator.
fn semidominators(
    store: &Store,
    parents: &[u32],
    mut ends: FlatMut<u32>,
    sources: FlatMut<u32>,
) -> Result<FlatMut<u32>> {
    let phase = store.monitor().phase("Finding dominators", parents.len() as u64);
    let mut shortcuts = store.zeroed::<Shortcut>(parents.len())?;
    let mut way = Stack::new(store, parents.len())?;
    for rank in (1..parents.len()).rev() {
        phase.pass(rank)?;
        let mut semi = parents[rank];
        for at in (ends[rank - 1] as usize..ends[rank] as usize).rev() {
            prefetch(&shortcuts, sources[at.saturating_sub(LOOKAHEAD)]);
            let source = sources[at];
            let is_later = source as usize > rank;
            semi =
                semi.min(if is_later { lowest_above(&mut shortcuts, &mut way, source, rank as u32) } else { source });
        }
        shortcuts[rank] = Shortcut { ancestor: parents[rank], lowest: semi };
        ends[rank] = semi;
    }
    Ok(ends)
}

/// The lowest semidominator of `start` and its ancestors with a rank beyond `limit`. Shortens the way.
#[inline(always)]
fn lowest_above(shortcuts: &mut [Shortcut], way: &mut Stack<u32>, start: u32, limit: u32) -> u32 {
    let (mut at, mut shortcut) = (start, shortcuts[start as usize]);
    while shortcut.ancestor > limit {
        way.push(at);
        at = shortcut.ancestor;
        shortcut = shortcuts[at as usize];
    }
    while let Some(below) = way.pop() {
        shortcut.lowest = shortcut.lowest.min(shortcuts[below as usize].lowest);
        shortcuts[below as usize] = shortcut;
    }
    shortcut.lowest
}

/// Replaces each parent with the dominator: the last of the parent's own chain of dominators that
/// is not beyond the semidominator. Climbing that chain would be quadratic on a deep list, so it is
/// kept in an array and bisected.
fn settle(store: &Store, parents: &mut [u32], semis: &[u32]) -> Result<()> {
    let phase = store.monitor().phase("Building the dominator tree", parents.len() as u64);
    let mut chain = store.zeroed::<u32>(parents.len())?;
    // For each ancestor in the search tree: its parent's place in the chain, and what it displaced.
    let mut undo = Stack::<[u32; 2]>::new(store, parents.len())?;
    let mut depth = 0;
    for rank in 1..parents.len() {
        phase.pass(rank)?;
        let (parent, semi) = (parents[rank], semis[rank]);
        while chain[depth] != parent
            && let Some([outer, displaced]) = undo.pop()
        {
            chain[depth] = displaced;
            depth = outer as usize;
        }
        let place = if semi == parent { depth + 1 } else { chain[..=depth].partition_point(|&above| above <= semi) };
        parents[rank] = chain[place - 1];
        undo.push([depth as u32, std::mem::replace(&mut chain[place], rank as u32)]);
        depth = place;
    }
    Ok(())
}
