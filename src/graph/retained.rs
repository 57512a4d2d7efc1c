//! For each object: whether it is reachable, its dominator, and its retained size.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use super::depth_first::{self, Start, VIRTUAL_ROOT};
use super::dominators::{self, PreorderTree};
use super::links::{LinksMut, shallow_size};
use super::{Graph, RetentionRule};
use crate::error::Result;
use crate::heap::ObjectIndex;
use crate::index::{Bytes, Flat, FlatMut};

const UNREACHABLE: u32 = u32::MAX;
const NO_DOMINATOR: u32 = u32::MAX - 1;
/// This value stands for this size and any above it. Few objects retain so much.
const LARGE: u32 = u32::MAX;
const BLOCK: usize = 1 << 16;
/// So many sizes are ruled out at once, where all are small.
const SKIP_BLOCK: usize = 256;

pub(crate) struct Retention {
    dominators: Flat<u32>,
    sizes: Flat<u32>,
    /// Each object whose size is `LARGE`, in order, with its true size.
    large: Flat<[u64; 2]>,
}

impl Retention {
    #[inline]
    pub fn is_reachable(&self, object: ObjectIndex) -> bool {
        self.dominators[object.index()] != UNREACHABLE
    }

    /// Returns `None` at the top of the tree, and for an unreachable object.
    #[inline]
    pub fn dominator(&self, object: ObjectIndex) -> Option<ObjectIndex> {
        Some(self.dominators[object.index()]).filter(|&dominator| dominator < NO_DOMINATOR).map(ObjectIndex)
    }

    #[inline]
    pub fn size(&self, object: ObjectIndex) -> Option<u64> {
        self.is_reachable(object).then(|| self.size_or_zero(object.index()))
    }

    #[inline(always)]
    fn size_or_zero(&self, object: usize) -> u64 {
        match self.sizes[object] {
            LARGE => self.large[self.large.partition_point(|&[other, _]| other < object as u64)][1],
            size => size.into(),
        }
    }

    /// Up to `count` wanted objects that retain most, and more than nothing, in no order.
    pub fn largest(&self, count: usize, is_wanted: impl Fn(ObjectIndex) -> bool) -> Vec<(u64, ObjectIndex)> {
        let mut kept = BinaryHeap::with_capacity(count + 1);
        let mut floor = 0;
        for (first, sizes) in (0..).step_by(SKIP_BLOCK).zip(self.sizes.chunks(SKIP_BLOCK)) {
            let bits = sizes.iter().fold(0, |bits, size| bits | size);
            if bits != LARGE && u64::from(bits) <= floor {
                continue;
            }
            for object in first..first + sizes.len() {
                let (size, object) = (self.size_or_zero(object), ObjectIndex(object as u32));
                if size > floor && is_wanted(object) {
                    kept.push(Reverse((size, object)));
                }
                if kept.len() > count {
                    kept.pop();
                    floor = kept.peek().map_or(u64::MAX, |least| least.0.0);
                }
            }
        }
        kept.into_iter().map(|Reverse(entry)| entry).collect()
    }
}

