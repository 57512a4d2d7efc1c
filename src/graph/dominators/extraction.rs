//! Copies the core into a graph of its own, with its nodes numbered anew.
//!
//! The search mostly waits for memory. In the copy, the nodes that belong together share a cache line or two.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use super::depth_first::{self, Search, SearchedEdges};
use super::peeling::Peeling;
use super::{Edges, Start};
use crate::error::Result;
use crate::graph::links::{LAST, LinkView, NO_ROW};
use crate::graph::scratch::{BLOCK, Marks, Ranked};
use crate::index::{FlatMut, Store};

/// The core after its search. A node's number in the core is its position in `members`.
pub(super) struct Core {
    pub members: FlatMut<u32>,
    pub search: Search,
    /// The preorder number of each member that the search reached.
    pub preorders: FlatMut<u32>,
    ranked: Ranked,
}

impl Core {
    pub fn search(store: &Store, links: LinkView, start: &Start, peeling: &Peeling) -> Result<(Self, SearchedEdges)> {
        let ranked = Marks::of(store, links.starts.len(), |node| !peeling.turn(node).is_peeled())?.ranked(store)?;
        let members = ranked.members(store)?;
        let Edges { mut starts, entries } = copy(store, links, start, &ranked, &members)?;
        let renumbered = |nodes: &[u32]| Vec::from_iter(nodes.iter().map(|&node| ranked.rank(node)));
        let (roots, class_held) = (&renumbered(start.roots), &renumbered(start.class_held));
        let among = |parts: &Marks| Marks::of(store, members.len(), |member| parts.contains(members[member as usize]));
        let parts_of_classes = start.parts_of_classes.as_ref().map(among).transpose()?;
        let start = Start { class_held, parts_of_classes, ..Start::plain(roots) };
        let (search, edges) = depth_first::search(store, &mut starts, &entries, &start)?;
        Ok((Self { members, search, preorders: starts, ranked }, edges))
    }

    /// The node must be a member that the search reached.
    #[inline]
    pub fn preorder(&self, node: u32) -> u32 {
        self.preorders[self.ranked.rank(node) as usize]
    }

    /// The node of each of so many preorder numbers.
    pub fn nodes(&self, store: &Store, count: usize) -> Result<FlatMut<u32>> {
        let mut nodes = store.zeroed::<u32>(count)?;
        let shared = nodes.shared();
        let note = |member: u32, preorder: usize| shared[preorder].store(self.members[member as usize], Relaxed);
        self.search.for_each_node(&self.preorders, note);
        Ok(nodes)
    }
}

fn copy(store: &Store, links: LinkView, start: &Start, ranked: &Ranked, members: &[u32]) -> Result<Edges> {
    let phase = store.monitor().phase(super::EXTRACTING, members.len() as u64);
    let (mut starts, mut entries) = (store.zeroed::<u32>(members.len())?, store.zeroed::<u32>(links.entries.len())?);
    let (shared, used) = (entries.shared(), AtomicUsize::new(NO_ROW as usize + 1));
    starts.par_chunks_mut(BLOCK).zip(members.par_chunks(BLOCK)).try_for_each(|(starts, members)| {
        // The first entry is none, so that no row starts at `NO_ROW`.
        let mut rows = vec![0];
        for (nth, (row_start, &node)) in starts.iter_mut().zip(members).enumerate() {
            links.prefetch(&members[nth..]);
            let first = rows.len();
            let targets = start.targets(links.row(node)).filter(|&target| ranked.contains(target));
            rows.extend(targets.map(|target| ranked.rank(target)));
            if let Some(last) = rows[first..].last_mut() {
                *last |= LAST;
                *row_start = first as u32;
            }
        }
        let base = used.fetch_add(rows.len() - 1, Relaxed);
        shared[base..].iter().zip(&rows[1..]).for_each(|(slot, &entry)| slot.store(entry, Relaxed));
        starts.iter_mut().for_each(|start| *start += if *start == NO_ROW { 0 } else { base as u32 - 1 });
        phase.advance(members.len() as u64)
    })?;
    entries.truncate(used.into_inner());
    Ok(Edges { starts, entries: entries.into() })
}
