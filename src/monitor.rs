//! Carries progress and warnings out of long work, and cancellation into it.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;

use crate::error::{Result, SnapshotError};

const STRIDE: usize = 1 << 16;

/// Shows progress. Phases do not overlap.
pub(crate) trait ProgressView: Send + Sync {
    fn begin(&self, phase: &str, total: u64);
    fn advance(&self, steps: u64);
    fn end(&self);
}

/// A handle that all the work of one session shares.
#[derive(Clone, Default)]
pub(crate) struct Monitor {
    view: Option<Arc<dyn ProgressView>>,
    cancelled: Arc<AtomicBool>,
    warnings: Arc<Mutex<Warnings>>,
    /// Which of several snapshots the warnings are about.
    subject: Option<Arc<str>>,
    /// Gets each warning at once, where nobody would come for it.
    forward: Option<Arc<Listener>>,
}

type Listener = dyn Fn(&str) + Send + Sync;

#[derive(Default)]
struct Warnings {
    pending: Vec<String>,
    seen: BTreeSet<String>,
    /// Those that come again once they have been taken.
    recurring: BTreeSet<String>,
}

impl Monitor {
    pub fn showing(view: Arc<dyn ProgressView>) -> Self {
        Self { view: Some(view), ..Self::default() }
    }

    #[cfg(feature = "cluster")]
    pub fn forwarding(forward: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { forward: Some(Arc::new(forward)), ..Self::default() }
    }

    pub fn about(&self, subject: &str) -> Self {
        Self { subject: Some(subject.into()), ..self.clone() }
    }

    /// Queues a warning, unless the same one has been given before.
    pub fn warn(&self, text: impl Into<String>) {
        self.queue(&text.into(), |warnings| &mut warnings.seen);
    }

    /// Queues a warning about a result, unless the same one is still queued. So each query's result gets it.
    pub fn warn_each_query(&self, text: impl Into<String>) {
        self.queue(&text.into(), |warnings| &mut warnings.recurring);
    }

    fn queue(&self, text: &str, given: fn(&mut Warnings) -> &mut BTreeSet<String>) {
        let text = self.subject.as_ref().map_or(String::new(), |subject| format!("{subject}: ")) + text;
        let mut warnings = self.warnings.lock();
        if given(&mut warnings).insert(text.clone()) {
            self.forward.iter().for_each(|forward| forward(&text));
            warnings.pending.push(text);
        }
    }

    pub fn take_warnings(&self) -> Vec<String> {
        let mut warnings = self.warnings.lock();
        warnings.recurring.clear();
        std::mem::take(&mut warnings.pending)
    }

    /// Work fails with `Cancelled` while this is set.
    pub fn cancel_flag(&self) -> &Arc<AtomicBool> {
        &self.cancelled
    }

    pub fn check(&self) -> Result<()> {
        if self.cancelled.load(Ordering::Relaxed) { Err(SnapshotError::Cancelled) } else { Ok(()) }
    }

    /// For a hot loop that counts its steps: checks only at each `STRIDE`th.
    #[inline]
    pub fn check_at(&self, step: usize) -> Result<()> {
        if step.is_multiple_of(STRIDE) { self.check() } else { Ok(()) }
    }

    /// Starts a stretch of work of `total` steps, which ends when the result is dropped.
    pub fn phase(&self, name: &str, total: u64) -> Phase<'_> {
        if let Some(view) = &self.view {
            view.begin(name, total);
        }
        Phase(self)
    }
}

impl fmt::Debug for Monitor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Monitor")
    }
}

pub(crate) struct Phase<'a>(&'a Monitor);

impl Phase<'_> {
    /// Reports steps done. This is also where cancelled work stops.
    pub fn advance(&self, steps: u64) -> Result<()> {
        if let Some(view) = &self.0.view {
            view.advance(steps);
        }
        self.0.check()
    }

    /// For a hot loop that counts up or down by one: reports each `STRIDE` steps at once.
    #[inline(always)]
    pub fn pass(&self, step: usize) -> Result<()> {
        if step.is_multiple_of(STRIDE) { self.advance(STRIDE as u64) } else { Ok(()) }
    }

    /// The items a block at a time, with one step reported for each item.
    pub fn blocks<'i, T>(&self, items: &'i [T]) -> impl Iterator<Item = Result<&'i [T]>> {
        items.chunks(STRIDE).map(|block| self.advance(block.len() as u64).map(|()| block))
    }
}

impl Drop for Phase<'_> {
    fn drop(&mut self) {
        if let Some(view) = &self.0.view {
            view.end();
        }
    }
}
