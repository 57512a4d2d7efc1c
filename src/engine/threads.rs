//! The engine's threads, and the size of their stacks.

use std::num::NonZeroUsize;
use std::sync::{Arc, Weak};
use std::{io, panic, thread};

use parking_lot::Mutex;
use tokio::runtime::{Handle, Runtime};

use crate::index::Workers;

/// Parsing, planning and evaluating recurse over trees, whose size the dialects limit.
const STACK_BYTES: usize = 64 << 20;

#[derive(Debug)]
pub(super) struct Threads {
    /// They read snapshots and build indexes.
    pub workers: Workers,
    /// Its threads run the partitions of plans.
    handle: Handle,
    runtime: Option<Runtime>,
}

impl Threads {
    /// `None` is one for each core.
    pub fn new(count: Option<NonZeroUsize>) -> io::Result<Self> {
        let workers = Workers::new(count.map_or(0, usize::from));
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(workers.threads())
            .thread_stack_size(STACK_BYTES)
            .enable_all()
            .build()?;
        Ok(Self { workers, handle: runtime.handle().clone(), runtime: Some(runtime) })
    }

    /// They end with the last engine that uses them.
    pub fn common() -> io::Result<Arc<Self>> {
        static COMMON: Mutex<Weak<Threads>> = Mutex::new(Weak::new());
        let mut common = COMMON.lock();
        let threads = common.upgrade().map_or_else(|| Self::new(None).map(Arc::new), Ok)?;
        *common = Arc::downgrade(&threads);
        Ok(threads)
    }

    pub fn runtime(&self) -> &Handle {
        &self.handle
    }
}

/// Dropping a runtime would wait for work whose result nobody needs, and would panic within a caller's runtime.
impl Drop for Threads {
    fn drop(&mut self) {
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

/// Runs `work` on a new thread with a deep stack, and waits for it.
///
/// That thread is in no pool or runtime of the caller's, so the caller may be any thread.
pub(crate) fn with_stack<T: Send>(work: impl FnOnce() -> T + Send) -> io::Result<T> {
    thread::scope(|scope| {
        let thread = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work)?;
        Ok(thread.join().unwrap_or_else(|panic| panic::resume_unwind(panic)))
    })
}

/// Like `with_stack`, without waiting.
pub(crate) fn spawn_with_stack(work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    thread::Builder::new().stack_size(STACK_BYTES).spawn(work).map(drop)
}
