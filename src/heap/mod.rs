//! A heap in Java's terms, whatever format it came in: classes, objects and their values.

mod addresses;
mod bytes;
mod census;
mod class;
mod class_set;
mod collections;
mod describe;
mod facet;
mod fields;
mod hierarchy;
mod layout;
mod lookup;
mod member;
mod model;
mod overlay;
mod plain;
mod reader;
mod render;
mod search;
mod text;
mod threads;
mod value;

use std::ops::Deref;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use rayon::prelude::*;

pub(crate) use addresses::*;
pub(crate) use class::*;
pub(crate) use class_set::ClassSet;
pub(crate) use collections::{Collection, CollectionKind, DescriptionError, Descriptions, Item, Key, Path, parse_toml};
pub(crate) use facet::Facet;
pub(crate) use fields::*;
pub(crate) use layout::*;
pub(crate) use lookup::Lookup;
pub(crate) use member::{Member, Modifiers};
pub(crate) use model::*;
pub(crate) use plain::Plain;
pub use reader::ReadLimits;
pub(crate) use render::primitive as primitive_text;
pub(crate) use search::{Needle, Occurrence};
pub(crate) use text::{STRING_CLASS, Text};
pub(crate) use threads::*;
pub use value::Address;
pub(crate) use value::{ByteOrder, Encoding, FieldOrigin, ReferenceEncoding, Value, ValueType};

use crate::error::{Result, SnapshotError};
use crate::index::{Identity, PartCell, Store};
use crate::monitor::Monitor;

pub(crate) const CLASS_CLASS: &str = "java.lang.Class";
/// Its instances hold the stacks of virtual threads, and are the only ones that differ in size.
pub(crate) const STACK_CHUNK_CLASS: &str = "jdk.internal.vm.StackChunk";

/// Chunks differ in cost, and with rayon's own few shares one thread would finish long after the others.
const CHUNKS_AT_ONCE: usize = 32;
/// A list that grew to this in steps would leave a block of each size behind in the allocator.
const CHUNK_OBJECTS: usize = 1 << 13;

/// One query's handle on a heap.
pub(crate) struct Heap {
    data: Arc<HeapData>,
    /// It has the query's monitor.
    store: Store,
    /// Whether the query has heard which descriptions of collections do not fit.
    knows_misfits: AtomicBool,
}

/// What all queries on a heap share.
pub(crate) struct HeapData {
    model: Model,
    source: Box<dyn Source>,
    /// `Facet::FieldValues`, for the hot paths.
    has_values: bool,
    class_class: ClassId,
    /// The class objects form one more chunk, whose locators follow all those of the source.
    class_chunk: ChunkId,
    first_class_locator: u64,
    by_name: OnceLock<HashMap<String, Vec<ClassId>>>,
    field_tables: Vec<OnceLock<fields::FieldTable>>,
    string_classes: OnceLock<text::StringClasses>,
    text_forms: Vec<OnceLock<describe::TextForm>>,
    added_collections: OnceLock<Descriptions>,
    collections: OnceLock<collections::Catalog>,
    key_indexes: collections::KeptIndexes,
    addresses: PartCell<AddressIndex>,
}

impl Deref for Heap {
    type Target = HeapData;

    #[inline(always)]
    fn deref(&self) -> &HeapData {
        &self.data
    }
}

impl Heap {
    pub fn new(mut model: Model, source: Box<dyn Source>, store: Store) -> Result<Self> {
        model.warnings.iter().for_each(|warning| store.monitor().warn(warning));
        let class_class = model.classes.iter().position(|class| class.name == CLASS_CLASS);
        let class_class =
            class_class.ok_or_else(|| SnapshotError::unsupported(format!("there is no {CLASS_CLASS}")))?;
        let class_chunk = ChunkId(model.chunks.len() as u32);
        let mut totals = model.classes[class_class].instances;
        for (address, size) in model.classes.iter().filter_map(|class| class.address.zip(class.object_size)) {
            model.addresses.note(address);
            totals.add(size);
        }
        model.classes[class_class].instances = totals;
        model.classes[class_class].chunks.push(class_chunk);
        let data = HeapData {
            has_values: model.info.offers.contains(&Facet::FieldValues),
            class_class: ClassId(class_class as u32),
            class_chunk,
            first_class_locator: model.chunks.iter().map(|chunk| chunk.span.end).max().unwrap_or(0),
            by_name: OnceLock::new(),
            field_tables: model.classes.iter().map(|_| OnceLock::new()).collect(),
            string_classes: OnceLock::new(),
            text_forms: model.classes.iter().map(|_| OnceLock::new()).collect(),
            added_collections: OnceLock::new(),
            collections: OnceLock::new(),
            key_indexes: collections::KeptIndexes::default(),
            addresses: PartCell::default(),
            model,
            source,
        };
        Ok(Self { data: Arc::new(data), store, knows_misfits: false.into() })
    }

