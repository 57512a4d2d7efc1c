//! Retained sizes: each node's own size, and those of all that it dominates.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use foldhash::HashMap;
use parking_lot::Mutex;
use rayon::prelude::*;

use super::Dominator;
use super::depth_first::VIRTUAL_ROOT;
use super::peeling::{LOOKAHEAD, Peeling};
use super::semi_nca::CoreTree;
use crate::error::Result;
use crate::graph::scratch::{BLOCK, Stack};
use crate::index::{Bytes, Flat, FlatMut, Store, prefetch};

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

impl Sums<'_> {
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

/// `peeled` has the dominators of all nodes. `capped` is an array to recycle, with an entry for each node.
pub(super) fn sum_up(
    store: &Store,
    core: &mut CoreTree,
    peeled: Option<(&Peeling, &[u32])>,
    mut capped: FlatMut<u32>,
    own_size: impl Fn(u32) -> u64 + Sync,
) -> Result<SizesMut> {
    let phase = store.monitor().phase("Summing retained sizes", capped.len() as u64);
    let (nodes, totals): (_, &mut [u64]) = (&core.nodes[1..], bytemuck::cast_slice_mut(&mut core.forest));
    let mut of_peeled = HashMap::default();
    if let Some((peeling, dominators)) = peeled {
        let sums = Sums { capped: capped.shared(), large: Mutex::default() };
        dominators.par_chunks(BLOCK).enumerate().for_each(|(block, dominators)| {
            for (node, &dominator) in ((block * BLOCK) as u32..).zip(dominators) {
                sums.set(node, if Dominator(dominator) == Dominator::UNREACHED { 0 } else { own_size(node) });
            }
        });
        sum_peeled(peeling, dominators, &sums, |count| phase.advance(count as u64))?;
        totals[1..].par_iter_mut().zip(nodes).for_each(|(total, &node)| *total = sums.get(node));
        of_peeled = sums.large.into_inner();
        of_peeled.retain(|&node, _| peeling.turn(node).is_peeled());
    } else {
        capped.par_chunks_mut(BLOCK).for_each(|sizes| sizes.fill(0));
        totals[1..].par_iter_mut().zip(nodes).for_each(|(total, &node)| *total = own_size(node));
    }

    totals[VIRTUAL_ROOT as usize] = 0;
    for (preorder, &dominator) in core.dominators.iter().enumerate().skip(1).rev() {
        phase.pass(preorder)?;
        totals[dominator as usize] = totals[dominator as usize].saturating_add(totals[preorder]);
    }
    let (shared, of_core) = (capped.shared(), nodes.par_iter().zip(&totals[1..]));
    of_core.for_each(|(&node, &total)| shared[node as usize].store(total.min(LARGE.into()) as u32, Relaxed));

    let candidates = if totals[VIRTUAL_ROOT as usize] >= LARGE.into() { &totals[1..] } else { &[] };
    let found = || nodes.iter().zip(candidates).filter(|&(_, &total)| total >= LARGE.into()).chain(&of_peeled);
    let mut large = Stack::new(store, found().count())?;
    found().for_each(|(&node, &total)| large.push([u64::from(node), total]));
    large.items_mut().par_sort_unstable();
    Ok(SizesMut { capped, large })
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
