//! What belongs to one process, and must not be used or cleaned up by a fork of it.

use std::ops::Deref;
use std::process;
use std::sync::atomic::{AtomicU32, Ordering};

use crate::files::remove_temporary_directories;

static IMPORTER: AtomicU32 = AtomicU32::new(0);

/// A value that a forked process never drops. There it would wait for threads and locks that the fork has left
/// behind, and delete the parent's temporary files.
pub(super) struct Owned<T> {
    owner: u32,
    value: Option<T>,
}

impl<T> Owned<T> {
    pub fn new(value: T) -> Self {
        Self { owner: process::id(), value: Some(value) }
    }
}

impl<T> Deref for Owned<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.value.as_ref().expect("only dropping takes the value")
    }
}

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        if self.owner != process::id() {
            std::mem::forget(self.value.take());
        }
    }
}

/// Python does not free every object at its exit, and spill files quote the heap.
pub(super) fn clean_up_at_exit() {
    extern "C" fn clean_up() {
        if IMPORTER.load(Ordering::Relaxed) == process::id() {
            remove_temporary_directories();
        }
    }
    // A second call of the function would wait for ever.
    if IMPORTER.swap(process::id(), Ordering::Relaxed) == 0 {
        // SAFETY: the function calls nothing of Python's, which has ended by the time it runs.
        unsafe { pyo3::ffi::Py_AtExit(Some(clean_up)) };
    }
}
