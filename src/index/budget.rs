//! Counts the memory that arrays take, against a limit and against what the machine has left.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use crate::sys;

/// Several arrays are made before any of them is filled, so each may count on just one part in so many of the memory.
const ARRAYS_AT_ONCE: u64 = 4;
/// A smaller array is not worth asking the system about.
const LEAST_CHECKED: usize = 8 << 20;

/// The bytes that are still free.
#[derive(Clone, Debug)]
pub(super) struct Budget(Arc<AtomicUsize>);

/// A share of the budget. Dropping it gives the bytes back.
pub(super) struct Reservation {
    budget: Budget,
    bytes: usize,
}

impl Budget {
    pub fn new(bytes: usize) -> Self {
        Self(Arc::new(bytes.into()))
    }

    pub fn reserve(&self, bytes: usize) -> Option<Reservation> {
        if bytes >= LEAST_CHECKED && sys::available_memory().is_some_and(|left| bytes as u64 > left / ARRAYS_AT_ONCE) {
            return None;
        }
        self.0.fetch_update(Relaxed, Relaxed, |free| free.checked_sub(bytes)).ok()?;
        Some(Reservation { budget: self.clone(), bytes })
    }
}

impl Reservation {
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn shrink_to(&mut self, bytes: usize) {
        self.budget.0.fetch_add(self.bytes - bytes, Relaxed);
        self.bytes = bytes;
    }
}

impl Default for Budget {
    fn default() -> Self {
        Self::new(usize::MAX)
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.budget.0.fetch_add(self.bytes, Relaxed);
    }
}
