//! Refuses statements that would take the planner very long, or overflow its stack.

use std::ops::ControlFlow;

use datafusion::common::{DataFusionError, plan_datafusion_err};
use datafusion::sql::sqlparser::ast::{AccessExpr, Expr, Query, Select, TableFactor, VisitorMut};
use foldhash::HashMap;

pub(in crate::sql) const MAX_DEPTH: usize = 128;
/// Each use of a common table expression is planned anew, so it counts with all its tables.
const MAX_TABLES: usize = 256;

#[derive(Default)]
pub(super) struct Size {
    depth: usize,
    tables: usize,
    /// For each query that is being visited, the count of tables before it, and its name if it has one.
    open_queries: Vec<(usize, Option<String>)>,
    /// The names of common table expressions, by the place of their query.
    definitions: HashMap<*const Query, String>,
    weights: HashMap<String, usize>,
}

impl Size {
    fn add_tables(&mut self, count: usize) -> ControlFlow<DataFusionError> {
        self.tables += count;
        if self.tables <= MAX_TABLES {
            return ControlFlow::Continue(());
        }
        ControlFlow::Break(plan_datafusion_err!(
            "the statement reads more than {MAX_TABLES} tables, counting each use of a WITH query"
        ))
    }
}

fn levels(expr: &Expr) -> usize {
    match expr {
        Expr::CompoundIdentifier(parts) => parts.len(),
        Expr::CompoundFieldAccess { access_chain, .. } => 1 + <[AccessExpr]>::len(access_chain),
        _ => 1,
    }
}

impl VisitorMut for Size {
    type Break = DataFusionError;

    fn pre_visit_expr(&mut self, expr: &mut Expr) -> ControlFlow<DataFusionError> {
        self.depth += levels(expr);
        if self.depth <= MAX_DEPTH {
            return ControlFlow::Continue(());
        }
        ControlFlow::Break(plan_datafusion_err!(
            "an expression is nested or chained more than {MAX_DEPTH} deep; for many alternatives, use IN"
        ))
    }

    fn post_visit_expr(&mut self, expr: &mut Expr) -> ControlFlow<DataFusionError> {
        self.depth -= levels(expr);
        ControlFlow::Continue(())
    }

    fn pre_visit_query(&mut self, query: &mut Query) -> ControlFlow<DataFusionError> {
        self.open_queries.push((self.tables, self.definitions.remove(&std::ptr::from_ref(query))));
        for cte in query.with.iter().flat_map(|with| &with.cte_tables) {
            self.definitions.insert(std::ptr::from_ref(&*cte.query), cte.alias.name.value.to_lowercase());
        }
        ControlFlow::Continue(())
    }

    fn post_visit_query(&mut self, _: &mut Query) -> ControlFlow<DataFusionError> {
        if let Some((before, Some(name))) = self.open_queries.pop() {
            let weight = self.weights.entry(name).or_default();
            *weight = (self.tables - before).max(*weight);
        }
        ControlFlow::Continue(())
    }

    fn pre_visit_select(&mut self, select: &mut Select) -> ControlFlow<DataFusionError> {
        self.add_tables(select.from.is_empty().into())
    }

    fn pre_visit_table_factor(&mut self, table: &mut TableFactor) -> ControlFlow<DataFusionError> {
        let name = match table {
            TableFactor::Table { name, .. } => name.0.last().and_then(|part| part.as_ident()),
            _ => None,
        };
        self.add_tables(
            name.and_then(|name| self.weights.get(&name.value.to_lowercase())).map_or(1, |&weight| weight.max(1)),
        )
    }
}
