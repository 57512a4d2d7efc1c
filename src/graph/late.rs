//! The dominators of the late objects: those that no strong path from a known root reaches.
//!
//! No reference from a late object to a strong one counts, so the strong objects get their dominators without them.
//! The late ones then get theirs in a graph of their own, in which the tree above them stands in for the strong
//! objects. Most heaps have few late objects, so strengths cost no second traversal of the whole.

use rayon::prelude::*;

use super::dominators::{self, Dominator, Edges, Leftovers, RetainedSizes, Solution, Start};
use super::levels::Level;
use super::links::{LAST, LinkView, NO_ROW, Referent, Row};
use super::scratch::{Marks, Stack};
use super::{Graph, breadth_first};
use crate::error::Result;
use crate::index::{Bytes, FlatMut, Store};

/// An object's node in the small graph is its position in `objects`.
pub(super) struct Late {
    objects: Stack<u32>,
    /// The references among late objects that count, as nodes, in the order of their sources.
    edges: Stack<[u32; 2]>,
    /// The references to late objects that count, as a strong object and a node.
    entrances: Stack<[u32; 2]>,
    /// The nodes of the roots that may be garbage.
    roots: Stack<u32>,
}

impl Graph<'_> {
    /// Goes on where the solver stopped. It also returns each object's level.
    pub(super) fn find_late(&self, leftovers: Leftovers, referents: &[Referent]) -> Result<(Late, FlatMut<u8>)> {
        const _: () = assert!(Level::STRONG.0 == 1 && Level::UNREACHED.0 == 0);
        let (store, Leftovers { starts, entries, reached }) = (self.store(), leftovers);
        let unknown = &self.root_set()?.unknown[..];
        let offered = |referent: &Referent| Level::STRONG.through(referent.strength());
        let mut crossing = Stack::new(store, referents.len())?;
        let is_reached = |object: u32| reached[object as usize] != 0;
        let leaving = referents.iter().filter(|referent| is_reached(referent.source) && !is_reached(referent.target));
        leaving.for_each(|&referent| crossing.push(referent));
        let mut flood = breadth_first::Search::new(self, LinkView { starts, entries }, reached)?;
        crossing.items().iter().for_each(|referent| flood.enter(referent.target, offered(referent)));
        flood.run([(Level::UNKNOWN, unknown)], "Following weak references")?;
        let breadth_first::Search { levels, queue: objects, .. } = flood;

        // A late object's node takes the place of its start.
        let (nodes, mut starts) = (starts, store.zeroed::<u32>(objects.len())?);
        for ((node, &object), start) in (0..).zip(objects.items()).zip(starts.iter_mut()) {
            *start = std::mem::replace(&mut nodes[object as usize], node);
        }
        let level = |object: u32| Level(levels[object as usize]);
        let mut edges = Stack::new(store, starts.iter().map(|&at| Row { entries, at }.count()).sum())?;
        for ((node, &object), &at) in (0..).zip(objects.items()).zip(starts.iter()) {
            self.heap().monitor().check_at(node as usize)?;
            let row =
                Row { entries, at }.filter(|&(target, strength)| level(object).through(strength) <= level(target));
            row.for_each(|(target, _)| edges.push([node, nodes[target as usize]]));
        }
        let mut entrances = Stack::new(store, crossing.len())?;
        for referent in crossing.items().iter().filter(|referent| offered(referent) == level(referent.target)) {
            entrances.push([referent.source, nodes[referent.target as usize]]);
        }
        let mut roots = Stack::new(store, unknown.len())?;
        unknown.iter().for_each(|&root| roots.push(nodes[root as usize]));
        Ok((Late { objects, edges, entrances, roots }, levels))
    }
}

impl Late {
    /// Adds the late objects to the solution for the strong ones, and returns the arrays of `Retention`.
    pub fn attach(
        self,
        store: &Store,
        strong: Solution,
        shallow_size: impl Fn(u32) -> u64 + Sync,
    ) -> Result<[Bytes; 3]> {
        let Solution { mut dominators, sizes } = strong;
        let (late, above) = (self.objects.len(), self.objects_above(store, &dominators)?);
        let node_of = |object: u32| (late + above.items().partition_point(|&other| other < object)) as u32;
        let mut roots = Stack::new(store, above.len() + self.roots.len())?;
        let mut upper_edges = Stack::new(store, above.len() + self.entrances.len())?;
        for (node, &object) in (late as u32..).zip(above.items()) {
            match Dominator(dominators[object as usize]).node() {
                None => roots.push(node),
                Some(dominator) => upper_edges.push([node_of(dominator), node]),
            }
        }
        self.roots.items().iter().for_each(|&root| roots.push(root));
        self.entrances.items().iter().for_each(|&[object, node]| upper_edges.push([node_of(object), node]));
        upper_edges.items_mut().par_sort_unstable();

        let edges = rows(store, late + above.len(), [self.edges.items(), upper_edges.items()])?;
        let objects = self.objects.items();
        let own_size = |node: u32| objects.get(node as usize).map_or(0, |&object| shallow_size(object));
        let (small, ()) = dominators::solve(store, edges, Start::plain(roots.items()), own_size, |_| Ok(()))?;
        let all = objects.iter().chain(above.items()).copied();
        let object_of = |node: usize| objects.get(node).copied().unwrap_or_else(|| above.items()[node - late]);
        for (&object, &dominator) in objects.iter().zip(small.dominators.iter()) {
            let dominator = Dominator(dominator).node().map(|node| Dominator::of(object_of(node as usize)));
            dominators[object as usize] = dominator.unwrap_or(Dominator::TOP).0;
        }
        // In the small graph, a strong object retains just the late ones below it.
        let small_sizes = RetainedSizes::new(small.sizes.freeze_with(store, std::iter::empty())?);
        let [capped, large] = sizes.freeze_with(store, all.zip((0..).map(|node| small_sizes.of(node))))?;
        Ok([dominators.freeze(), capped, large])
    }

    /// The sources of the entrances and all their dominators, in order.
    fn objects_above(&self, store: &Store, dominators: &[u32]) -> Result<Stack<u32>> {
        let (mut found, mut objects) = (Marks::new(store, dominators.len())?, Stack::new(store, dominators.len())?);
        for &[source, _] in self.entrances.items() {
            let chain = std::iter::successors(Some(source), |&object| Dominator(dominators[object as usize]).node());
            chain.take_while(|&object| found.insert(object)).for_each(|object| objects.push(object));
        }
        objects.items_mut().par_sort_unstable();
        Ok(objects)
    }
}

/// Turns lists of edges into compressed sparse rows. The edges of one source must be adjacent.
pub(super) fn rows(store: &Store, nodes: usize, edges: [&[[u32; 2]]; 2]) -> Result<Edges> {
    let mut at = NO_ROW as usize + 1;
    let (mut starts, mut entries) = (store.zeroed(nodes)?, store.zeroed::<u32>(at + edges[0].len() + edges[1].len())?);
    for row in edges.into_iter().flat_map(|edges| edges.chunk_by(|one, other| one[0] == other[0])) {
        starts[row[0][0] as usize] = at as u32;
        entries[at..].iter_mut().zip(row).for_each(|(entry, &[_, target])| *entry = target);
        at += row.len();
        entries[at - 1] |= LAST;
    }
    Ok(Edges { starts, entries: entries.into() })
}
