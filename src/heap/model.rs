//! What a format must provide: a `Model` of all but the objects, and a `Source` of those.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Address, AddressSpace, Class, ClassId, ClassSet, Encoding, Facet, Layout, ThreadFacts};
use crate::index::prefetch;

/// Tier 0 of the index.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Model {
    pub info: Info,
    pub encoding: Encoding,
    /// `java.lang.Class` is among them. Totals leave the class objects out: `Heap` adds those.
    pub classes: Vec<Class>,
    pub chunks: Vec<Chunk>,
    pub addresses: AddressSpace,
    /// Where the snapshot names parts of its heap: in order, each reaching to the next.
    pub regions: Vec<Region>,
    pub roots: Vec<Root>,
    pub threads: Vec<Thread>,
    pub frames: Vec<Frame>,
    /// Repeated each time the snapshot is opened.
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Info {
    pub format: Format,
    pub id_size: u8,
    /// Milliseconds since 1970.
    pub taken_at: Option<i64>,
    pub layout: Layout,
    pub truncated: bool,
    /// Why objects may be missing, other than that the snapshot is cut off.
    pub loss: Option<Loss>,
    pub contents: Contents,
    pub offers: Vec<Facet>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Loss {
    UnknownRecords,
    ShortenedArray,
    UnreadableMemory,
    CollectionUnderWay,
}

/// Whether primitive values are those of the JVM, or were overwritten for secrecy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Contents {
    Kept,
    /// The elements of primitive arrays are gone, and with them all text.
    ArraysBlanked,
    /// Primitive fields are gone too.
    Blanked,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Format {
    Hprof,
    Core,
    Process,
    Phd,
    Openj9Text,
}

/// Where a format finds one object again. Only the format knows its meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Locator(pub u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct ChunkId(pub u32);

/// Objects that can be scanned on their own: about a megabyte of them, or one large array.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Chunk {
    /// Covers the locators of all its objects.
    pub span: Range<u64>,
    /// A hint that spares the address index a pass, if the format's first pass can give it.
    pub extent: Option<Extent>,
}

/// How many objects a chunk has, and where the first is.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Extent {
    pub first: Address,
    pub count: u32,
}

impl Chunk {
    pub fn new(span: Range<u64>) -> Self {
        Self { span, extent: None }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Region {
    pub start: Locator,
    pub name: Option<String>,
}

impl Region {
    pub fn name_at(regions: &[Self], at: Locator) -> Option<&str> {
        regions[..regions.partition_point(|region| region.start <= at)].last()?.name.as_deref()
    }
}

/// The length of an array in a snapshot that does not record it. No Java array is that long.
pub(crate) const UNKNOWN_LENGTH: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    Instance,
    Array {
        length: u32,
    },
    /// The class object of this class.
    Class(ClassId),
}

/// A view of one object in its snapshot's bytes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Object<'a> {
    pub address: Address,
    pub class: ClassId,
    pub shape: Shape,
    /// Bytes in the JVM.
    pub size: u64,
    /// The fields or elements. Empty if the snapshot lacks them, and for a class object.
    pub data: &'a [u8],
    pub locator: Locator,
}

impl Object<'_> {
    #[inline]
    pub fn length(&self) -> Option<u32> {
        match self.shape {
            Shape::Array { length } if length != UNKNOWN_LENGTH => Some(length),
            _ => None,
        }
    }
}

/// The objects of a snapshot, apart from the class objects.
pub(crate) trait Source: Send + Sync {
    /// Appends the chunk's objects whose class is wanted.
    fn scan<'a>(&'a self, chunk: &Chunk, wanted: &ClassSet, out: &mut Vec<Object<'a>>);

    /// Appends the places of all the chunk's objects, which a format may find faster than by `scan`.
    fn locate(&self, chunk: &Chunk, all: &ClassSet, out: &mut Vec<(Address, Locator)>) {
        let mut objects = Vec::new();
        self.scan(chunk, all, &mut objects);
        out.extend(objects.iter().map(|object| (object.address, object.locator)));
    }

    fn object(&self, at: Locator) -> Option<Object<'_>>;

    /// One result for each place. Those from `end` on are not the source's, and give `None`.
    fn objects(&self, places: &[Option<Locator>], end: Locator) -> Vec<Option<Object<'_>>> {
        /// So many cache misses are started before the first is waited for.
        const FETCH_AHEAD: usize = 64;
        let mut objects = Vec::with_capacity(places.len());
        for group in places.chunks(FETCH_AHEAD) {
            for bytes in group.iter().flatten().map(|&at| self.bytes_at(at)) {
                // Most objects reach into a second cache line.
                prefetch(bytes, 0);
                prefetch(bytes, 63);
            }
            objects.extend(group.iter().map(|at| self.object(at.filter(|&at| at < end)?)));
        }
        objects
    }

    /// The first bytes that `object` would read, so that a batch can fetch them ahead.
    fn bytes_at(&self, at: Locator) -> &[u8];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum RootKind {
    Unknown,
    JniGlobal,
    JniLocal,
    JavaFrame,
    NativeStack,
    StickyClass,
    ThreadBlock,
    MonitorUsed,
    ThreadObject,
    /// A word on a thread's stack that is the address of an object. It may be a stale one.
    ConservativeStack,
    /// A class loader that the JVM still has classes of.
    ClassLoader,
    /// Not recorded in the snapshot: nothing else leads to the object.
    Inferred,
    InternedString,
    Finalizing,
    Debugger,
    ReferenceCleanup,
    VmInternal,
    JniMonitor,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Root {
    pub address: Address,
    pub kind: RootKind,
    pub thread: Option<Address>,
    /// 0 is the innermost frame.
    pub frame_depth: Option<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Thread {
    pub object: Option<Address>,
    /// Innermost first.
    pub frames: Vec<FrameId>,
    /// Stated by the snapshot. `Heap::threw_out_of_memory` also looks at the stack.
    pub threw_oom: bool,
    /// For a snapshot that states what is otherwise read from the object.
    pub facts: Option<ThreadFacts>,
    /// The monitor that it waits at, where the snapshot records that.
    pub monitor: Option<MonitorWait>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct MonitorWait {
    pub lock: Address,
    pub owner: Option<Address>,
}

/// A position in `Model::frames`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct FrameId(pub u32);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Frame {
    pub class_name: Option<String>,
    pub method: Option<String>,
    pub signature: Option<String>,
    pub file: Option<String>,
    pub line: Option<u32>,
}
