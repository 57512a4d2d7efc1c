//! OQL: text to a syntax tree, and that to a DataFusion plan.

use datafusion::logical_expr::LogicalPlan;

use crate::sql::{Parameters, QueryError, Session};

pub(crate) struct Statement;

pub(crate) fn statements(_script: &str) -> Result<Vec<Statement>, QueryError> {
    Err(QueryError::Syntax("OQL is not available".into()))
}

pub(crate) async fn plan(_: Statement, _: &Parameters, _: &Session) -> Result<LogicalPlan, QueryError> {
    Err(QueryError::Syntax("OQL is not available".into()))
}

/// Whether the text has marks that only OQL has.
pub(crate) fn looks_like_oql(_text: &str) -> bool {
    false
}
