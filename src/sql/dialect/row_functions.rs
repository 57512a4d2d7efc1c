//! Lets a function that gives a list of rows stand in `FROM`, as a subquery that unnests the list.

use std::ops::ControlFlow;

use datafusion::common::{DataFusionError, Result};
use datafusion::sql::sqlparser::ast::{
    Expr, FunctionArg, FunctionArguments, ObjectName, TableAlias, TableFactor, VisitorMut, visit_expressions_mut,
};
use datafusion::sql::sqlparser::dialect::GenericDialect;
use datafusion::sql::sqlparser::parser::Parser;

use super::{alias_of, flow, folded};
use crate::sql::functions::{self, Members, Returns};

pub(super) struct RowFunctions;

impl VisitorMut for RowFunctions {
    type Break = DataFusionError;

    fn post_visit_table_factor(&mut self, table: &mut TableFactor) -> ControlFlow<DataFusionError> {
        let TableFactor::Table { name, args: Some(call), alias, .. } = table else { return ControlFlow::Continue(()) };
        let Some((function, members)) = row_function(name) else { return ControlFlow::Continue(()) };
        let subquery = subquery(function, members, std::mem::take(&mut call.args), alias.take());
        flow(subquery.map(|subquery| *table = subquery))
    }
}

fn row_function(name: &ObjectName) -> Option<(&'static str, Members)> {
    let [only] = &name.0[..] else { return None };
    let name = folded(only.as_ident()?);
    match functions::all().find(|function| function.name == name)? {
        function @ &functions::Function { returns: Returns::Rows(members), .. } => Some((function.name, members)),
        _ => None,
    }
}

/// Only our own names go into the text that is parsed.
fn subquery(
    function: &str,
    members: Members,
    mut arguments: Vec<FunctionArg>,
    alias: Option<TableAlias>,
) -> Result<TableFactor> {
    let columns: Vec<String> = members.iter().map(|(name, _)| format!(r#"item['{name}'] as "{name}""#)).collect();
    let text = format!("(select {} from (select unnest({function}()) as item)) as {function}", columns.join(", "));
    let mut table = Parser::new(&GenericDialect).try_with_sql(&text)?.parse_table_factor()?;
    let _ = visit_expressions_mut(&mut table, |expr| {
        if let Expr::Function(call) = expr
            && let FunctionArguments::List(list) = &mut call.args
            && list.args.is_empty()
        {
            list.args = std::mem::take(&mut arguments);
            return ControlFlow::Break(());
        }
        ControlFlow::Continue(())
    });
    if let Some((own, given)) = alias_of(&mut table).zip(alias) {
        *own = given;
    }
    Ok(table)
}
