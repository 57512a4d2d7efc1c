//! Reads objects from the stretches of the heap that the walk has checked.

use std::ops::Range;

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use super::header::{Header, Headers};
use super::memory::{Memory, WORD};
use super::places::Places;
use super::spaces::subtract;
use crate::heap::{Chunk, ClassSet, Locator, Object, Source};

/// What it takes to find the objects in memory again.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct HeapMap {
    pub headers: Headers,
    /// The memory that locators count: ascending ranges that cover all objects.
    pub ranges: Vec<Range<u64>>,
    /// The addresses within chunks that hold no readable object, ascending.
    pub skipped: Vec<Range<u64>>,
    /// These come from their classes, so a scan passes over them.
    pub class_objects: HashSet<u64>,
}

impl HeapMap {
    #[inline(always)]
    pub fn is_scanned(&self, header: &Header, address: u64) -> bool {
        !(header.is_class_object && self.class_objects.contains(&address))
    }
}

/// A source whose objects can be found before the index of addresses is built.
pub(super) trait Addressed: Source {
    fn locator(&self, address: u64) -> Option<Locator>;
}

pub(super) struct MemorySource {
    pub map: HeapMap,
    places: Places,
}

impl MemorySource {
    pub fn new(memory: &Memory, map: HeapMap) -> Self {
        Self { places: Places::new(memory, &map.ranges), map }
    }
}

impl Addressed for MemorySource {
    fn locator(&self, address: u64) -> Option<Locator> {
        self.places.locator(address)
    }
}

impl Source for MemorySource {
    fn scan<'a>(&'a self, chunk: &Chunk, wanted: &ClassSet, out: &mut Vec<Object<'a>>) {
        let Some((start, bytes)) = self.places.find(Locator(chunk.span.start)) else { return };
        let whole = start..start + ((chunk.span.end - chunk.span.start) * WORD).min(bytes.len() as u64);
        for run in subtract(&[whole], &self.map.skipped) {
            let mut address = run.start;
            let mut rest = &bytes[(run.start - start) as usize..(run.end - start) as usize];
            while let Some(header) = self.map.headers.decode(rest) {
                if wanted.contains(header.class) && self.map.is_scanned(&header, address) {
                    out.extend(header.view(address, rest, Locator(chunk.span.start + (address - start) / WORD)));
                }
                address += header.size as u64;
                rest = &rest[header.size..];
            }
        }
    }

    #[inline]
    fn object(&self, at: Locator) -> Option<Object<'_>> {
        let (address, bytes) = self.places.find(at)?;
        self.map.headers.decode(bytes)?.view(address, bytes, at)
    }

    #[inline]
    fn bytes_at(&self, at: Locator) -> &[u8] {
        self.places.find(at).map_or(&[], |(_, bytes)| bytes)
    }
}
