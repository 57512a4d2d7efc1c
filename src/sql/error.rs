//! Turns the errors of DataFusion and of snapshots into diagnostics, in the user's terms.

use std::error::Error;

use datafusion::arrow::error::ArrowError;
use datafusion::common::SchemaError;
use datafusion::error::DataFusionError;
use datafusion::sql::sqlparser::parser::ParserError;

use super::Unreadable;
use super::functions::MISMATCH;
use super::reference::{REFERENCE, VALUE};
use crate::diagnostic::{Diagnostic, ErrorKind, Hint, Position, Span};
use crate::error::{SnapshotError, SnapshotErrorKind};

pub(super) const REFERENCE_HINT: &str =
    "a reference is neither text nor a number: use to_string(r) for its text, or address_of(r) for its address";

#[doc(hidden)]
impl From<SnapshotError> for DataFusionError {
    fn from(error: SnapshotError) -> Self {
        Self::External(Box::new(error))
    }
}

#[doc(hidden)]
impl From<Diagnostic> for DataFusionError {
    fn from(error: Diagnostic) -> Self {
        Self::External(Box::new(error))
    }
}

impl From<SnapshotError> for Diagnostic {
    fn from(error: SnapshotError) -> Self {
        Self::of_external(&error).with_source(error)
    }
}

impl From<ArrowError> for Diagnostic {
    fn from(error: ArrowError) -> Self {
        DataFusionError::from(error).into()
    }
}

#[doc(hidden)]
impl From<DataFusionError> for Diagnostic {
    fn from(error: DataFusionError) -> Self {
        Self::of(&error).with_source(error)
    }
}

impl Diagnostic {
    pub(crate) fn of(error: &DataFusionError) -> Self {
        let root = error.find_root();
        let diagnostic = match root {
            DataFusionError::External(cause) => Self::of_external(&**cause),
            DataFusionError::SQL(cause, _) => match &**cause {
                ParserError::TokenizerError(message) | ParserError::ParserError(message) => Self::of_parser(message),
                ParserError::RecursionLimitExceeded => Self::syntax("the query is nested too deeply"),
            },
            DataFusionError::SchemaError(cause, _) => match &**cause {
                SchemaError::FieldNotFound { field, valid_fields } => {
                    let close = suggestion(&field.name, valid_fields.iter().map(|valid| valid.name.as_str()));
                    Self::invalid(format!("there is no column {}{close}", field.flat_name()))
                        .with_span(field.spans().first().and_then(span))
                }
                other => in_terms_of_references(ErrorKind::Invalid, &other.to_string()),
            },
            DataFusionError::ResourcesExhausted(_) => {
                let message = "the query needs more memory than the limit allows, at a step that cannot use disk";
                Self::new(ErrorKind::Limit, message).with_hint(Hint::RaiseMemoryLimit)
            }
            // DataFusion drops the cause when it writes CSV or JSON.
            _ if root.message().contains("while finalizing writes") => {
                Self::failed("COPY cannot write its file: the disk may be full, or the directory not writable")
            }
            DataFusionError::Internal(message) => in_terms_of_references(ErrorKind::Failed, message),
            DataFusionError::Plan(_) | DataFusionError::NotImplemented(_) => {
                in_terms_of_references(ErrorKind::Invalid, &root.message())
            }
            _ => in_terms_of_references(ErrorKind::Failed, &root.message()),
        };
        diagnostic.with_span(error.iter().next().and_then(|first| span(first.diagnostic()?.span?)))
    }

    /// The parser has the place only in its message.
    pub(super) fn of_parser(message: &str) -> Self {
        let position = || {
            let (line, column) = message.rsplit_once(" at Line: ")?.1.split_once(", Column: ")?;
            let column = column.split(|sign: char| !sign.is_ascii_digit()).next()?;
            Some(Position { line: line.parse().ok()?, column: column.parse().ok()? })
        };
        Self::syntax(message).with_span(position().map(Span::at))
    }

    fn of_external(cause: &(dyn Error + 'static)) -> Self {
        if let Some(diagnostic) = cause.downcast_ref::<Self>() {
            return diagnostic.clone();
        }
        let message = cause.to_string();
        let file = cause.downcast_ref::<Unreadable>();
        let of_snapshot = file.map(|file| &file.cause).or(cause.downcast_ref());
        match of_snapshot.map(SnapshotError::kind) {
            Some(SnapshotErrorKind::Cancelled) => Self::cancelled(),
            Some(SnapshotErrorKind::Changed) => Self::new(ErrorKind::Changed, message),
            _ if file.is_some() => Self::new(ErrorKind::Unreadable, message).with_hint(Hint::SkipUnreadable),
            Some(SnapshotErrorKind::MissingFacet | SnapshotErrorKind::Unsupported) => Self::lacking(message),
            Some(SnapshotErrorKind::Limit) => Self::new(ErrorKind::Limit, message),
            _ => in_terms_of_references(ErrorKind::Failed, &message),
        }
    }
}

/// What the dialect has made up has line 0.
fn span(span: datafusion::common::Span) -> Option<Span> {
    let [start, end] =
        [span.start, span.end].map(|place| Position { line: place.line as usize, column: place.column as usize });
    (start.line > 0).then_some(Span { start, end })
}

/// DataFusion knows a reference only by its Arrow type.
fn in_terms_of_references(kind: ErrorKind, message: &str) -> Diagnostic {
    if let Some(mismatch) = message.split(MISMATCH).nth(1) {
        return Diagnostic::new(kind, mismatch);
    }
    let [address, value] = [REFERENCE, VALUE].map(|of| of.to_string());
    match message.lines().find(|line| line.contains(&address) || line.contains(&value)) {
        Some(line) => Diagnostic::new(kind, line.replace(&address, "reference").replace(&value, "value"))
            .with_hint(Hint::Advice(REFERENCE_HINT.into())),
        None => Diagnostic::new(kind, message.trim_end()),
    }
}

/// Text to append to a complaint about `wanted`, if a candidate is close to it.
pub(crate) fn suggestion<'a>(wanted: &str, candidates: impl Iterator<Item = &'a str>) -> String {
    const MIN_SIMILARITY: f64 = 0.6;
    let wanted = wanted.to_lowercase();
    let similarity = |candidate: &str| {
        let candidate = candidate.to_lowercase();
        // People leave out a class's package, or its outer class.
        let tails = candidate.match_indices(['.', '$']).map(|(at, _)| (&candidate[at + 1..], 0.99));
        // Comparing takes the product of the lengths, and a name of twice the length is not similar.
        let scores = tails
            .chain([(candidate.as_str(), 1.0)])
            .filter(|(part, _)| part.len().abs_diff(wanted.len()) <= wanted.len().min(part.len()));
        scores.map(|(part, weight)| strsim::normalized_damerau_levenshtein(&wanted, part) * weight).fold(0.0, f64::max)
    };
    let best = candidates
        .map(|candidate| (similarity(candidate), candidate))
        .max_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(a.1)));
    best.filter(|&(score, _)| score >= MIN_SIMILARITY)
        .map_or_else(String::new, |(_, name)| format!("; did you mean {name}?"))
}
