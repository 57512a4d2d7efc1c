//! OQL: text to a syntax tree, and that to a DataFusion plan.

mod functions;
mod lower;
mod pattern;
mod problem;
mod subjects;
mod syntax;

use std::sync::Arc;

use datafusion::logical_expr::LogicalPlan;
use futures::TryStreamExt;

use self::lower::Stop;
use crate::sql::{Parameters, QueryError, Session};

pub(crate) struct Statement {
    tree: syntax::ast::Statement,
    /// For complaints to quote.
    script: Arc<str>,
}

pub(crate) fn statements(script: &str) -> Result<Vec<Statement>, QueryError> {
    let trees = syntax::parse(script).map_err(|problem| QueryError::Syntax(problem.render(script)))?;
    let script: Arc<str> = script.into();
    Ok(trees.into_iter().map(|tree| Statement { tree, script: script.clone() }).collect())
}

/// MAT types each value as it meets it, while a plan needs its types ahead. Where the classes leave
/// a choice, lowering stops with a probe for what the rows really hold, and starts again with the answer.
pub(crate) async fn plan(
    statement: Statement,
    parameters: &Parameters,
    session: &Session,
) -> Result<LogicalPlan, QueryError> {
    let mut answers = Vec::new();
    loop {
        match lower::statement(&statement.tree, parameters, session, &answers) {
            Ok(plan) => return Ok(plan),
            Err(Stop::Probe(probe)) => answers.push(session.execute(*probe).await?.try_collect().await?),
            Err(Stop::Problem(problem)) => return Err(QueryError::Failed(problem.render(&statement.script))),
            Err(Stop::Failed(error)) => return Err(error.into()),
        }
    }
}

/// Whether the text has marks that only OQL has.
pub(crate) fn looks_like_oql(text: &str) -> bool {
    syntax::has_oql_marks(text)
}
