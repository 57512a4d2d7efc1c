//! Gathers possible GC roots, and keeps those at which an object really starts.

use foldhash::HashSet;
use rayon::prelude::*;

use super::classes::loader_data;
use super::handles;
use super::memory::words;
use super::source::MemorySource;
use super::vm::Vm;
use crate::heap::{Address, Chunk, Class, ClassId, ClassSet, ReferenceEncoding, Root, RootKind, Source, ValueType};

/// The loaders that the JVM never unloads. Any other lives only while something refers to it.
const BUILT_IN_LOADERS: [&str; 2] = ["jdk.internal.loader.ClassLoaders$", "sun.misc.Launcher$"];

pub(super) struct Roots<'a> {
    source: &'a MemorySource,
    candidates: Vec<Root>,
}

impl<'a> Roots<'a> {
    pub fn new(source: &'a MemorySource) -> Self {
        Self { source, candidates: Vec::new() }
    }

    /// Adds the roots that belong to no thread. Returns false if some could not be read.
    pub fn add_globals(&mut self, vm: &Vm, classes: &[Class]) -> bool {
        let boot_classes = classes.iter().filter(|class| class.loader.is_none());
        self.add(RootKind::StickyClass, boot_classes.filter_map(|class| class.address));
        let source = self.source;
        let is_built_in = |loader: &Address| {
            let loader = source.locator(loader.get()).and_then(|at| source.object(at));
            loader.is_some_and(|loader| {
                BUILT_IN_LOADERS.iter().any(|name| classes[loader.class.index()].name.starts_with(name))
            })
        };
        let loaders = loader_data(vm).filter_map(|data| vm.object(data, "ClassLoaderData::_class_loader"));
        self.add(RootKind::ClassLoader, loaders.filter(is_built_in));
        self.add(RootKind::VmInternal, handles::vm_globals(vm));
        handles::jni_globals(vm).map(|globals| self.add(RootKind::JniGlobal, globals)).is_some()
    }

    fn add(&mut self, kind: RootKind, objects: impl IntoIterator<Item = Address>) {
        self.candidates.extend(objects.into_iter().map(|address| Root {
            address,
            kind,
            thread: None,
            frame_depth: None,
        }));
    }

    pub fn add_for_thread(&mut self, kind: RootKind, thread: Address, objects: impl IntoIterator<Item = Address>) {
        let root = |address| Root { address, kind, thread: Some(thread), frame_depth: None };
        self.candidates.extend(objects.into_iter().map(root));
    }

    /// Adds each value on a stack that could be a reference. Only compiled code keeps compressed ones there.
    pub fn add_slots(&mut self, thread: Address, frame_depth: Option<u32>, slots: &[u8], may_be_compressed: bool) {
        let map = &self.source.map;
        let encoding = map.headers.encoding;
        let narrow = if may_be_compressed && encoding.references != ReferenceEncoding::Wide { slots } else { &[] };
        let narrow = narrow.chunks(4).filter_map(|slot| encoding.read(ValueType::Object, slot)?.address());
        let values =
            words(slots).filter_map(Address::new).chain(narrow).filter(|value| map.bounds.contains(&value.get()));
        let root = |address| Root { address, kind: RootKind::ConservativeStack, thread: Some(thread), frame_depth };
        self.candidates.extend(values.map(root));
    }

    /// Scans the chunks that candidates point into: bytes in the middle of an object can look like a header.
    pub fn confirm(mut self, chunks: &[Chunk], class_count: usize) -> Vec<Root> {
        let source = self.source;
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
        let mut seen = HashSet::default();
        self.candidates.retain(|root| {
            let address = root.address.get();
            (starts.contains(&address) || source.map.class_objects.contains(&address))
                && seen.insert((address, root.kind, root.thread, root.frame_depth))
        });
        self.candidates
    }
}
