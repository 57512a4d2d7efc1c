//! Turns one chunk's objects into compressed sparse rows: for each object, the numbers of those that it refers to.
//!
//! Whether a field is null, how many fields the next object has, or whether a row is empty, is too irregular for the
//! processor to guess, so little here branches on those.

use std::hint::select_unpredictable;

use strum::VariantArray;

use super::edges::{FixedEdges, Rules};
use super::links::{FIRST_STRENGTH, LAST};
use super::{Strength, Via};
use crate::heap::{
    Address, ByteOrder, ClassId, Encoding, FieldOrigin, Lookup, Object, ObjectIndex, ReferenceEncoding, Shape, Value,
    ValueType,
};

const BATCH: usize = 512;
const MISSING: u32 = ObjectIndex::MISSING;
/// The targets of a shorter array are likely to stay in the cache, whatever their order.
const LEAST_SORTED: u32 = 1024;
/// So many fields are read of each object, whether it has them or not.
const USUAL_FIELDS: usize = 3;
/// They are read from here, and at this offset, for an object that has none.
const NO_FIELDS: (&[u8], u32) = (&[0; 16], 8);
/// That of a 64-bit HPROF dump, for which the loop is compiled once more.
const USUAL_ENCODING: Encoding =
    Encoding { order: ByteOrder::Big, references: ReferenceEncoding::Wide, field_origin: FieldOrigin::End };

/// Chooses edges by the class and shape of their source. All elements of an array get one answer.
pub(super) trait EdgeFilter: Fn(ClassId, Shape, Via) -> bool + Sync {}

impl<F: Fn(ClassId, Shape, Via) -> bool + Sync> EdgeFilter for F {}

/// How a long array's row lists its targets.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Order {
    /// Paths take the first of equally short ways, so they need the array's own order.
    OfElements,
    /// A search then passes through memory once, where it would jump about for each element of a hash table.
    OfAddresses,
}

pub(super) struct RowMaker<'a, F> {
    lookup: Lookup<'a>,
    rules: &'a Rules,
    is_wanted: F,
    order: Order,
    /// The wanted edges of each class whose instances all have the same ones.
    plans: Vec<Option<Plan>>,
}

struct Plan {
    /// The offsets of the first fields. Those that the class lacks repeat another.
    offsets: [u32; USUAL_FIELDS],
    /// All ones for each of those fields that the class has, and else 0.
    masks: [u64; USUAL_FIELDS],
    further_offsets: Vec<u32>,
    has_elements: bool,
    /// Whether there are further fields, or elements.
    has_more: bool,
    class: Option<Address>,
}

impl From<FixedEdges> for Plan {
    fn from(FixedEdges { fields, has_elements, class }: FixedEdges) -> Self {
        let offset = |nth: usize| fields.get(nth).or(fields.first()).map_or(NO_FIELDS.1, |field| field.offset());
        Self {
            offsets: std::array::from_fn(offset),
            masks: std::array::from_fn(|nth| if nth < fields.len() { u64::MAX } else { 0 }),
            further_offsets: (USUAL_FIELDS..fields.len()).map(offset).collect(),
            has_elements,
            has_more: has_elements || fields.len() > USUAL_FIELDS,
            class,
        }
    }
}

pub(super) struct Rows {
    pub entries: Vec<u32>,
    /// The end of each object's row in `entries`.
    pub ends: Vec<u32>,
    has_weak: bool,
}

impl<'a, F: EdgeFilter> RowMaker<'a, F> {
    pub fn new(lookup: Lookup<'a>, rules: &'a Rules, is_wanted: F, order: Order) -> Self {
        let plan = |(class, _)| rules.fixed_edges(lookup.heap(), class, &is_wanted).map(Plan::from);
        Self { lookup, rules, plans: lookup.heap().classes().map(plan).collect(), is_wanted, order }
    }

    pub fn rows(&self, objects: &[Object]) -> Rows {
        match self.lookup.heap().encoding() {
            USUAL_ENCODING => self.rows_in(USUAL_ENCODING, objects),
            other => self.rows_in(other, objects),
        }
    }

    #[inline(always)]
    fn rows_in(&self, encoding: Encoding, objects: &[Object]) -> Rows {
        let (mut batch, mut ends) = (Batch::new(self.lookup, objects.len()), vec![0; objects.len()]);
        for (object, end) in objects.iter().zip(&mut ends) {
            if let Some(plan) = &self.plans[object.class.index()] {
                let data = select_unpredictable(plan.masks[0] == 0, NO_FIELDS.0, object.data);
                let mut usual = plan.masks;
                for (target, &offset) in usual.iter_mut().zip(&plan.offsets) {
                    *target &= bits(encoding.read_field(ValueType::Object, offset, data));
                }
                batch.push_all(usual);
                if plan.has_more {
                    for &offset in &plan.further_offsets {
                        batch.push_all([bits(encoding.read_field(ValueType::Object, offset, data))]);
                    }
                    let length = object.length().filter(|_| plan.has_elements).unwrap_or(0);
                    let first = batch.count();
                    for slot in object.data.chunks_exact(encoding.width(ValueType::Object)).take(length as usize) {
                        batch.push_all([bits(encoding.read(ValueType::Object, slot))]);
                    }
                    if length >= LEAST_SORTED && self.order == Order::OfAddresses {
                        batch.flush();
                        batch.entries[first..].sort_unstable();
                    }
                }
                batch.push_all([plan.class.map_or(0, Address::get)]);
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
                    batch.push_all([edge.target.get()]);
                }
                batch.push_all([edge.target.get()]);
            }
        });
    }
}

/// The address in a reference, or 0.
#[inline(always)]
fn bits(reference: Option<Value>) -> u64 {
    reference.and_then(Value::address).map_or(0, Address::get)
}

/// Gathers targets, so that the cache misses of their lookups overlap.
struct Batch<'a> {
    lookup: Lookup<'a>,
    /// It is emptied once it is half full, so there is always room for a few more.
    targets: [u64; 2 * BATCH],
    len: usize,
    entries: Vec<u32>,
    /// The positions of the markers that precede weak references. Until `into_rows`, a marker holds a copy of its
    /// reference's target, so that both are dropped if the snapshot lacks that object.
    strengths: Vec<(usize, Strength)>,
}

impl<'a> Batch<'a> {
    fn new(lookup: Lookup<'a>, objects: usize) -> Self {
        // With few sizes, the allocator reuses the blocks of earlier chunks.
        let entries = Vec::with_capacity((2 * objects).next_power_of_two());
        Self { lookup, targets: [0; 2 * BATCH], len: 0, entries, strengths: Vec::new() }
    }

    #[inline(always)]
    fn count(&self) -> usize {
        self.entries.len() + self.len
    }

    /// A null is written like any other target, but not counted.
    #[inline(always)]
    fn push_all<const N: usize>(&mut self, targets: [u64; N]) {
        let mut len = self.len;
        for target in targets {
            self.targets[len % (2 * BATCH)] = target;
            len += usize::from(target != 0);
        }
        self.len = len;
        if len >= BATCH {
            self.flush();
        }
    }

    #[inline(never)]
    fn flush(&mut self) {
        let targets = &mut self.targets[..std::mem::take(&mut self.len)];
        self.lookup.number_all(targets, &mut self.entries);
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
