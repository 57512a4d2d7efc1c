//! Each object's references as a row of object numbers, with its size beside it.
//!
//! Rows lie in one array, in the order in which threads finish them, so one scan is enough.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use strum::VariantArray;

use super::edges::Rules;
use super::{Edge, Graph, MAX_OBJECTS, MAX_REFERENCES, Strength};
use crate::error::{Result, SnapshotError};
use crate::heap::{Class, Heap, Lookup, Object, ObjectIndex, ValueType};
use crate::index::{Bytes, Flat, FlatMut, prefetch};

/// Where the row of an object without references starts, and where each row goes after its end.
pub(super) const NO_ROW: u32 = 0;
/// Set in the last entry of a row.
const LAST: u32 = 1 << 31;
/// An entry from here up is no object: it gives the strength of the next one.
const FIRST_STRENGTH: u32 = MAX_OBJECTS as u32;
const ABSENT: u32 = u32::MAX;
/// Sizes are kept in a byte each, as multiples of this.
const SIZE_UNIT: u64 = 4;
/// Stands for a size that must be read from the object.
const OTHER_SIZE: u8 = u8::MAX;

pub(super) struct LinksMut {
    pub starts: FlatMut<u32>,
    pub entries: FlatMut<u32>,
    pub sizes: FlatMut<u8>,
}

pub(super) struct Links {
    starts: Flat<u32>,
    entries: Flat<u32>,
    pub sizes: Flat<u8>,
}

/// What remains of one object's references.
pub(super) struct Row<'a> {
    pub entries: &'a [u32],
    pub at: u32,
}

impl Row<'_> {
    /// A guess at the targets that come next, in this row or in the rows of the objects beside it.
    #[inline(always)]
    pub fn upcoming(&self) -> impl Iterator<Item = u32> {
        let ahead = self.entries.get(self.at as usize..).and_then(<[u32]>::first_chunk::<4>);
        ahead.into_iter().flatten().map(|entry| entry & !LAST)
    }
}

impl Iterator for Row<'_> {
    type Item = (u32, Strength);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        if self.at == NO_ROW {
            return None;
        }
        let (mut entry, mut strength) = (self.entries[self.at as usize], Strength::Strong);
        if entry & !LAST >= FIRST_STRENGTH {
            strength = Strength::VARIANTS[(entry - FIRST_STRENGTH) as usize];
            self.at += 1;
            entry = self.entries[self.at as usize];
        }
        self.at = if entry & LAST == 0 { self.at + 1 } else { NO_ROW };
        Some((entry & !LAST, strength))
    }
}

impl Links {
    pub fn new([starts, entries, sizes]: [Bytes; 3]) -> Self {
        Self { starts: starts.into(), entries: entries.into(), sizes: sizes.into() }
    }

    #[inline(always)]
    pub fn row(&self, object: u32) -> Row<'_> {
        Row { entries: &self.entries, at: self.starts[object as usize] }
    }

    /// For a search that will visit these objects in turn: fetches the start of a later row, and a sooner row itself.
    #[inline(always)]
    pub fn prefetch(&self, upcoming: &[u32]) {
        if let Some((&sooner, &later)) = upcoming.get(8).zip(upcoming.get(16)) {
            prefetch(&self.starts, later);
            prefetch(&self.entries, self.starts[sooner as usize]);
        }
    }

    #[inline(always)]
    pub fn targets(&self, object: u32) -> impl Iterator<Item = u32> {
        self.row(object).map(|(target, _)| target)
    }
}

impl LinksMut {
    pub fn freeze(self) -> [Bytes; 3] {
        [self.starts.freeze(), self.entries.freeze(), self.sizes.freeze()]
    }
}

#[inline(always)]
fn compact_size(size: u64) -> u8 {
    u8::try_from(size / SIZE_UNIT).ok().filter(|_| size.is_multiple_of(SIZE_UNIT)).unwrap_or(OTHER_SIZE)
}

#[inline(always)]
pub(super) fn shallow_size(lookup: &Lookup, sizes: &[u8], object: u32) -> u64 {
    match sizes[object as usize] {
        OTHER_SIZE => lookup.numbered(ObjectIndex(object)).map_or(0, |object| object.size),
        units => u64::from(units) * SIZE_UNIT,
    }
}

