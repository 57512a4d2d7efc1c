//! The graph as compressed sparse rows: each object's references as a row of object numbers, with its size beside it.
//!
//! Rows lie in one array, in the order in which threads finish them, so one scan is enough. A row therefore does not
//! end where the next object's starts: a bit marks its last entry.

use std::hint::select_unpredictable;
use std::ops::Deref;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicUsize};

use parking_lot::Mutex;
use strum::VariantArray;

use super::object_classes::note_classes;
use super::rows::{EdgeFilter, Order, RowMaker};
use super::{Graph, MAX_OBJECTS, MAX_REFERENCES, Strength, Via};
use crate::error::{Result, SnapshotError};
use crate::heap::{Class, Heap, Lookup, ObjectIndex, ValueType};
use crate::index::{Flat, FlatMut, prefetch};

pub(super) const READING: &str = "Reading references";
/// Where the row of an object without references starts, and where each row goes after its end.
pub(super) const NO_ROW: u32 = 0;
/// This bit is set in the last entry of a row.
pub(super) const LAST: u32 = 1 << 31;
/// An entry from here up is no object: it gives the strength of the next one.
pub(super) const FIRST_STRENGTH: u32 = MAX_OBJECTS as u32;
/// Sizes are kept in a byte each, as multiples of this.
const SIZE_UNIT: u64 = 4;
/// This byte stands for a size that must be read from the object.
const OTHER_SIZE: u8 = u8::MAX;

/// A search for dominators overwrites its `starts`.
pub(super) struct Links<Starts = Flat<u32>> {
    pub starts: Starts,
    pub entries: Flat<u32>,
    pub sizes: Flat<u8>,
    pub referents: Flat<Referent>,
}

pub(super) type LinksMut = Links<FlatMut<u32>>;

/// A reference that is not strong.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct Referent {
    pub source: u32,
    pub target: u32,
    strength: u32,
}

impl Referent {
    pub fn strength(&self) -> Strength {
        Strength::VARIANTS[self.strength as usize]
    }
}

#[derive(Clone, Copy)]
pub(super) struct LinkView<'a> {
    pub starts: &'a [u32],
    pub entries: &'a [u32],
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
        let ahead = self.entries.get(self.at as usize..).and_then(<[u32]>::first_chunk::<2>);
        ahead.into_iter().flatten().map(|entry| entry & !LAST)
    }

    /// The next entries, if the row goes on beyond them.
    #[inline(always)]
    pub fn distant(&self) -> Option<&[u32; 8]> {
        let ahead = self.entries.get(self.at as usize..)?.first_chunk()?;
        (ahead.iter().fold(0, |bits, entry| bits | entry) & LAST == 0).then_some(ahead)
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

impl<'a> LinkView<'a> {
    #[inline(always)]
    pub fn row(self, object: u32) -> Row<'a> {
        Row { entries: self.entries, at: self.starts[object as usize] }
    }

    /// Prefetches for a search that will visit these objects in turn: the start of a later row, and a sooner row itself.
    #[inline(always)]
    pub fn prefetch(self, upcoming: &[u32]) {
        if let Some((&sooner, &later)) = upcoming.get(8).zip(upcoming.get(16)) {
            prefetch(self.starts, later);
            prefetch(self.entries, self.starts[sooner as usize]);
        }
    }

    #[inline(always)]
    pub fn targets(self, object: u32) -> impl Iterator<Item = u32> {
        self.row(object).map(|(target, _)| target)
    }
}

