//! The dominators of the late objects: those that no strong path from a known root reaches.
//!
//! No reference from a late object to a strong one counts, so the strong objects get their dominators without them.
//! The late ones then get theirs in a graph of their own, in which the tree above them stands in for the strong
//! objects. Most heaps have few late objects, so strengths cost no second traversal of the whole.

use rayon::prelude::*;

use super::depth_first::{self, Start, VIRTUAL_ROOT};
use super::dominators::{self, PreorderTree};
use super::levels::Level;
use super::links::{LAST, LinkView, NO_ROW, Row};
use super::scratch::{Marks, Stack};
use super::{Graph, breadth_first};
use crate::error::Result;
use crate::index::{FlatMut, Store};

const BLOCK: usize = 1 << 16;

/// An object's node in the small graph is its position in `objects`. Until `attach`, that node is kept in the place of
/// its preorder number.
pub(super) struct Late {
    objects: Stack<u32>,
    /// The references among late objects that count, as nodes, in the order of their sources.
    edges: Stack<[u32; 2]>,
    /// The references to late objects that count, as the preorder number of a strong source and a node.
    entrances: Stack<[u32; 2]>,
}

impl Graph<'_> {
    /// Goes on where the search stopped. It also returns each object's level, and clears garbage from `preorders`.
    pub(super) fn find_late(&self, search: &mut depth_first::Search, entries: &[u32]) -> Result<(Late, FlatMut<u8>)> {
        let (store, depth_first::Search { preorders, seen, referents, .. }) = (self.store(), search);
        let mut levels = store.zeroed::<u8>(preorders.len())?;
        levels.par_chunks_mut(BLOCK).enumerate().for_each(|(block, levels)| {
            for (object, level) in ((block * BLOCK) as u32..).zip(levels) {
                *level = if seen.contains(object) { Level::STRONG.0 } else { Level::UNREACHED.0 };
            }
        });
        let mut flood = breadth_first::Search::new(self, LinkView { starts: preorders, entries }, levels)?;
        referents.items().iter().for_each(|referent| flood.enter(referent.target, referent.level()));
        flood.run([(Level::UNKNOWN, &self.root_set()?.unknown[..])], "Following weak references")?;
        let breadth_first::Search { levels, queue: objects, .. } = flood;
        preorders.par_chunks_mut(BLOCK).zip(levels.par_chunks(BLOCK)).for_each(|(preorders, levels)| {
            for (preorder, &level) in preorders.iter_mut().zip(levels) {
                *preorder = if Level(level) == Level::UNREACHED { VIRTUAL_ROOT } else { *preorder };
            }
        });

        let mut starts = store.zeroed::<u32>(objects.len())?;
        for ((node, &object), start) in (0..).zip(objects.items()).zip(starts.iter_mut()) {
            *start = std::mem::replace(&mut preorders[object as usize], node);
        }
        let level = |object: u32| Level(levels[object as usize]);
        let mut edges = Stack::new(store, starts.iter().map(|&at| Row { entries, at }.count()).sum())?;
        for ((node, &object), &at) in (0..).zip(objects.items()).zip(starts.iter()) {
            self.heap().monitor().check_at(node as usize)?;
            let row =
                Row { entries, at }.filter(|&(target, strength)| level(object).through(strength) <= level(target));
            row.for_each(|(target, _)| edges.push([node, preorders[target as usize]]));
        }
        let mut entrances = Stack::new(store, referents.len())?;
        for referent in referents.items().iter().filter(|referent| referent.level() == level(referent.target)) {
            entrances.push([referent.source_preorder, preorders[referent.target as usize]]);
        }
        Ok((Late { objects, edges, entrances }, levels))
    }
}

impl Late {
    pub fn count(&self) -> usize {
        self.objects.len()
    }

    /// Gives the late objects the last preorder numbers of the tree, and their dominators.
    pub fn attach(self, store: &Store, tree: &mut PreorderTree, unknown_roots: &[u32]) -> Result<()> {
        let late = self.count();
        let above = self.nodes_above(store, &tree.dominators)?;
        let above = above.items();
        let node_of = |preorder: u32| (late + above.partition_point(|&other| other < preorder)) as u32;
        let mut roots = Stack::new(store, above.len() + unknown_roots.len())?;
        let mut upper_edges = Stack::new(store, above.len() + self.entrances.len())?;
        for (node, &preorder) in (late as u32..).zip(above) {
            match tree.dominators[preorder as usize] {
                VIRTUAL_ROOT => roots.push(node),
                dominator => upper_edges.push([node_of(dominator), node]),
            }
        }
        unknown_roots.iter().for_each(|&root| roots.push(tree.preorders[root as usize]));
        self.entrances.items().iter().for_each(|&[preorder, node]| upper_edges.push([node_of(preorder), node]));
        upper_edges.items_mut().par_sort_unstable();

        let (starts, entries) = rows(store, late + above.len(), [self.edges.items(), upper_edges.items()])?;
        let search = depth_first::search(store, starts, &entries, &Start::plain(roots.items()))?;
        let small = dominators::solve(store, search, entries, 0)?;

        // Each entry holds a node of the small graph at first, and then that node's preorder number in the whole tree.
        let mut places = store.zeroed::<u32>(small.dominators.len())?;
        (0..).zip(small.preorders.iter()).for_each(|(node, &preorder)| places[preorder as usize] = node);
        let mut next_preorder = tree.dominators.len() - late;
        for (preorder, &dominator) in small.dominators.iter().enumerate().skip(1) {
            let node = places[preorder] as usize;
            let Some(&object) = self.objects.items().get(node) else {
                places[preorder] = above[node - late];
                continue;
            };
            places[preorder] = next_preorder as u32;
            tree.preorders[object as usize] = next_preorder as u32;
            tree.dominators[next_preorder] = places[dominator as usize];
            next_preorder += 1;
        }
        Ok(())
    }

    /// The sources of the entrances and all their dominators, in order.
    fn nodes_above(&self, store: &Store, dominators: &[u32]) -> Result<Stack<u32>> {
        let (mut found, mut preorders) = (Marks::new(store, dominators.len())?, Stack::new(store, dominators.len())?);
        for &[mut preorder, _] in self.entrances.items() {
            while preorder != VIRTUAL_ROOT && found.insert(preorder) {
                preorders.push(preorder);
                preorder = dominators[preorder as usize];
            }
        }
        preorders.items_mut().par_sort_unstable();
        Ok(preorders)
    }
}

/// Turns lists of edges into compressed sparse rows: starts and entries. The edges of one source must be adjacent.
pub(super) fn rows(store: &Store, nodes: usize, edges: [&[[u32; 2]]; 2]) -> Result<(FlatMut<u32>, FlatMut<u32>)> {
    let mut at = NO_ROW as usize + 1;
    let (mut starts, mut entries) = (store.zeroed(nodes)?, store.zeroed(at + edges[0].len() + edges[1].len())?);
    for row in edges.into_iter().flat_map(|edges| edges.chunk_by(|one, other| one[0] == other[0])) {
        starts[row[0][0] as usize] = at as u32;
        entries[at..].iter_mut().zip(row).for_each(|(entry, &[_, target])| *entry = target);
        at += row.len();
        entries[at - 1] |= LAST;
    }
    Ok((starts, entries))
}
