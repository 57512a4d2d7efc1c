//! The one directory that an executor may use.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use crate::files::about;
use crate::sys::{self, create_private_directory};

/// The executors' indexes and working files.
const OWN_DIRECTORY: &str = ".oopsql";

#[derive(Clone, Debug)]
pub(crate) struct Root(PathBuf);

impl Root {
    pub fn new(path: &Path) -> io::Result<Self> {
        let root = Self(path.canonicalize()?);
        for directory in [root.0.join(OWN_DIRECTORY), root.cache(), root.work(), root.warnings()] {
            create_private_directory(&directory)?;
            // Another user may have made it first, or a link in its place, in order to read what is written there.
            super::require_private(&directory.symlink_metadata()?).map_err(about(&directory))?;
        }
        Ok(root)
    }

    pub fn cache(&self) -> PathBuf {
        self.0.join(OWN_DIRECTORY).join("cache")
    }

    pub fn work(&self) -> PathBuf {
        self.0.join(OWN_DIRECTORY).join("work")
    }

    pub(super) fn warnings(&self) -> PathBuf {
        self.0.join(OWN_DIRECTORY).join("warnings")
    }

    /// Whether a query may name the absolute `path`, which need not exist yet. Links are followed.
    pub(super) fn admit(&self, path: &Path) -> io::Result<()> {
        let existing = path.ancestors().find(|ancestor| ancestor.symlink_metadata().is_ok()).unwrap_or(path);
        let climbs = path.strip_prefix(existing).is_ok_and(|rest| rest.iter().any(|part| part == ".."));
        match existing.canonicalize() {
            Ok(real) if real.starts_with(self.0.join(OWN_DIRECTORY)) => {
                Err(io::Error::new(ErrorKind::PermissionDenied, "it is among the executors' own files"))
            }
            Ok(real) if real.starts_with(&self.0) && !climbs => Ok(()),
            _ => Err(io::Error::new(ErrorKind::PermissionDenied, "it is outside the executors' root")),
        }
    }

    /// Has the kernel hold this thread, and all that it starts, to the root. That also covers the paths that no
    /// query names: a core's library, files beside a dump, and Ballista's shuffle files.
    pub fn confine(&self) -> io::Result<()> {
        sys::confine_to(&self.0)
    }
}
