//! Files that only their owner can read, as they may quote a heap.

use std::fs::DirBuilder;
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

pub(super) fn create_directory(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Also covers the files that DataFusion makes, for `COPY` and for spilling.
pub(super) fn keep_new_files_private() {
    // SAFETY: the call only sets a number of this process, and cannot fail.
    unsafe { libc::umask(0o077) };
}
