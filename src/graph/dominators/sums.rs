//! Retained sizes: each node's own size, and those of all that it dominates.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use foldhash::HashMap;
use parking_lot::Mutex;
use rayon::prelude::*;

use super::depth_first::{Search, VIRTUAL_ROOT};
use super::peeling::{LOOKAHEAD, Peeling};
use super::semi_nca::CoreTree;
use super::{Dominator, Solution};
use crate::error::Result;
use crate::graph::scratch::{BLOCK, Stack};
use crate::index::{Bytes, Flat, FlatMut, Store, prefetch};
use crate::monitor::Phase;

/// This value stands for this size and any above it. Few objects retain so much.
const LARGE: u32 = u32::MAX;

pub(in crate::graph) struct RetainedSizes {
    /// The size of each node, or `LARGE`.
    pub capped: Flat<u32>,
    /// Each node whose size is `LARGE`, in order, with its true size.
    large: Flat<[u64; 2]>,
}

impl RetainedSizes {
    pub fn new([capped, large]: [Bytes; 2]) -> Self {
        Self { capped: capped.into(), large: large.into() }
    }

    #[inline(always)]
    pub fn of(&self, node: u32) -> u64 {
        match self.capped[node as usize] {
            LARGE => self.large[self.large.partition_point(|&[other, _]| other < node.into())][1],
            size => size.into(),
        }
    }
}

/// `RetainedSizes` that can still grow.
pub(in crate::graph) struct SizesMut {
    capped: FlatMut<u32>,
    large: Stack<[u64; 2]>,
}

impl SizesMut {
    fn new(store: &Store, capped: FlatMut<u32>, sizes: HashMap<u32, u64>) -> Result<Self> {
        let mut large = Stack::new(store, sizes.len())?;
        sizes.into_iter().for_each(|(node, size)| large.push([node.into(), size]));
        large.items_mut().par_sort_unstable();
        Ok(Self { capped, large })
    }

    /// Adds bytes to nodes, each of which may come once. Returns the arrays of `RetainedSizes`.
    pub fn freeze_with(self, store: &Store, extras: impl Iterator<Item = (u32, u64)> + Clone) -> Result<[Bytes; 2]> {
        let Self { mut capped, large: known } = self;
        let fits = |capped: u32, bytes: u64| bytes < u64::from(LARGE - capped);
        let more = extras.clone().filter(|&(node, bytes)| !fits(capped[node as usize], bytes)).count();
        let mut large = Stack::new(store, known.len() + more)?;
        known.items().iter().for_each(|&entry| large.push(entry));
        for (node, bytes) in extras {
            let size = &mut capped[node as usize];
            if fits(*size, bytes) {
                *size += bytes as u32;
            } else if let Ok(at) = known.items().binary_search_by_key(&node.into(), |&[other, _]| other) {
                large.items_mut()[at][1] = known.items()[at][1].saturating_add(bytes);
            } else {
                large.push([node.into(), bytes.saturating_add(std::mem::replace(size, LARGE).into())]);
            }
        }
        large.items_mut().par_sort_unstable();
        Ok([capped.freeze(), large.freeze()])
    }
}

/// Sizes that threads add to.
struct Sums<'a> {
    capped: &'a [AtomicU32],
    /// The true sizes of those that are `LARGE`.
    large: Mutex<HashMap<u32, u64>>,
}

impl<'a> Sums<'a> {
    fn new(capped: &'a [AtomicU32]) -> Self {
        Self { capped, large: Mutex::default() }
    }