impl<Starts: Deref<Target = [u32]>> Links<Starts> {
    pub fn view(&self) -> LinkView<'_> {
        LinkView { starts: &self.starts, entries: &self.entries }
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
    /// The references to `Graph::rooted_classes` from their instances are left out.
    pub(super) fn links(&self) -> Result<LinkView<'a>> {
        self.kept_links().map(Links::view)
    }

    fn kept_links(&self) -> Result<&'a Links> {
        self.part(&self.parts.links, |graph| {
            let [starts, entries, sizes, referents] = graph.store().arrays("links", || {
                let mut classes = graph.store().zeroed::<u32>(graph.lookup.index_end())?;
                let Links { starts, entries, sizes, referents } =
                    graph.read_links(Order::OfElements, Some(classes.shared()))?;
                graph.object_classes_from(move |_| Ok(classes.freeze()))?;
                Ok([starts.freeze(), entries.into(), sizes.into(), referents.into()])
            })?;
            Ok(Links {
                starts: starts.into(),
                entries: entries.into(),
                sizes: sizes.into(),
                referents: referents.into(),
            })
        })
    }

    /// Like `links`, for a search that uses them up. They are not kept, since saving them costs more than reading them.
    pub(super) fn links_for_one_search(&self) -> Result<LinksMut> {
        if !self.parts.links.is_filled() {
            return self.read_links(Order::OfAddresses, None);
        }
        let Links { starts, entries, sizes, referents } = self.kept_links()?;
        let starts = self.store().copy_of(starts)?;
        Ok(Links { starts, entries: entries.clone(), sizes: sizes.clone(), referents: referents.clone() })
    }

    /// For each class, its object if that is a root. Most objects refer to one, which changes nothing in a search.
    pub(super) fn rooted_classes(&self) -> Result<Vec<Option<ObjectIndex>>> {
        let roots = &self.root_set()?.strong;
        let objects = self.heap().classes().map(|(_, class)| self.lookup.index_of(class.address?));
        Ok(objects.map(|class| class.filter(|class| roots.binary_search(&class.0).is_ok())).collect())
    }

    fn read_links(&self, order: Order, classes: Option<&[AtomicU32]>) -> Result<LinksMut> {
        let rooted = self.rooted_classes()?;
        self.scan_links(order, classes, |class, _, via| !(matches!(via, Via::Class) && rooted[class.index()].is_some()))
    }

    pub(super) fn collect_links(&self, order: Order, is_wanted: impl EdgeFilter) -> Result<LinksMut> {
        self.scan_links(order, None, is_wanted)
    }

    /// It notes the class of each object on the way, if `classes` are given.
    fn scan_links(&self, order: Order, classes: Option<&[AtomicU32]>, is_wanted: impl EdgeFilter) -> Result<LinksMut> {
        let (lookup, store) = (self.lookup, self.store());
        let maker = RowMaker::new(lookup, self.rules()?, is_wanted, order);
        let most_referents = self.rules()?.most_referents();
        let (mut all_starts, mut all_sizes) =
            (store.zeroed::<u32>(lookup.index_end())?, store.zeroed::<u8>(lookup.index_end())?);
        let mut all_entries = store.zeroed::<u32>(most_entries(lookup.heap()))?;
        let mut all_referents = store.zeroed(most_referents)?;
        let referents = Mutex::new(all_referents.iter_mut());
        let (starts, entries, sizes) = (all_starts.shared(), all_entries.shared(), all_sizes.shared());
        let used = AtomicUsize::new(NO_ROW as usize + 1);
        lookup.heap().par_scan(READING, &lookup.heap().all_classes(), |objects| {
            let rows = maker.rows(objects);
            let base = used.fetch_add(rows.entries.len(), Relaxed);
            let Some(room) = entries.get(base..base + rows.entries.len()) else { return };
            let numbers = lookup.indexes_of_chunk(objects);
            classes.into_iter().for_each(|classes| note_classes(classes, objects, &numbers));
            let weak = rows.weak_references().filter_map(|(nth, target, strength)| {
                Some(Referent { source: numbers[nth]?.0, target, strength: strength as u32 })
            });
            // A file that changes under the scan could have more than were counted.
            Vec::from_iter(weak).into_iter().zip(&mut *referents.lock()).for_each(|(referent, slot)| *slot = referent);
            room.iter().zip(rows.entries).for_each(|(slot, entry)| slot.store(entry, Relaxed));
            let mut next = 0;
            for ((object, number), end) in objects.iter().zip(numbers).zip(rows.ends) {
                let start = std::mem::replace(&mut next, end);
                if let Some(number) = number {
                    sizes[number.index()].store(compact_size(object.size), Relaxed);
                    starts[number.index()]
                        .store(select_unpredictable(start == end, NO_ROW, base as u32 + start), Relaxed);
                }
            }
        })?;
        let unused_referents = referents.into_inner().len();
        all_referents.truncate(most_referents - unused_referents);
        let (used, room) = (used.into_inner(), entries.len());
        if used > room {
            return Err(SnapshotError::limit(format!(
                "the snapshot has {used} references, and the graph holds at most {room}"
            )));
        }
        all_entries.shrink(used);
        Ok(Links {
            starts: all_starts,
            entries: all_entries.into(),
            sizes: all_sizes.into(),
            referents: all_referents.into(),
        })
    }
}

/// A reference takes at least four bytes of an object, and the header makes up for the implied ones.
pub(super) fn most_entries(heap: &Heap) -> usize {
    let of_class = |class: &Class| {
        let can_refer = class.element.is_none_or(|element| element == ValueType::Object);
        let of_instances = class.instances.count + if can_refer { class.instances.bytes / 4 } else { 0 };
        of_instances + (class.statics.len() + class.constants.len() + 4) as u64
    };
    let all = heap.classes().map(|(_, class)| of_class(class)).fold(heap.roots().len() as u64 + 1, u64::saturating_add);
    all.min(MAX_REFERENCES) as usize
}
