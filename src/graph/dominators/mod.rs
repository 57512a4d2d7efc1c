//! The dominator solver: edges and sizes in; a dominator and a retained size for each node out.
//!
//! Most of a heap is strings, arrays and small trees that lead to no cycle. They change no other node's dominator, so
//! only the rest, the *core*, needs the steps that cannot be shared among threads. Setting them apart is more work in
//! all, so with few threads and enough memory the whole graph is the core. The result is the same either way.
//!
//! | Step | Nodes | Threads |
//! | --- | --- | --- |
//! | [`shortcuts`] finds nodes that are as good as roots | A few | One |
//! | [`peeling`] finds the nodes that lead to no cycle | All | All |
//! | [`extraction`] copies the core into a small graph | The core | All |
//! | [`depth_first`] numbers the core, and [`semi_nca`] finds its dominators | The core | One |
//! | [`attaching`] hangs each peeled node under the nearest common dominator of its referrers | Peeled | All |
//! | [`sums`] adds each node's size to its dominator's | All | All, and one for the core |

mod ancestors;
mod attaching;
mod depth_first;
mod extraction;
mod peeling;
mod semi_nca;
mod shortcuts;
mod sums;

use rayon::prelude::*;

pub(super) use self::sums::{RetainedSizes, SizesMut};
use self::{depth_first::VIRTUAL_ROOT, extraction::Core, peeling::Peeling, semi_nca::CoreTree};
use super::links::LinkView;
use super::scratch::{BLOCK, Marks};
use crate::error::Result;
use crate::index::{Flat, FlatMut, Store};

const PEELING: &str = "Peeling the graph";
const EXTRACTING: &str = "Copying the core of the graph";
const SEARCHING: &str = "Following references";
const REVERSING: &str = "Reversing references";
const COMPRESSING: &str = "Finding semidominators";
const CLIMBING: &str = "Building the dominator tree";
const LINKING: &str = "Linking ancestors";
const ATTACHING: &str = "Attaching peeled objects";
const SUMMING: &str = "Summing retained sizes";

/// The solver's phases in order, with their usual shares of its time.
pub(super) fn stages(store: &Store) -> &'static [(&'static str, u32)] {
    match peeling::is_worthwhile(store) {
        false => &[(SEARCHING, 40), (REVERSING, 8), (COMPRESSING, 15), (CLIMBING, 5), (SUMMING, 7)],
        true => &[
            (PEELING, 15),
            (EXTRACTING, 4),
            (SEARCHING, 15),
            (REVERSING, 3),
            (COMPRESSING, 9),
            (CLIMBING, 4),
            (LINKING, 3),
            (ATTACHING, 16),
            (SUMMING, 10),
        ],
    }
}

/// Where paths start, and what they follow.
pub(super) struct Start<'a> {
    /// No node may be here twice, or also in `class_held`.
    pub roots: &'a [u32],
    /// Further roots. What only they lead to takes nothing from the nodes in `parts_of_classes`.
    pub class_held: &'a [u32],
    pub parts_of_classes: Option<Marks>,
    pub follows_weak: bool,
    /// Nodes that very many others refer to, as class objects are. They are a hint that changes no result.
    pub hubs: &'a [u32],
}

impl<'a> Start<'a> {
    pub fn plain(roots: &'a [u32]) -> Self {
        Self { roots, class_held: &[], parts_of_classes: None, follows_weak: true, hubs: &[] }
    }

    fn all_roots(&self) -> impl Iterator<Item = u32> + Clone {
        self.roots.iter().chain(self.class_held).copied()
    }

    #[inline(always)]
    fn targets(&self, row: super::links::Row) -> impl Iterator<Item = u32> {
        let follows_weak = self.follows_weak;
        row.filter(move |&(_, strength)| follows_weak || strength == super::Strength::Strong).map(|(target, _)| target)
    }
}

/// A node's immediate dominator, as it is kept in an array of `u32`. Fresh memory reads as `UNREACHED`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Dominator(pub u32);

