//! Turns one chunk's objects into compressed sparse rows: for each object, the numbers of those that it refers to.
//!
//! Whether a field is null, or a row empty, is too irregular for the processor to guess, so nothing here branches
//! on either.

use strum::VariantArray;

use super::edges::{FixedEdges, Rules};
use super::links::{FIRST_STRENGTH, LAST};
use super::{Strength, Via};
use crate::heap::{Address, ClassId, Lookup, Object, Shape};

const BATCH: usize = 512;
/// This entry stands for an object that the snapshot lacks.
const MISSING: u32 = u32::MAX;

/// Chooses edges by the class and shape of their source. All elements of an array get one answer.
pub(super) trait EdgeFilter: Fn(ClassId, Shape, Via) -> bool + Sync {}

impl<F: Fn(ClassId, Shape, Via) -> bool + Sync> EdgeFilter for F {}

pub(super) struct RowMaker<'a, F> {
    lookup: Lookup<'a>,
    rules: &'a Rules,
    is_wanted: F,
    /// The wanted edges of each class whose instances all have the same ones.
    fixed: Vec<Option<FixedEdges>>,
}

pub(super) struct Rows {
    pub entries: Vec<u32>,
    /// The end of each object's row in `entries`.
    pub ends: Vec<u32>,
    has_weak: bool,
}

impl<'a, F: EdgeFilter> RowMaker<'a, F> {
    pub fn new(lookup: Lookup<'a>, rules: &'a Rules, is_wanted: F) -> Self {
        let fixed =
            lookup.heap().classes().map(|(class, _)| rules.fixed_edges(lookup.heap(), class, &is_wanted)).collect();
        Self { lookup, rules, is_wanted, fixed }
    }

    pub fn rows(&self, objects: &[Object]) -> Rows {
        let (heap, mut batch) = (self.lookup.heap(), Batch::new(self.lookup, objects.len()));
        let mut ends = vec![0; objects.len()];
        for (object, end) in objects.iter().zip(&mut ends) {
            if let Some(FixedEdges { fields, has_elements, class }) = &self.fixed[object.class.index()] {
                heap.visit_field_references(object, fields, |target| batch.push(target));
                if *has_elements {
                    heap.visit_element_references(object, |target| batch.push(target));
                }
                batch.push(*class);
            } else {
                self.visit(object, &mut batch);
            }
            *end = batch.count() as u32;
        }
        batch.into_rows(ends)
    }

    #[inline(never)]
    fn visit(&self, object: &Object, batch: &mut Batch) {
        self.rules.visit(self.lookup.heap(), object, |edge| {
            if (self.is_wanted)(object.class, object.shape, edge.via) {
                if edge.strength != Strength::Strong {
                    batch.strengths.push((batch.count(), edge.strength));
                    batch.push(Some(edge.target));
                }
                batch.push(Some(edge.target));
            }
        });
    }
}

/// Gathers targets, so that the cache misses of their lookups overlap.
struct Batch<'a> {
    lookup: Lookup<'a>,
    targets: [Option<Address>; BATCH],
    len: usize,
    entries: Vec<u32>,
    /// The positions of the markers that precede weak references. Until `into_rows`, a marker holds a copy of its
    /// reference's target, so that both are dropped if the snapshot lacks that object.
    strengths: Vec<(usize, Strength)>,
}

impl<'a> Batch<'a> {
    fn new(lookup: Lookup<'a>, objects: usize) -> Self {
        Self { lookup, targets: [None; BATCH], len: 0, entries: Vec::with_capacity(2 * objects), strengths: Vec::new() }
    }

    #[inline(always)]
    fn count(&self) -> usize {
        self.entries.len() + self.len
    }

    /// A null is written like any other target, but not counted.
    #[inline(always)]
    fn push(&mut self, target: Option<Address>) {
        self.targets[self.len % BATCH] = target;
        self.len += usize::from(target.is_some());
        if self.len == BATCH {
            self.flush();
        }
    }

    #[inline(never)]
    fn flush(&mut self) {
        let numbers = self.lookup.indexes_of(self.targets[..std::mem::take(&mut self.len)].iter().copied());
        self.entries.extend(numbers.into_iter().map(|number| number.map_or(MISSING, |number| number.0)));
    }

    fn into_rows(mut self, ends: Vec<u32>) -> Rows {
        self.flush();
        let has_weak = !self.strengths.is_empty();
        for (at, strength) in self.strengths {
            if self.entries[at] != MISSING {
                self.entries[at] = FIRST_STRENGTH + strength as u32;
            }
        }
        let mut rows = Rows { entries: self.entries, ends, has_weak };
        if rows.entries.contains(&MISSING) {
            rows.drop_missing();
        }
        // An empty row marks the end of the row before it once more.
        for &end in rows.ends.iter().skip_while(|&&end| end == 0) {
            rows.entries[end as usize - 1] |= LAST;
        }
        rows
    }
}

impl Rows {
    /// The references that are not strong, each with the position of its source in the chunk.
    pub fn weak_references(&self) -> impl Iterator<Item = (usize, u32, Strength)> {
        let entries = if self.has_weak { &self.entries[..] } else { &[] };
        let markers = (0..).zip(entries).filter(|&(_, entry)| entry & !LAST >= FIRST_STRENGTH);
        markers.map(|(at, &marker): (u32, _)| {
            let strength = Strength::VARIANTS[(marker - FIRST_STRENGTH) as usize];
            (self.ends.partition_point(|&end| end <= at), self.entries[at as usize + 1] & !LAST, strength)
        })
    }

    #[cold]
    fn drop_missing(&mut self) {
        let (mut start, mut kept) = (0, 0);
        for end in &mut self.ends {
            let row = &self.entries[std::mem::replace(&mut start, *end as usize)..*end as usize];
            kept += row.iter().filter(|&&entry| entry != MISSING).count() as u32;
            *end = kept;
        }
        self.entries.retain(|&entry| entry != MISSING);
    }
}
