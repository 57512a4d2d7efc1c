//! Why a query failed, in parts that a client can act on and word in its own terms.

use std::error::Error;
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// Why a query has no result.
///
/// Its `Display` is all of it, for people. [`Error::source`] is the `SnapshotError` or I/O error behind it, if any.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Diagnostic(Box<Parts>);

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Parts {
    kind: ErrorKind,
    message: String,
    span: Option<Span>,
    /// The line of the span, with a caret under it.
    excerpt: Option<String>,
    hints: Vec<Hint>,
    #[serde(skip)]
    source: Option<Arc<dyn Error + Send + Sync>>,
}

/// The cause of a [`Diagnostic`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The text is not a statement.
    Syntax,
    /// The statement has a mistake, such as an unknown name or a wrong type.
    Invalid,
    /// The statement went wrong while it ran.
    Failed,
    /// The snapshot does not record what the statement needs.
    Lacking,
    /// The work needs more than a limit allows, such as that on memory.
    Limit,
    /// The session is read-only, and the statement is not.
    ReadOnly,
    /// One of several snapshots could not be read.
    Unreadable,
    /// A snapshot's file was changed while it was open. It must be opened again.
    Changed,
    /// The query was interrupted on request.
    Cancelled,
}

/// A stretch of a query's text. It is empty where only its start is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    /// Its first character.
    pub start: Position,
    /// The character after its last.
    pub end: Position,
}

/// A place in a query's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    /// It counts from 1.
    pub line: usize,
    /// It counts characters, from 1.
    pub column: usize,
}

/// What may put a failure right. A program can name its own setting for each.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[non_exhaustive]
pub enum Hint {
    /// How to change the query.
    #[error("{0}")]
    Advice(String),
    /// The parameter of this name has no value.
    #[error("give the parameter {0} a value")]
    GiveParameter(String),
    /// The text was read as SQL, and looks like OQL.
    #[error("this looks like OQL: run it as OQL")]
    ReadAsOql,
    /// OQL met an object that no GC root leads to.
    #[error("OQL sees live objects only, unless the query asks for all objects")]
    AllObjects,
    /// A step that cannot use disk met the memory limit.
    #[error("raise the limit, or select fewer rows")]
    RaiseMemoryLimit,
    /// The other snapshots could be queried without this one.
    #[error("a session can skip such a file")]
    SkipUnreadable,
    /// The session has no snapshot of this name.
    #[error("open a snapshot under the name {0}")]
    NameSnapshot(String),
    /// Two snapshots have one name.
    #[error("give each snapshot a name of its own")]
    RenameSnapshot,
    /// A cluster cannot run the query.
    #[error("run it on one machine")]
    RunLocally,
    /// The query is too deep for a cluster.
    #[error("split it, or run it on one machine")]
    SplitOrRunLocally,
    /// A cluster cannot write the format.
    #[error("have the client write the result, or use Parquet")]
    WriteLocally,
}

impl Span {
    pub(crate) fn at(position: Position) -> Self {
        Self { start: position, end: position }
    }
}

impl Diagnostic {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        let message = message.into();
        Self(Box::new(Parts { kind, message, span: None, excerpt: None, hints: Vec::new(), source: None }))
    }

    pub(crate) fn syntax(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Syntax, message)
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    pub(crate) fn failed(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Failed, message)
    }

    pub(crate) fn lacking(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Lacking, message)
    }

    pub(crate) fn cancelled() -> Self {
        Self::new(ErrorKind::Cancelled, "cancelled")
    }

    /// A span that it has already stays, as that was found closer to the cause.
    pub(crate) fn with_span(mut self, span: Option<Span>) -> Self {
        self.0.span = self.0.span.or(span);
        self
    }

    pub(crate) fn with_excerpt(mut self, excerpt: String) -> Self {
        self.0.excerpt = Some(excerpt);
        self
    }

    pub(crate) fn with_hint(mut self, hint: Hint) -> Self {
        self.0.hints.push(hint);
        self
    }

    /// A source that it has already stays.
    pub(crate) fn with_source(mut self, source: impl Error + Send + Sync + 'static) -> Self {
        self.0.source.get_or_insert_with(|| Arc::new(source));
        self
    }

    /// The cause, for a program to act on.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// What is wrong, without the hints.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Where in the query's text it is wrong, if that is known.
    pub fn span(&self) -> Option<Span> {
        self.0.span
    }

    /// What may put it right.
    pub fn hints(&self) -> &[Hint] {
        &self.0.hints
    }

    /// Whether it quotes the query's line.
    pub(crate) fn has_excerpt(&self) -> bool {
        self.0.excerpt.is_some()
    }

    /// The message, at its place in the query.
    pub(crate) fn placed_message(&self) -> String {
        match (self.0.span, &self.0.excerpt) {
            (Some(Span { start, .. }), Some(excerpt)) => {
                format!("line {}, column {}: {}\n{excerpt}", start.line, start.column, self.message())
            }
            _ => self.message().to_owned(),
        }
    }

    /// All of it but the kind.
    pub(crate) fn text(&self) -> String {
        self.hints().iter().fold(self.placed_message(), |text, hint| format!("{text}\nhint: {hint}"))
    }

    pub(crate) fn label(&self) -> &'static str {
        if self.kind() == ErrorKind::Syntax { "syntax: " } else { "" }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.label(), self.text())
    }
}

impl Error for Diagnostic {
    /// The layers in between are passed over, as their types are no part of the library.
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        let first: &(dyn Error + 'static) = self.0.source.as_deref()?;
        let mut chain = std::iter::successors(Some(first), |&cause| cause.source());
        chain.find(|cause| cause.is::<crate::error::SnapshotError>() || cause.is::<std::io::Error>())
    }
}
