//! The ways in which a run ends other than well, with their exit codes.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use super::hints::with_flags;
use crate::diagnostic::{Diagnostic, ErrorKind};
use crate::error::SnapshotError;
use crate::output::{OutputError, escape};
use crate::queries::LibraryError;
use crate::sql::Unreadable;

pub(super) const UNREADABLE: u8 = 3;
/// As shells report a process that SIGINT ended.
pub(super) const INTERRUPTED: u8 = 130;

#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error("{}", with_flags(.0))]
    Query(#[from] Diagnostic),
    #[error(transparent)]
    Output(OutputError),
    #[error(transparent)]
    Library(#[from] LibraryError),
    #[error(transparent)]
    System(io::Error),
    #[error("{0}")]
    Usage(String),
    #[error("{path}: {cause}", path = .0.display(), cause = .1)]
    Snapshot(PathBuf, SnapshotError),
    #[error("a result has rows")]
    RowsFound,
    #[error("there is a leak")]
    LeakFound,
}

impl Failure {
    pub fn is_closed_pipe(&self) -> bool {
        matches!(self, Self::Output(OutputError::Io(error)) if error.kind() == io::ErrorKind::BrokenPipe)
    }

    pub fn report(&self) -> ExitCode {
        if self.is_closed_pipe() {
            return ExitCode::SUCCESS;
        }
        say("error", &self.to_string());
        ExitCode::from(match self {
            Self::Query(diagnostic) => match diagnostic.kind() {
                ErrorKind::Cancelled => INTERRUPTED,
                ErrorKind::Unreadable | ErrorKind::Changed => UNREADABLE,
                _ => 1,
            },
            Self::Snapshot(_, SnapshotError::Cancelled) => INTERRUPTED,
            Self::Snapshot(_, SnapshotError::Storage { .. }) | Self::Output(_) | Self::System(_) => 1,
            Self::Usage(_) | Self::Library(_) => 2,
            Self::Snapshot(..) => UNREADABLE,
            Self::RowsFound | Self::LeakFound => 4,
        })
    }
}

impl From<OutputError> for Failure {
    fn from(error: OutputError) -> Self {
        match error {
            OutputError::Query(diagnostic) => Self::Query(diagnostic),
            other => Self::Output(other),
        }
    }
}

impl From<Unreadable> for Failure {
    fn from(Unreadable { path, cause }: Unreadable) -> Self {
        Self::Snapshot(path, cause)
    }
}

/// Writes a message to standard error. It may quote the heap, so it is escaped.
pub(super) fn say(label: &str, message: &str) {
    writeln!(io::stderr(), "{label}: {}", escape::lines_for_terminal(message)).ok();
}
