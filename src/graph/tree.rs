//! The dominator tree laid out in preorder, so that all that an object dominates follows it.

use std::ops::Range;

use super::Graph;
use crate::error::Result;
use crate::heap::ObjectIndex;
use crate::index::{Bytes, Flat};

/// The position of an unreachable object, whose span is empty.
const NOWHERE: u32 = 0;

pub(crate) struct Tree {
    /// The position of each object, which is its preorder number in the dominator tree.
    positions: Flat<u32>,
    /// The object at each position.
    objects: Flat<u32>,
    /// The end of the subtree at each position.
    ends: Flat<u32>,
}

impl Tree {
    /// Positions run from 1 up to this.
    pub(super) fn end(&self) -> usize {
        self.objects.len()
    }

    #[inline]
    pub(super) fn position(&self, object: ObjectIndex) -> u32 {
        self.positions[object.index()]
    }

    #[inline]
    pub fn object_at(&self, position: u32) -> ObjectIndex {
        ObjectIndex(self.objects[position as usize])
    }

    /// The positions of the object and of all that it dominates.
    #[inline]
    pub fn span(&self, object: ObjectIndex) -> Range<u32> {
        self.span_at(self.position(object))
    }

    #[inline]
    pub fn span_at(&self, position: u32) -> Range<u32> {
        position..self.ends[position as usize]
    }

    /// The reachable objects, each before those that it dominates, with the span of each.
    pub(super) fn preorder(&self) -> impl Iterator<Item = (ObjectIndex, Range<u32>)> {
        let places = (0..).zip(self.objects.iter().zip(self.ends.iter())).skip(1);
        places.map(|(position, (&object, &end))| (ObjectIndex(object), position..end))
    }

    /// An object does not dominate itself. Returns `None` if `object` is unreachable.
    pub fn dominates(&self, ancestor: ObjectIndex, object: ObjectIndex) -> Option<bool> {
        let position = self.positions[object.index()];
        (position != NOWHERE).then(|| ancestor != object && self.span(ancestor).contains(&position))
    }

    /// The objects whose dominator this is. Returns `None` if it is unreachable.
    pub fn children(&self, object: ObjectIndex) -> Option<impl Iterator<Item = ObjectIndex>> {
        let span = Some(self.span(object)).filter(|span| !span.is_empty())?;
        Some(self.outermost(span.start + 1..span.end))
    }

    /// The reachable objects that have no dominator.
    pub fn tops(&self) -> impl Iterator<Item = ObjectIndex> {
        self.outermost(NOWHERE + 1..self.end() as u32)
    }

    pub(super) fn outermost(&self, positions: Range<u32>) -> impl Iterator<Item = ObjectIndex> {
        self.subtrees(positions).map(|span| self.object_at(span.start))
    }

    /// The spans of the subtrees that make up a run of positions.
    #[inline]
    pub(super) fn subtrees(&self, positions: Range<u32>) -> impl Iterator<Item = Range<u32>> {
        let span = move |position: u32| (position < positions.end).then(|| self.span_at(position));
        std::iter::successors(span(positions.start), move |before| span(before.end))
    }
}

impl<'a> Graph<'a> {
    pub fn tree(&self) -> Result<&'a Tree> {
        self.warn_of_missing_roots()?;
        self.part(&self.parts.tree, |graph| {
            let [positions, objects, ends] = graph.store().arrays("tree", || graph.build_tree())?;
            Ok(Tree { positions: positions.into(), objects: objects.into(), ends: ends.into() })
        })
    }

    fn build_tree(&self) -> Result<[Bytes; 3]> {
        let (retention, count, store) = (self.retention()?, self.lookup.index_end(), self.store());
        let phase = self.heap().monitor().phase("Ordering the dominator tree", 2 * count as u64);
        let parent = |object: usize| retention.dominator(ObjectIndex(object as u32)).map_or(count, ObjectIndex::index);
        // Siblings form linked lists. A link is one more than an object's number, or 0 at the end.
        let (mut first_children, mut siblings) = (store.zeroed::<u32>(count + 1)?, store.zeroed::<u32>(count)?);
        for object in (0..count).rev() {
            phase.pass(object)?;
            if retention.is_reachable(ObjectIndex(object as u32)) {
                siblings[object] = std::mem::replace(&mut first_children[parent(object)], object as u32 + 1);
            }
        }
        let (mut objects, mut ends) = (store.zeroed::<u32>(count + 1)?, store.zeroed::<u32>(count + 1)?);
        // Each link to a first child is read once, so the object's position takes its place.
        let mut positions = first_children;
        let (mut current, mut link, mut next_position) = (count, positions[count], NOWHERE + 1);
        while link != 0 || current != count {
            if link == 0 {
                ends[positions[current] as usize] = next_position;
                (link, current) = (siblings[current], parent(current));
            } else {
                phase.pass(next_position as usize)?;
                current = link as usize - 1;
                objects[next_position as usize] = current as u32;
                link = std::mem::replace(&mut positions[current], next_position);
                next_position += 1;
            }
        }
        objects.truncate(next_position as usize);
        ends.truncate(next_position as usize);
        Ok([positions.freeze(), objects.freeze(), ends.freeze()])
    }
}
