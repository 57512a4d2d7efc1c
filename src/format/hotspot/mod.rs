//! The memory of a HotSpot JVM, from a core file or a running process.

mod classes;
mod code;
mod core_file;
mod damage;
mod fields;
mod handles;
mod header;
mod library;
mod memory;
mod methods;
mod process;
mod renames;
mod roots;
mod source;
mod spaces;
mod stream;
mod threads;
mod unwind;
mod virtual_threads;
mod vm;
mod walk;

use super::ReadOptions;
use super::input::Content;
use crate::error::{Result, SnapshotError};
use crate::heap::{Contents, Facet, Format, Heap, Info, Model};
use crate::index::Cache;
use crate::monitor::Monitor;
pub(super) use core_file::is_core;
use damage::Damage;
use header::Headers;
pub(crate) use library::JvmLocation;
use library::Library;
use memory::Image;
use roots::Roots;
use source::{HeapMap, MemorySource};
use spaces::Collector;
use threads::ThreadReader;
use vm::{Vm, unreadable};

pub(super) fn open_core(
    content: Content,
    location: Option<&JvmLocation>,
    options: &ReadOptions,
    cache: &Cache,
) -> Result<Heap> {
    let mut image = core_file::read(&content.bytes)?;
    image.is_cut |= content.is_cut;
    let library = library::find(&mut image, location, options, cache)?;
    let store = content.store;
    let (model, map) = store.record("classes", || {
        read_model(&image, &library, Format::Core, store.monitor()).map_err(|error| match error {
            SnapshotError::Unsupported(what) if image.is_cut => {
                SnapshotError::Unsupported(what.after("the core is cut short, and "))
            }
            other => other,
        })
    })?;
    Heap::new(model, Box::new(MemorySource::new(&image.memory, map)), store)
}

pub(super) fn open_process(pid: u32, cache: &Cache) -> Result<Heap> {
    let (image, library) = process::capture(pid, cache)?;
    let (model, map) = read_model(&image, &library, Format::Process, cache.monitor())?;
    Heap::new(model, Box::new(MemorySource::new(&image.memory, map)), cache.passing_store())
}

fn read_model(image: &Image, library: &Library, format: Format, monitor: &Monitor) -> Result<(Model, HeapMap)> {
    let vm = &Vm::read(&image.memory, library)?;
    let collector = Collector::of(vm)?;
    let mut headers = Headers::new(vm).ok_or_else(|| unreadable("object layout"))?;
    let mut classes = classes::read(vm, &mut headers)?;
    let java_threads = threads::list(vm).ok_or_else(|| unreadable("list of threads"))?;
    let ranges =
        collector.filled_ranges(vm, &java_threads, &headers.layout).ok_or_else(|| unreadable("heap regions"))?;

    let (layout, encoding) = (headers.layout, headers.encoding);
    let bounds = ranges.first().zip(ranges.last()).map_or(0..0, |(first, last)| first.start..last.end);
    let class_objects =
        classes.list.iter().filter_map(|class| Some(class.object_size.and(class.address)?.get())).collect();
    let mut source = MemorySource::new(vm.memory, HeapMap { headers, bounds, skipped: Vec::new(), class_objects });
    let survey = walk::survey(vm.memory, &ranges, &mut source, &mut classes.list, monitor)?;

    let mut roots = Roots::new(&source);
    let has_all_globals = roots.add_globals(vm, &classes.list);
    let mut reader = ThreadReader::new(vm, &mut roots);
    java_threads.iter().for_each(|&thread| reader.add_platform(thread, &image.registers));
    virtual_threads::visit(&source, &classes.list, &survey.chunks, |thread, parts| reader.add_virtual(thread, parts));
    let threads = reader.threads;
    let roots = roots.confirm(&survey.chunks, classes.list.len());

    let damage = Damage {
        is_cut: image.is_cut,
        is_collecting: spaces::collecting_flag(vm)
            .and_then(|flag| vm.memory.read::<u8>(flag))
            .is_some_and(|flag| flag != 0),
        missing_bytes: survey.missing,
        unreadable: damage::unreadable_stretches(vm.memory, &source.map, collector),
        classes: classes.unreadable,
        stacks: threads.incomplete,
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
    Ok((model, source.map))
}
