//! Turns one chunk's objects into rows of references.
//!
//! Whether a field is null, or a row ends, is too irregular for the processor to guess. So the loops here
//! run over references, not objects, and do not branch on either.

use std::hint::select_unpredictable;

use super::edges::{FixedEdges, Rules};
use super::links::{FIRST_STRENGTH, LAST};
use super::{Strength, Via};
use crate::heap::{Address, ClassId, Lookup, Object, Shape};

const BATCH: usize = 512;

/// Chooses edges by the class and shape of their source. All elements of an array get one answer.
pub(super) trait EdgeFilter: Fn(ClassId, Shape, Via) -> bool + Sync {}

impl<F: Fn(ClassId, Shape, Via) -> bool + Sync> EdgeFilter for F {}

pub(super) struct RowMaker<'a, F> {
    lookup: Lookup<'a>,
    rules: &'a Rules,
    is_wanted: F,
    /// By class, and with only the wanted edges.
    fixed: Vec<Option<FixedEdges>>,
}

pub(super) struct Rows {
    pub entries: Vec<u32>,
    /// For each object: one more than where its row starts, or 0 without a row.
    pub starts: Vec<u32>,
}

#[derive(Clone, Copy)]
struct Reference {
    target: Option<Address>,
    /// The source's position in the chunk.
    source: u32,
    strength: Strength,
}

impl<'a, F: EdgeFilter> RowMaker<'a, F> {
    pub fn new(lookup: Lookup<'a>, rules: &'a Rules, is_wanted: F) -> Self {
        let fixed = lookup.classes().map(|(class, _)| rules.fixed_edges(&lookup, class, &is_wanted)).collect();
        Self { lookup, rules, is_wanted, fixed }
    }

    pub fn rows(&self, objects: &[Object]) -> Rows {
        let (heap, mut batch) = (self.lookup.heap(), Batch::new(self.lookup, objects.len()));
        for (source, object) in (0..).zip(objects) {
            let strong = |target| Reference { target, source, strength: Strength::Strong };
            let Some(FixedEdges { fields, has_elements, class }) = &self.fixed[object.class.index()] else {
                self.visit(object, source, &mut batch);
                continue;
            };
            for &field in fields {
                batch.push(strong(heap.read_reference(object, field)));
            }
            if *has_elements {
                heap.visit_element_references(object, |target| batch.push(strong(target)));
            }
            if class.is_some() {
                batch.push(strong(*class));
            }
        }
        batch.into_rows()
    }

    #[inline(never)]
    fn visit(&self, object: &Object, source: u32, batch: &mut Batch) {
        self.rules.visit(self.lookup.heap(), object, |edge| {
            if (self.is_wanted)(object.class, object.shape, edge.via) {
                batch.push(Reference { target: Some(edge.target), source, strength: edge.strength });
            }
        });
    }
}

/// Gathers references, so that the cache misses of their lookups overlap.
struct Batch<'a> {
    lookup: Lookup<'a>,
    references: [Reference; BATCH],
    len: usize,
    /// Its first entry stands in for the end of a row before the first.
    rows: Rows,
    last_source: u32,
}

impl<'a> Batch<'a> {
    fn new(lookup: Lookup<'a>, objects: usize) -> Self {
        let mut rows = Rows { entries: Vec::with_capacity(2 * objects), starts: vec![0; objects] };
        rows.entries.push(0);
        let references = [Reference { target: None, source: 0, strength: Strength::Strong }; BATCH];
        Self { lookup, references, len: 0, rows, last_source: u32::MAX }
    }

    /// A null is written like any other reference, but not counted.
    #[inline(always)]
    fn push(&mut self, reference: Reference) {
        self.references[self.len % BATCH] = reference;
        self.len += usize::from(reference.target.is_some());
        if self.len == BATCH {
            self.flush();
        }
    }

    #[inline(never)]
    fn flush(&mut self) {
        let references = &self.references[..std::mem::take(&mut self.len)];
        let targets = self.lookup.indexes_of(references.iter().map(|reference| reference.target));
        let (mut end, mut source) = (self.rows.entries.len(), self.last_source);
        self.rows.entries.resize(end + 2 * references.len(), 0);
        let (entries, starts) = (&mut self.rows.entries[..], &mut self.rows.starts[..]);
        let mut start = starts.get(source as usize).copied().unwrap_or(0);
        for (reference, target) in references.iter().zip(targets) {
            let Some(target) = target else { continue };
            let is_first = std::mem::replace(&mut source, reference.source) != reference.source;
            entries[end - 1] |= LAST * u32::from(is_first);
            start = select_unpredictable(is_first, end as u32, start);
            starts[source as usize] = start;
            if reference.strength != Strength::Strong {
                entries[end] = FIRST_STRENGTH + reference.strength as u32;
                end += 1;
            }
            entries[end] = target.0;
            end += 1;
        }
        self.rows.entries.truncate(end);
        self.last_source = source;
    }

    fn into_rows(mut self) -> Rows {
        self.flush();
        self.rows.entries.last_mut().into_iter().for_each(|last| *last |= LAST);
        self.rows.entries.remove(0);
        self.rows
    }
}
