//! Gathers possible GC roots, and keeps those at which an object really starts.

use std::ops::Range;

use foldhash::HashSet;
use rayon::prelude::*;

use super::classes::loader_data;
use super::handles;
use super::header::Headers;
use super::memory::words;
use super::source::{Addressed, MemorySource};
use super::unwind::LINK_SIZE;
use super::virtual_threads::StackPart;
use super::vm::Vm;
use crate::heap::{
    Address, Chunk, Class, ClassId, ClassSet, Encoding, ReferenceEncoding, Root, RootKind, Source, ValueType,
};

/// The loaders that the JVM never unloads. Any other lives only while something refers to it.
const BUILT_IN_LOADERS: [&str; 2] = ["jdk.internal.loader.ClassLoaders$", "sun.misc.Launcher$"];

pub(super) struct Roots<'a> {
    vm: &'a Vm<'a>,
    encoding: Encoding,
    /// From the first object to the end of the last.
    bounds: Range<u64>,
    candidates: Vec<Root>,
}

/// Words of a stack, or registers.
pub(super) struct Locals<'a> {
    pub bytes: &'a [u8],
    /// On a thread's own stack, only compiled code keeps compressed references.
    pub may_be_compressed: bool,
    /// How old the addresses among them are, where the collector tells.
    pub color: Option<u64>,
}

impl<'a> Roots<'a> {
    pub fn new(vm: &'a Vm<'a>, encoding: Encoding, bounds: Range<u64>) -> Self {
        Self { vm, encoding, bounds, candidates: Vec::new() }
    }

    pub fn candidates(&self) -> &[Root] {
        &self.candidates
    }

    /// Adds the roots that belong to no thread. Returns false if some could not be read.
    pub fn add_globals(&mut self, headers: &Headers, classes: &[Class]) -> bool {
        let vm = self.vm;
        let boot_classes = classes.iter().filter(|class| class.loader.is_none());
        self.add(RootKind::StickyClass, None, boot_classes.filter_map(|class| class.address));
        let is_built_in = |loader: &Address| {
            vm.memory.parse(loader.get(), |bytes| headers.decode(bytes)).is_some_and(|loader| {
                BUILT_IN_LOADERS.iter().any(|name| classes[loader.class.index()].name.starts_with(name))
            })
        };
        let loaders = loader_data(vm).filter_map(|data| vm.object(data, "ClassLoaderData::_class_loader"));
        self.add(RootKind::ClassLoader, None, loaders.filter(is_built_in));
        self.add(RootKind::VmInternal, None, handles::vm_globals(vm));
        handles::jni_globals(vm).map(|globals| self.add(RootKind::JniGlobal, None, globals)).is_some()
    }

    pub fn add(&mut self, kind: RootKind, thread: Option<Address>, objects: impl IntoIterator<Item = Address>) {
        self.candidates.extend(objects.into_iter().map(|address| Root { address, kind, thread, frame_depth: None }));
    }

    /// Adds each value that could be a reference.
    pub fn add_locals(&mut self, kind: RootKind, thread: Address, frame_depth: Option<u32>, locals: Locals) {
        let root = |address| Root { address, kind, thread: Some(thread), frame_depth };
        let found: Vec<Root> = self.values(locals).map(root).collect();
        self.candidates.extend(found);
    }

    /// Each value in a part of a virtual thread's stack that could be a reference.
    pub fn values_in(&self, part: &StackPart) -> impl Iterator<Item = Address> {
        let bytes = self.vm.stack_bytes(&(part.frames.start.saturating_sub(LINK_SIZE)..part.end));
        self.values(Locals { bytes, may_be_compressed: true, color: part.color })
    }

    fn values(&self, Locals { bytes, may_be_compressed, color }: Locals) -> impl Iterator<Item = Address> {
        let narrow = if may_be_compressed && self.encoding.references != ReferenceEncoding::Wide { bytes } else { &[] };
        let narrow = narrow.chunks(4).filter_map(|slot| self.encoding.read(ValueType::Object, slot)?.address());
        let all = words(bytes).chain(narrow.map(Address::get));
        let present = all.flat_map(move |word| self.vm.barrier.load_local(word, color));
        present.filter(|address| self.bounds.contains(address)).filter_map(Address::new)
    }

    /// Scans the chunks that candidates point into: bytes in the middle of an object can look like a header.
    pub fn confirm(self, source: &MemorySource, chunks: &[Chunk], class_count: usize) -> Vec<Root> {
        let mut places: Vec<u64> =
            self.candidates.iter().filter_map(|root| Some(source.locator(root.address.get())?.0)).collect();
        places.sort_unstable();
        places.dedup();
        let all: ClassSet = (0..class_count as u32).map(ClassId).collect();
        let starts_in = |chunk: &Chunk| {
            let before = |end: u64| places.partition_point(|&place| place < end);
            let (inside, mut objects) = (&places[before(chunk.span.start)..before(chunk.span.end)], Vec::new());
            if !inside.is_empty() {
                source.scan(chunk, &all, &mut objects);
            }
            let find = |place| objects.binary_search_by_key(place, |object| object.locator.0).ok();
            inside.iter().filter_map(find).map(|found| objects[found].address.get()).collect::<Vec<_>>()
        };
        let starts: HashSet<u64> = chunks.par_iter().flat_map_iter(starts_in).collect();
        self.keep(|address| starts.contains(&address) || source.map.class_objects.contains(&address))
    }

    /// The candidates that are objects, each once.
    pub fn keep(mut self, is_object: impl Fn(u64) -> bool) -> Vec<Root> {
        let mut seen = HashSet::default();
        self.candidates.retain(|root| {
            is_object(root.address.get()) && seen.insert((root.address, root.kind, root.thread, root.frame_depth))
        });
        self.candidates
    }
}
