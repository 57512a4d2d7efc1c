//! Reads objects from the stretches of the heap that the walk has checked.

use std::ops::Range;

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use super::header::{Header, Headers};
use super::memory::{Memory, Segment, WORD};
use super::spaces::subtract;
use crate::heap::{Address, Chunk, ClassSet, Locator, Object, Source};

/// What it takes to find the objects in memory again.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct HeapMap {
    pub headers: Headers,
    /// From the first object to the end of the last.
    pub bounds: Range<u64>,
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

/// A locator counts the words of the heap's memory, without the holes between its segments.
pub(super) struct MemorySource {
    pub map: HeapMap,
    /// Each with its first locator.
    segments: Vec<(u64, Segment)>,
}

impl MemorySource {
    pub fn new(memory: &Memory, map: HeapMap) -> Self {
        let mut next = 0;
        let number = |segment: Segment| {
            let first = next;
            next += (segment.bytes.len() as u64).div_ceil(WORD);
            (first, segment)
        };
        Self { segments: memory.within(map.bounds.clone()).map(number).collect(), map }
    }

    pub fn locator(&self, address: u64) -> Option<Locator> {
        let (first, segment) =
            self.segments.get(self.segments.partition_point(|(_, segment)| segment.end() <= address))?;
        Some(Locator(first + address.checked_sub(segment.address)? / WORD))
    }

    /// The address, and the bytes from there on.
    #[inline(always)]
    fn find(&self, at: Locator) -> Option<(u64, &[u8])> {
        let (first, segment) =
            &self.segments[self.segments.partition_point(|&(first, _)| first <= at.0).checked_sub(1)?];
        let offset = (at.0 - first).checked_mul(WORD)?;
        segment.bytes.get(offset as usize..).map(|bytes| (segment.address + offset, bytes))
    }
}

#[inline(always)]
fn view<'a>(header: &Header, address: u64, bytes: &'a [u8], locator: Locator) -> Option<Object<'a>> {
    Some(Object {
        address: Address::new(address)?,
        class: header.class,
        shape: header.shape,
        size: header.size as u64,
        data: bytes.get(header.data_start..header.data_end)?,
        locator,
    })
}

impl Source for MemorySource {
    fn scan<'a>(&'a self, chunk: &Chunk, wanted: &ClassSet, out: &mut Vec<Object<'a>>) {
        let Some((start, bytes)) = self.find(Locator(chunk.span.start)) else { return };
        let whole = start..start + ((chunk.span.end - chunk.span.start) * WORD).min(bytes.len() as u64);
        for run in subtract(&[whole], &self.map.skipped) {
            let mut address = run.start;
            let mut rest = &bytes[(run.start - start) as usize..(run.end - start) as usize];
            while let Some(header) = self.map.headers.decode(rest) {
                if wanted.contains(header.class) && self.map.is_scanned(&header, address) {
                    out.extend(view(&header, address, rest, Locator(chunk.span.start + (address - start) / WORD)));
                }
                address += header.size as u64;
                rest = &rest[header.size..];
            }
        }
    }

    #[inline]
    fn object(&self, at: Locator) -> Option<Object<'_>> {
        let (address, bytes) = self.find(at)?;
        view(&self.map.headers.decode(bytes)?, address, bytes, at)
    }

    #[inline]
    fn bytes_at(&self, at: Locator) -> &[u8] {
        self.find(at).map_or(&[], |(_, bytes)| bytes)
    }
}
