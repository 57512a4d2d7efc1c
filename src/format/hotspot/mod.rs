//! The memory of a HotSpot JVM, from a core file or a running process.

mod barrier;
mod classes;
mod code;
mod collector;
mod core_file;
mod damage;
mod fields;
mod handles;
mod header;
mod library;
mod memory;
mod methods;
mod model;
mod monitors;
mod needs;
mod places;
mod process;
mod renames;
mod roots;
mod source;
mod spaces;
mod stream;
mod threads;
mod traced;
mod unwind;
mod virtual_threads;
mod vm;
mod walk;

use super::ReadOptions;
use super::input::Content;
use crate::error::{Result, SnapshotError};
use crate::heap::{Format, Heap, Source};
use crate::index::{Cache, Store};
use barrier::Barrier;
use collector::Collector;
pub(super) use core_file::is_core;
pub(crate) use library::JvmLocation;
use library::Library;
use memory::Image;
use source::MemorySource;
use traced::TracedSource;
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
    open(&image, &library, Format::Core, content.store).map_err(|error| match error {
        SnapshotError::Unsupported(what) if image.is_cut => {
            SnapshotError::Unsupported(what.after("the core is cut short, and "))
        }
        other => other,
    })
}

pub(super) fn open_process(pid: u32, cache: &Cache) -> Result<Heap> {
    let (image, library) = process::capture(pid, cache)?;
    open(&image, &library, Format::Process, cache.passing_store())
}

fn open(image: &Image, library: &Library, format: Format, store: Store) -> Result<Heap> {
    let mut vm = Vm::read(&image.memory, library)?;
    let collector = Collector::of(&vm)?;
    needs::check(&vm, collector)?;
    vm.barrier = Barrier::read(&vm, collector).ok_or_else(|| unreadable("record of moved objects"))?.into();
    let (read, mut starts) = (|| model::read(&vm, collector, image, format, &store), None);
    let (model, map) = store.record("classes", || {
        let reading = read()?;
        starts = reading.starts;
        Ok((reading.model, reading.map))
    })?;
    let source: Box<dyn Source> = if collector.is_concurrent() {
        // The cache may have lost one of the two. A trace gives the same result each time.
        let trace = || starts.map_or_else(|| read()?.starts.ok_or_else(|| unreadable("heap")), Ok);
        let [starts] = store.arrays("starts", || Ok([trace()?]))?;
        Box::new(TracedSource::new(&image.memory, map, starts, vm.barrier.clone(), &model.classes, &store)?)
    } else {
        Box::new(MemorySource::new(&image.memory, map))
    };
    Heap::new(model, source, store)
}
