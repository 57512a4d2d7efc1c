//! Gets an executor's error to the user intact. Ballista passes on only text, wrapped in its own.

use std::error::Error;
use std::sync::LazyLock;

use ballista_core::error::BallistaError;
use datafusion::common::{DataFusionError, exec_datafusion_err};
use regex::Regex;
use url::form_urlencoded;

use crate::diagnostic::{Diagnostic, ErrorKind};

static PACKED: LazyLock<Regex> = LazyLock::new(|| Regex::new("oopsql<([^>]*)>").expect("the pattern is valid"));

/// Leaves alone what Ballista must recognize to run a task again, such as a lost shuffle file.
pub(super) fn pack(error: DataFusionError) -> DataFusionError {
    match final_failure(&error).and_then(|failure| toml::to_string(&failure).ok()) {
        Some(text) => {
            exec_datafusion_err!("oopsql<{}>", String::from_iter(form_urlencoded::byte_serialize(text.as_bytes())))
        }
        None => error,
    }
}

fn final_failure(error: &DataFusionError) -> Option<Diagnostic> {
    let own = |cause: &(dyn Error + 'static)| cause.downcast_ref::<Diagnostic>().cloned();
    let chain = || std::iter::successors(Some(error as &dyn Error), |&cause| cause.source());
    match chain().find_map(|cause| cause.downcast_ref()) {
        Some(BallistaError::DataFusionError(inner)) => final_failure(inner),
        Some(BallistaError::ArrowError(inner)) => Some(Diagnostic::failed(inner.to_string())),
        Some(_) => None,
        None => chain().find_map(own).or_else(|| Some(Diagnostic::of(error))),
    }
}

pub(super) fn unpack(report: &str) -> Diagnostic {
    let packed = PACKED.captures(report).and_then(|found| found.get(1));
    let text = packed.and_then(|packed| form_urlencoded::parse(packed.as_str().as_bytes()).next());
    match text.and_then(|(text, _)| toml::from_str::<Diagnostic>(&text).ok()) {
        // It was not this client that asked for it.
        Some(failure) if failure.kind() == ErrorKind::Cancelled => Diagnostic::failed(failure.message()),
        Some(failure) => failure,
        None => Diagnostic::failed(format!("the query failed on the cluster: {}", report.trim_end())),
    }
}
