//! A build that belongs to no query. It goes on while anyone waits for it, and stops when nobody does.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use super::Workers;
use crate::error::{IoContext, Result, SnapshotError};
use crate::monitor::{Monitor, POLL, ProgressView};

pub(super) struct Job {
    /// The build's own context, which the last waiter to leave cancels.
    monitor: Monitor,
    log: Arc<Log>,
}

/// Waiters read the progress from here, so a slow view never holds up the build.
///
/// The locks are the standard library's. `parking_lot` lists waiting threads in one table for the process, so a fork
/// during a build would leave the child a table that points into the stacks of threads that it does not have.
#[derive(Default)]
struct Log {
    state: Mutex<State>,
    ended: Condvar,
}

impl Log {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Default)]
struct State {
    waiters: usize,
    phases: Vec<Progress>,
    is_over: bool,
    error: Option<SnapshotError>,
}

#[derive(Clone)]
struct Progress {
    /// The name that it began under, and its name now.
    names: [Arc<str>; 2],
    total: u64,
    done: u64,
    is_over: bool,
}

impl Job {
    /// The caller is the first waiter, and must call `wait`.
    pub fn start(workers: &Workers, build: impl FnOnce(&Monitor) -> Result<()> + Send + 'static) -> Result<Self> {
        let log = Arc::new(Log { state: Mutex::new(State { waiters: 1, ..State::default() }), ..Log::default() });
        let job = Self { monitor: Monitor::showing(log.clone()).preparing(), log: log.clone() };
        let monitor = job.monitor.clone();
        let build = move || {
            let panicked = |_| Err(io::Error::other("an internal error")).trying_to("build the index");
            catch_unwind(AssertUnwindSafe(|| build(&monitor))).unwrap_or_else(panicked)
        };
        workers.spawn(build, move |outcome| {
            let mut state = log.state();
            (state.is_over, state.error) = (true, outcome.err());
            log.ended.notify_all();
        })?;
        Ok(job)
    }

    /// Counts the caller as a waiter, who must call `wait`. It returns false if the job is over.
    pub fn join(&self) -> bool {
        let mut state = self.log.state();
        state.waiters += 1;
        !state.is_over
    }

    /// Returns when the job is over, however it went, and fails if `monitor` is cancelled first.
    pub fn wait(&self, monitor: &Monitor) -> Result<()> {
        let outcome = self.follow(monitor);
        let mut state = self.log.state();
        state.waiters -= 1;
        if state.waiters == 0 {
            // The process may be about to exit, so the build first gets to remove its unfinished files.
            self.monitor.cancel();
            drop(self.log.ended.wait_while(state, |state| !state.is_over));
        }
        outcome
    }

    pub fn take_error(&self) -> Option<SnapshotError> {
        self.log.state().error.take()
    }

    fn follow(&self, monitor: &Monitor) -> Result<()> {
        let (mut finished, mut shown) = (0, None);
        loop {
            let waited = self.log.ended.wait_timeout_while(self.log.state(), POLL, |state| !state.is_over);
            let (state, _) = waited.unwrap_or_else(PoisonError::into_inner);
            let (news, is_over) = (state.phases[finished..].to_vec(), state.is_over);
            drop(state);
            for progress in news {
                let (phase, done) = shown.get_or_insert_with(|| (monitor.phase(&progress.names[0], progress.total), 0));
                phase.rename(&progress.names[1]);
                phase.advance(progress.done - std::mem::replace(done, progress.done))?;
                if progress.is_over {
                    (finished, shown) = (finished + 1, None);
                }
            }
            monitor.check()?;
            if is_over {
                return Ok(());
            }
        }
    }
}

impl ProgressView for Log {
    fn begin(&self, phase: &str, total: u64) {
        let phases = &mut self.state().phases;
        if let Some(last) = phases.last_mut() {
            last.is_over = true;
        }
        phases.push(Progress { names: [phase.into(), phase.into()], total, done: 0, is_over: false });
    }

    fn advance(&self, steps: u64) {
        if let Some(last) = self.state().phases.last_mut() {
            last.done += steps;
        }
    }

    fn rename(&self, phase: &str) {
        if let Some(last) = self.state().phases.last_mut() {
            last.names[1] = phase.into();
        }
    }

    fn end(&self) {
        if let Some(last) = self.state().phases.last_mut() {
            last.is_over = true;
        }
    }
}
