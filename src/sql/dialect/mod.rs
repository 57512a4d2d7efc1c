//! SQL as users write it, turned into the SQL that DataFusion plans.

mod branches;
mod marks;
mod parameters;
mod rewrite;
mod row_functions;
mod scopes;
mod spellings;
mod standard;
mod tables;
mod tokens;
mod using;

use datafusion::common::Result;
use datafusion::sql::parser::Statement;
use datafusion::sql::sqlparser::ast::{Ident, TableAlias, TableFactor};
pub(crate) use parameters::{Parameter, Parameters};
pub(crate) use tokens::statements;

use self::scopes::Scopes;
use super::catalog::Catalog;
use super::resolver::Sites;
use super::syntax::{flow, walk};

/// Resolves a statement's class tables, and rewrites letter case, hex literals, parameters and dots.
/// Returns the sites that it has marked.
pub(super) fn translate(statement: &mut Statement, parameters: &Parameters, catalog: &Catalog) -> Result<Sites> {
    let mut sites = Sites::default();
    walk(statement, &mut row_functions::RowFunctions)?;
    walk(statement, &mut standard::Standard)?;
    walk(statement, &mut branches::Branches { sites: &mut sites, count: 0 })?;
    let mut tables = tables::Tables { catalog, scopes: Scopes::default(), spellings: Default::default() };
    walk(statement, &mut tables)?;
    let (spellings, scopes) = (tables.spellings, Scopes::default());
    walk(statement, &mut rewrite::Rewrite { catalog, parameters, spellings, scopes, sites: &mut sites })?;
    Ok(sites)
}

/// The name that DataFusion takes an identifier for.
fn folded(ident: &Ident) -> String {
    if ident.quote_style.is_some() { ident.value.clone() } else { ident.value.to_lowercase() }
}

fn alias_of(table: &mut TableFactor) -> Option<&mut TableAlias> {
    match table {
        TableFactor::Table { alias, .. }
        | TableFactor::Derived { alias, .. }
        | TableFactor::Function { alias, .. }
        | TableFactor::UNNEST { alias, .. }
        | TableFactor::NestedJoin { alias, .. } => alias.as_mut(),
        _ => None,
    }
}
