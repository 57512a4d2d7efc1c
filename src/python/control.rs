//! Waits for the engine without the GIL, while Ctrl-C and progress still reach the caller.

use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::{self, Poll, Wake, Waker};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use pyo3::prelude::*;

use super::process::Owned;
use crate::engine::Cancellation;
use crate::library::Progress;

/// Python runs its signal handlers only when it is asked to.
const TICK: Duration = Duration::from_millis(50);
/// How long cancelled work gets to remove its unfinished files.
const GRACE: Duration = Duration::from_millis(700);

/// The cancellation and the progress of one piece of work.
#[pyclass(frozen, module = "oopsql._native")]
pub(super) struct Control {
    pub cancellation: Owned<Cancellation>,
    /// The engine's threads leave it here, as they must never wait for the GIL.
    progress: Arc<Mutex<Option<Progress>>>,
    on_progress: Option<Py<PyAny>>,
}

#[pymethods]
impl Control {
    #[new]
    fn new(on_progress: Option<Py<PyAny>>) -> Self {
        Self { cancellation: Owned::new(Cancellation::new()), progress: Arc::default(), on_progress }
    }

    fn cancel(&self) {
        self.cancellation.cancel();
    }
}

impl Control {
    pub fn listener(&self) -> impl Fn(&Progress) + Send + Sync + 'static {
        let latest = self.progress.clone();
        move |progress| *latest.lock() = Some(progress.clone())
    }

    /// An exception from a signal handler or from the progress callback cancels the work.
    pub fn wait<T: Send>(&self, py: Python<'_>, work: impl Future<Output = T> + Send) -> PyResult<T> {
        let mut work = pin!(work);
        loop {
            let outcome = py.detach(|| poll_for(work.as_mut(), TICK));
            if let Err(error) = py.check_signals().and_then(|()| self.report(py)) {
                self.cancel();
                if outcome.is_none() {
                    py.detach(|| drop(poll_for(work.as_mut(), GRACE)));
                }
                return Err(error);
            }
            if let Some(outcome) = outcome {
                return Ok(outcome);
            }
        }
    }

    fn report(&self, py: Python<'_>) -> PyResult<()> {
        let news = self.progress.lock().take();
        if let Some((callback, Progress { phase, done, total })) = self.on_progress.as_ref().zip(news) {
            callback.call1(py, (phase, done, total))?;
        }
        Ok(())
    }
}

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

fn poll_for<T>(mut work: Pin<&mut impl Future<Output = T>>, time: Duration) -> Option<T> {
    let (waker, end) = (Waker::from(Arc::new(Unpark(thread::current()))), Instant::now() + time);
    loop {
        if let Poll::Ready(outcome) = work.as_mut().poll(&mut task::Context::from_waker(&waker)) {
            return Some(outcome);
        }
        thread::park_timeout(end.checked_duration_since(Instant::now())?);
    }
}
