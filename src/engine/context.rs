//! What stands for one piece of work while it runs, and the switch that cancels it.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use tokio::sync::Notify;

use crate::monitor::Monitor;

/// Cancels all the work that it was given to, from any thread. Its clones are the same switch.
///
/// It stays cancelled, so later work that gets it fails at once.
#[derive(Clone, Debug, Default)]
pub struct Cancellation(Arc<Mutex<Switch>>);

#[derive(Debug, Default)]
struct Switch {
    is_cancelled: bool,
    contexts: Vec<Weak<Context>>,
}

impl Cancellation {
    /// One that has cancelled nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Asks the work to stop, and does not wait for it.
    pub fn cancel(&self) {
        let mut switch = self.0.lock();
        switch.is_cancelled = true;
        switch.contexts.drain(..).filter_map(|context| context.upgrade()).for_each(|context| context.cancel());
    }
}

/// The cancellation, warnings and progress of one statement, or of opening a snapshot. None is used twice.
#[derive(Debug)]
pub(crate) struct Context {
    monitor: Monitor,
    /// Loops poll the monitor, while a waiting future must be woken.
    wake: Notify,
}

impl Context {
    /// No other work may have the monitor.
    pub fn new(monitor: Monitor, cancellation: &Cancellation) -> Arc<Self> {
        let context = Arc::new(Self { monitor, wake: Notify::new() });
        let mut switch = cancellation.0.lock();
        if switch.is_cancelled {
            context.cancel();
        }
        switch.contexts.retain(|context| context.strong_count() > 0);
        switch.contexts.push(Arc::downgrade(&context));
        context
    }

    pub fn monitor(&self) -> &Monitor {
        &self.monitor
    }

    pub fn cancel(&self) {
        self.monitor.cancel();
        self.wake.notify_waiters();
    }

    pub(super) async fn cancelled(&self) {
        // The waiter is made before the check, so no call of `cancel` falls between them.
        let woken = self.wake.notified();
        if self.monitor.check().is_ok() {
            woken.await;
        }
    }
}
