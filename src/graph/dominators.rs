//! The dominator tree, by the semi-NCA algorithm.
//!
//! Only references outside the search tree are ever reversed, and in a heap those are the minority.

use rayon::prelude::*;

use super::depth_first::{Search, TOP};
use super::scratch::Stack;
use crate::error::Result;
use crate::index::{FlatMut, Store, prefetch};

/// How many references ahead their memory is asked for.
const LOOKAHEAD: usize = 24;

pub(super) struct RankedTree {
    /// By object; `TOP` for one that is unreachable.
    pub ranks: FlatMut<u32>,
    /// By rank. A dominator's rank is always the lower one.
    pub dominators: FlatMut<u32>,
    /// Working memory with an entry for each rank, for the next step to recycle.
    pub spare: (FlatMut<u32>, FlatMut<Shortcut>),
}

/// `entries` are those that were searched. The result has room for `later` more ranks at its end.
pub(super) fn solve(store: &Store, search: Search, entries: FlatMut<u32>, later: usize) -> Result<RankedTree> {
    let Search { ranks, parents, crossings, .. } = search;
    let mut dominators = store.recycled(entries, parents.len() + later)?;
    dominators.fill(0);
    let semis = &mut dominators[..parents.len()];
    let sources = group_by_target(store, crossings, semis)?;
    let mut shortcuts = store.zeroed::<Shortcut>(parents.len() + later)?;
    semidominators(store, &parents, semis, sources, &mut shortcuts)?;
    settle(store, &parents, semis)?;
    Ok(RankedTree { ranks, dominators, spare: (parents, shortcuts) })
}

/// The sources, sorted by their target. `places` starts as zeros, and gets where each target's sources end.
fn group_by_target(store: &Store, crossings: Stack<[u32; 2]>, places: &mut [u32]) -> Result<FlatMut<u32>> {
    let crossings = crossings.items();
    let phase = store.monitor().phase("Reversing references", 2 * crossings.len() as u64);
    let mut sources = store.zeroed::<u32>(crossings.len())?;
    let target_at = |block: &[[u32; 2]], at: usize| block.get(at).map_or(TOP, |&[target, _]| target);
    for block in phase.blocks(crossings) {
        let block = block?;
        for (at, &[target, _]) in block.iter().enumerate() {
            prefetch(places, target_at(block, at + LOOKAHEAD));
            places[target as usize] += 1;
        }
    }
    places.iter_mut().fold(0, |start, place| start + std::mem::replace(place, start));
    for block in phase.blocks(crossings) {
        let block = block?;
        for (at, &[target, source]) in block.iter().enumerate() {
            prefetch(places, target_at(block, at + 2 * LOOKAHEAD));
            prefetch(&sources, places[target_at(block, at + LOOKAHEAD) as usize]);
            let place = &mut places[target as usize];
            sources[*place as usize] = source;
            *place += 1;
        }
    }
    Ok(sources)
}

/// A shortcut up the search tree.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct Shortcut {
    ancestor: u32,
    /// The lowest semidominator on the way, not counting the ancestor's.
    lowest: u32,
}

/// Going down the ranks, each entry of `ends` is replaced by the semidominator.
fn semidominators(
    store: &Store,
    parents: &[u32],
    ends: &mut [u32],
    sources: FlatMut<u32>,
    shortcuts: &mut [Shortcut],
) -> Result<()> {
    let phase = store.monitor().phase("Finding dominators", parents.len() as u64);
    shortcuts
        .par_iter_mut()
        .zip(parents)
        .for_each(|(shortcut, &parent)| *shortcut = Shortcut { ancestor: parent, lowest: parent });
    let mut way = Stack::new(store, parents.len())?;
    for rank in (1..parents.len()).rev() {
        phase.pass(rank)?;
        let mut semi = parents[rank];
        for at in (ends[rank - 1] as usize..ends[rank] as usize).rev() {
            prefetch(shortcuts, sources[at.saturating_sub(2 * LOOKAHEAD)]);
            prefetch(shortcuts, shortcuts[sources[at.saturating_sub(LOOKAHEAD)] as usize].ancestor);
            let source = sources[at];
            let is_later = source as usize > rank;
            semi = semi.min(if is_later { lowest_above(shortcuts, &mut way, source, rank as u32) } else { source });
            shortcuts[rank].lowest = semi;
        }
        ends[rank] = semi;
    }
    Ok(())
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

/// Replaces each semidominator with the dominator. Mostly both are the parent, and there is nothing to do.
fn settle(store: &Store, parents: &[u32], semis: &mut [u32]) -> Result<()> {
    let phase = store.monitor().phase("Building the dominator tree", parents.len() as u64);
    let (mut chain, mut way) = (Chain::new(store, parents.len())?, Stack::new(store, parents.len())?);
    for rank in 1..parents.len() {
        phase.pass(rank)?;
        if semis[rank] == parents[rank] {
            continue;
        }
        let mut ancestor = rank as u32;
        while chain.retreat_to(ancestor) != ancestor {
            way.push(ancestor);
            ancestor = parents[ancestor as usize];
        }
        while let Some(below) = way.pop() {
            semis[below as usize] = chain.advance(below, semis[below as usize]);
        }
    }
    Ok(())
}

/// The dominators of one object, as that moves about the search tree. Climbing from dominator to dominator would be
/// quadratic on a deep list, so they are kept in an array and bisected.
struct Chain {
    /// From the top down to the object itself, which is at `depth`.
    ranks: FlatMut<u32>,
    depth: usize,
    /// For each ancestor in the search tree: its parent's depth, and what it displaced.
    undo: Stack<[u32; 2]>,
}

impl Chain {
    fn new(store: &Store, count: usize) -> Result<Self> {
        Ok(Self { ranks: store.zeroed(count)?, depth: 0, undo: Stack::new(store, count)? })
    }

    /// Moves up to the first object that is not beyond `rank`, and returns that.
    #[inline(always)]
    fn retreat_to(&mut self, rank: u32) -> u32 {
        while self.ranks[self.depth] > rank
            && let Some([outer, displaced]) = self.undo.pop()
        {
            self.ranks[self.depth] = displaced;
            self.depth = outer as usize;
        }
        self.ranks[self.depth]
    }

    /// Moves to a child, and returns its dominator: the last of the chain that is not beyond its semidominator.
    #[inline(always)]
    fn advance(&mut self, child: u32, semi: u32) -> u32 {
        let above = &self.ranks[..=self.depth];
        let place = if semi == above[self.depth] { above.len() } else { above.partition_point(|&rank| rank <= semi) };
        self.undo.push([self.depth as u32, std::mem::replace(&mut self.ranks[place], child)]);
        self.depth = place;
        self.ranks[place - 1]
    }
}
