//! Sets up threads, signals and the cache, and opens the snapshot that the arguments name.

use std::io::{self, IsTerminal};
use std::mem::ManuallyDrop;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use tokio::runtime::Runtime;

use super::arguments::{OpenArguments, SnapshotArguments};
use super::failure::{Failure, say};
use super::progress::TerminalProgress;
use super::{STACK_BYTES, signals};
use crate::format::{Input, ReadOptions};
use crate::heap::LayoutOverrides;
use crate::index::Cache;
use crate::monitor::Monitor;
use crate::snapshot::{OpenOptions, Snapshot, cache_directory};
use crate::sql::{QueryError, Snapshots};

const DEMO: &[u8] = include_bytes!("../../demo/library.hprof.zst");
const STANDARD_INPUT: &str = "-";
const CANCEL_POLL: Duration = Duration::from_millis(50);

/// What all commands work in.
pub(super) struct Environment {
    pub monitor: Monitor,
    pub options: OpenOptions,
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
        signals::install(&monitor, Arc::new(AtomicBool::new(false))).map_err(Failure::System)?;
        let layout = LayoutOverrides {
            header_size: arguments.header_size.map(|bytes| bytes as u8),
            reference_size: arguments.compressed_oops.map(|compressed| if compressed { 4 } else { 8 }),
            alignment: arguments.alignment,
        };
        let options = OpenOptions {
            read: ReadOptions { dump: arguments.dump.map(usize::from), layout, max_unpacked: arguments.max_unpacked },
            cache: Cache::new(cache_directory().filter(|_| !arguments.no_cache), monitor.clone()),
        };
        Ok(Self { monitor, options, runtime: ManuallyDrop::new(runtime.build().map_err(Failure::System)?) })
    }

    pub fn open(&self, source: &SnapshotArguments) -> Result<Snapshots, Failure> {
        let mut options = self.options.clone();
        let (path, input) = match source.snapshot.as_deref() {
            Some(path) if source.is_standard_input() => (path, Input::Stream(Box::new(io::stdin()))),
            Some(path) => (path, Input::Path(path.into())),
            None if source.demo => {
                options.cache = Cache::new(None, self.monitor.clone());
                (Path::new("demo"), Input::Stream(Box::new(DEMO)))
            }
            None => return Err(Failure::Usage("name a snapshot, or try --demo".into())),
        };
        let snapshot = Snapshot::read(path, input, &options).map_err(|error| Failure::Snapshot(path.into(), error))?;
        self.show_warnings();
        Ok(Snapshots::new(snapshot))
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

impl SnapshotArguments {
    pub fn is_standard_input(&self) -> bool {
        self.snapshot.as_deref() == Some(Path::new(STANDARD_INPUT))
    }
}
