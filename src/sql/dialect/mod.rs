//! SQL as users write it, turned into the SQL that DataFusion plans.

mod branches;
mod copies;
mod limits;
mod marks;
mod names;
mod parameters;
mod qualifiers;
mod retries;
mod rewrite;
mod standard;
mod tokens;
mod using;

use std::ops::ControlFlow;

use datafusion::common::{DataFusionError, Result};
use datafusion::sql::parser::{CopyToSource, Statement};
use datafusion::sql::sqlparser::ast::{VisitMut, VisitorMut};

pub(crate) use parameters::{Parameter, Parameters};
pub(crate) use tokens::statements;

use super::catalog::Catalog;
use super::resolver::Sites;

/// Checks a statement's size, resolves its class tables, and rewrites letter case, hex literals,
/// parameters and dots. Returns the sites that it has marked.
pub(super) fn translate(statement: &mut Statement, parameters: &Parameters, catalog: &Catalog) -> Result<Sites> {
    walk(statement, &mut limits::Limits::default())?;
    walk(statement, &mut copies::Copies::default())?;
    walk(statement, &mut standard::Standard)?;
    let mut sites = Sites::default();
    walk(statement, &mut branches::Branches(&mut sites))?;
    let mut names = names::Names::new(catalog);
    walk(statement, &mut names)?;
    names.qualifiers.start_next_visit();
    walk(statement, &mut rewrite::Rewrite { names, parameters, sites: &mut sites, queries: Vec::new() })?;
    Ok(sites)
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
