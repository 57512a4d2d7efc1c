//! Why a snapshot could not be read.

use std::io;
use std::path::{Path, PathBuf};

/// Why a snapshot, or something computed from it, is not available.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SnapshotError {
    /// The operating system refused something.
    #[error("cannot {action}: {source}")]
    Io {
        /// What was tried, as a verb phrase.
        action: String,
        /// The refusal.
        source: io::Error,
    },
    /// The cache or the temporary directory has no room, or cannot be written. The snapshot is not at fault.
    #[error("cannot {action}: {source}. Make room in {}, or name another place with OOPSQL_CACHE_DIR or TMPDIR", directory.display())]
    Storage {
        /// What was tried, as a verb phrase.
        action: String,
        /// Where the file was to be.
        directory: PathBuf,
        /// The refusal.
        source: io::Error,
    },
    /// There are no bytes.
    #[error("the file is empty (it ends at offset 0)")]
    Empty,
    /// The bytes are in no known format.
    #[error("not a heap snapshot: at offset 0 it has \"{start}\"")]
    Foreign {
        /// The first bytes, escaped.
        start: String,
    },
    /// The bytes break their format's rules.
    #[error("damaged at offset {offset}: {what}")]
    Damaged {
        /// The structure that is wrong.
        what: String,
        /// Where it starts.
        offset: u64,
    },
    /// The snapshot is sound, but holds or lacks something that rules the request out.
    #[error("{0}")]
    Unsupported(String),
    /// The work was interrupted on request.
    #[error("cancelled")]
    Cancelled,
}

pub(crate) type Result<T, E = SnapshotError> = std::result::Result<T, E>;

impl SnapshotError {
    pub(crate) fn damaged(what: impl Into<String>, offset: usize) -> Self {
        Self::Damaged { what: what.into(), offset: offset as u64 }
    }

    /// Lays a failed I/O call to the charge of the directory that was being written.
    pub(crate) fn in_directory(self, directory: &Path) -> Self {
        match self {
            Self::Io { action, source } => Self::Storage { action, directory: directory.into(), source },
            other => other,
        }
    }

    /// Whether the work stopped for a reason that has nothing to do with the snapshot.
    pub(crate) fn is_external(&self) -> bool {
        matches!(self, Self::Storage { .. } | Self::Cancelled)
    }
}

/// Says what was being done when an I/O call failed.
pub(crate) trait IoContext<T> {
    fn trying_to(self, action: impl Into<String>) -> Result<T>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn trying_to(self, action: impl Into<String>) -> Result<T> {
        self.map_err(|source| SnapshotError::Io { action: action.into(), source })
    }
}
