//! `GROUP BY`, and the step from rows to groups.

use datafusion::logical_expr::{LogicalPlanBuilder, ident};

use super::Result;
use super::scope::Scope;
use super::typed::Typed;
use crate::oql::functions::checked;
use crate::oql::syntax::ast::{self, Kind, Literal};

/// Keeps the filters of a later stage from being mixed with those before, which may guard them.
pub(super) fn fenced(rows: LogicalPlanBuilder) -> Result<LogicalPlanBuilder> {
    let columns = rows.schema().columns();
    Ok(rows.project(columns.into_iter().map(|column| checked(ident(&column.name)).alias(column.name)))?)
}

/// The position of the column that a key of `GROUP BY` or `ORDER BY` names by its number or heading.
pub(super) fn position(key: &ast::Expr, headings: &[String]) -> Result<Option<usize>> {
    match &*key.kind {
        Kind::Literal(Literal::Int(number)) if (1..=headings.len()).contains(&(*number as usize)) => {
            Ok(Some(*number as usize - 1))
        }
        Kind::Literal(Literal::Int(number)) => Err(key.place.problem(format!("there is no column {number}")).into()),
        Kind::Literal(Literal::Text(name)) => match headings.iter().position(|heading| heading == name) {
            None => Err(key.place.problem(format!("there is no column {key}")).into()),
            found => Ok(found),
        },
        _ => Ok(headings.iter().position(|heading| *heading == key.to_string())),
    }
}

impl<'a> Scope<'a> {
    /// Groups the rows, if the query has keys or aggregates.
    pub fn group(&mut self, query: &'a ast::Query) -> Result<()> {
        let (select, context) = (&query.select, self.context);
        let headings: Vec<_> = select.items.iter().map(ast::Item::heading).collect();
        let (mut known, mut keys, mut aggregates) = (Vec::<(&ast::Expr, Typed)>::new(), Vec::new(), Vec::new());
        for key in &select.group_by {
            let key = position(key, &headings)?.map_or(key, |position| &select.items[position].expr);
            let (value, name) = (self.column(key)?, context.fresh_name());
            known.push((key, value.in_column(&name)));
            keys.push(value.stored().alias(name));
        }
        for part in query.expressions_after_grouping().flat_map(ast::Expr::parts) {
            let Kind::Call(call) = &*part.kind else { continue };
            let Some(function) = context.aggregate_named(&call.name) else { continue };
            if known.iter().all(|(other, _)| *other != part) && self.count_of_list(call)?.is_none() {
                let name = context.fresh_name();
                let (aggregate, result) = self.aggregate(function, call, &name, part.place)?;
                known.push((part, result));
                aggregates.push(aggregate.alias(name));
            }
        }
        if !known.is_empty() {
            self.input = fenced(self.rows()?.aggregate(keys, aggregates)?)?;
            (self.guards, self.grouped) = (Vec::new(), Some(known));
        }
        Ok(())
    }

    /// Lets `HAVING` use the names that the select list gives.
    pub fn name_results(&mut self, query: &'a ast::Query) -> Result<()> {
        let parts = query.select.having.iter().flat_map(ast::Expr::parts);
        for part in parts.filter(|part| matches!(*part.kind, Kind::Name(_))) {
            if let Some(item) = query.select.items.iter().find(|item| item.name == Some(part.to_string())) {
                let value = self.lower(&item.expr)?;
                self.grouped.iter_mut().for_each(|known| known.push((part, value.clone())));
            }
        }
        Ok(())
    }
}
