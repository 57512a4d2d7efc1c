//! Counts the memory that arrays take, against a limit and against what the machine has left.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};

use crate::sys;

/// Several arrays are made before any of them is filled, so each may count on just one part in so many of the memory.
const ARRAYS_AT_ONCE: u64 = 4;
/// A smaller array is not worth asking the system about.
const LEAST_CHECKED: usize = 2 << 20;

#[derive(Clone, Debug)]
pub(super) struct Budget {
    /// The bytes that the limit has left.
    free: Arc<AtomicUsize>,
    /// The bytes that the largest build so far takes in all.
    expected: Arc<AtomicU64>,
}

/// A share of the budget. Dropping it gives the bytes back.
pub(super) struct Reservation {
    budget: Budget,
    bytes: usize,
}

impl Budget {
    pub fn new(bytes: usize) -> Self {
        Self { free: Arc::new(bytes.into()), expected: Arc::default() }
    }

    pub fn expect(&self, bytes: u64) {
        self.expected.fetch_max(bytes, Relaxed);
    }

    /// Whether the machine lacks the memory for a whole build, or for these bytes. Arrays are then better off in
    /// files, also those that would fit: the system can drop their pages, and so make room for what is in use.
    pub fn is_short_of(&self, bytes: u64) -> bool {
        sys::available_memory().is_some_and(|left| left < bytes.max(self.expected.load(Relaxed)))
    }

    pub fn reserve(&self, bytes: usize) -> Option<Reservation> {
        if bytes >= LEAST_CHECKED && self.is_short_of(ARRAYS_AT_ONCE.saturating_mul(bytes as u64)) {
            return None;
        }
        self.free.fetch_update(Relaxed, Relaxed, |free| free.checked_sub(bytes)).ok()?;
        Some(Reservation { budget: self.clone(), bytes })
    }
}

impl Reservation {
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn shrink_to(&mut self, bytes: usize) {
        self.budget.free.fetch_add(self.bytes - bytes, Relaxed);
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
        self.budget.free.fetch_add(self.bytes, Relaxed);
    }
}
