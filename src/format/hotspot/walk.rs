//! The first walk of the heap: checks every object, counts them by class and cuts them into chunks.
//!
//! Only the object before it tells where an object starts. To work in parallel, each megabyte guesses its
//! first object. A guess counts only if the megabyte before ends there; otherwise it is walked again.

use std::ops::Range;

use rayon::prelude::*;

use super::header::Header;
use super::memory::{Memory, Segment, WORD};
use super::source::{Addressed, HeapMap, MemorySource};
use super::spaces::join;
use crate::error::Result;
use crate::heap::{Address, AddressSpace, Chunk, ChunkId, Class, ClassId, Extent, Shape, Totals};
use crate::monitor::Monitor;

const PIECE: u64 = 1 << 20;
/// With no object this near, the piece is most likely inside a large array, which need not be read.
const GUESS_REACH: u64 = 16 << 10;

#[derive(Default)]
pub(super) struct Survey {
    pub chunks: Vec<Chunk>,
    pub addresses: AddressSpace,
    /// Bytes of the heap that the snapshot lacks.
    pub missing: u64,
}

impl Survey {
    pub fn add(&mut self, chunk: Chunk, piece: Piece, classes: &mut [Class]) {
        let id = ChunkId(self.chunks.len() as u32);
        self.chunks.push(chunk);
        self.addresses.merge(piece.addresses);
        for (class, totals) in piece.totals {
            let class = &mut classes[class.index()];
            class.instances = class.instances.with(totals);
            class.chunks.push(id);
        }
    }
}

/// The objects that start in one piece of the heap.
#[derive(Default)]
pub(super) struct Piece {
    /// From its first object to the end of its last.
    pub span: Range<u64>,
    totals: Vec<(ClassId, Totals)>,
    addresses: AddressSpace,
    skipped: Vec<Range<u64>>,
}

/// Counts the objects of one piece after another. It is by class, and all zero between pieces.
pub(super) struct Tally(Vec<Totals>);

impl Tally {
    pub fn new(class_count: usize) -> Self {
        Self(vec![Totals::default(); class_count])
    }

    #[inline(always)]
    pub fn add(&mut self, piece: &mut Piece, address: u64, header: &Header) {
        let Some(address) = Address::new(address) else { return };
        let totals = &mut self.0[header.class.index()];
        if totals.count == 0 {
            piece.totals.push((header.class, Totals::default()));
        }
        totals.add(header.size as u64);
        piece.addresses.note(address);
    }

    pub fn finish(&mut self, piece: &mut Piece) {
        piece.totals.iter_mut().for_each(|(class, totals)| *totals = std::mem::take(&mut self.0[class.index()]));
        piece.totals.retain(|(_, totals)| totals.count > 0);
    }
}

/// Fills in the totals and chunks of the classes, and what the source has to skip.
pub(super) fn survey(
    memory: &Memory,
    ranges: &[Range<u64>],
    source: &mut MemorySource,
    classes: &mut [Class],
    monitor: &Monitor,
) -> Result<Survey> {
    let stretches: Vec<Segment> = (ranges.iter().flat_map(|range| memory.within(range.clone())))
        .filter(|stretch| (stretch.address | stretch.end()).is_multiple_of(WORD))
        .collect();
    let present: u64 = stretches.iter().map(|stretch| stretch.bytes.len() as u64).sum();
    let mut survey = Survey {
        missing: ranges.iter().map(|range| range.end - range.start).sum::<u64>() - present,
        ..Survey::default()
    };
    let phase = monitor.phase("Walking the heap", present);
    let pieces = walk(&stretches, &source.map, classes.len(), |bytes| phase.advance(bytes))?;
    let mut skipped = Vec::new();
    for mut piece in pieces {
        let Some(first) = source.locator(piece.span.start) else { continue };
        skipped.append(&mut piece.skipped);
        let count = piece.totals.iter().map(|(_, totals)| totals.count as u32).sum();
        let extent = Address::new(piece.span.start).map(|first| Extent { first, count });
        let span = first.0..first.0 + (piece.span.end - piece.span.start) / WORD;
        survey.add(Chunk { span, extent }, piece, classes);
    }
    source.map.skipped = join(skipped);
    Ok(survey)
}

