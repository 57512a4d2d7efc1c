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
//! The edge from a node's parent needs no list, so only the non-tree edges are reversed, and in a heap those are the
//! minority. Path compression and bisection bound the time by O(m log n).

use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use super::Dominator;
use super::depth_first::{Search, SearchedEdges, VIRTUAL_ROOT};
use crate::error::Result;
use crate::graph::grouping::group_pairs;
use crate::graph::scratch::{BLOCK, Stack};
use crate::index::{FlatMut, Store, prefetch};

/// Memory is prefetched for the edge that is this far ahead.
const LOOKAHEAD: usize = 24;

/// Each array has an entry for each preorder number.
pub(super) struct CoreTree {
    /// The number of the node in the whole graph.
    pub nodes: FlatMut<u32>,
    /// The preorder number of the immediate dominator, which is always lower than the node's.
    pub dominators: FlatMut<u32>,
    /// The link-eval forest is done with, and is there to be recycled: fresh pages cost more than most work on them.
    pub forest: FlatMut<Link>,
}

impl CoreTree {
    /// `spare` is an array to recycle.
    pub fn new(
        store: &Store,
        SearchedEdges { parents, non_tree }: SearchedEdges,
        spare: Option<FlatMut<u32>>,
        search: &Search,
        preorders: &[u32],
    ) -> Result<Self> {
        let count = parents.len();
        let mut dominators = spare.map_or_else(|| store.zeroed(count), |spare| store.recycled(spare, count))?;
        let predecessors = group_pairs(store, non_tree.items(), &mut dominators, "Reversing references")?;
        drop(non_tree);
        let mut forest = store.zeroed::<Link>(count)?;
        semidominators(store, &parents, &mut dominators, predecessors, &mut forest)?;
        immediate_dominators(store, &parents, &mut dominators)?;
        let mut nodes = parents;
        let shared = nodes.shared();
        preorders.par_chunks(BLOCK).enumerate().for_each(|(block, preorders)| {
            let block = (block * BLOCK) as u32..(block * BLOCK + preorders.len()) as u32;
            for node in search.core.within(block.clone()) {
                shared[preorders[(node - block.start) as usize] as usize].store(node, Relaxed);
            }
        });
        Ok(Self { nodes, dominators, forest })
    }

    /// A `Dominator` for each of `count` nodes. Only those of the core are filled in.
    pub fn by_node(&self, store: &Store, count: usize) -> Result<FlatMut<u32>> {
        Ok(self.fill_in(store.zeroed(count)?))
    }

    /// Like `by_node`, in the memory of the forest.
    pub fn into_by_node(mut self, store: &Store, count: usize) -> Result<FlatMut<u32>> {
        let mut by_node = store.recycled::<u32, _>(std::mem::replace(&mut self.forest, store.zeroed(0)?), count)?;
        by_node.par_chunks_mut(BLOCK).for_each(|dominators| dominators.fill(Dominator::UNREACHED.0));
        Ok(self.fill_in(by_node))
    }

    fn fill_in(&self, mut by_node: FlatMut<u32>) -> FlatMut<u32> {
        let shared = by_node.shared();
        self.nodes.par_iter().zip(&*self.dominators).skip(1).for_each(|(&node, &dominator)| {
            let dominator = match dominator {
                VIRTUAL_ROOT => Dominator::TOP,
                _ => Dominator::of(self.nodes[dominator as usize]),
            };
            shared[node as usize].store(dominator.0, Relaxed);
        });
        by_node
    }

    /// Gives each node a jump pointer (Myers, 1983), with which any climb takes O(log n) steps.
    pub fn ancestors(&mut self, store: &Store) -> Result<Ancestors<'_>> {
        let steps: &mut [[u32; 2]] = bytemuck::cast_slice_mut(&mut self.forest);
        // A jump of rank r goes up 2^r - 1 levels.
        let mut ranks = store.zeroed::<u8>(steps.len())?;
        let phase = store.monitor().phase("Linking ancestors", steps.len() as u64);
        steps[VIRTUAL_ROOT as usize] = [VIRTUAL_ROOT; 2];
        for (node, &dominator) in self.dominators.iter().enumerate().skip(1) {
            phase.pass(node)?;
            let (rank, jump) = (ranks[dominator as usize], steps[dominator as usize][1] as usize);
            let is_pair = rank == ranks[jump];
            ranks[node] = std::hint::select_unpredictable(is_pair, rank + 1, 1);
            steps[node] = [dominator, std::hint::select_unpredictable(is_pair, steps[jump][1], dominator)];
        }
        Ok(Ancestors { steps, nodes: &self.nodes })
    }
}

/// Finds common dominators in the core. It takes and gives preorder numbers.
#[derive(Clone, Copy)]
pub(super) struct Ancestors<'a> {
    /// The immediate dominator of each node, and one further up.
    steps: &'a [[u32; 2]],
    nodes: &'a [u32],
}

impl Ancestors<'_> {
    /// A node counts as its own dominator here. An ancestor is lower than its descendants, so the higher node climbs.
    #[inline]
    pub fn nearest_common(self, [one, other]: [u32; 2]) -> u32 {
        let (mut low, mut high) = (one.min(other), one.max(other));
        while high != low {
            let [dominator, jump] = self.steps[high as usize];
            let next = if jump >= low { jump } else { dominator };
            (low, high) = (low.min(next), low.max(next));
        }
        low
    }

    #[inline]
    pub fn node(self, preorder: u32) -> u32 {
        self.nodes[preorder as usize]
    }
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
