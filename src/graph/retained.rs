//! For each object: whether it is reachable, its dominator, and its retained size.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::dominators::{self, Dominator, Edges, RetainedSizes, Start};
use super::links::{LinksMut, READING, shallow_size};
use super::{Graph, RetentionRule};
use crate::error::Result;
use crate::heap::ObjectIndex;
use crate::index::{Bytes, Flat};

/// So many sizes are ruled out at once, where all are small.
const SKIP_BLOCK: usize = 256;

pub(crate) struct Retention {
    dominators: Flat<u32>,
    sizes: RetainedSizes,
}

impl Retention {
    #[inline]
    pub fn is_reachable(&self, object: ObjectIndex) -> bool {
        Dominator(self.dominators[object.index()]) != Dominator::UNREACHED
    }

    /// Returns `None` at the top of the tree, and for an unreachable object.
    #[inline]
    pub fn dominator(&self, object: ObjectIndex) -> Option<ObjectIndex> {
        Dominator(self.dominators[object.index()]).node().map(ObjectIndex)
    }

    #[inline]
    pub fn size(&self, object: ObjectIndex) -> Option<u64> {
        self.is_reachable(object).then(|| self.sizes.of(object.0))
    }

    /// Up to `count` wanted objects that retain most, and more than nothing, in no order.
    pub fn largest(&self, count: usize, is_wanted: impl Fn(ObjectIndex) -> bool) -> Vec<(u64, ObjectIndex)> {
        let mut kept = BinaryHeap::with_capacity(count + 1);
        let mut floor = 0;
        for (first, sizes) in (0..).step_by(SKIP_BLOCK).zip(self.sizes.capped.chunks(SKIP_BLOCK)) {
            let bits = sizes.iter().fold(0, |bits, size| bits | size);
            if bits != u32::MAX && u64::from(bits) <= floor {
                continue;
            }
            for object in first..first + sizes.len() {
                let (size, object) = (self.sizes.of(object as u32), ObjectIndex(object as u32));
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
            let [dominators, sizes, large] = graph.store().arrays("dominators", || graph.build_in_stages())?;
            Ok(Retention { dominators: dominators.into(), sizes: RetainedSizes::new([sizes, large]) })
        })
    }

    fn build_in_stages(&self) -> Result<[Bytes; 3]> {
        // Inferring roots has phases of its own.
        self.root_set()?;
        let reading: &[_] = if self.parts.links.is_filled() { &[] } else { &[(READING, 25)] };
        let plan = [reading, dominators::stages(self.store())].concat();
        self.heap().monitor().in_stages("Finding dominators", &plan, |monitor| {
            Graph::new(&self.heap().for_query(monitor.clone()), &self.parts.for_query(monitor))?.build_retention()
        })
    }

    fn build_retention(&self) -> Result<[Bytes; 3]> {
        let (store, roots, lookup) = (self.store(), self.root_set()?, self.lookup);
        let LinksMut { starts, entries, sizes, referents } = self.links_for_one_search()?;
        let classes = self.heap().classes().filter(|(_, class)| class.instances.count > 0);
        let hubs = &Vec::from_iter(classes.filter_map(|(_, class)| Some(lookup.index_of(class.address?)?.0)));
        let start = match self.rule() {
            RetentionRule::Mat => Start { hubs, ..Start::plain(&roots.strong) },
            RetentionRule::Collector => Start {
                roots: &roots.strong,
                class_held: &roots.class_held,
                parts_of_classes: Some(self.parts_of_classes()?),
                follows_weak: false,
                hubs,
            },
        };
        let own_size = |object| shallow_size(&lookup, &sizes, object);
        let (strong, late) = dominators::solve(store, Edges { starts, entries }, start, own_size, |leftovers| {
            let (late, levels) = self.find_late(leftovers, &referents)?;
            // A search that follows every reference takes all that it reaches for strong.
            if self.rule() == RetentionRule::Collector {
                let levels = levels.freeze();
                self.liveness_from(move |_| Ok(levels))?;
            }
            Ok(late)
        })?;
        late.attach(store, strong, own_size)
    }
}
