//! SQL as users write it, turned into the SQL that DataFusion plans.

mod copies;
mod limits;
mod names;
mod parameters;
mod qualifiers;
mod retries;
mod rewrite;
mod tokens;

use std::ops::ControlFlow;

use datafusion::common::{DataFusionError, Result};
use datafusion::sql::parser::{CopyToSource, Statement};
use datafusion::sql::sqlparser::ast::{VisitMut, VisitorMut};

pub(crate) use parameters::{Parameter, Parameters};
pub(crate) use tokens::statements;

use super::catalog::Catalog;

/// Checks a statement's size, resolves its class tables, and rewrites letter case, hex literals,
/// parameters and dots.
pub(super) fn translate(statement: &mut Statement, parameters: &Parameters, catalog: &Catalog) -> Result<()> {
    walk(statement, &mut limits::Limits::default())?;
    walk(statement, &mut copies::Copies::default())?;
    let mut names = names::Names::new(catalog);
    walk(statement, &mut names)?;
    names.qualifiers.start_next_visit();
    walk(statement, &mut rewrite::Rewrite { names, parameters })
}

fn walk(statement: &mut Statement, visitor: &mut impl VisitorMut<Break = DataFusionError>) -> Result<()> {
    let flow = match statement {
        Statement::Statement(statement) => statement.visit(visitor),
        Statement::Explain(explain) => return walk(&mut explain.statement, visitor),
        Statement::CopyTo(copy) => match &mut copy.source {
            CopyToSource::Query(query) => query.visit(visitor),
            CopyToSource::Relation(_) => ControlFlow::Continue(()),
        },
        Statement::CreateExternalTable(_) | Statement::Reset(_) => ControlFlow::Continue(()),
    };
    flow.break_value().map_or(Ok(()), Err)
}

fn flow(result: Result<()>) -> ControlFlow<DataFusionError> {
    result.map_or_else(ControlFlow::Break, ControlFlow::Continue)
}
