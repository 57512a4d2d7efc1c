//! The place of one part of the index, with its caveats, and the job that fills it.

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::Store;
use super::job::Job;
use crate::error::{Result, SnapshotError};
use crate::monitor::{Caveats, Monitor};

pub(crate) struct PartCell<T>(Arc<Shared<T>>);

struct Shared<T> {
    built: OnceLock<(T, Caveats)>,
    /// The last that was started.
    job: Mutex<Option<Arc<Job>>>,
}

impl<T> Default for PartCell<T> {
    fn default() -> Self {
        Self(Arc::new(Shared { built: OnceLock::new(), job: Mutex::default() }))
    }
}

impl<T> Clone for PartCell<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: Send + Sync + 'static> PartCell<T> {
    pub fn is_filled(&self) -> bool {
        self.0.built.get().is_some()
    }

    /// The part. If it is missing, this waits for a job, which `plan` describes unless one is running.
    ///
    /// Only preparation is meant to wait. A query that has not declared the part waits too and gets the right answer,
    /// but it blocks its thread meanwhile.
    #[inline]
    pub fn get<B>(&self, store: &Store, plan: impl FnOnce() -> B) -> Result<&T>
    where
        B: FnOnce(&Monitor) -> Result<T> + Send + 'static,
    {
        match self.0.built.get() {
            Some((part, _)) if !store.monitor().is_preparing() => Ok(part),
            built => {
                let (part, caveats) = built.map_or_else(|| self.wait(store, plan), Ok)?;
                store.monitor().tell(caveats);
                Ok(part)
            }
        }
    }

    #[cold]
    fn wait<B>(&self, store: &Store, plan: impl FnOnce() -> B) -> Result<&(T, Caveats)>
    where
        B: FnOnce(&Monitor) -> Result<T> + Send + 'static,
    {
        let monitor = store.monitor();
        if cfg!(test) && !monitor.is_preparing() {
            monitor.warn(format!("{} is used, but not declared", std::any::type_name::<T>()));
        }
        monitor.check()?;
        let mut last = self.0.job.lock();
        // Another's job may fail, or may have been left by all. Then one of its waiters starts anew.
        while let Some(job) = last.clone().filter(|job| job.join()) {
            drop(last);
            job.wait(monitor)?;
            last = self.0.job.lock();
        }
        if let Some(built) = self.0.built.get() {
            return Ok(built);
        }
        let (cell, build) = (self.clone(), plan());
        let fill = move |monitor: &Monitor| {
            let part = build(monitor)?;
            cell.0.built.get_or_init(|| (part, monitor.take_caveats()));
            Ok(())
        };
        let job = last.insert(Arc::new(Job::start(store.workers(), fill)?)).clone();
        drop(last);
        job.wait(monitor)?;
        self.0.built.get().ok_or_else(|| job.take_error().unwrap_or(SnapshotError::Cancelled))
    }
}

#[cfg(test)]
mod tests;
