//! The dominator tree of the core, by the Semi-NCA algorithm.
//!
//! The algorithm is from Loukas Georgiadis, *Linear-Time Algorithms for Dominators and Related Problems* (Princeton,
//! 2005). It takes its semidominators from Lengauer and Tarjan (1979). A node is named by its preorder number in the
//! depth-first search, so an ancestor is always lower than its descendants.
//!
//! The **semidominator** of `w` is the lowest node with a path to `w` whose inner nodes are all higher than `w`.
//! The **immediate dominator** of `w` is the nearest common ancestor, in the dominator tree, of its parent and its
//! semidominator: the last of the parent's dominators, the parent included, that is not higher than the semidominator.
//!
//! | Step | Order | Invariant on reaching `w` |
//! | --- | --- | --- |
//! | [`semidominators`] | Descending | Each higher node has its semidominator, and is linked to an ancestor |
//! | [`immediate_dominators`] | Ascending | Each lower node has its immediate dominator |
//!
//! The edge from a node's parent needs no list, so only the non-tree edges are reversed. Their targets are the
//! **joins**, and any other node's semidominator and immediate dominator is its parent. In a heap most nodes are no
//! joins, and both steps skip them. Path compression and bisection bound the time by O(m log n).

use rayon::prelude::*;

use super::depth_first::SearchedEdges;
use crate::error::Result;
use crate::graph::grouping::{Pair, group_pairs};
use crate::graph::scratch::{BLOCK, Marks, Stack};
use crate::index::{FlatMut, Store, prefetch};

/// Memory is prefetched for the edge that is this far ahead.
const LOOKAHEAD: usize = 24;

pub(super) struct CoreTree {
    /// For each preorder number, that of the immediate dominator, which is always lower.
    pub dominators: FlatMut<u32>,
    /// The link-eval forest is done with, and is there to be recycled: fresh pages cost more than most work on them.
    pub spare: FlatMut<u32>,
}

impl CoreTree {
    /// The tree's spare array has `room` entries beyond one for each of its nodes, or more.
    pub fn new(store: &Store, edges: SearchedEdges, room: usize) -> Result<Self> {
        let SearchedEdges { mut parents, mut non_tree } = edges;
        let count = parents.len();
        let joins = number_joins(store, non_tree.items_mut(), count)?;
        let (mut semis, mut predecessors) = (store.zeroed::<u32>(joins.len())?, store.zeroed::<u32>(non_tree.len())?);
        group_pairs(store, non_tree.items(), semis.shared(), predecessors.shared(), super::REVERSING)?;
        let mut spare = store.recycled::<u32, _>(non_tree.into_array(), count + count.max(room))?;
        let forest = bytemuck::cast_slice_mut(&mut spare[..2 * count]);
        semidominators(store, &parents, &joins, &mut semis, predecessors, forest)?;
        immediate_dominators(store, &mut parents, &joins, &semis)?;
        Ok(Self { dominators: parents, spare })
    }
}

/// Returns the joins in order. In each edge, the target gives way to its position among them.
fn number_joins(store: &Store, edges: &mut [Pair], count: usize) -> Result<FlatMut<u32>> {
    let ranked = Marks::of_members(store, count, edges.par_iter().map(|&[target, _]| target))?.ranked(store)?;
    edges.par_iter_mut().with_min_len(BLOCK).for_each(|[target, _]| *target = ranked.rank(*target));
    ranked.members(store)
}

/// A node's link in the link-eval forest. It starts at the parent, and path compression moves it up the search tree.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Link {
    ancestor: u32,
    /// The lowest semidominator on the tree path from the node to the ancestor, not counting the ancestor's.
    lowest: u32,
}

