//! The depth-first search of the core: preorder numbers, the search tree, and the non-tree edges.
//!
//! A virtual root, with the preorder number 0, has an edge to each root. The reachable nodes are numbered from 1.

use rayon::prelude::*;

use super::Start;
use crate::error::Result;
use crate::graph::Strength;
use crate::graph::links::{LAST, NO_ROW, Row};
use crate::graph::scratch::{BLOCK, Marks, Stack};
use crate::index::{FlatMut, Pages, Store, prefetch};

pub(super) const VIRTUAL_ROOT: u32 = 0;
/// So many entries of four bytes fill a cache line.
const CACHE_LINE: u32 = 16;
const BATCH: usize = 256;
const ROWS_AHEAD: usize = 8;

pub(super) struct Search {
    /// The nodes that have a preorder number.
    pub reached: Marks,
    /// From this preorder number on, only class-held roots lead to the nodes.
    pub first_class_held: u32,
}

impl Search {
    /// Hands over each node that was reached with its preorder number, on all threads.
    #[inline]
    pub fn for_each_node(&self, preorders: &[u32], take: impl Fn(u32, usize) + Sync) {
        preorders.par_chunks(BLOCK).enumerate().for_each(|(block, preorders)| {
            for (node, &preorder) in ((block * BLOCK) as u32..).zip(preorders) {
                if self.reached.contains(node) {
                    take(node, preorder as usize);
                }
            }
        });
    }
}

/// The edges of the core, between preorder numbers.
pub(super) struct SearchedEdges {
    /// The parent of each node in the search tree.
    pub parents: FlatMut<u32>,
    /// The target and the source of each other edge.
    pub non_tree: Stack<[u32; 2]>,
}

/// `preorders` arrives with the start of each node's row. A start is read once, and the preorder number replaces it.
pub(super) fn search(
    store: &Store,
    preorders: &mut [u32],
    entries: &[u32],
    start: &Start,
) -> Result<(Search, SearchedEdges)> {
    let count = preorders.len();
    let mut parents = store.zeroed::<u32>(count + 1)?;
    let mut search = Search { reached: Marks::new(store, count)?, first_class_held: u32::MAX };
    let list = Stack::new(store, entries.len())?;
    let mut edges = NonTreeEdges { list, translated: 0, settled: Marks::new(store, count)?, spared: None };
    // The search keeps just one thread busy, so another gets its memory ready: no more than it is likely to use.
    let likely_edges = entries.len().saturating_sub(count).min(count / 3);
    let pages = [parents.pages(count), edges.list.pages(likely_edges)];
    let (last_preorder, ()) = rayon::join(
        || descend(store, preorders, entries, start, &mut parents, &mut edges, &mut search),
        || Pages::populate(&pages),
    );
    parents.truncate(last_preorder? as usize + 1);
    Ok((search, SearchedEdges { parents, non_tree: edges.list }))
}

/// Returns the last preorder number.
fn descend<'a>(
    store: &Store,
    preorders: &mut [u32],
    entries: &[u32],
    start: &'a Start,
    parents: &mut [u32],
    non_tree_edges: &mut NonTreeEdges<'a>,
    Search { reached: seen, first_class_held }: &mut Search,
) -> Result<u32> {
    let phase = store.monitor().phase(super::SEARCHING, parents.len() as u64);
    // Each entry is a preorder number and a place in its row. Written as two words, it would be slow to read as one.
    let mut unfinished = Stack::<u64>::new(store, parents.len())?;
    for root in start.all_roots() {
        seen.insert(root);
        non_tree_edges.settled.insert(root);
    }
    let mut last_preorder = VIRTUAL_ROOT;
    for (nth, root) in start.all_roots().enumerate() {
        last_preorder += 1;
        if nth == start.roots.len() {
            *first_class_held = last_preorder;
            non_tree_edges.spared = start.parts_of_classes.as_ref().map(|parts| (parts, last_preorder));
        }
        phase.pass(last_preorder as usize)?;
        let (root_preorder, mut preorder) = (last_preorder, last_preorder);
        let mut row = Row { entries, at: std::mem::replace(&mut preorders[root as usize], preorder) };
        loop {
            let Some((target, strength)) = row.next() else {
                let Some(resumed) = unfinished.pop() else { break };
                (preorder, row.at) = ((resumed >> 32) as u32, resumed as u32);
                // On the way back up a long path, the rows have left the cache.
                let below = unfinished.items().get(unfinished.len().wrapping_sub(ROWS_AHEAD));
                below.into_iter().for_each(|&below| prefetch(entries, below as u32));
                prefetch_siblings(&row, preorders, seen);
                continue;
            };
            if strength != Strength::Strong && !start.follows_weak {
                continue;
            }
            // `insert` alone would write to the marks for every edge.
            if !seen.contains(target) {
                seen.insert(target);
                last_preorder += 1;
                phase.pass(last_preorder as usize)?;
                parents[last_preorder as usize] = preorder;
                let first = std::mem::replace(&mut preorders[target as usize], last_preorder);
                if first == NO_ROW {
                    continue;
                }
                unfinished.push_if(row.at != NO_ROW, u64::from(preorder) << 32 | u64::from(row.at));
                (preorder, row.at) = (last_preorder, first);
                // Objects that refer to each other mostly lie close together.
                prefetch(entries, row.at.wrapping_add(CACHE_LINE));
                prefetch(preorders, target + CACHE_LINE);
            } else {
                non_tree_edges.add(target, preorder, preorders, root_preorder);
            }
        }
        non_tree_edges.translate_targets(preorders, root_preorder);
    }
    Ok(last_preorder)
}

