//! Reads all that is known of a JVM before any query: its classes, threads and roots, and where its objects are.

use std::ops::Range;

use super::barrier::Pages;
use super::collector::Collector;
use super::damage::{self, Damage};
use super::header::Headers;
use super::memory::Image;
use super::roots::Roots;
use super::source::{HeapMap, MemorySource};
use super::threads::{self, ThreadReader};
use super::traced::{self, TracedSource};
use super::vm::{Vm, unreadable};
use super::{classes, monitors, needs, spaces, virtual_threads, walk};
use crate::error::Result;
use crate::heap::{Contents, Facet, Format, Info, Model};
use crate::index::{Bytes, Store};

pub(super) struct Reading {
    pub model: Model,
    pub map: HeapMap,
    /// For a heap that was traced, where its objects start.
    pub starts: Option<Bytes>,
}

pub(super) fn read(vm: &Vm, collector: Collector, image: &Image, format: Format, store: &Store) -> Result<Reading> {
    let is_collecting =
        collector.collecting_flag(vm).and_then(|flag| vm.memory.read::<u8>(flag)).is_some_and(|flag| flag != 0);
    if is_collecting && collector.is_concurrent() {
        return Err(damage::caught_in_pause());
    }
    let mut headers = Headers::new(vm).ok_or_else(|| unreadable("object layout"))?;
    let mut classes = classes::read(vm, &mut headers)?;
    let java_threads = threads::list(vm).ok_or_else(|| unreadable("list of threads"))?;
    let (layout, encoding) = (headers.layout, headers.encoding);
    let pages = spaces::pages(vm, collector, &java_threads, &layout).ok_or_else(|| unreadable("heap regions"))?;
    let bounds = span(&pages);

    let mut roots = Roots::new(vm, encoding, bounds.clone());
    let has_all_globals = roots.add_globals(&headers, &classes.list);
    let mut reader = ThreadReader::new(vm, roots);
    java_threads.iter().for_each(|&thread| reader.add_platform(thread, &image.registers));

    let class_objects =
        classes.list.iter().filter_map(|class| Some(class.object_size.and(class.address)?.get())).collect();
    let mut map = HeapMap { headers, ranges: vec![bounds], skipped: Vec::new(), class_objects };
    let (survey, roots, map, trace) = if collector.is_concurrent() {
        map.ranges = pages.used;
        let trace = traced::trace(vm, &map, &pages.vacant, &classes.list, &reader.roots, store)?;
        let source = TracedSource::new(vm.memory, map, trace.starts.clone(), vm.barrier.clone(), &classes.list, store)?;
        let survey = traced::survey(&source, &mut classes.list, store.monitor())?;
        virtual_threads::add(&mut reader, &source, &source.map, &classes.list, &survey.chunks);
        (survey, reader.roots.keep(|address| source.has_object(address)), source.map, Some(trace))
    } else {
        let mut source = MemorySource::new(vm.memory, map);
        let ranges = spaces::subtract(&pages.used, &pages.vacant);
        let survey = walk::survey(vm.memory, &ranges, &mut source, &mut classes.list, store.monitor())?;
        virtual_threads::add(&mut reader, &source, &source.map, &classes.list, &survey.chunks);
        let roots = reader.roots.confirm(&source, &survey.chunks, classes.list.len());
        (survey, roots, source.map, None)
    };

    let mut threads = reader.threads;
    monitors::add_waits(vm, &java_threads, &mut threads.list);
    let damage = Damage {
        is_cut: image.is_cut,
        is_collecting,
        missing_bytes: survey.missing,
        unreadable: damage::unreadable_stretches(vm.memory, &map, collector),
        abandoned: trace.as_ref().map_or(0, |trace| trace.abandoned),
        classes: classes.unreadable,
        stacks: threads.incomplete,
        lack_for_frames: needs::lack_for_frames(vm),
        lacks_globals: !has_all_globals,
    };
    let model = Model {
        info: Info {
            format,
            id_size: 8,
            taken_at: image.taken_at,
            layout,
            truncated: image.is_cut || survey.missing > 0,
            loss: damage.loss(),
            contents: Contents::Kept,
            offers: [&Facet::USUAL[..], &[Facet::Interfaces, Facet::Methods]].concat(),
        },
        encoding,
        warnings: damage.warnings(classes.list.iter().map(|class| class.instances.count).sum()),
        classes: classes.list,
        chunks: survey.chunks,
        addresses: survey.addresses,
        regions: Vec::new(),
        roots,
        threads: threads.list,
        frames: threads.frames,
    };
    Ok(Reading { model, map, starts: trace.map(|trace| trace.starts) })
}

fn span(pages: &Pages) -> Range<u64> {
    pages.used.first().zip(pages.used.last()).map_or(0..0, |(first, last)| first.start..last.end)
}
