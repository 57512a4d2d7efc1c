//! The dominator tree, by the Semi-NCA algorithm.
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
//! The edge from a node's parent needs no list, so only the non-tree edges are reversed, and in a heap those are the
//! minority. Path compression and bisection bound the time by O(m log n).
//!
//! # The life of each buffer
//!
//! Fresh pages cost more than most of the work on them, so four buffers serve from the search to the retained sizes.
//!
//! | Stage | A: 4 bytes an object | B: 4 bytes an edge, then a node | C: 4 bytes a node | D: 8 bytes a node |
//! | --- | --- | --- | --- | --- |
//! | `links` | Starts of rows | Targets of edges | | |
//! | `depth_first` | Preorder numbers | The same | Parents | |
//! | [`group_by_target`] | The same | Ends of the rows of predecessors | The same | |
//! | [`semidominators`] | The same | Semidominators | The same | The link-eval forest |
//! | [`immediate_dominators`] | The same | Immediate dominators | The same | Idle |
//! | `retained`, summing | The same | The same | The object of each node | Retained sizes |
//! | `retained`, the result | Dominators, by object | Freed | Retained sizes, by object | Freed |
//!
//! The non-tree edges are freed once they are grouped, and the predecessors once the semidominators are known.

use rayon::prelude::*;

use super::depth_first::{Search, VIRTUAL_ROOT};
use super::scratch::Stack;
use crate::error::Result;
use crate::index::{FlatMut, Store, prefetch};

/// Memory is prefetched for the edge that is this far ahead.
const LOOKAHEAD: usize = 24;

pub(super) struct PreorderTree {
    /// The preorder number of each object, or `VIRTUAL_ROOT` if it is unreachable.
    pub preorders: FlatMut<u32>,
    /// The immediate dominator of each node, which is always lower than the node.
    pub dominators: FlatMut<u32>,
    /// Buffer C, which is done with, for the next stage to recycle.
    pub parents: FlatMut<u32>,
    /// Buffer D, which is also there to be recycled.
    pub forest: FlatMut<Link>,
}

/// `entries` are the edges that were searched. The result has room for `later` more nodes at its end.
pub(super) fn solve(store: &Store, search: Search, entries: FlatMut<u32>, later: usize) -> Result<PreorderTree> {
    let Search { preorders, parents, non_tree_edges, .. } = search;
    let mut dominators = store.recycled(entries, parents.len() + later)?;
    dominators.fill(0);
    let semis = &mut dominators[..parents.len()];
    let predecessors = group_by_target(store, non_tree_edges, semis)?;
    let mut forest = store.zeroed::<Link>(parents.len() + later)?;
    semidominators(store, &parents, semis, predecessors, &mut forest)?;
    immediate_dominators(store, &parents, semis)?;
    Ok(PreorderTree { preorders, dominators, parents, forest })
}

/// Reverses the edges by a counting sort, into compressed sparse rows of predecessors, which it returns.
/// `ends` starts as zeros, and gets the end of each target's row.
fn group_by_target(store: &Store, edges: Stack<[u32; 2]>, ends: &mut [u32]) -> Result<FlatMut<u32>> {
    let edges = edges.items();
    let phase = store.monitor().phase("Reversing references", 2 * edges.len() as u64);
    let mut predecessors = store.zeroed::<u32>(edges.len())?;
    let target_at = |block: &[[u32; 2]], at: usize| block.get(at).map_or(VIRTUAL_ROOT, |&[target, _]| target);
    for block in phase.blocks(edges) {
        let block = block?;
        for (at, &[target, _]) in block.iter().enumerate() {
            prefetch(ends, target_at(block, at + LOOKAHEAD));
            ends[target as usize] += 1;
        }
    }
    ends.iter_mut().fold(0, |start, place| start + std::mem::replace(place, start));
    for block in phase.blocks(edges) {
        let block = block?;
        for (at, &[target, source]) in block.iter().enumerate() {
            prefetch(ends, target_at(block, at + 2 * LOOKAHEAD));
            prefetch(&predecessors, ends[target_at(block, at + LOOKAHEAD) as usize]);
            let place = &mut ends[target as usize];
            predecessors[*place as usize] = source;
            *place += 1;
        }
    }
    Ok(predecessors)
}

/// A node's link in the link-eval forest. It starts at the parent, and path compression moves it up the search tree.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct Link {
    ancestor: u32,
    /// The lowest semidominator on the tree path from the node to the ancestor, not counting the ancestor's.
    lowest: u32,
}

/// Replaces each entry of `ends` with the node's semidominator. In descending order, an end is not needed after its row.
fn semidominators(
    store: &Store,
    parents: &[u32],
    ends: &mut [u32],
    predecessors: FlatMut<u32>,
    forest: &mut [Link],
) -> Result<()> {
    let phase = store.monitor().phase("Finding dominators", parents.len() as u64);
    forest.par_iter_mut().zip(parents).for_each(|(link, &parent)| *link = Link { ancestor: parent, lowest: parent });
    let mut path = Stack::new(store, parents.len())?;
    for node in (1..parents.len()).rev() {
        phase.pass(node)?;
        let mut semi = parents[node];
        for at in (ends[node - 1] as usize..ends[node] as usize).rev() {
            prefetch(forest, predecessors[at.saturating_sub(2 * LOOKAHEAD)]);
            prefetch(forest, forest[predecessors[at.saturating_sub(LOOKAHEAD)] as usize].ancestor);
            let source = predecessors[at];
            let is_later = source as usize > node;
            semi = semi.min(if is_later { eval(forest, &mut path, source, node as u32) } else { source });
            forest[node].lowest = semi;
        }
        ends[node] = semi;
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

/// Replaces each semidominator with the immediate dominator. Mostly both are the parent, and the node is skipped.
///
/// The chain catches up with skipped ancestors when a descendant needs them, and takes each node in at most once.
fn immediate_dominators(store: &Store, parents: &[u32], semis: &mut [u32]) -> Result<()> {
    let phase = store.monitor().phase("Building the dominator tree", parents.len() as u64);
    let (mut chain, mut path) = (DominatorChain::new(store, parents.len())?, Stack::new(store, parents.len())?);
    for node in 1..parents.len() {
        phase.pass(node)?;
        if semis[node] == parents[node] {
            continue;
        }
        let mut ancestor = node as u32;
        while chain.retreat_to(ancestor) != ancestor {
            path.push(ancestor);
            ancestor = parents[ancestor as usize];
        }
        while let Some(below) = path.pop() {
            semis[below as usize] = chain.advance(below, semis[below as usize]);
        }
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

#[cfg(test)]
mod tests;
