//! Diagnostics as the exceptions of `oopsql._errors`, with hints in Python's terms.

use std::error::Error;
use std::io;
use std::path::Path;

use pyo3::prelude::*;

use crate::diagnostic::{Diagnostic, ErrorKind, Hint};
use crate::error::{SnapshotError, SnapshotErrorKind};
use crate::output::escape::lines_for_terminal;

#[doc(hidden)]
impl From<Diagnostic> for PyErr {
    fn from(diagnostic: Diagnostic) -> Self {
        let hints: Vec<String> = diagnostic.hints().iter().map(in_python_terms).collect();
        let text = hints.iter().fold(diagnostic.placed_message(), |text, hint| format!("{text}\nhint: {hint}"));
        let place = diagnostic.span().map(|span| (span.start.line, span.start.column));
        let parts = (lines_for_terminal(&text), diagnostic.message(), place, hints);
        Python::attach(|py| {
            let exception = || py.import("oopsql._errors")?.getattr(class_of(&diagnostic))?.call1(parts);
            exception().map_or_else(|error| error, Self::from_value)
        })
    }
}

/// Why the one snapshot of a session could not be opened.
pub(super) fn unopened(path: &Path, cause: SnapshotError) -> Diagnostic {
    let kind = match cause.kind() {
        SnapshotErrorKind::Cancelled => ErrorKind::Cancelled,
        SnapshotErrorKind::Changed => ErrorKind::Changed,
        SnapshotErrorKind::Storage => ErrorKind::Failed,
        _ => ErrorKind::Unreadable,
    };
    Diagnostic::new(kind, format!("{}: {cause}", path.display())).with_source(cause)
}

fn class_of(diagnostic: &Diagnostic) -> &'static str {
    match diagnostic.kind() {
        ErrorKind::Syntax => "ParseError",
        ErrorKind::Invalid => "InvalidQueryError",
        ErrorKind::Failed => "ExecutionError",
        ErrorKind::Lacking => "NotRecordedError",
        ErrorKind::Limit => "LimitError",
        ErrorKind::ReadOnly => "ReadOnlyError",
        ErrorKind::Unreadable if is_missing_file(diagnostic) => "SnapshotNotFoundError",
        ErrorKind::Unreadable => "SnapshotError",
        ErrorKind::Changed => "SnapshotChangedError",
        ErrorKind::Cancelled => "CancelledError",
    }
}

fn is_missing_file(diagnostic: &Diagnostic) -> bool {
    let cause = diagnostic.source().and_then(|cause| cause.downcast_ref::<SnapshotError>());
    matches!(cause, Some(SnapshotError::Io { source, .. }) if source.kind() == io::ErrorKind::NotFound)
}

fn in_python_terms(hint: &Hint) -> String {
    match hint {
        Hint::GiveParameter(name) => format!("pass {name}=..."),
        Hint::ReadAsOql => "this looks like OQL: run it with oql()".into(),
        Hint::AllObjects => "OQL sees live objects only, unless you pass all_objects=True".into(),
        Hint::RaiseMemoryLimit => "raise memory_limit, or select fewer rows".into(),
        Hint::SkipUnreadable => "skip_unreadable=True leaves such a file out".into(),
        Hint::NameSnapshot(name) => format!("name the snapshots, as in oopsql.open({{{name:?}: path, ...}})"),
        other => other.to_string(),
    }
}
