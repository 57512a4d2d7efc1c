//! An opened snapshot: its heap, and the view of it that was asked for.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use etcetera::BaseStrategy;

use crate::error::Result;
use crate::format::{self, Input, ReadOptions, Stamp};
use crate::graph::{Graph, GraphParts, Liveness, RetentionRule};
use crate::heap::{Address, ChunkId, ClassId, ClassSet, Heap, Lookup, Object, ObjectIndex, Totals};
use crate::index::Cache;

/// A JVM's heap at one moment.
pub struct Snapshot {
    /// As the user gave it.
    path: PathBuf,
    stamp: Option<Arc<Stamp>>,
    heap: Arc<Heap>,
    graph: Arc<GraphParts>,
    only_live: bool,
    query_memory: Option<MemoryLimit>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct OpenOptions {
    pub read: ReadOptions,
    pub cache: Cache,
    /// Tables show only the objects that roots lead to.
    pub only_live: bool,
    pub retention: RetentionRule,
    pub query_memory: Option<MemoryLimit>,
}

/// The memory that queries may take, beside the index.
#[derive(Clone, Debug)]
pub(crate) struct MemoryLimit {
    pub bytes: usize,
    /// Where what does not fit is written.
    pub spill_directory: PathBuf,
}

/// Tells which objects the tables show.
#[derive(Clone, Copy)]
pub(crate) enum View<'a> {
    All,
    Live(Lookup<'a>, &'a Liveness),
}

impl View<'_> {
    #[inline]
    pub fn has(&self, address: Address) -> bool {
        match self {
            Self::All => true,
            Self::Live(lookup, _) => lookup.index_of(address).is_some_and(|object| self.has_numbered(object)),
        }
    }

    #[inline]
    pub fn has_numbered(&self, object: ObjectIndex) -> bool {
        match self {
            Self::All => true,
            Self::Live(_, liveness) => liveness.is_reachable(object),
        }
    }
}

/// `OOPSQL_CACHE_DIR`, or else a directory in the user's cache.
pub(crate) fn cache_directory() -> Option<PathBuf> {
    let chosen = std::env::var_os("OOPSQL_CACHE_DIR").filter(|directory| !directory.is_empty());
    chosen.map(PathBuf::from).or_else(|| Some(etcetera::choose_base_strategy().ok()?.cache_dir().join("oopsql")))
}

impl Snapshot {
    pub(crate) fn read(path: &Path, input: Input, options: &OpenOptions) -> Result<Self> {
        let stamp = Stamp::of(&input).map(Arc::new);
        let heap = format::open(input, &options.read, &options.cache)?;
        Ok(Self {
            path: path.into(),
            stamp,
            graph: Arc::new(GraphParts::new(&heap, options.retention)),
            heap: Arc::new(heap),
            only_live: options.only_live,
            query_memory: options.query_memory.clone(),
        })
    }

    /// The same snapshot with only its live objects in view. The two share the heap and the graph.
    pub(crate) fn without_garbage(&self) -> Self {
        Self {
            path: self.path.clone(),
            stamp: self.stamp.clone(),
            heap: self.heap.clone(),
            graph: self.graph.clone(),
            only_live: true,
            query_memory: self.query_memory.clone(),
        }
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// Fails if the file has shrunk or was overwritten, since answers from it could then be wrong.
    pub(crate) fn check_unchanged(&self) -> Result<()> {
        self.stamp.as_deref().map_or(Ok(()), Stamp::check)
    }

    pub(crate) fn heap(&self) -> &Heap {
        &self.heap
    }

    pub(crate) fn query_memory(&self) -> Option<&MemoryLimit> {
        self.query_memory.as_ref()
    }

    pub(crate) fn graph(&self) -> Result<Graph<'_>> {
        Graph::new(&self.heap, &self.graph)
    }

    pub(crate) fn view(&self) -> Result<View<'_>> {
        if self.only_live { self.live_view() } else { Ok(View::All) }
    }

    /// The objects that are not garbage, whichever the tables show.
    pub(crate) fn live_view(&self) -> Result<View<'_>> {
        let graph = self.graph()?;
        Ok(View::Live(*graph, graph.liveness()?))
    }

    /// Appends the chunk's objects that are in view and whose class is wanted.
    pub(crate) fn scan<'a>(&'a self, chunk: ChunkId, wanted: &ClassSet, out: &mut Vec<Object<'a>>) -> Result<()> {
        self.heap.monitor().check()?;
        let (view, earlier) = (self.view()?, out.len());
        self.heap.scan(chunk, wanted, out);
        if self.only_live {
            out.extract_if(earlier.., |object| !view.has(object.address)).for_each(drop);
        }
        Ok(())
    }

    /// Drops the objects that are out of view.
    pub(crate) fn retain_in_view(&self, objects: &mut Vec<Object>) -> Result<()> {
        let view = self.view()?;
        objects.retain(|object| view.has(object.address));
        Ok(())
    }

    /// Of the class's instances that are in view.
    pub(crate) fn totals(&self, class: ClassId) -> Result<Totals> {
        Ok(if self.only_live { self.graph()?.live_totals()?[class.index()] } else { self.heap.class(class).instances })
    }

    /// Whether the class object or an instance is in view.
    pub(crate) fn shows_class(&self, class: ClassId) -> Result<bool> {
        let view = self.view()?;
        Ok(self.heap.class(class).address.is_none_or(|address| view.has(address)) || self.totals(class)?.count > 0)
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Snapshot").field(&self.path).finish()
    }
}
