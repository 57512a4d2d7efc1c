//! Reads the objects that a trace has marked.
//!
//! Where stored references are colored or stale, the objects that hold any are read from a copy with plain addresses in
//! it. So no other code knows of barriers. A chunk is copied when it is first read, and a histogram copies nothing.

use std::sync::Arc;

use super::lazy_parts::LazyParts;
use super::slots::Slots;
use super::starts::{self, CHUNK_WORDS, bit_of};
use crate::error::Result;
use crate::format::hotspot::barrier::{BROKEN, Barrier};
use crate::format::hotspot::header::Header;
use crate::format::hotspot::memory::{Memory, WORD};
use crate::format::hotspot::places::{Places, Window};
use crate::format::hotspot::source::{Addressed, HeapMap};
use crate::heap::{Address, Chunk, Class, ClassSet, Locator, Object, Source, ValueType};
use crate::index::{Bytes, Flat, Store};

pub(in crate::format::hotspot) struct TracedSource {
    pub map: HeapMap,
    places: Places,
    starts: Flat<u64>,
    slots: Slots,
    barrier: Arc<Barrier>,
    /// A part has the objects that start in one chunk, each at the offset of its locator.
    healed: Option<LazyParts>,
}

impl TracedSource {
    pub fn new(
        memory: &Memory,
        map: HeapMap,
        starts: Bytes,
        barrier: Arc<Barrier>,
        classes: &[Class],
        store: &Store,
    ) -> Result<Self> {
        let (places, starts) = (Places::new(memory, &map.ranges), Flat::from(starts));
        let healed = match *barrier {
            Barrier::None => None,
            _ => Some(LazyParts::new(store, chunk_boundaries(&starts, places.word_count))?),
        };
        Ok(Self { map, places, starts, slots: Slots::new(classes), barrier, healed })
    }

    /// Hands over each object that starts in the chunk, with the bytes from there on.
    #[inline(always)]
    pub(super) fn visit<'a>(&'a self, chunk: &Chunk, mut visitor: impl FnMut(Locator, u64, &Header, &'a [u8])) {
        let mut near = Window::default();
        starts::visit(&self.starts, &chunk.span, |at| {
            if let Some((address, bytes)) = self.places.find_near(at, &mut near)
                && let Some(header) = self.map.headers.decode(bytes)
            {
                visitor(at, address, &header, bytes);
            }
        });
    }

    pub(super) fn chunks(&self) -> Vec<Chunk> {
        (0..self.places.word_count.div_ceil(CHUNK_WORDS)).map(chunk).collect()
    }

    pub fn has_object(&self, address: u64) -> bool {
        self.locator(address).is_some()
    }

    #[inline(always)]
    fn view<'a>(&'a self, at: Locator, address: u64, header: &Header, bytes: &'a [u8]) -> Option<Object<'a>> {
        let Some(healed) = self.healed.as_ref().filter(|_| self.slots.has_any(header.class)) else {
            return header.view(address, bytes, at);
        };
        let number = at.0 / CHUNK_WORDS;
        let (offset, copy) = healed.get(number as usize, |offset, copy| self.heal(&chunk(number), offset, copy))?;
        header.view(address, copy.get(((at.0 * WORD) as usize).checked_sub(offset)?..)?, at)
    }

    fn heal(&self, chunk: &Chunk, offset: usize, copy: &mut [u8]) {
        let headers = &self.map.headers;
        let width = headers.encoding.width(ValueType::Object);
        let heal_slot = |slot: &mut [u8]| {
            let address = self.barrier.load(headers.stored_reference(slot));
            headers.store_reference(slot, if address == BROKEN { 0 } else { address });
        };
        self.visit(chunk, |at, _, header, bytes| {
            let start = (at.0 * WORD) as usize - offset;
            let object = copy.get_mut(start..start + header.size).filter(|_| self.slots.has_any(header.class));
            let Some(object) = object else { return };
            object.copy_from_slice(&bytes[..header.size]);
            if self.slots.is_array_of_references(header) {
                object[header.data_start..header.data_end].chunks_exact_mut(width).for_each(heal_slot);
            } else {
                self.slots.visit_fields(header.class, |slot| {
                    object.get_mut(slot.offset as usize..slot.offset as usize + width).map(heal_slot);
                });
            }
        });
    }
}

fn chunk(number: u64) -> Chunk {
    Chunk::new(number * CHUNK_WORDS..(number + 1) * CHUNK_WORDS)
}

/// For each chunk, the offset of the first object that starts in it or later; and then the end.
fn chunk_boundaries(starts: &[u64], word_count: u64) -> Vec<usize> {
    let mut next = word_count;
    let first_in = |(number, words): (usize, &[u64])| {
        if let Some(word) = words.iter().position(|&word| word != 0) {
            next = next.min(number as u64 * CHUNK_WORDS + word as u64 * 64 + u64::from(words[word].trailing_zeros()));
        }
        next
    };
    let mut boundaries = vec![word_count];
    boundaries.extend(starts.chunks(CHUNK_WORDS as usize / 64).enumerate().rev().map(first_in));
    boundaries.into_iter().rev().map(|word| (word * WORD) as usize).collect()
}

impl Addressed for TracedSource {
    fn locator(&self, address: u64) -> Option<Locator> {
        let at = self.places.locator(address).filter(|_| address.is_multiple_of(WORD))?;
        let (word, bit) = bit_of(at);
        (self.starts.get(word)? & bit != 0).then_some(at)
    }
}

impl Source for TracedSource {
    fn scan<'a>(&'a self, chunk: &Chunk, wanted: &ClassSet, out: &mut Vec<Object<'a>>) {
        self.visit(chunk, |at, address, header, bytes| {
            if wanted.contains(header.class) && self.map.is_scanned(header, address) {
                out.extend(self.view(at, address, header, bytes));
            }
        });
    }

    fn locate(&self, chunk: &Chunk, _all: &ClassSet, out: &mut Vec<(Address, Locator)>) {
        self.visit(chunk, |at, address, header, _| {
            out.extend(Address::new(address).filter(|_| self.map.is_scanned(header, address)).zip(Some(at)));
        });
    }

    #[inline]
    fn object(&self, at: Locator) -> Option<Object<'_>> {
        let (address, bytes) = self.places.find(at)?;
        self.view(at, address, &self.map.headers.decode(bytes)?, bytes)
    }

    #[inline]
    fn bytes_at(&self, at: Locator) -> &[u8] {
        self.places.find(at).map_or(&[], |(_, bytes)| bytes)
    }
}
