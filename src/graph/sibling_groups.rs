//! The dominator tree with the siblings of one class merged, which keeps it small where an object dominates millions.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::ops::Range;

use foldhash::HashMap;

use super::object_classes::ObjectClasses;
use super::{Graph, Retention, Tree, member_name};
use crate::error::{Result, SnapshotError};
use crate::heap::{ClassId, Heap, ObjectIndex, Shape};

const MAX_GROUPS: usize = 1 << 22;

/// Which part of the tree is wanted, and in what detail.
#[derive(Clone, Copy)]
pub(crate) struct Cut {
    /// The number of levels.
    pub depth: usize,
    /// An object that retains so much is a group of its own.
    pub own_bytes: u64,
    /// A group that retains less is left out.
    pub least_bytes: u64,
}

pub(crate) struct SiblingGroup {
    /// The place of the group above it in the list.
    pub parent: Option<usize>,
    /// It starts at 1.
    pub depth: usize,
    /// It stands for all classes of its name.
    pub class: ClassId,
    pub objects: u64,
    pub bytes: u64,
    /// The objects that the group retains, its own among them.
    pub retained_objects: u64,
    /// Of two objects that retain the same, the one at the lower address counts as larger.
    largest: (u64, Reverse<ObjectIndex>),
    /// The positions of those that have children, until the level below is made.
    dominators: Vec<u32>,
}

impl SiblingGroup {
    pub fn largest(&self) -> ObjectIndex {
        self.largest.1.0
    }
}

pub(crate) struct Grouper<'a> {
    heap: &'a Heap,
    tree: &'a Tree,
    retention: &'a Retention,
    classes: &'a ObjectClasses,
    /// For each class that has come up, the first class of the same name.
    namesakes: Vec<Option<ClassId>>,
}

impl<'a> Graph<'a> {
    pub fn grouper(&self) -> Result<Grouper<'a>> {
        Ok(Grouper {
            heap: self.heap(),
            tree: self.tree()?,
            retention: self.retention()?,
            classes: self.object_classes()?,
            namesakes: vec![None; self.heap().classes().len()],
        })
    }

    /// The first field of the object's dominator that leads straight to it, if there is one.
    pub fn holding_field(&self, object: ObjectIndex) -> Result<Option<Cow<'a, str>>> {
        let dominator = self.retention()?.dominator(object).and_then(|dominator| self.lookup.numbered(dominator));
        let dominator = dominator.filter(|dominator| !matches!(dominator.shape, Shape::Array { .. }));
        let mut via = None;
        if let Some((dominator, target)) = dominator.zip(self.address_of(object)) {
            self.rules()?.visit_leading_to(self.heap(), &dominator, target, |edge| via = via.or(Some(edge.via)));
        }
        Ok(via.and_then(|via| member_name(self.heap(), via)))
    }
}

impl<'a> Grouper<'a> {
    /// The positions of all that the object dominates, or of the whole tree. Returns `None` if it is unreachable.
    fn below(&self, dominator: Option<ObjectIndex>) -> Option<Range<u32>> {
        let Some(dominator) = dominator else { return Some(1..self.tree.end() as u32) };
        Some(self.tree.span(dominator)).filter(|span| !span.is_empty()).map(|span| span.start + 1..span.end)
    }

    /// The objects whose dominator this is, or those at the top. Returns `None` if it is unreachable.
    pub fn children(&self, dominator: Option<ObjectIndex>) -> Option<impl Iterator<Item = ObjectIndex> + use<'a>> {
        Some(self.tree.outermost(self.below(dominator)?))
    }

    /// The groups below an object or the top, each before those below it. Returns `None` if it is unreachable.
    pub fn groups(&mut self, dominator: Option<ObjectIndex>, cut: Cut) -> Result<Option<Vec<SiblingGroup>>> {
        let Some(all) = self.below(dominator) else { return Ok(None) };
        let mut groups = Vec::new();
        if cut.depth > 0 {
            self.add_level(&mut groups, None, vec![all], cut)?;
        }
        let mut next = 0;
        while let Some(group) = groups.get_mut(next) {
            let spans = std::mem::take(&mut group.dominators).into_iter().map(|position| self.tree.span_at(position));
            let below = spans.map(|span| span.start + 1..span.end).collect();
            self.add_level(&mut groups, Some(next), below, cut)?;
            next += 1;
        }
        Ok(Some(groups))
    }

    /// Children of their parent's class join the parent, so a linked list takes one level and not one for each node.
    fn add_level(
        &mut self,
        groups: &mut Vec<SiblingGroup>,
        parent: Option<usize>,
        mut pending: Vec<Range<u32>>,
        cut: Cut,
    ) -> Result<()> {
        let depth = parent.map_or(1, |parent| groups[parent].depth + 1);
        let chained = parent.map(|parent| groups[parent].class).filter(|&class| class != self.heap.class_class());
        let (mut level, mut places) = (Vec::<SiblingGroup>::new(), HashMap::default());
        let (mut joined, mut visited) = (0, 0);
        while let Some(below) = pending.pop() {
            for span in self.tree.subtrees(below) {
                self.heap.monitor().check_at(visited)?;
                visited += 1;
                let object = self.tree.object_at(span.start);
                let (class, bytes) = (self.namesake(object), self.retention.size(object).unwrap_or(0));
                if Some(class) == chained {
                    joined += 1;
                    pending.push(span.start + 1..span.end);
                    continue;
                }
                let (size, new) = ((bytes, Reverse(object)), level.len());
                let place = if bytes >= cut.own_bytes { new } else { *places.entry(class).or_insert(new) };
                if place == new {
                    if groups.len() + new >= MAX_GROUPS {
                        let refusal = format!("the tree has more than {MAX_GROUPS} groups: ask for larger ones");
                        return Err(SnapshotError::limit(refusal));
                    }
                    let (objects, bytes, retained_objects, dominators) = (0, 0, 0, Vec::new());
                    let largest = size;
                    level.push(SiblingGroup {
                        parent,
                        depth,
                        class,
                        objects,
                        bytes,
                        retained_objects,
                        largest,
                        dominators,
                    });
                }
                let group = &mut level[place];
                group.objects += 1;
                group.bytes = group.bytes.saturating_add(bytes);
                group.retained_objects += span.len() as u64;
                group.largest = group.largest.max(size);
                if depth < cut.depth && span.len() > 1 {
                    group.dominators.push(span.start);
                }
            }
        }
        if let Some(parent) = parent {
            groups[parent].objects += joined;
        }
        level.retain(|group| group.bytes >= cut.least_bytes);
        level.sort_unstable_by_key(|group| (Reverse(group.bytes), group.largest()));
        groups.append(&mut level);
        Ok(())
    }

    #[inline]
    fn namesake(&mut self, object: ObjectIndex) -> ClassId {
        let (heap, class) = (self.heap, self.classes.of(object));
        let first = || heap.classes_named(&heap.class(class).name).first().copied().unwrap_or(class);
        *self.namesakes[class.index()].get_or_insert_with(first)
    }
}
