//! The context of one query: it carries progress and warnings out of long work, and cancellation into it.

mod stages;
mod standing;

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::Mutex;

pub(crate) use self::standing::{Latest, Standing};
use crate::error::{Result, SnapshotError};

const STRIDE: usize = 1 << 16;
/// A thread that waits for another's work looks so often whether its own is cancelled.
pub(crate) const POLL: Duration = Duration::from_millis(10);

/// Shows the progress of one query.
pub(crate) trait ProgressView: Send + Sync {
    fn begin(&self, phase: &str, total: u64);
    fn advance(&self, steps: u64);
    /// The phase goes on under another name.
    fn rename(&self, _phase: &str) {}
    fn end(&self);
}

/// A handle that all the work of one query shares. Opening a snapshot counts as a query, and so does a build.
#[derive(Clone, Default)]
pub(crate) struct Monitor {
    view: Option<Arc<dyn ProgressView>>,
    cancelled: Arc<AtomicBool>,
    /// The flag of the query, if this monitor is for a step of it.
    outer: Option<Arc<AtomicBool>>,
    warnings: Arc<Mutex<Warnings>>,
    /// The warnings that are given once, which the queries of one user share.
    told: Arc<Mutex<BTreeSet<String>>>,
    /// Which of several snapshots the warnings are about.
    subject: Option<Arc<str>>,
    /// Gets each warning at once, where nobody would come for it.
    forward: Option<Arc<Listener>>,
    is_preparing: bool,
}

type Listener = dyn Fn(&str) + Send + Sync;

#[derive(Default)]
struct Warnings {
    pending: Vec<(String, Frequency)>,
    /// Those that come again once they have been taken.
    recurring: BTreeSet<String>,
}

#[derive(Clone, Copy)]
enum Frequency {
    Once,
    EachQuery,
}

/// The warnings of a piece of work, kept with its result for each query that uses it.
pub(crate) struct Caveats(Vec<(String, Frequency)>);

impl Monitor {
    pub fn showing(view: Arc<dyn ProgressView>) -> Self {
        Self { view: Some(view), ..Self::default() }
    }

    pub fn forwarding(forward: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { forward: Some(Arc::new(forward)), ..Self::default() }
    }

    /// The context of another query of the same user, who need not hear twice what `warn` has said.
    pub fn next_query(&self) -> Self {
        Self { view: self.view.clone(), told: self.told.clone(), forward: self.forward.clone(), ..Self::default() }
    }

    pub fn about(&self, subject: &str) -> Self {
        Self { subject: Some(subject.into()), ..self.clone() }
    }

    /// For a step of the query that can also be cancelled on its own.
    pub fn step(&self) -> Self {
        Self { cancelled: Arc::default(), outer: Some(self.cancelled.clone()), ..self.clone() }
    }

    /// For work whose warnings become caveats. It has the same cancellation and progress, and a queue of its own.
    pub fn recording(&self) -> Self {
        Self { warnings: Arc::default(), told: Arc::default(), subject: None, forward: None, ..self.clone() }
    }

    /// For work that is meant to wait for parts of the index.
    pub fn preparing(&self) -> Self {
        Self { is_preparing: true, ..self.clone() }
    }

    #[inline]
    pub fn is_preparing(&self) -> bool {
        self.is_preparing
    }

    pub fn is_of_same_query(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.cancelled, &other.cancelled)
    }

    /// Queues a warning, unless the user has been given the same one before.
    pub fn warn(&self, text: impl Into<String>) {
        self.queue(&text.into(), Frequency::Once);
    }

    /// Queues a warning about a result, unless the same one is still queued. So each query's result gets it.
    pub fn warn_each_query(&self, text: impl Into<String>) {
        self.queue(&text.into(), Frequency::EachQuery);
    }

    #[inline]
    pub fn tell(&self, caveats: &Caveats) {
        caveats.0.iter().for_each(|(text, frequency)| self.queue(text, *frequency));
    }

    fn queue(&self, text: &str, frequency: Frequency) {
        let text = self.subject.as_ref().map_or(String::new(), |subject| format!("{subject}: ")) + text;
        let mut warnings = self.warnings.lock();
        let is_new = match frequency {
            Frequency::Once => self.told.lock().insert(text.clone()),
            Frequency::EachQuery => warnings.recurring.insert(text.clone()),
        };
        if is_new {
            self.forward.iter().for_each(|forward| forward(&text));
            warnings.pending.push((text, frequency));
        }
    }

    pub fn take_caveats(&self) -> Caveats {
        Caveats(std::mem::take(&mut *self.warnings.lock()).pending)
    }

    pub fn take_warnings(&self) -> Vec<String> {
        self.take_caveats().0.into_iter().map(|(text, _)| text).collect()
    }

    /// Work fails with `Cancelled` while this is set.
    pub fn cancel_flag(&self) -> &Arc<AtomicBool> {
        &self.cancelled
    }

    pub fn cancel(&self) {
        self.cancel_flag().store(true, Ordering::Relaxed);
    }

    pub fn check(&self) -> Result<()> {
        let is_set = |flag: &AtomicBool| flag.load(Ordering::Relaxed);
        let is_cancelled = is_set(&self.cancelled) || self.outer.as_deref().is_some_and(is_set);
        if is_cancelled { Err(SnapshotError::Cancelled) } else { Ok(()) }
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

    pub fn rename(&self, name: &str) {
        self.0.view.iter().for_each(|view| view.rename(name));
    }

    /// For a hot loop that counts up or down by one: reports each `STRIDE` steps at once.
    #[inline(always)]
    pub fn pass(&self, step: usize) -> Result<()> {
        if step.is_multiple_of(STRIDE) { self.advance(STRIDE as u64) } else { Ok(()) }
    }
}

impl Drop for Phase<'_> {
    fn drop(&mut self) {
        if let Some(view) = &self.0.view {
            view.end();
        }
    }
}