impl<'a> Graph<'a> {
    pub fn retention(&self) -> Result<&'a Retention> {
        self.warn_of_missing_roots()?;
        self.part(&self.parts.retention, |graph| {
            let [dominators, sizes, large] = graph.store().arrays("dominators", || graph.build_retention())?;
            Ok(Retention { dominators: dominators.into(), sizes: sizes.into(), large: large.into() })
        })
    }

    fn build_retention(&self) -> Result<[Bytes; 3]> {
        let LinksMut { starts, entries, sizes } = self.links_for_one_search()?;
        let PreorderTree { preorders, dominators, parents, forest } = self.preorder_tree(starts, entries)?;
        let objects = self.store().recycled(parents, preorders.len() + 1)?;
        let totals = self.store().recycled(forest, dominators.len())?;
        let mut in_preorder = InPreorder { dominators, objects, totals };
        self.sum_up(&mut in_preorder, &preorders, sizes)?;
        self.by_object(in_preorder, preorders)
    }

    fn preorder_tree(&self, starts: FlatMut<u32>, entries: FlatMut<u32>) -> Result<PreorderTree> {
        let (store, roots) = (self.store(), self.root_set()?);
        let start = match self.rule() {
            RetentionRule::Mat => Start::plain(&roots.strong),
            RetentionRule::Collector => Start {
                roots: &roots.strong,
                class_held: &roots.class_held,
                parts_of_classes: Some(self.parts_of_classes()?),
                most_referents: Some(self.rules()?.most_referents()),
            },
        };
        let mut search = depth_first::search(store, starts, &entries, &start)?;
        let (late, levels) = self.find_late(&mut search, &entries)?;
        // A search that follows every reference takes all that it reaches for strong.
        if self.rule() == RetentionRule::Collector {
            let levels = levels.freeze();
            self.liveness_from(move |_| Ok(levels))?;
        }
        let mut tree = dominators::solve(store, search, entries, late.count())?;
        late.attach(store, &mut tree, &roots.unknown)?;
        Ok(tree)
    }

    fn sum_up(&self, in_preorder: &mut InPreorder, preorders: &[u32], sizes: FlatMut<u8>) -> Result<()> {
        let (lookup, InPreorder { dominators, objects, totals }) = (self.lookup, in_preorder);
        let phase = self.heap().monitor().phase("Summing retained sizes", (preorders.len() + dominators.len()) as u64);
        let (shared_objects, shared_totals) = (objects.shared(), totals.shared());
        preorders.par_chunks(BLOCK).enumerate().try_for_each(|(block, preorders)| {
            for (object, &preorder) in
                ((block * BLOCK) as u32..).zip(preorders).filter(|&(_, &preorder)| preorder != VIRTUAL_ROOT)
            {
                shared_objects[preorder as usize].store(object, Relaxed);
                shared_totals[preorder as usize].store(shallow_size(&lookup, &sizes, object), Relaxed);
            }
            phase.advance(preorders.len() as u64)
        })?;
        let totals = &mut totals[..];
        totals[VIRTUAL_ROOT as usize] = 0;
        for (preorder, &dominator) in dominators.iter().enumerate().skip(1).rev() {
            phase.pass(preorder)?;
            totals[dominator as usize] = totals[dominator as usize].saturating_add(totals[preorder]);
        }
        objects[VIRTUAL_ROOT as usize] = NO_DOMINATOR;
        Ok(())
    }

    fn by_object(&self, in_preorder: InPreorder, mut preorders: FlatMut<u32>) -> Result<[Bytes; 3]> {
        let large = self.large_sizes(&in_preorder)?;
        let InPreorder { dominators, objects, totals: mut pairs } = in_preorder;
        let phase = self.heap().monitor().phase("Ordering retained sizes", preorders.len() as u64);
        // With the dominator beside the size, one cache miss fetches both.
        pairs.par_iter_mut().zip(&*dominators).for_each(|(pair, &dominator)| {
            *pair = u64::from(objects[dominator as usize]) << 32 | (*pair).min(LARGE.into());
        });
        pairs[VIRTUAL_ROOT as usize] = u64::from(UNREACHABLE) << 32;
        let mut sizes = self.store().recycled::<u32, _>(objects, preorders.len())?;
        preorders.par_chunks_mut(BLOCK).zip(sizes.par_chunks_mut(BLOCK)).try_for_each(|(preorders, sizes)| {
            for (preorder, size) in preorders.iter_mut().zip(sizes) {
                let pair = pairs[*preorder as usize];
                (*preorder, *size) = ((pair >> 32) as u32, pair as u32);
            }
            phase.advance(preorders.len() as u64)
        })?;
        Ok([preorders.freeze(), sizes.freeze(), large.freeze()])
    }

    fn large_sizes(&self, InPreorder { objects, totals, .. }: &InPreorder) -> Result<FlatMut<[u64; 2]>> {
        let is_large = |total: u64| total >= LARGE.into();
        let candidates = if is_large(totals[VIRTUAL_ROOT as usize]) { &totals[1..] } else { &[] };
        let found = || candidates.iter().zip(&objects[1..]).filter(|&(&total, _)| is_large(total));
        let mut large = self.store().zeroed(found().count())?;
        large.iter_mut().zip(found()).for_each(|(entry, (&total, &object))| *entry = [object.into(), total]);
        large.sort_unstable();
        Ok(large)
    }
}

struct InPreorder {
    dominators: FlatMut<u32>,
    objects: FlatMut<u32>,
    /// The shallow sizes at first, and the retained sizes after summing.
    totals: FlatMut<u64>,
}
