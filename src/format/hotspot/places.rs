//! Numbers the words of the heap's memory, without the holes between its segments. Those numbers are the locators.

use std::ops::Range;

use super::memory::{Memory, Segment, WORD};
use crate::heap::Locator;

pub(super) struct Places {
    /// Each with its first locator.
    segments: Vec<(u64, Segment)>,
    pub word_count: u64,
}

/// One segment, for a loop that stays in it for long.
#[derive(Clone, Copy, Default)]
pub(super) struct Window<'a> {
    first: u64,
    address: u64,
    bytes: &'a [u8],
}

impl Places {
    /// The ranges must be ascending and disjoint.
    pub fn new(memory: &Memory, ranges: &[Range<u64>]) -> Self {
        let mut word_count = 0;
        let number = |segment: Segment| {
            let first = word_count;
            word_count += (segment.bytes.len() as u64).div_ceil(WORD);
            (first, segment)
        };
        let segments = ranges.iter().flat_map(|range| memory.within(range.clone())).map(number).collect();
        Self { segments, word_count }
    }

    #[inline(always)]
    fn window(&self, position: usize) -> Option<Window<'_>> {
        let (first, segment) = self.segments.get(position)?;
        Some(Window { first: *first, address: segment.address, bytes: &segment.bytes })
    }

    pub fn locator(&self, address: u64) -> Option<Locator> {
        self.at_address(address, &mut Window::default()).map(|(locator, _)| locator)
    }

    /// The locator, and the bytes from there on.
    #[inline(always)]
    pub fn at_address<'a>(&'a self, address: u64, near: &mut Window<'a>) -> Option<(Locator, &'a [u8])> {
        if address.wrapping_sub(near.address) >= near.bytes.len() as u64 {
            *near = self.window(self.segments.partition_point(|(_, segment)| segment.end() <= address))?;
        }
        let offset = address.checked_sub(near.address)?;
        Some((Locator(near.first + offset / WORD), near.bytes.get(offset as usize..)?))
    }

    /// The address, and the bytes from there on.
    #[inline(always)]
    pub fn find(&self, at: Locator) -> Option<(u64, &[u8])> {
        self.window(self.segments.partition_point(|&(first, _)| first <= at.0).checked_sub(1)?)?.find(at)
    }

    #[inline(always)]
    pub fn find_near<'a>(&'a self, at: Locator, near: &mut Window<'a>) -> Option<(u64, &'a [u8])> {
        if at.0.wrapping_sub(near.first) >= near.bytes.len() as u64 / WORD {
            *near = self.window(self.segments.partition_point(|&(first, _)| first <= at.0).checked_sub(1)?)?;
        }
        near.find(at)
    }
}

impl<'a> Window<'a> {
    #[inline(always)]
    fn find(self, at: Locator) -> Option<(u64, &'a [u8])> {
        let offset = (at.0 - self.first).checked_mul(WORD)?;
        self.bytes.get(offset as usize..).map(|bytes| (self.address + offset, bytes))
    }
}
