//! The heaps of ZGC and Shenandoah. They cannot be walked, so their objects are found from the roots.

mod lazy_parts;
mod mark;
mod slots;
mod source;
mod spread;
mod starts;

use std::ops::Range;

use rayon::prelude::*;

use super::memory::WORD;
use super::places::Places;
use super::roots::Roots;
use super::source::HeapMap;
use super::virtual_threads::ChunkFields;
use super::vm::Vm;
use super::walk::{Piece, Survey, Tally};
use crate::error::{Result, SnapshotError};
use crate::heap::{Address, Chunk, Class, Root, RootKind};
use crate::index::{Bytes, FlatMut, Store};
use crate::monitor::Monitor;
use mark::{Marking, broken_heap};
use slots::Slots;
pub(super) use source::TracedSource;
use spread::Marker;

pub(super) struct Trace {
    /// A bit for each locator, which is set where an object starts.
    pub starts: Bytes,
    /// How many large structures behind a doubtful root were not sound, and are left out.
    pub abandoned: usize,
}

/// `vacant` is the memory in which no object can be, ascending.
pub(super) fn trace(
    vm: &Vm,
    map: &HeapMap,
    vacant: &[Range<u64>],
    classes: &[Class],
    roots: &Roots,
    store: &Store,
) -> Result<Trace> {
    let places = Places::new(vm.memory, &map.ranges);
    let missing = map.ranges.iter().map(|range| range.end - range.start).sum::<u64>();
    // All that the lost objects lead to would be lost with them, so no part of such a heap can be trusted.
    if let missing @ 1.. = missing.saturating_sub(places.word_count * WORD) {
        return Err(SnapshotError::unsupported(format!(
            "{missing} bytes of the heap are not in the snapshot, and that of ZGC or Shenandoah can only be read whole; \
             for a core, /proc/PID/coredump_filter must include 0x33"
        )));
    }
    let length = places.word_count.div_ceil(64) as usize;
    let (mut marks, mut settled): (FlatMut<u64>, FlatMut<u64>) = (store.zeroed(length)?, store.zeroed(length)?);
    let chunk_fields = ChunkFields::new(classes);
    let marker = Marker {
        places: &places,
        headers: &map.headers,
        barrier: &vm.barrier,
        slots: &Slots::new(classes),
        stack_chunk_class: chunk_fields.as_ref().map(|fields| fields.class),
        marks: marks.shared(),
        settled: settled.shared(),
        phase: &store.monitor().phase("Tracing the heap", 0),
    };
    let on_stack = |chunk: u64| {
        let part = chunk_fields.as_ref().and_then(|fields| fields.part(vm, &map.headers, chunk));
        part.map_or_else(Vec::new, |part| roots.values_in(&part).map(Address::get).collect())
    };
    let (doubtful, sure): (Vec<&Root>, Vec<&Root>) = roots.candidates().iter().partition(|root| is_doubtful(root));
    let sure = sure.into_iter().map(|root| root.address).chain(classes.iter().flat_map(held_by));
    let mut marking = Marking::new(marker, vacant, doubtful.into_iter().map(|root| root.address.get()).collect());
    marking.run(sure.map(Address::get).collect(), on_stack)?;
    let abandoned = marking.abandoned;
    Ok(Trace { starts: marks.freeze(), abandoned })
}

/// A running thread may be changing its own roots.
fn is_doubtful(root: &Root) -> bool {
    matches!(root.kind, RootKind::ConservativeStack | RootKind::JniLocal | RootKind::ThreadBlock)
}

/// The JVM updates these for every class that it has not unloaded, be it reachable or not.
fn held_by(class: &Class) -> impl Iterator<Item = Address> {
    let statics = class.statics.iter().filter_map(|field| field.value.address());
    let own = [class.address, class.loader, class.signers, class.protection_domain];
    own.into_iter().flatten().chain(statics).chain(class.constants.iter().copied())
}

/// Fills in the totals and chunks of the classes.
pub(super) fn survey(source: &TracedSource, classes: &mut [Class], monitor: &Monitor) -> Result<Survey> {
    let chunks = source.chunks();
    let phase = monitor.phase("Counting objects", chunks.len() as u64);
    let count = |tally: &mut Tally, chunk: &Chunk| {
        phase.advance(1)?;
        let (mut piece, mut overlaps) = (Piece::default(), false);
        source.visit(chunk, |at, address, header, _| {
            overlaps |= at.0 < piece.span.end;
            piece.span = if piece.span.is_empty() { at.0 } else { piece.span.start }..at.0 + header.size as u64 / WORD;
            if source.map.is_scanned(header, address) {
                tally.add(&mut piece, address, header);
            }
        });
        tally.finish(&mut piece);
        if overlaps { Err(broken_heap()) } else { Ok(piece) }
    };
    let pieces: Vec<Piece> = chunks.par_iter().map_init(|| Tally::new(classes.len()), count).collect::<Result<_>>()?;
    let (mut survey, mut end) = (Survey::default(), 0);
    for (chunk, piece) in chunks.into_iter().zip(pieces).filter(|(_, piece)| !piece.span.is_empty()) {
        if std::mem::replace(&mut end, piece.span.end) > piece.span.start {
            return Err(broken_heap());
        }
        survey.add(chunk, piece, classes);
    }
    Ok(survey)
}
