//! Opens snapshots, and prepares, runs and cancels statements. The command and the library are its clients.
//!
//! Its calls block, and those that parse or plan need a deep stack: see `with_stack`.

mod context;
mod open;
mod read_only;
mod run;
mod session;
mod statement;
mod threads;

use std::io;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

pub use context::Cancellation;
pub(crate) use context::Context;
pub(crate) use open::{Reading, Source, check_names};
pub(crate) use run::{Batches, Prepared, Request, Run, Watch};
pub(crate) use session::{Access, Session};
pub(crate) use statement::{check_syntax, only_statement, statements};
pub(crate) use threads::{spawn_with_stack, with_stack};

use self::threads::Threads;
use crate::diagnostic::Diagnostic;
use crate::files::TemporaryDirectory;
use crate::index::{Cache, Workers};
use crate::monitor::Monitor;
use crate::snapshot::{MemoryLimit, cache_directory};

/// What an engine may use. `None` is the default, or no limit.
#[derive(Clone, Debug)]
pub(crate) struct Resources {
    pub threads: Option<NonZeroUsize>,
    pub memory_limit: Option<u64>,
    /// Without one, no index is read or kept.
    pub cache_directory: Option<PathBuf>,
    pub cache_limit: Option<u64>,
}

impl Default for Resources {
    fn default() -> Self {
        Self { threads: None, memory_limit: None, cache_directory: cache_directory(), cache_limit: None }
    }
}

/// A handle on threads, limits and the cache.
#[derive(Clone, Debug)]
pub(crate) struct Engine {
    threads: Arc<Threads>,
    cache: Cache,
    query_memory: Option<MemoryLimit>,
    _spill_directory: Option<Arc<TemporaryDirectory>>,
}

impl Engine {
    pub fn new(resources: &Resources) -> io::Result<Self> {
        Self::on(Arc::new(Threads::new(resources.threads)?), resources)
    }

    /// An engine with default resources. All such engines share their threads, so a program can have any number.
    pub fn common() -> io::Result<Self> {
        Self::on(Threads::common()?, &Resources::default())
    }

    fn on(threads: Arc<Threads>, resources: &Resources) -> io::Result<Self> {
        // The index and the queries get half of the limit each.
        let share = resources.memory_limit.map(|limit| limit as usize / 2);
        let spill_directory = share.map(|_| TemporaryDirectory::new().map(Arc::new)).transpose()?;
        let query_memory = share
            .zip(spill_directory.as_ref())
            .map(|(bytes, place)| MemoryLimit { bytes, spill_directory: place.path().into() });
        let cache = Cache::new(resources.cache_directory.clone(), Monitor::default())
            .with_workers(threads.workers.clone())
            .with_size_limit(resources.cache_limit)
            .with_memory_limit(share);
        Ok(Self { threads, cache, query_memory, _spill_directory: spill_directory })
    }

    pub fn cache(&self) -> &Cache {
        &self.cache
    }

    pub fn workers(&self) -> &Workers {
        &self.threads.workers
    }

    #[cfg(feature = "cluster")]
    pub fn query_memory(&self) -> Option<&MemoryLimit> {
        self.query_memory.as_ref()
    }

    /// Runs `work` until it is done, or until the context is cancelled.
    pub fn block_on<T, E: From<Diagnostic>>(
        &self,
        context: &Context,
        work: impl Future<Output = Result<T, E>>,
    ) -> Result<T, E> {
        self.threads.runtime().block_on(async {
            tokio::select! {
                biased;
                () = context.cancelled() => Err(Diagnostic::cancelled().into()),
                outcome = work => outcome,
            }
        })
    }
}
