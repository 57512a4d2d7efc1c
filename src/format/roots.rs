//! Keeps reading to the files below some directories.

use std::io;
use std::path::{Path, PathBuf};

use super::ReadOptions;

#[derive(Clone, Debug, Default)]
pub(crate) struct Roots {
    /// Directories or single files, whose paths have no links.
    pub paths: Vec<PathBuf>,
    /// Whether a core may name a JVM's library that lies elsewhere.
    pub admit_any_jvm: bool,
}

impl Roots {
    /// The path without its links. The error does not tell whether a file outside the roots exists.
    pub fn admit(&self, path: &Path) -> io::Result<PathBuf> {
        let is_below = |real: &PathBuf| self.paths.iter().any(|root| real.starts_with(root));
        let refusal = || io::Error::new(io::ErrorKind::PermissionDenied, "it is not below the roots");
        path.canonicalize().ok().filter(is_below).ok_or_else(refusal)
    }
}

impl ReadOptions {
    /// The path to open a file by.
    pub(super) fn admit(&self, path: &Path) -> io::Result<PathBuf> {
        self.roots.as_ref().map_or_else(|| Ok(path.into()), |roots| roots.admit(path))
    }
}