fn walk(
    stretches: &[Segment],
    map: &HeapMap,
    class_count: usize,
    advance: impl Fn(u64) -> Result<()> + Sync,
) -> Result<Vec<Piece>> {
    let mut parts = Vec::new();
    for stretch in stretches {
        let megabytes = stretch.address / PIECE..stretch.end().div_ceil(PIECE);
        parts.extend(
            megabytes.map(|nth| (stretch, stretch.address.max(nth * PIECE)..stretch.end().min((nth + 1) * PIECE))),
        );
    }
    let new_walker = || Walker { map, tally: Tally::new(class_count) };
    let guess = |walker: &mut Walker, (stretch, part): &(&Segment, Range<u64>)| {
        advance(part.end - part.start)?;
        let first = walker.next_object(stretch, part.start..part.end.min(part.start + GUESS_REACH));
        Ok(first.map(|first| walker.walk(stretch, first..part.end)))
    };
    let guesses: Vec<Option<Piece>> = parts.par_iter().map_init(new_walker, guess).collect::<Result<_>>()?;

    let (mut walker, mut pieces) = (new_walker(), Vec::<Piece>::new());
    for ((stretch, part), guess) in parts.into_iter().zip(guesses) {
        let first = pieces.last().map_or(0, |last| last.span.end).max(part.start);
        if first < part.end {
            advance(0)?;
            let confirmed = guess.filter(|guess| guess.span.start == first);
            pieces.push(confirmed.unwrap_or_else(|| walker.walk(stretch, first..part.end)));
        }
    }
    Ok(pieces)
}

struct Walker<'a> {
    map: &'a HeapMap,
    tally: Tally,
}

impl Walker<'_> {
    /// Walks the objects that start in `range`.
    fn walk(&mut self, stretch: &Segment, range: Range<u64>) -> Piece {
        let mut piece = Piece::default();
        let (bytes, mut at) = (&stretch.bytes[..], range.start);
        let mut last_instance: Option<(u64, ClassId)> = None;
        while at < range.end {
            let Some(header) = self.map.headers.decode(&bytes[(at - stretch.address) as usize..]) else {
                let overrun = last_instance.take().and_then(|(start, class)| self.take_back(stretch, start..at, class));
                let gap =
                    overrun.unwrap_or_else(|| at..self.next_object(stretch, at + WORD..range.end).unwrap_or(range.end));
                at = gap.end;
                piece.skipped.push(gap);
                continue;
            };
            if self.map.is_scanned(&header, at) {
                self.tally.add(&mut piece, at, &header);
            }
            last_instance = (header.shape == Shape::Instance && !header.is_class_object).then_some((at, header.class));
            at += header.size as u64;
        }
        piece.span = range.start..at;
        self.tally.finish(&mut piece);
        piece
    }

    /// A new class can take the place of an unloaded one, whose dead instances then seem to have its size.
    /// One that has another object inside it is uncounted, and its true extent is returned.
    fn take_back(&mut self, stretch: &Segment, instance: Range<u64>, class: ClassId) -> Option<Range<u64>> {
        let is_sure = |inner: &u64| stretch.tail(*inner).is_some_and(|bytes| self.map.headers.looks_unlocked(bytes));
        let inner = self.next_object(stretch, instance.start + WORD..instance.end).filter(is_sure)?;
        let totals = &mut self.tally.0[class.index()];
        totals.count -= 1;
        totals.bytes -= instance.end - instance.start;
        Some(instance.start..inner)
    }

    /// Searches for a header. The mark of a locked object can be nearly anything, so another object must follow it.
    fn next_object(&self, stretch: &Segment, range: Range<u64>) -> Option<u64> {
        let headers = &self.map.headers;
        let is_object = |bytes: &[u8]| {
            headers.decode(bytes).is_some_and(|header| {
                headers.looks_unlocked(bytes)
                    || header.size == bytes.len()
                    || headers.looks_unlocked(&bytes[header.size..])
            })
        };
        let mut candidates = (headers.layout.align(range.start)..range.end).step_by(headers.layout.alignment.into());
        candidates.find(|&address| stretch.tail(address).is_some_and(is_object))
    }
}
