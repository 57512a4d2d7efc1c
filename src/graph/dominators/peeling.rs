//! Finds the nodes that lead to no cycle, in an order in which each comes after all that it refers to.
//!
//! A node is peeled once all its targets are. Objects that refer to each other mostly lie close together, so a few
//! sweeps in address order, down and up by turns, find nearly all such nodes, and need no reversed edges.
//! Threads sweep blocks, and within one sweep a node relies on no other block. So the order can be walked both ways in
//! parallel, and does not depend on the number of threads.
//!
//! Every object refers to its class, which lies in another block. So a short search peels those hubs first.

use std::ops::Range;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use foldhash::HashSet;
use rayon::prelude::*;

use super::Start;
use crate::error::Result;
use crate::graph::links::LinkView;
use crate::graph::scratch::BLOCK;
use crate::index::{FlatMut, Store, prefetch};

const HEIGHT_BITS: u32 = 5;
/// A higher node stays in the core, so that a climb from a peeled node to the core is short.
const MAX_HEIGHT: u8 = (1 << HEIGHT_BITS) - 1;
const MAX_SWEEPS: u8 = u8::MAX >> HEIGHT_BITS;
/// Peeling takes about three times the work that it spares the one thread of the search.
const LEAST_THREADS: usize = 4;
/// Unless the first sweep takes one node in so many, peeling costs more than it saves.
const LEAST_AT_FIRST: usize = 8;
/// Sweeps end with one that takes less than one node in so many.
const LEAST_LATER: usize = 32;
/// Peeling stands if it leaves a third of the nodes. From so many threads on, or if memory is short, half will do.
const MANY_THREADS: usize = 8;
/// With so few nodes, either way takes no time.
const SMALL_CORE: usize = 1 << 18;
/// The search from one hub gives up after so many references.
const HUB_BUDGET: u32 = 512;
/// Memory is prefetched for the node that is this far ahead.
pub(super) const LOOKAHEAD: usize = 16;

/// When a node was peeled: the sweep in the high bits, and in the low ones the height, which exceeds any target's.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Turn(u8);

impl Turn {
    const NEVER: Self = Self(0);
    /// A reference to a root changes no dominator. So a root counts as peeled for its referrers, yet stays in the core.
    const ROOT: Self = Self(1);

    /// The turn of a node whose highest target has this height.
    #[inline(always)]
    fn above(height: u8, sweep: Sweep) -> Option<Self> {
        (height < MAX_HEIGHT).then(|| Self(sweep.0 << HEIGHT_BITS | (height + 1)))
    }

    #[inline(always)]
    fn sweep(self) -> Sweep {
        Sweep(self.0 >> HEIGHT_BITS)
    }

    #[inline(always)]
    pub fn is_peeled(self) -> bool {
        self > Self::ROOT
    }

