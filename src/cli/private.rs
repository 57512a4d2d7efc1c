//! Files that only their owner can read, as they may quote a heap.

/// Also covers the files that DataFusion makes, for `COPY` and for spilling.
pub(super) fn keep_new_files_private() {
    crate::sys::keep_new_files_private();
}