impl Dominator {
    pub const UNREACHED: Self = Self(0);
    /// The node is a root, or several roots share it.
    pub const TOP: Self = Self(1);
    /// This bit is free for the solver's use, and means nothing afterwards.
    const SPARE_BIT: u32 = 1 << 31;

    #[inline(always)]
    pub fn of(node: u32) -> Self {
        Self(node + 2)
    }

    /// `nodes` has the node of each preorder number.
    #[inline(always)]
    fn of_preorder(preorder: u32, nodes: &[u32]) -> Self {
        if preorder == VIRTUAL_ROOT { Self::TOP } else { Self::of(nodes[preorder as usize]) }
    }

    #[inline(always)]
    pub fn node(self) -> Option<u32> {
        (self.0 & !Self::SPARE_BIT).checked_sub(2)
    }
}

/// A graph as compressed sparse rows. The solver takes its memory over.
pub(super) struct Edges {
    pub starts: FlatMut<u32>,
    pub entries: Flat<u32>,
}

/// The last look at the edges, for a caller who goes on where the solver stops.
pub(super) struct Leftovers<'a> {
    /// The entries of unreached nodes are intact, and the caller may overwrite them.
    pub starts: &'a mut [u32],
    pub entries: &'a [u32],
    /// It has 1 for each node that was reached, and 0 for any other.
    pub reached: FlatMut<u8>,
}

pub(super) struct Solution {
    /// A `Dominator` for each node.
    pub dominators: FlatMut<u32>,
    /// The retained size of each node that was reached, and 0 for any other.
    pub sizes: SizesMut,
}

/// `own_size` is asked for each node that is reached.
pub(super) fn solve<T>(
    store: &Store,
    edges: Edges,
    start: Start,
    own_size: impl Fn(u32) -> u64 + Sync,
    go_on: impl FnOnce(Leftovers) -> Result<T>,
) -> Result<(Solution, T)> {
    let (count, Edges { mut starts, entries }) = (edges.starts.len(), edges);
    let links = LinkView { starts: &starts, entries: &entries };
    let roots = &shortcuts::tops(links, &start);
    let start = &Start { roots, ..start };
    let Some(peeling) = Peeling::find(store, links, start)? else {
        let (search, edges) = depth_first::search(store, &mut starts, &entries, start)?;
        // With nothing to attach, the edges can go before the solver needs most memory.
        let reached = flags(store, count, |node| search.reached.contains(node))?;
        let outcome = go_on(Leftovers { starts: &mut starts, entries: &entries, reached })?;
        drop(entries);
        let core = CoreTree::new(store, edges, count)?;
        return Ok((sums::of_core(store, core, &search, starts, own_size)?, outcome));
    };
    let (core, edges) = Core::search(store, links, start, &peeling)?;
    let mut tree = CoreTree::new(store, edges, 0)?;
    let nodes = core.nodes(store, tree.dominators.len())?;
    let dominators = attaching::attach(store, &peeling, (&mut tree, &nodes), core, links, start)?;
    let reached = flags(store, count, |node| Dominator(dominators[node as usize]) != Dominator::UNREACHED)?;
    let outcome = go_on(Leftovers { starts: &mut starts, entries: &entries, reached })?;
    drop(entries);
    let sizes = sums::with_peeled(store, (tree, &nodes), &peeling, &dominators, starts, own_size)?;
    Ok((Solution { dominators, sizes }, outcome))
}

fn flags(store: &Store, count: usize, is_set: impl Fn(u32) -> bool + Sync) -> Result<FlatMut<u8>> {
    let mut flags = store.zeroed::<u8>(count)?;
    flags.par_chunks_mut(BLOCK).enumerate().for_each(|(block, flags)| {
        ((block * BLOCK) as u32..).zip(flags).for_each(|(node, flag)| *flag = is_set(node).into());
    });
    Ok(flags)
}

#[cfg(test)]
mod tests;