/// The elements of a long array may lie anywhere, each with what it holds beside it. Fetching one takes three steps
/// that wait for each other: its start, its row, and the starts of its targets. Each step is for a sooner element.
#[inline(always)]
fn prefetch_siblings(row: &Row, starts: &[u32], seen: &Marks) {
    let Some(&[_, soon, _, later, _, _, _, last]) = row.distant() else { return };
    (0..3).for_each(|line| prefetch(starts, last + line * CACHE_LINE));
    seen.prefetch(last);
    if let Some(&start) = starts.get(later as usize) {
        (0..4).for_each(|line| prefetch(row.entries, start.wrapping_add(line * CACHE_LINE)));
    }
    let rows = starts.get(soon as usize).and_then(|&start| row.entries.get(start as usize..)?.first_chunk::<16>());
    rows.into_iter().flatten().for_each(|entry| prefetch(starts, entry & !LAST));
}

/// Collects the non-tree edges. The preorder numbers of their targets are fetched in batches, so that the search does
/// not wait for memory.
///
/// Many edges need not be kept. An edge into the tree of an earlier root shows that two roots reach its target by paths
/// with no other object in common. The target's semidominator is then the virtual root, and none is lower. So that
/// edge is kept as one from the virtual root, and later edges to the same target are dropped, as are edges to roots.
struct NonTreeEdges<'a> {
    list: Stack<[u32; 2]>,
    /// From this position on, the targets in the list are still object numbers.
    translated: usize,
    /// The nodes to which further edges change nothing: those that only the virtual root dominates.
    settled: Marks,
    /// References to these objects do not count, if their preorder number is below this one.
    spared: Option<(&'a Marks, u32)>,
}

impl NonTreeEdges<'_> {
    #[inline(always)]
    fn add(&mut self, target: u32, source_preorder: u32, preorders: &[u32], root_preorder: u32) {
        self.list.push([target, source_preorder]);
        if self.list.items().len() - self.translated == BATCH {
            self.translate_targets(preorders, root_preorder);
        }
    }

    #[inline(never)]
    fn translate_targets(&mut self, preorders: &[u32], root_preorder: u32) {
        let batch = &mut self.list.items_mut()[self.translated..];
        for &[target, _] in &*batch {
            prefetch(preorders, target);
            self.settled.prefetch(target);
        }
        let mut kept = 0;
        for at in 0..batch.len() {
            let [target, source_preorder] = batch[at];
            let target_preorder = preorders[target as usize];
            let is_spared = self.spared.is_some_and(|(spared, end)| target_preorder < end && spared.contains(target));
            let is_wanted = !self.settled.contains(target) & !is_spared;
            let has_two_roots = target_preorder < root_preorder;
            if is_wanted & has_two_roots {
                self.settled.insert(target);
            }
            batch[kept] = [target_preorder, if has_two_roots { VIRTUAL_ROOT } else { source_preorder }];
            kept += usize::from(is_wanted);
        }
        self.translated += kept;
        self.list.truncate(self.translated);
    }
}
