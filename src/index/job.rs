//! A build that belongs to no query. It goes on while anyone waits for it, and stops when nobody does.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use parking_lot::{Condvar, Mutex};

use super::Workers;
use crate::error::{IoContext, Result, SnapshotError};
use crate::monitor::{Monitor, POLL, ProgressView};

pub(super) struct Job {
    /// The build's own context, which the last waiter to leave cancels.
    monitor: Monitor,
    log: Arc<Log>,
}

/// Waiters read the progress from here, so a slow view never holds up the build.
#[derive(Default)]
struct Log {
    state: Mutex<State>,
    ended: Condvar,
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
    phase: Arc<str>,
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
            let mut state = log.state.lock();
            (state.is_over, state.error) = (true, outcome.err());
            log.ended.notify_all();
        })?;
        Ok(job)
    }

    /// Counts the caller as a waiter, who must call `wait`. It returns false if the job is over.
    pub fn join(&self) -> bool {
        let mut state = self.log.state.lock();
        state.waiters += 1;
        !state.is_over
    }

    /// Returns when the job is over, however it went, and fails if `monitor` is cancelled first.
    pub fn wait(&self, monitor: &Monitor) -> Result<()> {
        let outcome = self.follow(monitor);
        let mut state = self.log.state.lock();
        state.waiters -= 1;
        if state.waiters == 0 {
            // The process may be about to exit, so the build first gets to remove its unfinished files.
            self.monitor.cancel();
            self.log.ended.wait_while(&mut state, |state| !state.is_over);
        }
        outcome
    }

    pub fn take_error(&self) -> Option<SnapshotError> {
        self.log.state.lock().error.take()
    }

    fn follow(&self, monitor: &Monitor) -> Result<()> {
        let (mut finished, mut shown) = (0, None);
        loop {
            let mut state = self.log.state.lock();
            if !state.is_over {
                self.log.ended.wait_for(&mut state, POLL);
            }
            let (news, is_over) = (state.phases[finished..].to_vec(), state.is_over);
            drop(state);
            for progress in news {
                let (phase, done) = shown.get_or_insert_with(|| (monitor.phase(&progress.phase, progress.total), 0));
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
        let phases = &mut self.state.lock().phases;
        if let Some(last) = phases.last_mut() {
            last.is_over = true;
        }
        phases.push(Progress { phase: phase.into(), total, done: 0, is_over: false });
    }

    fn advance(&self, steps: u64) {
        if let Some(last) = self.state.lock().phases.last_mut() {
            last.done += steps;
        }
    }

    fn end(&self) {
        if let Some(last) = self.state.lock().phases.last_mut() {
            last.is_over = true;
        }
    }
}
