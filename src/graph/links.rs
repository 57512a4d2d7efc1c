//! Each object's references as a row of object numbers, with its size beside it.
//!
//! Rows lie in one array, in the order in which threads finish them, so one scan is enough.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use strum::VariantArray;

use super::{Edge, Graph, MAX_OBJECTS, MAX_REFERENCES, Strength, Via};
use crate::error::{Result, SnapshotError};
use crate::heap::{Class, Heap, Lookup, Object, ObjectIndex, ValueType};
use crate::index::{Bytes, Flat, FlatMut};

/// Where the row of an object without references starts, and where each row goes after its end.
pub(super) const NO_ROW: u32 = 0;
/// Set in the last entry of a row.
const LAST: u32 = 1 << 31;
/// An entry from here up is no object: it gives the strength of the next one.
const FIRST_STRENGTH: u32 = MAX_OBJECTS as u32;
/// Stands for any size that 16 bits cannot hold.
const LARGE: u16 = u16::MAX;

pub(super) struct LinksMut {
    pub starts: FlatMut<u32>,
    pub entries: FlatMut<u32>,
    pub sizes: FlatMut<u16>,
}

pub(super) struct Links {
    starts: Flat<u32>,
    entries: Flat<u32>,
    pub sizes: Flat<u16>,
}

/// What remains of one object's references.
pub(super) struct Row<'a> {
    pub entries: &'a [u32],
    pub at: u32,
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
pub(super) fn shallow_size(lookup: &Lookup, sizes: &[u16], object: u32) -> u64 {
    match sizes[object as usize] {
        LARGE => lookup.numbered(ObjectIndex(object)).map_or(0, |object| object.size),
        size => size.into(),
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
            let (mut rows, mut owners) = (Vec::with_capacity(4 * objects.len()), Vec::with_capacity(objects.len()));
            for object in objects {
                let Some(number) = lookup.index_of(object.address) else { continue };
                sizes[number.index()].store(object.size.min(LARGE.into()) as u16, Relaxed);
                let start = rows.len();
                rules.visit(&lookup, object, |edge| {
                    let target = match edge.via {
                        _ if !is_wanted(object, &edge) => None,
                        Via::Class => rules.class_object(object.class),
                        _ => lookup.index_of(edge.target),
                    };
                    if let Some(target) = target {
                        if edge.strength != Strength::Strong {
                            rows.push(FIRST_STRENGTH + edge.strength as u32);
                        }
                        rows.push(target.0);
                    }
                });
                if let Some(last) = rows[start..].last_mut() {
                    *last |= LAST;
                    owners.push((number, start as u32));
                }
            }
            let base = used.fetch_add(rows.len(), Relaxed);
            if let Some(room) = entries.get(base..base + rows.len()) {
                room.iter().zip(rows).for_each(|(slot, entry)| slot.store(entry, Relaxed));
                owners.into_iter().for_each(|(owner, start)| starts[owner.index()].store(base as u32 + start, Relaxed));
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

/// A reference takes at least four bytes of an object, and the header makes up for the implied ones.
fn most_entries(heap: &Heap) -> u64 {
    let of_class = |class: &Class| {
        let can_refer = class.element.is_none_or(|element| element == ValueType::Object);
        let of_instances = class.instances.count + if can_refer { class.instances.bytes / 4 } else { 0 };
        of_instances + (class.statics.len() + class.constants.len() + 2) as u64
    };
    heap.classes().map(|(_, class)| of_class(class)).fold(heap.roots().len() as u64 + 1, u64::saturating_add)
}
