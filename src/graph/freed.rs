//! What would be freed if some references were cleared.

use foldhash::HashSet;
use rayon::prelude::*;

use super::levels::Reachability;
use super::links::LinkView;
use super::rows::Order;
use super::scratch::{Marks, Stack};
use super::steps::holder_class;
use super::{Graph, Liveness, Retention, Strength, Via};
use crate::error::Result;
use crate::heap::{ClassId, ObjectIndex};

/// The references to clear.
#[derive(Default)]
pub(crate) struct Clearing {
    /// Objects that lose all their references.
    pub emptied: HashSet<ObjectIndex>,
    /// Each is a source and a target.
    pub references: HashSet<(ObjectIndex, ObjectIndex)>,
}

/// The objects that are held strongly, and would not be after a cut.
pub(crate) struct Freed<'a> {
    liveness: &'a Liveness,
    retention: &'a Retention,
    kept: Marks,
    count: u32,
}

impl Freed<'_> {
    #[inline]
    pub fn contains(&self, object: ObjectIndex) -> bool {
        !self.kept.contains(object.0) && self.liveness.reachability(object) == Reachability::Strong
    }

    /// Those that no other dominates. What they retain is all that is freed.
    pub fn tops(&self) -> impl ParallelIterator<Item = ObjectIndex> {
        let is_top = |object| self.retention.dominator(object).is_none_or(|dominator| !self.contains(dominator));
        (0..self.count).into_par_iter().map(ObjectIndex).filter(move |&object| self.contains(object) && is_top(object))
    }
}

impl<'a> Graph<'a> {
    pub fn freed_by(&self, cut: &Clearing) -> Result<Freed<'a>> {
        self.flood(self.links()?, cut)
    }

    /// `is_cleared` gets the name of a field or static, with the class that declares it and with that of its object.
    pub fn freed_by_fields(&self, is_cleared: impl Fn(ClassId, &str) -> bool + Sync) -> Result<Freed<'a>> {
        let heap = self.heap();
        let links = self.collect_links(Order::OfAddresses, |class, shape, via| match via {
            Via::Field(slot) => ![class, slot.declared_in].iter().any(|&of| is_cleared(of, &heap.field(slot).name)),
            Via::Static(field) => !is_cleared(holder_class(class, shape), &field.name),
            _ => true,
        })?;
        self.flood(links.view(), &Clearing::default())
    }

    fn flood(&self, links: LinkView, cut: &Clearing) -> Result<Freed<'a>> {
        let (store, count, roots) = (self.store(), self.lookup.index_end(), self.root_set()?);
        let phase = self.heap().monitor().phase("Trying a fix", count as u64);
        let (mut kept, mut queue) = (Marks::new(store, count)?, Stack::<u32>::new(store, count)?);
        let mut touched = Marks::new(store, count)?;
        let sources = cut.emptied.iter().chain(cut.references.iter().map(|(source, _)| source));
        sources.for_each(|source| _ = touched.insert(source.0));
        let (parts_of_classes, mut next) = (self.parts_of_classes()?, 0);
        // What an unnamed class holds often points back to that class, and does not keep it.
        for (roots, barred) in [(&roots.strong, None), (&roots.class_held, Some(&parts_of_classes))] {
            roots.iter().filter(|&&root| kept.insert(root)).for_each(|&root| queue.push(root));
            while let Some(&source) = queue.items().get(next) {
                phase.pass(next)?;
                links.prefetch(&queue.items()[next..]);
                next += 1;
                let is_cut = |target| {
                    cut.emptied.contains(&ObjectIndex(source))
                        || cut.references.contains(&(ObjectIndex(source), ObjectIndex(target)))
                };
                for (target, strength) in links.row(source) {
                    let is_open = !(touched.contains(source) && is_cut(target))
                        && barred.is_none_or(|barred| !barred.contains(target));
                    if strength == Strength::Strong && is_open && kept.insert(target) {
                        queue.push(target);
                    }
                }
            }
        }
        Ok(Freed { liveness: self.liveness()?, retention: self.retention()?, kept, count: count as u32 })
    }
}