/// Replaces the end of each join's row with its semidominator. In descending order, no end is needed after its row.
fn semidominators(
    store: &Store,
    parents: &[u32],
    joins: &[u32],
    ends: &mut [u32],
    predecessors: FlatMut<u32>,
    forest: &mut [Link],
) -> Result<()> {
    let phase = store.monitor().phase(super::COMPRESSING, joins.len() as u64);
    forest.par_iter_mut().zip(parents).for_each(|(link, &parent)| *link = Link { ancestor: parent, lowest: parent });
    let mut path = Stack::new(store, parents.len())?;
    for (nth, &join) in joins.iter().enumerate().rev() {
        phase.pass(nth)?;
        prefetch(forest, joins[nth.saturating_sub(LOOKAHEAD)]);
        let mut semi = forest[join as usize].lowest;
        for at in (nth.checked_sub(1).map_or(0, |before| ends[before]) as usize..ends[nth] as usize).rev() {
            prefetch(forest, predecessors[at.saturating_sub(2 * LOOKAHEAD)]);
            prefetch(forest, forest[predecessors[at.saturating_sub(LOOKAHEAD)] as usize].ancestor);
            let source = predecessors[at];
            semi = semi.min(if source > join { eval(forest, &mut path, source, join) } else { source });
        }
        (forest[join as usize].lowest, ends[nth]) = (semi, semi);
    }
    Ok(())
}

/// The lowest semidominator among `start` and its ancestors that are higher than `limit`. It compresses that path.
///
/// Exactly the nodes higher than `limit` count as linked, so linking a node takes no work.
#[inline(always)]
fn eval(forest: &mut [Link], path: &mut Stack<u32>, start: u32, limit: u32) -> u32 {
    let (mut at, mut link) = (start, forest[start as usize]);
    while link.ancestor > limit {
        path.push(at);
        at = link.ancestor;
        link = forest[at as usize];
    }
    while let Some(below) = path.pop() {
        link.lowest = link.lowest.min(forest[below as usize].lowest);
        forest[below as usize] = link;
    }
    link.lowest
}

/// Replaces each parent with the immediate dominator. Where the semidominator is the parent, so is that.
///
/// The chain catches up with skipped ancestors when a descendant needs them, and takes each node in at most once. So
/// the way up ends at or below the last node that was changed, and meets only true parents.
fn immediate_dominators(store: &Store, parents: &mut [u32], joins: &[u32], semis: &[u32]) -> Result<()> {
    let phase = store.monitor().phase(super::CLIMBING, joins.len() as u64);
    let (mut chain, mut path) = (DominatorChain::new(store, parents.len())?, Stack::new(store, parents.len())?);
    for (nth, (&join, &semi)) in joins.iter().zip(semis).enumerate() {
        phase.pass(nth)?;
        let mut ancestor = parents[join as usize];
        if semi == ancestor {
            continue;
        }
        while chain.retreat_to(ancestor) != ancestor {
            path.push(ancestor);
            ancestor = parents[ancestor as usize];
        }
        while let Some(below) = path.pop() {
            chain.advance(below, std::mem::replace(&mut ancestor, below));
        }
        parents[join as usize] = chain.advance(join, semi);
    }
    Ok(())
}

/// The dominators of a current node, which moves about the search tree in preorder.
///
/// Semi-NCA as published climbs from dominator to dominator, which is quadratic on a deep list. Here they are in an
/// ascending array, which is bisected. A child's dominators are a prefix of its parent's, and then the child. So moving
/// down overwrites one entry, and moving up restores it.
struct DominatorChain {
    /// The dominators, from the virtual root down to the current node, which is at `depth`.
    nodes: FlatMut<u32>,
    depth: usize,
    /// For each ancestor in the search tree: its parent's depth, and what it displaced.
    undo: Stack<[u32; 2]>,
}

impl DominatorChain {
    fn new(store: &Store, count: usize) -> Result<Self> {
        Ok(Self { nodes: store.zeroed(count)?, depth: 0, undo: Stack::new(store, count)? })
    }

    /// Moves up to the first ancestor that is not higher than `node`, and returns that.
    #[inline(always)]
    fn retreat_to(&mut self, node: u32) -> u32 {
        while self.nodes[self.depth] > node
            && let Some([outer, displaced]) = self.undo.pop()
        {
            self.nodes[self.depth] = displaced;
            self.depth = outer as usize;
        }
        self.nodes[self.depth]
    }

    /// Moves to a child, and returns its dominator: the last of the chain that is not higher than `semi`.
    #[inline(always)]
    fn advance(&mut self, child: u32, semi: u32) -> u32 {
        let above = &self.nodes[..=self.depth];
        let place = if semi == above[self.depth] { above.len() } else { above.partition_point(|&node| node <= semi) };
        self.undo.push([self.depth as u32, std::mem::replace(&mut self.nodes[place], child)]);
        self.depth = place;
        self.nodes[place - 1]
    }
}