    /// Returns `None` for a node of the core.
    #[inline(always)]
    pub fn height(self) -> Option<u8> {
        self.is_peeled().then_some(self.0 & MAX_HEIGHT)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Sweep(u8);

impl Sweep {
    /// What the search from the hubs took.
    const HUBS: Self = Self(1);

    /// Collectors mostly put an object before those that it holds, so the first sweep goes down.
    fn goes_down(self) -> bool {
        self.0.is_multiple_of(2)
    }
}

/// Sweeps read their arrays in order, so peeling also pays where those are on disk.
pub(super) fn is_worthwhile(store: &Store) -> bool {
    rayon::current_num_threads() >= LEAST_THREADS || store.is_short_of_memory()
}

pub(super) struct Peeling {
    turns: FlatMut<u8>,
    sweeps: u8,
    /// The nodes of `Sweep::HUBS`, in order.
    hubs: Vec<u32>,
}

impl Peeling {
    /// Returns `None` if peeling is not worthwhile, or too little of the graph peels.
    pub fn find(store: &Store, links: LinkView, start: &Start) -> Result<Option<Self>> {
        if !is_worthwhile(store) {
            return Ok(None);
        }
        let count = links.starts.len();
        let mut turns = store.zeroed::<u8>(count)?;
        start.all_roots().for_each(|root| turns[root as usize] = Turn::ROOT.0);
        let mut search =
            HubSearch { links, start, turns: &mut turns, peeled: Vec::new(), tried: HashSet::default(), budget: 0 };
        for &hub in start.hubs {
            search.budget = HUB_BUDGET;
            search.peel(hub, MAX_HEIGHT);
        }
        let (hubs, shared, mut sweeps) = (search.peeled, turns.shared(), Sweep::HUBS.0);
        let mut left = count - hubs.len();
        while sweeps < MAX_SWEEPS {
            sweeps += 1;
            let phase = store.monitor().phase(super::PEELING, count as u64);
            let peel = |nodes: &mut Vec<u32>, block: Range<u32>| {
                phase.advance(block.len() as u64)?;
                Ok(sweep_block(links, start, shared, Sweep(sweeps), block, nodes))
            };
            let peeled = blocks(count).map_init(Vec::new, peel).sum::<Result<usize>>()?;
            left -= peeled;
            match sweeps {
                2 if peeled * LEAST_AT_FIRST <= count => return Ok(None),
                4.. if peeled * LEAST_LATER <= count => break,
                _ => {}
            }
        }
        let is_eager = rayon::current_num_threads() >= MANY_THREADS || store.is_short_of_memory();
        Ok((left <= (count / if is_eager { 2 } else { 3 }).max(SMALL_CORE)).then_some(Self { turns, sweeps, hubs }))
    }

    #[inline(always)]
    pub fn turn(&self, node: u32) -> Turn {
        Turn(self.turns[node as usize])
    }

    pub fn sweeps(&self) -> impl DoubleEndedIterator<Item = Sweep> + use<> {
        (1..=self.sweeps).map(Sweep)
    }

    /// Hands the sweep's nodes to `work` in parallel, a block at a time and in the order in which they were peeled.
    pub fn for_each_block(&self, sweep: Sweep, work: impl Fn(&mut [u32]) -> Result<()> + Sync) -> Result<()> {
        if sweep == Sweep::HUBS {
            return work(&mut self.hubs.clone());
        }
        blocks(self.turns.len()).try_for_each_init(Vec::new, |nodes, block| {
            let turns = self.turns[block.start as usize..block.end as usize].iter();
            work(select(block, turns.map(|&turn| Turn(turn).sweep() == sweep), sweep, nodes))
        })
    }
}

struct HubSearch<'a> {
    links: LinkView<'a>,
    start: &'a Start<'a>,
    turns: &'a mut [u8],
    peeled: Vec<u32>,
    /// A node is tried once, which also ends the search at a cycle.
    tried: HashSet<u32>,
    budget: u32,
}

impl HubSearch<'_> {
    /// Returns the node's height, if it could be peeled. The recursion is no deeper than `levels`.
    fn peel(&mut self, node: u32, levels: u8) -> Option<u8> {
        self.budget = self.budget.checked_sub(1)?;
        if Turn(self.turns[node as usize]) == Turn::NEVER {
            let (levels, mut height) = (levels.checked_sub(1).filter(|_| self.tried.insert(node))?, 0);
            for target in self.start.targets(self.links.row(node)) {
                height = height.max(self.peel(target, levels)?);
            }
            self.turns[node as usize] = Turn::above(height, Sweep::HUBS)?.0;
            self.peeled.push(node);
        }
        Some(self.turns[node as usize] & MAX_HEIGHT)
    }
}

/// A small graph has small blocks, so that it too keeps many threads busy.
fn blocks(count: usize) -> impl IndexedParallelIterator<Item = Range<u32>> {
    let size = (count / 64).clamp(8, BLOCK);
    (0..count).into_par_iter().step_by(size).map(move |first| first as u32..count.min(first + size) as u32)
}

/// The chosen nodes of a block, in the sweep's direction. The choice is too irregular to branch on.
#[inline(always)]
fn select(block: Range<u32>, choices: impl Iterator<Item = bool>, sweep: Sweep, room: &mut Vec<u32>) -> &mut [u32] {
    room.resize(BLOCK, 0);
    let (room, mut count) = (&mut room[..BLOCK], 0);
    for (node, is_chosen) in (block.start..).zip(choices) {
        room[count % BLOCK] = node;
        count += usize::from(is_chosen);
    }
    let nodes = &mut room[..count];
    if sweep.goes_down() {
        nodes.reverse();
    }
    nodes
}

/// Returns how many nodes it peeled.
fn sweep_block(
    links: LinkView,
    start: &Start,
    turns: &[AtomicU8],
    sweep: Sweep,
    block: Range<u32>,
    room: &mut Vec<u32>,
) -> usize {
    let own = turns[block.start as usize..block.end as usize].iter();
    let nodes = select(block.clone(), own.map(|turn| Turn(turn.load(Relaxed)) == Turn::NEVER), sweep, room);
    let mut peeled = 0;
    for (at, &node) in nodes.iter().enumerate() {
        if let Some(&later) = nodes.get(at + LOOKAHEAD) {
            links.row(later).upcoming().for_each(|target| prefetch(turns, target));
        }
        let mut height = 0;
        let is_ready = start.targets(links.row(node)).all(|target| {
            let turn = Turn(turns[target as usize].load(Relaxed));
            height = height.max(turn.0 & MAX_HEIGHT);
            (turn != Turn::NEVER) & ((turn.sweep() < sweep) | block.contains(&target))
        });
        if is_ready && let Some(turn) = Turn::above(height, sweep) {
            turns[node as usize].store(turn.0, Relaxed);
            peeled += 1;
        }
    }
    peeled
}
