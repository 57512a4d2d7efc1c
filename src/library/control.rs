//! How a caller follows and stops one piece of work.

use std::fmt;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::engine::{Cancellation, Context};
use crate::monitor::{Monitor, ProgressView};

/// How far one phase of long work has come, such as reading a dump or finding dominators.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// What is being done, for people. It can change while the steps go on.
    pub phase: String,
    /// The steps that are done.
    pub done: u64,
    /// The steps of the whole phase, if they are known.
    pub total: Option<u64>,
}

type Listener = Arc<dyn Fn(&Progress) + Send + Sync>;

#[derive(Clone, Default)]
pub(super) struct Control {
    pub cancellation: Cancellation,
    pub listener: Option<Listener>,
}

impl Control {
    pub fn context(&self) -> Arc<Context> {
        let showing = |listener| Monitor::showing(Arc::new(Reporter { listener, progress: Mutex::default() }));
        Context::new(self.listener.clone().map_or_else(Monitor::default, showing), &self.cancellation)
    }
}

impl fmt::Debug for Control {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Control").finish_non_exhaustive()
    }
}

/// It calls the listener under its lock, so the calls come one at a time and in order.
struct Reporter {
    listener: Listener,
    progress: Mutex<Progress>,
}

impl ProgressView for Reporter {
    fn begin(&self, phase: &str, total: u64) {
        let mut progress = self.progress.lock();
        *progress = Progress { phase: phase.into(), done: 0, total: Some(total).filter(|&total| total > 0) };
        (self.listener)(&progress);
    }

    fn advance(&self, steps: u64) {
        let mut progress = self.progress.lock();
        // Hot loops report their steps in whole strides.
        progress.done = progress.done.saturating_add(steps).min(progress.total.unwrap_or(u64::MAX));
        (self.listener)(&progress);
    }

    fn rename(&self, phase: &str) {
        self.progress.lock().phase = phase.into();
    }

    fn end(&self) {}
}
