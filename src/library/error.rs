//! The short form of a diagnostic, which the simplest calls return.

use datafusion::arrow::error::ArrowError;

use crate::diagnostic::{Diagnostic, ErrorKind};
use crate::error::SnapshotError;

/// Why a query has no result, as text. A [`Diagnostic`] has the same in parts.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum QueryError {
    /// The text is not a statement.
    #[error("syntax: {0}")]
    Syntax(String),
    /// The statement could not be planned or run.
    #[error("{0}")]
    Failed(String),
    /// The snapshot does not record what the statement needs.
    #[error("{0}")]
    Lacking(String),
    /// One of several snapshots could not be read.
    #[error("{0}")]
    Unreadable(String),
    /// The query was interrupted on request.
    #[error("cancelled")]
    Cancelled,
}

impl From<Diagnostic> for QueryError {
    fn from(diagnostic: Diagnostic) -> Self {
        let text = diagnostic.text();
        match diagnostic.kind() {
            ErrorKind::Syntax => Self::Syntax(text),
            ErrorKind::Lacking => Self::Lacking(text),
            ErrorKind::Unreadable => Self::Unreadable(text),
            ErrorKind::Cancelled => Self::Cancelled,
            _ => Self::Failed(text),
        }
    }
}

impl From<SnapshotError> for QueryError {
    fn from(error: SnapshotError) -> Self {
        Diagnostic::from(error).into()
    }
}

impl From<ArrowError> for QueryError {
    fn from(error: ArrowError) -> Self {
        Diagnostic::from(error).into()
    }
}
