//! Temporary files, which have no name and go when they are closed.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

use crate::error::{IoContext, Result};

pub(crate) struct Scratch {
    pub file: File,
    directory: PathBuf,
}

impl Scratch {
    pub(super) fn new_in(directory: &Path) -> Result<Self> {
        let file = tempfile::tempfile_in(directory).trying_to("create a temporary file");
        Ok(Self { file: file.map_err(|error| error.in_directory(directory))?, directory: directory.into() })
    }

    /// Runs work that writes the file, so that an I/O error is that of its disk.
    pub fn write<T>(&self, work: impl FnOnce(&File) -> Result<T>) -> Result<T> {
        work(&self.file).map_err(|error| error.in_directory(&self.directory))
    }

    /// Takes the disk space at once. Writing to a map of a sparse file kills the process if the disk is full.
    pub(super) fn allocate(&self, bytes: u64) -> io::Result<()> {
        #[cfg(target_os = "linux")]
        // SAFETY: the descriptor is open, and the call touches no memory.
        if let code @ 1.. = unsafe { libc::posix_fallocate(self.file.as_raw_fd(), 0, bytes as libc::off_t) } {
            return Err(io::Error::from_raw_os_error(code));
        }
        self.file.set_len(bytes)
    }

    /// The bytes that its disk has left.
    #[cfg(target_os = "linux")]
    pub fn room(&self) -> io::Result<u64> {
        let mut disk = std::mem::MaybeUninit::<libc::statvfs>::uninit();
        // SAFETY: the descriptor is open, and the structure is read only after the call has filled it.
        let disk =
            unsafe { (libc::fstatvfs(self.file.as_raw_fd(), disk.as_mut_ptr()) == 0).then(|| disk.assume_init()) };
        disk.map(|disk| disk.f_bavail.saturating_mul(disk.f_frsize)).ok_or_else(io::Error::last_os_error)
    }
}
