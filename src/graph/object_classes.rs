//! The class of each object by its number, for work on millions of objects that need not read them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::Graph;
use crate::error::Result;
use crate::heap::{ClassId, ClassSet, Object, ObjectIndex};
use crate::index::{Bytes, Flat};

pub(crate) struct ObjectClasses(Flat<u32>);

impl ObjectClasses {
    #[inline]
    pub fn of(&self, object: ObjectIndex) -> ClassId {
        ClassId(self.0[object.index()])
    }

    /// In the order of their addresses.
    pub fn instances(&self, wanted: &ClassSet) -> impl Iterator<Item = ObjectIndex> {
        let numbered = (0..).zip(self.0.iter());
        numbered.filter(|&(_, &class)| wanted.contains(ClassId(class))).map(|(object, _)| ObjectIndex(object))
    }
}

pub(super) fn note_classes(classes: &[AtomicU32], objects: &[Object], numbers: &[Option<ObjectIndex>]) {
    for (object, number) in objects.iter().zip(numbers) {
        if let Some(number) = number {
            classes[number.index()].store(object.class.0, Relaxed);
        }
    }
}

impl<'a> Graph<'a> {
    pub fn object_classes(&self) -> Result<&'a ObjectClasses> {
        self.object_classes_from(|graph| graph.read_classes())
    }

    /// `classes` is called unless they are known already.
    pub(super) fn object_classes_from(
        &self,
        classes: impl FnOnce(Graph) -> Result<Bytes> + Send + 'static,
    ) -> Result<&'a ObjectClasses> {
        self.part(&self.parts.object_classes, |graph| {
            let [classes] = graph.store().arrays("object-classes", || Ok([classes(graph)?]))?;
            Ok(ObjectClasses(classes.into()))
        })
    }

    fn read_classes(&self) -> Result<Bytes> {
        let mut classes = self.store().zeroed::<u32>(self.lookup.index_end())?;
        let (lookup, shared) = (self.lookup, classes.shared());
        lookup.heap().par_scan("Reading classes", &lookup.heap().all_classes(), |objects| {
            note_classes(shared, objects, &lookup.indexes_of_chunk(objects));
        })?;
        Ok(classes.freeze())
    }

    /// Up to `count` of the reachable ones with their retained sizes: the largest first, and then by address.
    pub fn largest_of(
        &self,
        objects: impl Iterator<Item = ObjectIndex>,
        count: usize,
    ) -> Result<Vec<(u64, ObjectIndex)>> {
        let (retention, mut kept) = (self.retention()?, BinaryHeap::new());
        for (nth, object) in objects.enumerate() {
            self.heap().monitor().check_at(nth)?;
            let Some(size) = retention.size(object) else { continue };
            let rank = (Reverse(size), object);
            if kept.len() < count {
                kept.push(rank);
            } else if let Some(mut last) = kept.peek_mut().filter(|last| rank < **last) {
                *last = rank;
            }
        }
        Ok(kept.into_sorted_vec().into_iter().map(|(Reverse(size), object)| (size, object)).collect())
    }
}
