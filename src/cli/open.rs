//! Sets up threads, signals and the cache, and opens the snapshot that the arguments name.

use std::io::{self, IsTerminal};
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tempfile::TempDir;
use tokio::runtime::Runtime;

use super::collections::CollectionArguments;
use super::failure::{Failure, say};
use super::fleet::{Fleet, FleetArguments};
use super::options::OpenArguments;
use super::progress::TerminalProgress;
use super::source::SnapshotArguments;
use super::{STACK_BYTES, signals};
use crate::format::{Input, ReadOptions};
use crate::heap::{Descriptions, LayoutOverrides};
use crate::index::Cache;
use crate::monitor::Monitor;
use crate::snapshot::{MemoryLimit, OpenOptions, Snapshot, cache_directory};
use crate::sql::{FleetOptions, Member, QueryError, Session, SessionOptions, Snapshots, Unreadable};

const CANCEL_POLL: Duration = Duration::from_millis(50);

/// What all commands work in.
pub(super) struct Environment {
    pub monitor: Monitor,
    pub options: OpenOptions,
    /// While this is set, Ctrl-C cancels the work but does not end the process.
    pub is_interactive: Arc<AtomicBool>,
    collections: CollectionArguments,
    /// Held here, since a session is never dropped and so would not delete its own.
    _spill_directory: Option<TempDir>,
    /// Dropping it would wait for work whose result nobody needs.
    runtime: ManuallyDrop<Runtime>,
}

impl Environment {
    pub fn new(arguments: &OpenArguments) -> Result<Self, Failure> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(arguments.threads.map_or(0, usize::from));
        pool.build_global().map_err(|error| Failure::System(io::Error::other(error)))?;
        let mut runtime = tokio::runtime::Builder::new_multi_thread();
        runtime.worker_threads(rayon::current_num_threads()).thread_stack_size(STACK_BYTES).enable_time();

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
        let spill_directory =
            memory_share.map(|_| TempDir::with_prefix("oopsql-")).transpose().map_err(Failure::System)?;
        let options = OpenOptions {
            read: ReadOptions { dump: arguments.dump.map(usize::from), layout, max_unpacked: arguments.max_unpacked },
            cache: Cache::new(cache_directory().filter(|_| !arguments.no_cache), monitor.clone())
                .with_size_limit(arguments.cache_limit()?)
                .with_memory_limit(memory_share),
            only_live: arguments.live,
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

    pub fn open(&self, source: &SnapshotArguments) -> Result<Snapshots, Failure> {
        let mut options = self.options.clone();
        if source.demo {
            options.cache = options.cache.without_directory();
        }
        let (path, input) = source.input()?;
        let snapshot = Snapshot::read(&path, input, &options).map_err(|error| Failure::Snapshot(path, error))?;
        snapshot.heap().add_collections(self.collections.load()?);
        self.show_warnings();
        Ok(Snapshots::single(snapshot))
    }

    pub fn open_all(&self, source: &SnapshotArguments, arguments: &FleetArguments) -> Result<Snapshots, Failure> {
        let Fleet { files, is_many, has_given_names } =
            Fleet::of(&[source.snapshot.as_slice(), &arguments.more].concat())?;
        if !is_many && !has_given_names {
            return self.open(source);
        }
        let collections = self.collections.load()?;
        let members = files
            .into_iter()
            .map(|(name, path)| self.member(name, path, source, collections.clone()))
            .collect::<Result<_, _>>()?;
        self.fleet(members, FleetOptions { is_many, skips_unreadable: arguments.skip_unreadable })
    }

    /// A session in which the two are named `before` and `after`.
    pub fn comparison(&self, before: &Path, after: &Arc<Snapshot>) -> Result<Session, Failure> {
        let members = vec![
            self.member("before".into(), before.into(), &SnapshotArguments::default(), self.collections.load()?)?,
            Member::pinned("after".into(), after.clone()),
        ];
        let snapshots = self.fleet(members, FleetOptions { is_many: true, skips_unreadable: false })?;
        Ok(Session::with_options(snapshots, SessionOptions::default())?)
    }

    fn fleet(&self, members: Vec<Member>, options: FleetOptions) -> Result<Snapshots, Failure> {
        let snapshots = Snapshots::new(members, options, self.monitor.clone())
            .map_err(|Unreadable { path, cause }| Failure::Snapshot(path, cause))?;
        self.show_warnings();
        Ok(snapshots)
    }

    fn member(
        &self,
        name: String,
        path: PathBuf,
        like: &SnapshotArguments,
        collections: Descriptions,
    ) -> Result<Member, Failure> {
        let source = like.sibling(path.clone());
        if source.is_standard_input() || path.exists() && !path.is_file() {
            return Ok(Member::pinned(name, self.open(&source)?.main().clone()));
        }
        let options = OpenOptions { cache: self.options.cache.about(&name), ..self.options.clone() };
        Ok(Member::new(name, move || {
            let snapshot = Snapshot::read(&path, source.with_jvm(Input::Path(path.clone())), &options)
                .map_err(|cause| Unreadable { path: path.clone(), cause })?;
            snapshot.heap().add_collections(collections.clone());
            Ok(Arc::new(snapshot))
        }))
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
