//! Sets up threads, signals and the cache, and opens the snapshot that the arguments name.

use std::io::{self, IsTerminal};
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tokio::runtime::Runtime;

use super::arguments::QueryArguments;
use super::collections::CollectionArguments;
use super::failure::{Failure, say};
use super::fleet::Fleet;
use super::options::OpenArguments;
use super::progress::TerminalProgress;
use super::source::{SnapshotArguments, is_stream};
use super::{STACK_BYTES, cluster, signals};
use crate::files::TemporaryDirectory;
use crate::format::ReadOptions;
use crate::heap::LayoutOverrides;
use crate::index::Cache;
use crate::monitor::Monitor;
use crate::snapshot::{MemoryLimit, OpenOptions, Snapshot, cache_directory};
use crate::sql::{FleetOptions, Member, QueryError, Recipe, Session, SessionOptions, Snapshots, Unreadable};

const CANCEL_POLL: Duration = Duration::from_millis(50);

/// What all commands work in.
pub(super) struct Environment {
    pub monitor: Monitor,
    pub options: OpenOptions,
    /// While this is set, Ctrl-C cancels the work but does not end the process.
    pub is_interactive: Arc<AtomicBool>,
    pub collections: CollectionArguments,
    /// Held here, since a session is never dropped and so would not delete its own.
    _spill_directory: Option<TemporaryDirectory>,
    /// Dropping it would wait for work whose result nobody needs.
    runtime: ManuallyDrop<Runtime>,
}

impl Environment {
    pub fn run(arguments: &OpenArguments, work: impl FnOnce(&Self) -> Result<(), Failure>) -> Result<(), Failure> {
        let environment = Self::new(arguments, cache_directory())?;
        let outcome = work(&environment);
        environment.show_warnings();
        outcome
    }

    pub fn new(arguments: &OpenArguments, cache_directory: Option<PathBuf>) -> Result<Self, Failure> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(arguments.threads.map_or(0, usize::from));
        pool.build_global().map_err(|error| Failure::System(io::Error::other(error)))?;
        let mut runtime = tokio::runtime::Builder::new_multi_thread();
        runtime.worker_threads(rayon::current_num_threads()).thread_stack_size(STACK_BYTES).enable_all();

        let monitor = if io::stderr().is_terminal() {
            Monitor::showing(Arc::new(TerminalProgress::default()))
        } else {
            Monitor::default()
        };
        let is_interactive = Arc::new(AtomicBool::new(false));
        signals::install(&monitor, is_interactive.clone()).map_err(Failure::System)?;
        let layout = LayoutOverrides {
            header_size: arguments.header_size.map(|bytes| bytes as u8),
            reference_size: arguments.compressed_oops.map(|compressed| if compressed { 4 } else { 8 }),
            alignment: arguments.alignment,
        };
        // The index and the queries get half of the limit each.
        let memory_share = arguments.memory_limit.map(|limit| limit as usize / 2);
        let spill_directory = memory_share.map(|_| TemporaryDirectory::new()).transpose().map_err(Failure::System)?;
        let options = OpenOptions {
            read: ReadOptions { dump: arguments.dump.map(usize::from), layout, max_unpacked: arguments.max_unpacked },
            cache: Cache::new(cache_directory.filter(|_| !arguments.no_cache), monitor.clone())
                .with_size_limit(arguments.cache_limit()?)
                .with_memory_limit(memory_share),
            only_live: arguments.live,
            retention: arguments.retention,
            query_memory: memory_share
                .zip(spill_directory.as_ref())
                .map(|(bytes, place)| MemoryLimit { bytes, spill_directory: place.path().into() }),
        };
        Ok(Self {
            monitor,
            options,
            is_interactive,
            collections: arguments.collections.clone(),
            _spill_directory: spill_directory,
            runtime: ManuallyDrop::new(runtime.build().map_err(Failure::System)?),
        })
    }

    fn recipe(&self, source: &SnapshotArguments) -> Result<Recipe, Failure> {
        let mut options = self.options.clone();
        if source.demo {
            options.cache = options.cache.without_directory();
        }
        Ok(Recipe { options, jvm: source.jvm(), collections: self.collections.load()? })
    }

    pub fn open(&self, source: &SnapshotArguments) -> Result<Snapshots, Failure> {
        let (path, input) = source.input()?;
        let snapshot = self.recipe(source)?.read(&path, input)?;
        self.show_warnings();
        Ok(Snapshots::single(snapshot))
    }

    pub fn open_all(&self, source: &SnapshotArguments, fleet: Fleet) -> Result<Snapshots, Failure> {
        if !fleet.options.is_many && !fleet.has_given_names {
            return self.open(source);
        }
        let recipe = self.recipe(source)?;
        let members = fleet.files.into_iter().map(|(name, path)| member(name, path, &recipe));
        self.fleet(members.collect::<Result<_, _>>()?, fleet.options)
    }

    /// A session in which the two are named `before` and `after`.
    pub fn comparison(&self, before: &Path, after: &Arc<Snapshot>) -> Result<Session, Failure> {
        let members = vec![
            member("before".into(), before.into(), &self.recipe(&SnapshotArguments::default())?)?,
            Member::pinned("after".into(), after.clone()),
        ];
        let snapshots = self.fleet(members, FleetOptions { is_many: true, skips_unreadable: false })?;
        Ok(Session::with_options(snapshots, SessionOptions::default())?)
    }

    fn fleet(&self, members: Vec<Member>, options: FleetOptions) -> Result<Snapshots, Failure> {
        let snapshots = Snapshots::new(members, options, self.monitor.clone())?;
        self.show_warnings();
        Ok(snapshots)
    }

    pub fn query_session(&self, arguments: &QueryArguments) -> Result<Session, Failure> {
        if let Some(scheduler) = &arguments.cluster {
            return cluster::connect(scheduler, arguments, self);
        }
        let snapshots = self.open_all(&arguments.source, arguments.fleet.resolve(&arguments.source)?)?;
        Ok(Session::with_options(snapshots, SessionOptions { raw: arguments.output.raw })?)
    }

    pub fn session(&self, source: &SnapshotArguments, raw: bool) -> Result<Session, Failure> {
        Ok(Session::with_options(self.open(source)?, SessionOptions { raw })?)
    }

    /// Lets work run again after Ctrl-C.
    pub fn clear_cancel(&self) {
        self.monitor.cancel_flag().store(false, Ordering::Relaxed);
    }

    /// Runs `work` until it is done or cancelled.
    pub fn block_on<T>(&self, work: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
        let cancellation = async {
            while self.monitor.check().is_ok() {
                tokio::time::sleep(CANCEL_POLL).await;
            }
        };
        self.runtime.block_on(async {
            tokio::select! {
                outcome = work => outcome,
                () = cancellation => Err(QueryError::Cancelled.into()),
            }
        })
    }

    pub fn show_warnings(&self) {
        self.monitor.take_warnings().iter().for_each(|warning| say("warning", warning));
    }
}

fn member(name: String, path: PathBuf, recipe: &Recipe) -> Result<Member, Failure> {
    if !is_stream(&path) {
        return Ok(Member::of_file(name, path, recipe));
    }
    let (path, input) = SnapshotArguments::of_path(path).input()?;
    Ok(Member::pinned(name, Arc::new(recipe.read(&path, input)?)))
}

impl From<Unreadable> for Failure {
    fn from(Unreadable { path, cause }: Unreadable) -> Self {
        Self::Snapshot(path, cause)
    }
}
