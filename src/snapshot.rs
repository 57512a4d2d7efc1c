//! An opened snapshot: its heap, and the view of it that was asked for.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use etcetera::BaseStrategy;

use crate::analysis::{self, Case, Diagnosis, Native, Settings};
use crate::error::Result;
use crate::format::{self, Input, ReadOptions, Stamp};
pub(crate) use crate::graph::Part;
use crate::graph::{Graph, GraphParts, Liveness, RetentionRule};
use crate::heap::{Address, ChunkId, ClassId, ClassSet, Heap, Lookup, Object, ObjectIndex, Totals};
use crate::index::Cache;
use crate::monitor::{Caveats, Monitor};

/// A JVM's heap at one moment.
pub struct Snapshot {
    opened: Arc<Opened>,
    /// Like `graph`, it has the monitor of the query that this handle is for.
    heap: Heap,
    graph: GraphParts,
    only_live: bool,
    inquiry: Arc<Inquiry>,
}

/// How to diagnose a snapshot, and the result once there is one.
struct Inquiry {
    settings: Settings,
    baseline: Option<Arc<Opened>>,
    diagnosis: OnceLock<Diagnosis>,
    native: OnceLock<Native>,
}

/// What all queries on a snapshot share.
pub(crate) struct Opened {
    /// As the user gave it.
    path: PathBuf,
    stamp: Option<Arc<Stamp>>,
    heap: Heap,
    graph: GraphParts,
    /// What opening it had to warn of.
    caveats: Caveats,
    only_live: bool,
    retention: RetentionRule,
    withholds_values: bool,
    query_memory: Option<MemoryLimit>,
    inquiry: Arc<Inquiry>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct OpenOptions {
    pub read: ReadOptions,
    pub cache: Cache,
    /// Tables show only the objects that roots lead to.
    pub only_live: bool,
    pub retention: RetentionRule,
    pub query_memory: Option<MemoryLimit>,
    pub diagnosis: Settings,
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

impl Opened {
    /// A handle for a query, which hears the caveats.
    pub fn for_query(self: &Arc<Self>, monitor: Monitor) -> Snapshot {
        monitor.tell(&self.caveats);
        let (heap, graph) = (self.heap.for_query(monitor.clone()), self.graph.for_query(monitor));
        Snapshot { opened: self.clone(), heap, graph, only_live: self.only_live, inquiry: self.inquiry.clone() }
    }
}

impl Inquiry {
    fn new(settings: Settings, baseline: Option<Arc<Opened>>) -> Arc<Self> {
        Arc::new(Self { settings, baseline, diagnosis: OnceLock::new(), native: OnceLock::new() })
    }
}

impl Snapshot {
    /// The handle has the monitor of the options' cache.
    pub(crate) fn read(path: &Path, input: Input, options: &OpenOptions) -> Result<Self> {
        let (stamp, monitor) = (Stamp::of(&input).map(Arc::new), options.cache.monitor());
        let cache = options.cache.with_monitor(monitor.recording().preparing());
        let heap = cache.workers().run(|| {
            let mut heap = format::open(input, &options.read, &cache)?;
            options.read.mappings.apply(path, &mut heap).map(|()| heap)
        })?;
        let caveats = cache.monitor().take_caveats();
        let heap = heap.inspect_err(|_| monitor.tell(&caveats))?.for_query(Monitor::default());
        let opened = Arc::new(Opened {
            path: path.into(),
            stamp,
            graph: GraphParts::new(&heap, options.retention),
            heap,
            caveats,
            only_live: options.only_live,
            retention: options.retention,
            withholds_values: false,
            query_memory: options.query_memory.clone(),
            inquiry: Inquiry::new(options.diagnosis.clone(), None),
        });
        Ok(opened.for_query(monitor.clone()))
    }

    /// The same snapshot as a redacted copy has it. Its graph is its own, since references tell values too.
    pub(crate) fn without_values(&self) -> Result<Self> {
        let monitor = self.heap.monitor();
        let whole = self.for_query(monitor.recording().preparing());
        let heap = whole.heap.store().workers().run(|| format::withhold_values(&whole.heap))??;
        let heap = heap.for_query(Monitor::default());
        let opened = Arc::new(Opened {
            path: self.opened.path.clone(),
            stamp: self.opened.stamp.clone(),
            graph: GraphParts::new(&heap, self.opened.retention),
            heap,
            caveats: whole.heap.monitor().take_caveats(),
            only_live: self.only_live,
            retention: self.opened.retention,
            withholds_values: true,
            query_memory: self.opened.query_memory.clone(),
            inquiry: Inquiry::new(self.inquiry.settings.clone(), None),
        });
        Ok(opened.for_query(monitor.clone()))
    }

    pub(crate) fn withholds_values(&self) -> bool {
        self.opened.withholds_values
    }

    /// The same snapshot, with the cancellation, warnings and progress of another query.
    pub(crate) fn for_query(&self, monitor: Monitor) -> Self {
        Self { only_live: self.only_live, inquiry: self.inquiry.clone(), ..self.opened.for_query(monitor) }
    }

    /// The same snapshot with only its live objects in view. The two share the heap and the graph.
    pub(crate) fn without_garbage(&self) -> Self {
        Self { only_live: true, ..self.for_query(self.heap.monitor().clone()) }
    }

    /// The same snapshot, whose findings take growth since `before` as evidence.
    pub(crate) fn with_baseline(&self, before: &Self) -> Self {
        let inquiry = Inquiry::new(self.inquiry.settings.clone(), Some(before.opened.clone()));
        Self { inquiry, ..self.for_query(self.heap.monitor().clone()) }
    }

    /// The same snapshot, diagnosed under other settings.
    pub(crate) fn with_diagnosis(&self, change: impl FnOnce(&mut Settings)) -> Self {
        let mut settings = self.inquiry.settings.clone();
        change(&mut settings);
        Self {
            inquiry: Inquiry::new(settings, self.inquiry.baseline.clone()),
            ..self.for_query(self.heap.monitor().clone())
        }
    }

    /// It is made on first need, which blocks the thread. Each query is told what could not be checked.
    pub(crate) fn diagnosis(&self) -> Result<&Diagnosis> {
        let (Inquiry { settings, baseline, diagnosis, .. }, preparing) = (&*self.inquiry, self.preparing());
        let diagnosis = match diagnosis.get() {
            Some(known) => known,
            None => {
                let before =
                    baseline.as_ref().map(|before| before.for_query(preparing.heap.monitor().about("the baseline")));
                let (graph, before_graph) = (preparing.graph()?, before.as_ref().map(Self::graph).transpose()?);
                let made = self.heap.store().workers().run(|| analysis::diagnose(graph, before_graph, settings))??;
                before.iter().chain([self]).try_for_each(Self::check_unchanged)?;
                diagnosis.get_or_init(|| made)
            }
        };
        diagnosis.unchecked.iter().for_each(|sentence| self.heap.monitor().warn_each_query(sentence));
        Ok(diagnosis)
    }

    /// It is found on first need, which blocks the thread.
    pub(crate) fn native(&self) -> Result<&Native> {
        match self.inquiry.native.get() {
            Some(known) => Ok(known),
            None => {
                let (preparing, settings) = (self.preparing(), &self.inquiry.settings);
                let found = self.heap.store().workers().run(|| Native::under(preparing.graph()?, settings))??;
                Ok(self.inquiry.native.get_or_init(|| found))
            }
        }
    }

    /// Runs an analysis on threads of its own, and blocks this one meanwhile.
    pub(crate) fn examine<T: Send>(&self, work: impl FnOnce(&Case) -> Result<T> + Send) -> Result<T> {
        let preparing = self.preparing();
        self.heap.store().workers().run(|| work(&Case::new(preparing.graph()?, &self.inquiry.settings)?))?
    }

    /// For work that finds out only as it goes which parts it needs, and that may block its thread.
    pub(crate) fn preparing(&self) -> Self {
        self.for_query(self.heap.monitor().preparing())
    }

    /// Waits until the parts are built or loaded, and tells the query their caveats.
    ///
    /// The builds have threads of their own, so any thread may wait here, a worker of a rayon pool too.
    pub(crate) fn prepare(&self, parts: &[Part]) -> Result<()> {
        let (preparing, mut parts) = (self.preparing(), Vec::from_iter(self.needed(parts)));
        parts.sort();
        parts.into_iter().try_for_each(|part| match part {
            // A heap may have too many objects for a graph.
            Part::Addresses => preparing.heap.lookup().map(drop),
            part => preparing.graph()?.prepare(part),
        })
    }

    /// Those for which `prepare` would have to wait.
    pub(crate) fn missing<'p>(&self, parts: &'p [Part]) -> impl Iterator<Item = &'p Part> {
        self.needed(parts).filter(|part| !self.graph.has(&self.heap, part))
    }

