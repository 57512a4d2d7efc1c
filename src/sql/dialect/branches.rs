//! Makes each branch of a set operation a subquery, which has a scope of its own and which the resolver can retype.

use std::ops::ControlFlow;
use std::sync::LazyLock;

use datafusion::common::DataFusionError;
use datafusion::sql::sqlparser::ast::{
    Ident, Query, SelectItem, SetExpr, SetOperator, SetQuantifier, TableFactor, VisitorMut,
};
use datafusion::sql::sqlparser::dialect::GenericDialect;
use datafusion::sql::sqlparser::parser::Parser;

use crate::sql::probes::Scope;
use crate::sql::resolver::{Site, Sites};

static WRAPPER: LazyLock<SetExpr> = LazyLock::new(|| {
    let parser = Parser::new(&GenericDialect).try_with_sql("select * from (select 1) branch");
    *parser.and_then(|mut parser| parser.parse_query()).expect("the query is valid").body
});

pub(super) struct Branches<'a> {
    pub sites: &'a mut Sites,
    /// Numbers the chains and the branches.
    pub count: usize,
}

/// A run of one operator, such as `a union all b union all c`.
#[derive(Clone, Copy)]
struct Chain {
    number: usize,
    operator: (SetOperator, SetQuantifier),
}

impl VisitorMut for Branches<'_> {
    type Break = DataFusionError;

    fn pre_visit_query(&mut self, query: &mut Query) -> ControlFlow<DataFusionError> {
        if let SetExpr::SetOperation { op, set_quantifier, .. } = *query.body {
            self.count += 1;
            let chain = Chain { number: self.count, operator: (op, set_quantifier) };
            self.wrap_all(&mut query.body, chain, true);
        }
        ControlFlow::Continue(())
    }
}

impl Branches<'_> {
    fn wrap_all(&mut self, body: &mut SetExpr, chain: Chain, is_first: bool) {
        match body {
            SetExpr::SetOperation { op, set_quantifier, left, right } if (*op, *set_quantifier) == chain.operator => {
                self.wrap_all(left, chain, is_first);
                self.wrap_all(right, chain, false);
            }
            _ => self.wrap(body, chain, is_first),
        }
    }

    fn wrap(&mut self, body: &mut SetExpr, chain: Chain, is_first: bool) {
        use SetQuantifier::{AllByName, ByName, DistinctByName};
        let is_by_name = matches!(chain.operator.1, ByName | AllByName | DistinctByName);
        let mut branch = std::mem::replace(body, WRAPPER.clone());
        if !is_first && !is_by_name {
            name_columns(&mut branch);
        }
        self.count += 1;
        // The branch's columns get a name of their own, which sets its questions apart within any scope.
        let mark = self.sites.add(Scope(self.count), Site::Branch { operation: chain.number, is_by_name });
        if let SetExpr::Select(wrapper) = body
            && let TableFactor::Derived { subquery, alias: Some(alias), .. } = &mut wrapper.from[0].relation
        {
            *subquery.body = branch;
            alias.name = Ident::with_quote('"', mark);
        }
    }
}

/// A later branch may repeat a column, which a subquery cannot do under one name.
fn name_columns(branch: &mut SetExpr) {
    match branch {
        SetExpr::Select(select) => {
            for (position, column) in select.projection.iter_mut().enumerate() {
                if let SelectItem::UnnamedExpr(expr) = column {
                    let alias = Ident::with_quote('"', format!("column {}", position + 1));
                    *column = SelectItem::ExprWithAlias { expr: expr.clone(), alias };
                }
            }
        }
        SetExpr::SetOperation { left, .. } => name_columns(left),
        _ => {}
    }
}
