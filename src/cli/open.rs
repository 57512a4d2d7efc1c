//! Sets up the engine and the signals, and opens the snapshots that the arguments name.

use std::io::{self, IsTerminal};
use std::mem::ManuallyDrop;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use parking_lot::Mutex;

use super::arguments::QueryArguments;
use super::collections::CollectionArguments;
use super::failure::{Failure, say};
use super::fleet::Fleet;
use super::knowledge::KnowledgeArguments;
use super::options::OpenArguments;
use super::progress::TerminalProgress;
use super::source::{SnapshotArguments, is_stream};
use super::{cluster, mappings, signals};
use crate::engine::{Access, Cancellation, Context, Engine, Reading, Resources, Session, Source};
use crate::format::{ReadOptions, Remedy, Wording};
use crate::heap::LayoutOverrides;
use crate::monitor::Monitor;
use crate::snapshot::{Snapshot, cache_directory};
use crate::sql::{FleetOptions, SessionOptions, Snapshots};

/// What all commands work in.
pub(super) struct Environment {
    /// The exit ends its threads, and the servers' tasks with them.
    pub engine: ManuallyDrop<Engine>,
    pub reading: Reading,
    pub collections: CollectionArguments,
    pub knowledge: KnowledgeArguments,
    /// While this is set, Ctrl-C cancels the work but does not end the process.
    pub is_interactive: Arc<AtomicBool>,
    /// What Ctrl-C cancels: the whole run, or one input of the shell.
    cancellation: Arc<Mutex<Cancellation>>,
    /// Each context's monitor is made from it, so that they share the progress bar and repeat no standing warning.
    monitor: Monitor,
    /// It queues the warnings that are yet to be shown.
    warnings: Monitor,
}

impl Environment {
    pub fn run(arguments: &OpenArguments, work: impl FnOnce(&Self) -> Result<(), Failure>) -> Result<(), Failure> {
        let environment = Self::new(arguments, cache_directory())?;
        let outcome = work(&environment);
        environment.show_warnings();
        outcome
    }

    pub fn new(arguments: &OpenArguments, cache_directory: Option<PathBuf>) -> Result<Self, Failure> {
        let (cancellation, is_interactive) = (Arc::<Mutex<Cancellation>>::default(), Arc::new(AtomicBool::new(false)));
        let current = cancellation.clone();
        signals::install(move || current.lock().cancel(), is_interactive.clone()).map_err(Failure::System)?;
        let resources = Resources {
            threads: arguments.threads.and_then(|threads| NonZeroUsize::new(threads.into())),
            memory_limit: arguments.memory_limit,
            cache_directory: cache_directory.filter(|_| !arguments.no_cache),
            cache_limit: arguments.cache_limit()?,
        };
        let layout = LayoutOverrides {
            header_size: arguments.header_size.map(|bytes| bytes as u8),
            reference_size: arguments.compressed_oops.map(|compressed| if compressed { 4 } else { 8 }),
            alignment: arguments.alignment,
        };
        let read = ReadOptions {
            dump: arguments.dump.map(usize::from),
            layout,
            max_unpacked: arguments.max_unpacked,
            mappings: mappings::load(&arguments.mappings)?,
            wording: Wording::new(in_flags),
            roots: None,
        };
        let monitor = if io::stderr().is_terminal() {
            Monitor::showing(Arc::new(TerminalProgress::default()))
        } else {
            Monitor::default()
        };
        Ok(Self {
            engine: ManuallyDrop::new(Engine::new(&resources).map_err(Failure::System)?),
            reading: Reading { read, only_live: arguments.live, retention: arguments.retention, ..Reading::default() },
            collections: arguments.collections.clone(),
            knowledge: arguments.knowledge.clone(),
            is_interactive,
            cancellation,
            monitor,
            warnings: Monitor::default(),
        })
    }

    /// Gives the work a context of its own, and keeps its warnings until they are shown.
    pub fn with_context<T>(&self, work: impl FnOnce(&Arc<Context>) -> T) -> T {
        let context = Context::new(self.monitor.next_query(), &self.cancellation.lock());
        let outcome = work(&context);
        context.monitor().take_warnings().into_iter().for_each(|warning| self.warn(warning));
        outcome
    }

    /// Runs work that is no statement until it is done or cancelled.
    #[cfg(feature = "cluster")]
    pub fn block_on<T>(&self, work: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
        self.with_context(|context| self.engine.block_on(context, work))
    }

