//! Gets an executor's error to the user intact. Ballista passes on only text, wrapped in its own.

use std::error::Error;
use std::sync::LazyLock;

use ballista_core::error::BallistaError;
use datafusion::common::{DataFusionError, exec_datafusion_err};
use regex::Regex;
use url::form_urlencoded;

use crate::sql::QueryError;

const FAILED: &str = "failed";
const UNREADABLE: &str = "unreadable";

static PACKED: LazyLock<Regex> = LazyLock::new(|| Regex::new("oopsql<([^>]*)>").expect("the pattern is valid"));

/// Leaves alone what Ballista must recognize to run a task again, such as a lost shuffle file.
pub(super) fn pack(error: DataFusionError) -> DataFusionError {
    let (kind, message) = match final_failure(&error) {
        None => return error,
        Some(QueryError::Unreadable(message)) => (UNREADABLE, message),
        Some(other) => (FAILED, other.to_string()),
    };
    exec_datafusion_err!(
        "oopsql<{}>",
        form_urlencoded::Serializer::new(String::new()).append_pair(kind, &message).finish()
    )
}

fn final_failure(error: &DataFusionError) -> Option<QueryError> {
    let own = |cause: &(dyn Error + 'static)| cause.downcast_ref::<QueryError>().cloned();
    let chain = || std::iter::successors(Some(error as &dyn Error), |&cause| cause.source());
    match chain().find_map(|cause| cause.downcast_ref()) {
        Some(BallistaError::DataFusionError(inner)) => final_failure(inner),
        Some(BallistaError::ArrowError(inner)) => Some(QueryError::Failed(inner.to_string())),
        Some(_) => None,
        None => chain().find_map(own).or_else(|| Some(QueryError::of(error))),
    }
}

pub(super) fn unpack(report: &str) -> QueryError {
    let packed = PACKED.captures(report).and_then(|found| found.get(1));
    match packed.and_then(|packed| form_urlencoded::parse(packed.as_str().as_bytes()).next()) {
        Some((kind, message)) if kind == UNREADABLE => QueryError::Unreadable(message.into()),
        Some((_, message)) => QueryError::Failed(message.into()),
        None => QueryError::Failed(format!("the query failed on the cluster: {}", report.trim_end())),
    }
}
