//! Finds the objects that roots lead to.
//!
//! From a sure root every reference must lead to an object, or the heap is not understood. A word on a stack or a weak
//! referent is doubtful: it may be left over from an object that has died. It counts only if all behind it is sound.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use super::spread::{Marker, Round};
use super::starts::bit_of;
use crate::error::{Result, SnapshotError};
use crate::format::hotspot::memory::WORD;
use crate::format::hotspot::places::Window;
use crate::heap::Locator;

/// What doubtful roots may cost in vain, in steps for each word of the heap.
const WASTE_FACTOR: u64 = 2;
/// A stale word seldom leads this far, so a trial that fails later may have met damage instead.
const SUSPICIOUS_STEPS: u64 = 10_000;

pub(super) struct Marking<'a> {
    marker: Marker<'a>,
    /// Memory in which no object can be.
    vacant: &'a [Range<u64>],
    doubtful: Vec<u64>,
    stack_chunks: Vec<u64>,
    waste: u64,
    /// How many large structures were given up.
    pub abandoned: usize,
}

pub(super) fn broken_heap() -> SnapshotError {
    SnapshotError::unsupported(
        "a reference leads to no object: the memory is damaged, or was caught at a moment of a collection \
         that cannot be read; take another snapshot, or a heap dump with `jcmd PID GC.heap_dump FILE`",
    )
}

impl<'a> Marking<'a> {
    pub fn new(marker: Marker<'a>, vacant: &'a [Range<u64>], doubtful: Vec<u64>) -> Self {
        Self { marker, vacant, doubtful, stack_chunks: Vec::new(), waste: 0, abandoned: 0 }
    }

    /// `on_stack` gives what the frames in a stack chunk may refer to.
    pub fn run(&mut self, sure: Vec<u64>, on_stack: impl Fn(u64) -> Vec<u64>) -> Result<()> {
        let round = self.marker.spread(sure);
        self.marker.phase.advance(0)?;
        if round.is_broken {
            return Err(broken_heap());
        }
        self.keep(round);
        let mut accepted = Vec::new();
        while !(self.doubtful.is_empty() && self.stack_chunks.is_empty()) {
            let mut starts = std::mem::take(&mut self.doubtful);
            starts.extend(self.stack_chunks.drain(..).flat_map(&on_stack));
            // In this order, an object is tried before the words that point into it.
            starts.sort_unstable();
            starts.dedup();
            for start in starts {
                accepted.extend(self.try_from(start)?);
            }
        }
        // Bytes within an object can look like a header, and that object may have been reached only later.
        for at in accepted {
            if self.is_inside_marked(at)? {
                let (word, bit) = bit_of(at);
                self.marker.marks[word].fetch_and(!bit, Relaxed);
            }
        }
        Ok(())
    }

    fn keep(&mut self, round: Round) {
        let Marker { marks, settled, .. } = self.marker;
        round.changed.iter().for_each(|&word| settled[word].store(marks[word].load(Relaxed), Relaxed));
        self.doubtful.extend(round.referents);
        self.stack_chunks.extend(round.stack_chunks);
    }

    /// Returns the place of the object, if it is new and sound.
    fn try_from(&mut self, start: u64) -> Result<Option<Locator>> {
        let Marker { places, marks, settled, phase, .. } = self.marker;
        let Some((at, bytes)) = places.at_address(start, &mut Window::default()) else { return Ok(None) };
        let is_vacant = self.vacant.get(self.vacant.partition_point(|range| range.end <= start));
        if self.is_marked(at) || is_vacant.is_some_and(|range| range.contains(&start)) {
            return Ok(None);
        }
        let is_aligned = self.marker.headers.layout.align(start) == start;
        // The mark word of an object is never zero, unlike most other words.
        let header = self.marker.decode(bytes).filter(|_| is_aligned && !bytes.starts_with(&[0; WORD as usize]));
        let Some(header) = header else { return Ok(None) };
        if self.last_marked(at.0..at.0 + header.size as u64 / WORD)?.is_some() || self.is_inside_marked(at)? {
            return Ok(None);
        }
        let round = self.marker.spread([start]);
        phase.advance(0)?;
        if !round.is_broken {
            self.keep(round);
            return Ok(Some(at));
        }
        round.changed.iter().for_each(|&word| marks[word].store(settled[word].load(Relaxed), Relaxed));
        self.abandoned += usize::from(round.steps >= SUSPICIOUS_STEPS);
        self.spend(round.steps).map(|()| None)
    }

    fn spend(&mut self, steps: u64) -> Result<()> {
        self.waste += steps;
        if self.waste > WASTE_FACTOR * self.marker.places.word_count { Err(broken_heap()) } else { Ok(()) }
    }

    fn is_marked(&self, at: Locator) -> bool {
        let (word, bit) = bit_of(at);
        self.marker.marks[word].load(Relaxed) & bit != 0
    }

    fn is_inside_marked(&mut self, at: Locator) -> Result<bool> {
        let Some(before) = self.last_marked(0..at.0)? else { return Ok(false) };
        let header = self.marker.places.find(before).and_then(|(_, bytes)| self.marker.decode(bytes));
        Ok(header.is_some_and(|header| before.0 + header.size as u64 / WORD > at.0))
    }

    fn last_marked(&mut self, range: Range<u64>) -> Result<Option<Locator>> {
        let mut end = range.end;
        let mut found = None;
        while found.is_none() && end > range.start {
            let first = (end - 1) / 64 * 64;
            let bits = self.marker.marks[first as usize / 64].load(Relaxed) & u64::MAX >> (first + 64 - end);
            found = bits.checked_ilog2().map(|bit| first + u64::from(bit));
            end = first;
        }
        // A step takes as long as reading sixteen words of the bitmap.
        self.spend((range.end - end) / 64 / 16)?;
        Ok(found.filter(|found| range.contains(found)).map(Locator))
    }
}