    /// An earlier Ctrl-C does not reach the work that starts after this.
    pub fn begin_input(&self) {
        *self.cancellation.lock() = Cancellation::new();
    }

    pub fn reading_of(&self, source: &SnapshotArguments) -> Result<Reading, Failure> {
        let (collections, diagnosis) = (self.collections.load()?, self.knowledge.load()?);
        Ok(Reading { jvm: source.jvm(), collections, diagnosis, avoids_cache: source.demo, ..self.reading.clone() })
    }

    fn read(&self, source: &SnapshotArguments, reading: &Reading) -> Result<Snapshot, Failure> {
        let (path, input) = source.input()?;
        Ok(self.with_context(|context| self.engine.open(&path, input, reading, context))?)
    }

    pub fn open(&self, source: &SnapshotArguments) -> Result<Snapshots, Failure> {
        let snapshot = self.read(source, &self.reading_of(source)?)?;
        self.show_warnings();
        Ok(Snapshots::single(snapshot))
    }

    pub fn open_all(&self, source: &SnapshotArguments, fleet: Fleet) -> Result<Snapshots, Failure> {
        if !fleet.options.is_many && !fleet.has_given_names {
            return self.open(source);
        }
        let reading = self.reading_of(source)?;
        let sources = fleet.files.into_iter().map(|(name, path)| Ok((name, self.source(path, &reading)?)));
        self.fleet(sources.collect::<Result<_, Failure>>()?, fleet.options, &reading)
    }

    /// A session in which the two are named `before` and `after`.
    pub fn comparison(&self, before: &Path, after: &Arc<Snapshot>) -> Result<Session, Failure> {
        let reading = self.reading_of(&SnapshotArguments::default())?;
        let sources = vec![
            ("before".into(), self.source(before.into(), &reading)?),
            ("after".into(), Source::Open(after.clone())),
        ];
        self.session_on(self.fleet(sources, FleetOptions { is_many: true, skips_unreadable: false }, &reading)?, false)
    }

    /// A stream can be read just once, so it stays open.
    fn source(&self, path: PathBuf, reading: &Reading) -> Result<Source, Failure> {
        if !is_stream(&path) {
            return Ok(Source::File(path));
        }
        Ok(Source::Open(Arc::new(self.read(&SnapshotArguments::of_path(path), reading)?)))
    }

    fn fleet(
        &self,
        sources: Vec<(String, Source)>,
        options: FleetOptions,
        reading: &Reading,
    ) -> Result<Snapshots, Failure> {
        let snapshots = self.with_context(|context| self.engine.open_all(sources, options, reading, context))?;
        self.show_warnings();
        Ok(snapshots)
    }

    pub fn query_session(&self, arguments: &QueryArguments) -> Result<Session, Failure> {
        if let Some(scheduler) = &arguments.cluster {
            return cluster::connect(scheduler, arguments, self);
        }
        let snapshots = self.open_all(&arguments.source, arguments.fleet.resolve(&arguments.source)?)?;
        self.session_on(snapshots, arguments.output.raw)
    }

    pub fn session(&self, source: &SnapshotArguments, raw: bool) -> Result<Session, Failure> {
        self.session_on(self.open(source)?, raw)
    }

    pub fn session_on(&self, snapshots: Snapshots, raw: bool) -> Result<Session, Failure> {
        Ok(self.engine.session(snapshots, SessionOptions { raw }, Access::Full)?)
    }

    /// Keeps a warning until it is shown, unless the same one is waiting.
    pub fn warn(&self, warning: String) {
        self.warnings.warn_each_query(warning);
    }

    pub fn take_warnings(&self) -> Vec<String> {
        self.warnings.take_warnings()
    }

    pub fn show_warnings(&self) {
        self.take_warnings().iter().for_each(|warning| say("warning", warning));
    }
}

fn in_flags(remedy: Remedy) -> &'static str {
    match remedy {
        Remedy::RaiseUnpackedLimit => "if that is right, raise --max-unpacked",
        Remedy::ChooseFromArchive => "choose one with --dump N",
        Remedy::ChooseDump => "choose with --dump",
        Remedy::LocateJvm => "name the same JDK with --java-home, or a copy of the process's files with --sysroot",
        Remedy::MatchJvm => "name the very same JDK with --java-home or --sysroot",
    }
}
