//! Why a snapshot could not be read.

use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::{fmt, io};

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
    /// The snapshot is sound, but holds or lacks something that rules the request out. [`Self::kind`] says what.
    #[error("{0}")]
    Unsupported(Refusal),
    /// The work was interrupted on request.
    #[error("cancelled")]
    Cancelled,
}

/// The cause of a [`SnapshotError`], for a program to act on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub enum SnapshotErrorKind {
    /// The operating system refused something.
    Io,
    /// The cache or the temporary directory has no room, or cannot be written.
    Storage,
    /// The file is empty, or in no known format.
    Foreign,
    /// The bytes break their format's rules.
    Damaged,
    /// The snapshot does not record what was asked for, such as field values in a PHD or text in a redacted dump.
    MissingFacet,
    /// The snapshot exceeds a limit, such as that on its unpacked size or on the objects in the graph.
    Limit,
    /// The file shrank, was overwritten or replaced, or could not be read, while it was open.
    Changed,
    /// The archive holds several dumps, and none was chosen.
    SeveralDumps,
    /// A core needs the very `libjvm.so` that its process ran, and that was not found.
    JvmNotFound,
    /// Something else about the snapshot rules the request out.
    Unsupported,
    /// The work was interrupted on request.
    Cancelled,
}

/// Why a sound snapshot rules a request out. It reads as its text, which ends with the hint if there is one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    kind: SnapshotErrorKind,
    text: String,
    /// The position in the text at which the hint starts.
    hint_start: Option<usize>,
}

impl Refusal {
    /// Puts the likely cause before the text.
    pub(crate) fn after(self, cause: &str) -> Self {
        Self { text: format!("{cause}{self}"), hint_start: self.hint_start.map(|at| cause.len() + at), ..self }
    }
}

impl Deref for Refusal {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text.fmt(f)
    }
}

impl From<Refusal> for String {
    fn from(refusal: Refusal) -> Self {
        refusal.text
    }
}

pub(crate) type Result<T, E = SnapshotError> = std::result::Result<T, E>;

impl SnapshotError {
    /// The cause, which is finer than the variant.
    pub fn kind(&self) -> SnapshotErrorKind {
        match self {
            Self::Io { .. } => SnapshotErrorKind::Io,
            Self::Storage { .. } => SnapshotErrorKind::Storage,
            Self::Empty | Self::Foreign { .. } => SnapshotErrorKind::Foreign,
            Self::Damaged { .. } => SnapshotErrorKind::Damaged,
            Self::Unsupported(refusal) => refusal.kind,
            Self::Cancelled => SnapshotErrorKind::Cancelled,
        }
    }

    /// What the caller could do about it. The error's text ends with the same words.
    pub fn hint(&self) -> Option<&str> {
        let Self::Unsupported(refusal) = self else { return None };
        refusal.text.get(refusal.hint_start?..)
    }

    pub(crate) fn unsupported(message: impl Into<String>) -> Self {
        Self::refused(SnapshotErrorKind::Unsupported, message)
    }

    pub(crate) fn missing_facet(message: impl Into<String>) -> Self {
        Self::refused(SnapshotErrorKind::MissingFacet, message)
    }

    pub(crate) fn limit(message: impl Into<String>) -> Self {
        Self::refused(SnapshotErrorKind::Limit, message)
    }

    /// `change` is a verb phrase in the past tense.
    pub(crate) fn changed(change: &str) -> Self {
        Self::hinted(SnapshotErrorKind::Changed, &format!("it {change} while it was in use"), "open it again")
    }

    pub(crate) fn hinted(kind: SnapshotErrorKind, message: &str, hint: &str) -> Self {
        let text = format!("{message}; {hint}");
        Self::Unsupported(Refusal { kind, hint_start: Some(text.len() - hint.len()), text })
    }

    fn refused(kind: SnapshotErrorKind, message: impl Into<String>) -> Self {
        Self::Unsupported(Refusal { kind, text: message.into(), hint_start: None })
    }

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
