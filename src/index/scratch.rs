//! Temporary files, which have no name and go when they are closed.

use std::fs::File;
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
}