    /// Lets `work` change the names in a heap that is being opened. `identity` must tell what the new ones depend on.
    pub fn rename<T>(&mut self, identity: Identity, work: impl FnOnce(&mut Model) -> Result<T>) -> Result<T> {
        let data = Arc::get_mut(&mut self.data).expect("a heap that is being opened has one handle");
        data.by_name.take();
        data.collections.take();
        data.text_forms.fill_with(OnceLock::new);
        self.store = self.store.variant(identity);
        work(&mut data.model)
    }

    pub fn for_query(&self, monitor: Monitor) -> Self {
        Self { data: self.data.clone(), store: self.store.with_monitor(monitor), knows_misfits: false.into() }
    }

    pub fn info(&self) -> &Info {
        &self.model.info
    }

    pub fn roots(&self) -> &[Root] {
        &self.model.roots
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    pub fn monitor(&self) -> &Monitor {
        self.store.monitor()
    }

    /// The class of class objects.
    pub fn class_class(&self) -> ClassId {
        self.class_class
    }

    pub fn object_count(&self) -> u64 {
        self.model.classes.iter().map(|class| class.instances.count).sum()
    }

    /// The chunks that hold instances of these classes, in order.
    pub fn chunks_with(&self, classes: &ClassSet) -> Vec<ChunkId> {
        let mut holds = vec![false; self.model.chunks.len() + 1];
        for chunk in classes.iter().flat_map(|class| &self.class(class).chunks) {
            holds[chunk.0 as usize] = true;
        }
        (0..).zip(holds).filter(|&(_, holds)| holds).map(|(chunk, _)| ChunkId(chunk)).collect()
    }

    /// Appends the chunk's objects whose class is wanted.
    pub fn scan<'a>(&'a self, chunk: ChunkId, wanted: &ClassSet, out: &mut Vec<Object<'a>>) {
        if chunk != self.class_chunk {
            self.source.scan(&self.model.chunks[chunk.0 as usize], wanted, out);
        } else if wanted.contains(self.class_class) {
            out.extend(self.classes().filter_map(|(id, _)| self.class_object(id)));
        }
    }

    /// Hands the wanted objects to `work`, a chunk at a time on all threads. Results are in chunk order.
    pub fn par_scan<'a, T: Send>(
        &'a self,
        phase: &str,
        wanted: &ClassSet,
        work: impl Fn(&[Object<'a>]) -> T + Sync,
    ) -> Result<Vec<T>> {
        let chunks = self.chunks_with(wanted);
        let phase = self.monitor().phase(phase, chunks.len() as u64);
        let scan_chunk = |objects: &mut Vec<Object<'a>>, &chunk: &ChunkId| {
            phase.advance(1)?;
            objects.clear();
            self.scan(chunk, wanted, objects);
            Ok(work(objects))
        };
        chunks
            .par_iter()
            .with_max_len(CHUNKS_AT_ONCE)
            .map_init(|| Vec::with_capacity(CHUNK_OBJECTS), scan_chunk)
            .collect()
    }

    /// Like `par_scan` of all the objects in these chunks, for just their places.
    fn par_locate<T: Send>(
        &self,
        phase: &str,
        chunks: &[ChunkId],
        work: impl Fn(ChunkId, &[(Address, Locator)]) -> T + Sync,
    ) -> Result<Vec<T>> {
        let (all, phase) = (self.all_classes(), self.monitor().phase(phase, chunks.len() as u64));
        let locate = |places: &mut Vec<_>, &chunk: &ChunkId| {
            phase.advance(1)?;
            places.clear();
            if chunk == self.class_chunk {
                let classes = self.classes().filter_map(|(id, _)| self.class_object(id));
                places.extend(classes.map(|class| (class.address, class.locator)));
            } else {
                self.source.locate(&self.model.chunks[chunk.0 as usize], &all, places);
            }
            Ok(work(chunk, places))
        };
        chunks.par_iter().with_max_len(CHUNKS_AT_ONCE).map_init(|| Vec::with_capacity(CHUNK_OBJECTS), locate).collect()
    }

    /// Access to objects by address. It needs `Part::Addresses`.
    #[inline]
    pub fn lookup(&self) -> Result<Lookup<'_>> {
        let plan = || {
            let heap = self.for_query(Monitor::default());
            move |job: &Monitor| AddressIndex::open(&heap.for_query(job.clone()))
        };
        Ok(Lookup::new(self, self.addresses.get(&self.store, plan)?))
    }

    pub fn has_lookup(&self) -> bool {
        self.addresses.is_filled()
    }

    pub fn class_object(&self, id: ClassId) -> Option<Object<'_>> {
        let class = self.model.classes.get(id.index())?;
        Some(Object {
            address: class.address?,
            class: self.class_class,
            shape: Shape::Class(id),
            size: class.object_size?,
            data: &[],
            locator: Locator(self.first_class_locator + u64::from(id.0)),
        })
    }

    #[inline]
    fn object_at(&self, locator: Locator) -> Option<Object<'_>> {
        match locator.0.checked_sub(self.first_class_locator) {
            None => self.source.object(locator),
            Some(class) => self.class_object(ClassId(u32::try_from(class).ok()?)),
        }
    }

    fn locator_end(&self) -> u64 {
        self.first_class_locator + self.model.classes.len() as u64
    }
}
