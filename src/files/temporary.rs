//! Temporary directories that are removed even when a signal ends the process.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::{fs, mem};

use parking_lot::Mutex;

use crate::sys;

const PREFIX: &str = ".oopsql-";
/// Work that is still running may add a file to a directory while it is being removed.
const REMOVAL_ATTEMPTS: usize = 8;

static DIRECTORIES: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// It is hidden, and only its owner can enter it.
#[derive(Debug)]
pub(crate) struct TemporaryDirectory(PathBuf);

impl TemporaryDirectory {
    pub fn new() -> io::Result<Self> {
        let parent = tempfile::env::temp_dir();
        Self::within(&parent).map_err(super::about(&parent))
    }

    pub fn within(parent: &Path) -> io::Result<Self> {
        let mut directories = DIRECTORIES.lock();
        directories.retain(|directory| directory.exists());
        let made = sys::private_temporary_directory(PREFIX, parent);
        // The library's message names the random path, which means nothing to the user.
        let path = made.map_err(|error| io::Error::from(error.kind()))?.keep();
        directories.push(path.clone());
        Ok(Self(path))
    }

    /// Where the temporary directory is that `path` lies in, which may be another process's.
    #[cfg(feature = "cluster")]
    pub fn place_of(path: &Path) -> Option<&Path> {
        let is_hidden = |name: &std::ffi::OsStr| name.as_encoded_bytes().starts_with(PREFIX.as_bytes());
        path.ancestors().find(|directory| directory.file_name().is_some_and(is_hidden) && directory.is_dir())?.parent()
    }

    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for TemporaryDirectory {
    fn drop(&mut self) {
        remove(&self.0);
    }
}

fn remove(directory: &Path) {
    for _ in 0..REMOVAL_ATTEMPTS {
        if !fs::remove_dir_all(directory).is_err_and(|error| error.kind() == ErrorKind::DirectoryNotEmpty) {
            return;
        }
    }
}

/// For a process that is about to end. Any thread that then makes a directory or commits a draft waits for ever.
pub(crate) fn remove_temporary_directories() {
    let directories = DIRECTORIES.lock();
    directories.iter().for_each(|directory| remove(directory));
    mem::forget(directories);
}

/// Runs `work` wholly before the directories are removed, or not at all.
pub(super) fn uninterrupted<T>(work: impl FnOnce() -> T) -> T {
    let _directories = DIRECTORIES.lock();
    work()
}
