//! Why a query failed, in the user's terms.

use datafusion::arrow::error::ArrowError;
use datafusion::common::SchemaError;
use datafusion::error::DataFusionError;
use datafusion::sql::sqlparser::parser::ParserError;

use super::Unreadable;
use super::functions::MISMATCH;
use super::reference::{REFERENCE, VALUE};
use crate::error::SnapshotError;

pub(super) const REFERENCE_HINT: &str =
    "a reference is neither text nor a number: use to_string(r) for its text, or address_of(r) for its address";

/// Why a query has no result.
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
    #[error("{0}; --skip-unreadable leaves such a file out")]
    Unreadable(String),
    /// The query was interrupted on request.
    #[error("cancelled")]
    Cancelled,
}

#[doc(hidden)]
impl From<SnapshotError> for DataFusionError {
    fn from(error: SnapshotError) -> Self {
        Self::External(Box::new(error))
    }
}

#[doc(hidden)]
impl From<QueryError> for DataFusionError {
    fn from(error: QueryError) -> Self {
        Self::External(Box::new(error))
    }
}

impl From<SnapshotError> for QueryError {
    fn from(error: SnapshotError) -> Self {
        DataFusionError::from(error).into()
    }
}

impl From<ArrowError> for QueryError {
    fn from(error: ArrowError) -> Self {
        DataFusionError::from(error).into()
    }
}

#[doc(hidden)]
impl From<DataFusionError> for QueryError {
    fn from(error: DataFusionError) -> Self {
        Self::of(&error)
    }
}

impl QueryError {
    pub(crate) fn of(error: &DataFusionError) -> Self {
        let root = error.find_root();
        let message = match root {
            DataFusionError::External(cause) if matches!(cause.downcast_ref(), Some(SnapshotError::Cancelled)) => {
                return Self::Cancelled;
            }
            DataFusionError::External(cause) if matches!(cause.downcast_ref(), Some(SnapshotError::Unsupported(_))) => {
                return Self::Lacking(cause.to_string());
            }
            DataFusionError::External(cause) if cause.is::<Unreadable>() => return Self::Unreadable(cause.to_string()),
            DataFusionError::External(cause) => match cause.downcast_ref::<Self>() {
                Some(error) => return error.clone(),
                None => cause.to_string(),
            },
            DataFusionError::SQL(cause, _) => {
                return Self::Syntax(match &**cause {
                    ParserError::TokenizerError(message) | ParserError::ParserError(message) => message.clone(),
                    ParserError::RecursionLimitExceeded => "the query is nested too deeply".into(),
                });
            }
            DataFusionError::SchemaError(cause, _) => match &**cause {
                SchemaError::FieldNotFound { field, valid_fields } => {
                    let names = valid_fields.iter().map(|valid| valid.name.as_str());
                    format!("there is no column {}{}", field.flat_name(), suggestion(&field.name, names))
                }
                other => other.to_string(),
            },
            DataFusionError::ResourcesExhausted(_) => {
                "the query needs more memory than --memory-limit allows, at a step that cannot use disk: \
                 raise the limit, or select fewer rows"
                    .into()
            }
            // DataFusion drops the cause when it writes CSV or JSON.
            _ if root.message().contains("while finalizing writes") => {
                "COPY cannot write its file: the disk may be full, or the directory not writable".into()
            }
            DataFusionError::Internal(message) => message.clone(),
            _ => root.message().into_owned(),
        };
        Self::Failed(in_terms_of_references(&message))
    }
}

/// DataFusion knows a reference only by its Arrow type.
fn in_terms_of_references(message: &str) -> String {
    if let Some(mismatch) = message.split(MISMATCH).nth(1) {
        return mismatch.to_owned();
    }
    let [address, value] = [REFERENCE, VALUE].map(|of| of.to_string());
    match message.lines().find(|line| line.contains(&address) || line.contains(&value)) {
        Some(line) => {
            format!("{}\nhint: {REFERENCE_HINT}", line.replace(&address, "reference").replace(&value, "value"))
        }
        None => message.trim_end().to_owned(),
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
