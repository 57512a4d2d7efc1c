//! OQL: text to a syntax tree, and that to a DataFusion plan.

mod functions;
mod lower;
mod pattern;
mod problem;
mod subjects;
mod syntax;

use std::sync::Arc;

use datafusion::logical_expr::LogicalPlan;

use self::lower::Stop;
pub(crate) use self::lower::{ATTRIBUTE_NAMES, FUNCTION_NAMES};
use crate::diagnostic::{Diagnostic, ErrorKind};
use crate::sql::probes::Probes;
use crate::sql::{Parameters, Session, Snapshots};

/// The objects that a query sees.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Population {
    /// Those that a GC root leads to, as in MAT.
    #[default]
    Live,
    /// Those that SQL's tables show.
    All,
}

pub(crate) struct Statement {
    tree: syntax::ast::Statement,
    /// For complaints to quote.
    script: Arc<str>,
}

pub(crate) fn statements(script: &str) -> Result<Vec<Statement>, Diagnostic> {
    let trees = syntax::parse(script).map_err(|problem| problem.diagnostic(ErrorKind::Syntax, script))?;
    let script: Arc<str> = script.into();
    Ok(trees.into_iter().map(|tree| Statement { tree, script: script.clone() }).collect())
}

/// MAT types each value as it meets it, while a plan needs its types ahead. Where the classes leave
/// a choice, lowering stops with a probe for what the rows really hold, and starts again with the answer.
pub(crate) async fn plan(
    statement: Statement,
    parameters: &Parameters,
    session: &Session,
    population: Population,
) -> Result<LogicalPlan, Diagnostic> {
    if session.snapshots().spans_all() {
        return Err(Diagnostic::invalid("OQL reads one snapshot: open just one, or use SQL"));
    }
    let snapshots = match population {
        Population::Live => Snapshots::single(session.snapshots().main().without_garbage()),
        Population::All => session.snapshots().clone(),
    };
    let probes = Probes::default();
    loop {
        match lower::statement(&statement.tree, parameters, session, &snapshots, &probes) {
            Ok(plan) => return Ok(plan),
            Err(Stop::Probe(open, plan)) => probes.settle(open, session.probe(*plan).await?),
            Err(Stop::Problem(problem)) => return Err(problem.diagnostic(ErrorKind::Invalid, &statement.script)),
            Err(Stop::Failed(error)) => return Err(error.into()),
        }
    }
}

/// Whether the text has marks that only OQL has.
pub(crate) fn looks_like_oql(text: &str) -> bool {
    syntax::has_oql_marks(text)
}