    /// Adds each node's sum to its dominator's, on one thread. Nodes are preorder numbers here.
    fn add_up(&self, dominators: &[u32], phase: &Phase) -> Result<()> {
        self.set(VIRTUAL_ROOT, 0);
        for (node, (own, &dominator)) in self.capped.iter().zip(dominators).enumerate().skip(1).rev() {
            phase.pass(node)?;
            let total = &self.capped[dominator as usize];
            match total.load(Relaxed).saturating_add(own.load(Relaxed)) {
                LARGE => self.add_large(dominator, self.get(node as u32)),
                sum => total.store(sum, Relaxed),
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn set(&self, node: u32, bytes: u64) {
        self.capped[node as usize].store(bytes.min(LARGE.into()) as u32, Relaxed);
        if bytes >= LARGE.into() {
            self.large.lock().insert(node, bytes);
        }
    }

    #[inline(always)]
    fn add(&self, node: u32, bytes: u64) {
        let more = |sum: u32| u32::try_from(bytes).ok()?.checked_add(sum).filter(|&sum| sum != LARGE);
        if self.capped[node as usize].fetch_update(Relaxed, Relaxed, more).is_err() {
            self.add_large(node, bytes);
        }
    }

    #[cold]
    fn add_large(&self, node: u32, bytes: u64) {
        let mut large = self.large.lock();
        let sum = large.entry(node).or_insert_with(|| self.capped[node as usize].swap(LARGE, Relaxed).into());
        *sum = sum.saturating_add(bytes);
    }

    #[inline(always)]
    fn get(&self, node: u32) -> u64 {
        match self.capped[node as usize].load(Relaxed) {
            LARGE => self.large.lock()[&node],
            size => size.into(),
        }
    }
}

/// For a core that is the whole graph. The tree's spare array must have room for all of `preorders`.
pub(super) fn of_core(
    store: &Store,
    CoreTree { mut dominators, mut spare }: CoreTree,
    search: &Search,
    mut preorders: FlatMut<u32>,
    own_size: impl Fn(u32) -> u64 + Sync,
) -> Result<Solution> {
    let phase = store.monitor().phase(super::SUMMING, dominators.len() as u64);
    let (count, first_total) = (preorders.len(), spare.len() - dominators.len());
    let (nodes, totals) = spare.shared().split_at(first_total);
    let sums = Sums::new(totals);
    search.for_each_node(&preorders, |node, preorder| {
        nodes[preorder].store(node, Relaxed);
        sums.set(preorder as u32, own_size(node));
    });
    sums.add_up(&dominators, &phase)?;
    let large = sums.large.into_inner().into_iter().filter(|&(preorder, _)| preorder != VIRTUAL_ROOT);
    let large = large.map(|(preorder, size)| (spare[preorder as usize], size)).collect();

    // Both results take the place of arrays that are done with: that of the nodes, and that of the preorder numbers.
    let (nodes, totals) = spare.split_at_mut(first_total);
    dominators.par_iter_mut().for_each(|dominator| *dominator = Dominator::of_preorder(*dominator, nodes).0);
    (dominators[VIRTUAL_ROOT as usize], totals[VIRTUAL_ROOT as usize]) = (Dominator::UNREACHED.0, 0);
    let (dominators, totals) = (&dominators[..], &*totals);
    preorders.par_chunks_mut(BLOCK).zip(nodes.par_chunks_mut(BLOCK)).enumerate().for_each(|(block, (sizes, above))| {
        for (node, (size, dominator)) in ((block * BLOCK) as u32..).zip(sizes.iter_mut().zip(above)) {
            let preorder = if search.reached.contains(node) { *size } else { VIRTUAL_ROOT } as usize;
            (*size, *dominator) = (totals[preorder], dominators[preorder]);
        }
    });
    spare.shrink(count);
    Ok(Solution { dominators: spare, sizes: SizesMut::new(store, preorders, large)? })
}

/// `nodes` has the node of each preorder number, and `dominators` the dominators of all nodes. `capped` is an array to
/// recycle, with an entry for each node.
pub(super) fn with_peeled(
    store: &Store,
    (mut core, nodes): (CoreTree, &[u32]),
    peeling: &Peeling,
    dominators: &[u32],
    mut capped: FlatMut<u32>,
    own_size: impl Fn(u32) -> u64 + Sync,
) -> Result<SizesMut> {
    let phase = store.monitor().phase(super::SUMMING, capped.len() as u64);
    let (sums, of_core) = (Sums::new(capped.shared()), Sums::new(core.spare.shared()));
    dominators.par_chunks(BLOCK).enumerate().for_each(|(block, dominators)| {
        for (node, &dominator) in ((block * BLOCK) as u32..).zip(dominators) {
            sums.set(node, if Dominator(dominator) == Dominator::UNREACHED { 0 } else { own_size(node) });
        }
    });
    sum_peeled(peeling, dominators, &sums, |count| phase.advance(count as u64))?;
    let numbered = || nodes.par_iter().enumerate().skip(1).map(|(preorder, &node)| (preorder as u32, node));
    numbered().for_each(|(preorder, node)| of_core.set(preorder, sums.get(node)));
    of_core.add_up(&core.dominators, &phase)?;
    numbered().for_each(|(preorder, node)| sums.set(node, of_core.get(preorder)));
    let large = sums.large.into_inner();
    SizesMut::new(store, capped, large)
}

fn sum_peeled(
    peeling: &Peeling,
    dominators: &[u32],
    sums: &Sums,
    report: impl Fn(usize) -> Result<()> + Sync,
) -> Result<()> {
    let above = |node: u32| Dominator(dominators[node as usize]).node();
    peeling.sweeps().try_for_each(|sweep| {
        peeling.for_each_block(sweep, |nodes| {
            // Threads would fight over the sum of a huge array, so siblings in a row are added at once.
            let mut waiting: Option<(u32, u64)> = None;
            for (at, &node) in nodes.iter().enumerate() {
                let later = nodes.get(at + LOOKAHEAD).and_then(|&later| above(later));
                later.into_iter().for_each(|dominator| prefetch(sums.capped, dominator));
                let dominator = above(node);
                if let Some((other, bytes)) = waiting.take_if(|(other, _)| Some(*other) != dominator) {
                    sums.add(other, bytes);
                }
                let so_far = waiting.map_or(0, |(_, bytes)| bytes);
                waiting = dominator.map(|dominator| (dominator, so_far.saturating_add(sums.get(node))));
            }
            waiting.into_iter().for_each(|(dominator, bytes)| sums.add(dominator, bytes));
            report(nodes.len())
        })
    })
}
