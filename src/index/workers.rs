//! The threads that read snapshots and build their indexes.

use std::io;
use std::num::NonZeroUsize;
use std::sync::Arc;

use parking_lot::Mutex;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::{IoContext, Result};

/// Enough for a build and the parts that it waits for.
const KEPT_POOLS: usize = 4;
const STACK_BYTES: usize = 8 << 20;

/// Lends each piece of work a rayon pool of its own. In a shared pool, a build that waits for its parallel steps
/// could steal another build that waits for it, and neither would end.
#[derive(Clone, Debug, Default)]
pub(crate) struct Workers {
    /// `None` stands for as many as rayon would use.
    threads: Option<NonZeroUsize>,
    idle: Arc<Mutex<Vec<Arc<ThreadPool>>>>,
}

impl Workers {
    /// With 0, there is a thread for each core.
    pub fn new(threads: usize) -> Self {
        let threads = NonZeroUsize::new(threads).or_else(|| std::thread::available_parallelism().ok());
        Self { threads, idle: Arc::default() }
    }

    /// The size of each pool.
    pub fn threads(&self) -> usize {
        self.threads.map_or_else(rayon::current_num_threads, NonZeroUsize::get)
    }

    /// Waits for `work`. Any thread may call this.
    pub fn run<T: Send>(&self, work: impl FnOnce() -> T + Send) -> Result<T> {
        let pool = self.borrow()?;
        let result = match rayon::current_thread_index() {
            None => pool.install(work),
            // A worker of another pool would run that pool's tasks meanwhile, under whatever locks it holds.
            Some(_) => std::thread::scope(|scope| scope.spawn(|| pool.install(work)).join())
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
        };
        self.give_back(pool);
        Ok(result)
    }

    /// `then` gets the result when the pool is free again, so that the next piece of work finds it.
    pub(super) fn spawn<T>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
        then: impl FnOnce(T) + Send + 'static,
    ) -> Result<()> {
        let (pool, workers) = (self.borrow()?, self.clone());
        pool.clone().spawn(move || {
            let result = work();
            workers.give_back(pool);
            then(result);
        });
        Ok(())
    }

    fn borrow(&self) -> Result<Arc<ThreadPool>> {
        if let Some(pool) = self.idle.lock().pop() {
            return Ok(pool);
        }
        let pool = ThreadPoolBuilder::new().num_threads(self.threads()).stack_size(STACK_BYTES).build();
        pool.map(Arc::new).map_err(io::Error::other).trying_to("start threads")
    }

    fn give_back(&self, pool: Arc<ThreadPool>) {
        let mut idle = self.idle.lock();
        if idle.len() < KEPT_POOLS {
            idle.push(pool);
        }
    }
}