    fn needed<'p>(&self, parts: &'p [Part]) -> impl Iterator<Item = &'p Part> {
        parts.iter().filter(|part| self.only_live || !matches!(part, Part::View | Part::ViewTotals))
    }

    pub(crate) fn opened(&self) -> &Arc<Opened> {
        &self.opened
    }

    pub(crate) fn path(&self) -> &Path {
        &self.opened.path
    }

    /// Fails if the file has shrunk, or was overwritten or replaced, since answers from it could then be wrong.
    pub(crate) fn check_unchanged(&self) -> Result<()> {
        self.opened.stamp.as_deref().map_or(Ok(()), Stamp::check)?;
        self.heap.store().check_reads()
    }

    pub(crate) fn heap(&self) -> &Heap {
        &self.heap
    }

    pub(crate) fn query_memory(&self) -> Option<&MemoryLimit> {
        self.opened.query_memory.as_ref()
    }

    pub(crate) fn graph(&self) -> Result<Graph<'_>> {
        Graph::new(&self.heap, &self.graph)
    }

    pub(crate) fn shows_garbage(&self) -> bool {
        !self.only_live
    }

    pub(crate) fn view(&self) -> Result<View<'_>> {
        if self.only_live { self.live_view() } else { Ok(View::All) }
    }

    /// The objects that are not garbage, whichever the tables show.
    pub(crate) fn live_view(&self) -> Result<View<'_>> {
        let graph = self.graph()?;
        Ok(View::Live(graph.lookup(), graph.liveness()?))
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
        Ok(if self.only_live { self.graph()?.live_totals()?.of(class) } else { self.heap.class(class).instances })
    }

    /// Whether the class object or an instance is in view.
    pub(crate) fn shows_class(&self, class: ClassId) -> Result<bool> {
        let view = self.view()?;
        Ok(self.heap.class(class).address.is_none_or(|address| view.has(address)) || self.totals(class)?.count > 0)
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Snapshot").field(&self.path()).finish()
    }
}