impl<'a> Graph<'a> {
    pub(super) fn links(&self) -> Result<&'a Links> {
        self.parts.links.get_or_build(|| {
            self.store().arrays("links", || Ok(self.collect_links(|_, _| true)?.freeze())).map(Links::new)
        })
    }

    pub(super) fn collect_links(&self, is_wanted: impl Fn(&Object, &Edge) -> bool + Sync) -> Result<LinksMut> {
        let (lookup, rules, store) = (self.lookup, self.rules()?, self.store());
        let mut links = LinksMut {
            starts: store.zeroed(lookup.index_end())?,
            entries: store.zeroed(most_entries(&lookup).min(MAX_REFERENCES) as usize)?,
            sizes: store.zeroed(lookup.index_end())?,
        };
        let (starts, entries, sizes) = (links.starts.shared(), links.entries.shared(), links.sizes.shared());
        let used = AtomicUsize::new(NO_ROW as usize + 1);
        lookup.par_scan("Reading references", &lookup.all_classes(), |objects| {
            let Rows { entries: rows, owners } = Rows::of(&lookup, rules, objects, &is_wanted);
            for (object, &(number, _)) in objects.iter().zip(&owners) {
                if let Some(slot) = sizes.get(number as usize) {
                    slot.store(compact_size(object.size), Relaxed);
                }
            }
            let base = used.fetch_add(rows.len(), Relaxed);
            if let Some(room) = entries.get(base..base + rows.len()) {
                room.iter().zip(rows).for_each(|(slot, entry)| slot.store(entry, Relaxed));
                for (owner, start) in owners.into_iter().filter(|&(owner, start)| owner != ABSENT && start != ABSENT) {
                    starts[owner as usize].store(base as u32 + start, Relaxed);
                }
            }
        })?;
        let (used, room) = (used.into_inner(), entries.len());
        if used > room {
            return Err(SnapshotError::Unsupported(format!(
                "the snapshot has {used} references, and the graph holds at most {room}"
            )));
        }
        links.entries.truncate(used);
        Ok(links)
    }
}

/// The rows of one chunk's objects.
struct Rows {
    entries: Vec<u32>,
    /// For each object: its number, and where its row starts. Either may be `ABSENT`.
    owners: Vec<(u32, u32)>,
}

impl Rows {
    fn of(lookup: &Lookup, rules: &Rules, objects: &[Object], is_wanted: impl Fn(&Object, &Edge) -> bool) -> Self {
        let (mut targets, mut strengths) =
            (Vec::with_capacity(3 * objects.len()), Vec::with_capacity(3 * objects.len()));
        let mut ends = Vec::with_capacity(objects.len());
        for object in objects {
            rules.visit(
                lookup,
                object,
                #[inline(always)]
                |edge| {
                    if is_wanted(object, &edge) {
                        targets.push(edge.target);
                        strengths.push(edge.strength);
                    }
                },
            );
            ends.push(targets.len());
        }
        // In a loop of their own, the cache misses of many lookups overlap.
        let number = |address| lookup.index_of(address).map_or(ABSENT, |number| number.0);
        let targets: Vec<u32> = targets.into_iter().map(number).collect();

        let mut rows = Self { entries: Vec::with_capacity(targets.len()), owners: Vec::with_capacity(objects.len()) };
        let mut first = 0;
        for (object, end) in objects.iter().zip(ends) {
            rows.push(number(object.address), &targets[first..end], &strengths[first..end]);
            first = end;
        }
        rows
    }

    #[inline(always)]
    fn push(&mut self, owner: u32, targets: &[u32], strengths: &[Strength]) {
        let start = self.entries.len();
        for (&target, &strength) in targets.iter().zip(strengths).filter(|&(&target, _)| target != ABSENT) {
            if strength != Strength::Strong {
                self.entries.push(FIRST_STRENGTH + strength as u32);
            }
            self.entries.push(target);
        }
        let last = self.entries[start..].last_mut().map(|last| *last |= LAST);
        self.owners.push((owner, last.map_or(ABSENT, |()| start as u32)));
    }
}

/// A reference takes at least four bytes of an object, and the header makes up for the implied ones.
fn most_entries(heap: &Heap) -> u64 {
    let of_class = |class: &Class| {
        let can_refer = class.element.is_none_or(|element| element == ValueType::Object);
        let of_instances = class.instances.count + if can_refer { class.instances.bytes / 4 } else { 0 };
        of_instances + (class.statics.len() + class.constants.len() + 2) as u64
    };
    heap.classes().map(|(_, class)| of_class(class)).fold(heap.roots().len() as u64 + 1, u64::saturating_add)
}
