//! Runs the engine's blocking calls for requests. Work stops when nobody waits for it.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use tokio::sync::{Semaphore, oneshot};

use crate::diagnostic::Diagnostic;
use crate::engine::{Cancellation, Context, spawn_with_stack};
use crate::error::IoContext;
use crate::monitor::{Latest, Monitor, POLL, Standing};

/// Further requests wait for their turn.
const MAX_QUERIES: usize = 16;

pub(super) struct Work {
    cancellation: Cancellation,
    turns: Arc<Semaphore>,
    running: Mutex<Vec<Weak<Running>>>,
}

/// Only the thread that does the work holds it, whereas a view can keep a monitor for good.
struct Running(Arc<Latest>);

/// Dropping it cancels the work.
pub(super) struct Task {
    context: Arc<Context>,
    running: Weak<Running>,
}

impl Work {
    pub fn new() -> Self {
        Self {
            cancellation: Cancellation::new(),
            turns: Arc::new(Semaphore::new(MAX_QUERIES)),
            running: Mutex::default(),
        }
    }

    pub fn spawn(&self, job: impl FnOnce(&Arc<Context>) + Send + 'static) -> Result<Task, Diagnostic> {
        let running = Arc::new(Running(Arc::default()));
        let context = Context::new(Monitor::showing(running.0.clone()), &self.cancellation);
        let task = Task { context: context.clone(), running: Arc::downgrade(&running) };
        let mut all = self.running.lock();
        all.retain(|other| other.strong_count() > 0);
        all.push(task.running.clone());
        spawn_with_stack(move || {
            job(&context);
            drop(running);
        })
        .trying_to("start a thread")?;
        Ok(task)
    }

    /// The server drops this future when the request's connection closes.
    pub async fn run<T: Send + 'static>(
        &self,
        job: impl FnOnce(&Arc<Context>) -> Result<T, Diagnostic> + Send + 'static,
    ) -> Result<T, Diagnostic> {
        let turn = self.turns.clone().acquire_owned().await;
        let (sender, outcome) = oneshot::channel();
        let _task = self.spawn(move |context| {
            let result = job(context);
            drop(turn);
            sender.send(result).ok();
        })?;
        outcome.await.map_err(|_| Diagnostic::failed("the query's thread has panicked"))?
    }

    /// A cancelled query counts until its thread has stopped.
    pub fn queries(&self) -> usize {
        MAX_QUERIES - self.turns.available_permits()
    }

    /// The phase of the oldest work that is in one.
    pub fn phase(&self) -> Option<Standing> {
        self.running.lock().iter().filter_map(Weak::upgrade).find_map(|running| running.0.get())
    }

    pub fn stop(&self) {
        self.cancellation.cancel();
        while self.running.lock().iter().any(|running| running.strong_count() > 0) {
            std::thread::sleep(POLL);
        }
    }
}

impl Task {
    pub fn is_running(&self) -> bool {
        self.running.strong_count() > 0
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        self.context.cancel();
    }
}
