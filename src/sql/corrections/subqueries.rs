//! `IN`, `ANY` and `ALL` over a subquery, and correlated aggregates.

use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::common::{Column, DFSchema, ExprSchema, Result, ScalarValue, plan_err};
use datafusion::logical_expr::expr::InSubquery;
use datafusion::logical_expr::utils::{conjunction, split_conjunction_owned};
use datafusion::logical_expr::{
    Aggregate, BinaryExpr, Expr, Filter, LogicalPlan, LogicalPlanBuilder, Operator, Subquery, binary_expr, exists, lit,
};

use crate::sql::all_columns;

/// A subquery is planned three times, so each level of nesting triples the plan.
const MAX_COPIED_NODES: usize = 3000;

/// Counts the names given to the items of subqueries.
#[derive(Default)]
pub(super) struct Aliases(usize);

impl Aliases {
    /// DataFusion mixes up an inner and an outer column when both tables have the same name.
    fn rename(&mut self, subquery: &Subquery) -> Result<LogicalPlan> {
        self.0 += 1;
        let item = Expr::Column(subquery.subquery.schema().qualified_field(0).into());
        LogicalPlanBuilder::from(subquery.subquery.clone()).project([item.alias(format!("__item{}", self.0))])?.build()
    }
}

/// DataFusion's `IN` is false where SQL's is NULL. That shows under `NOT`, and anywhere else but in `AND` and `OR`.
pub(super) fn with_three_valued_in(filter: Filter, aliases: &mut Aliases) -> Result<LogicalPlan> {
    let predicate = where_null_is_false(filter.predicate, filter.input.schema(), aliases)?;
    Ok(LogicalPlan::Filter(Filter::new(predicate, filter.input)))
}

fn where_null_is_false(condition: Expr, schema: &DFSchema, aliases: &mut Aliases) -> Result<Expr> {
    match condition {
        Expr::BinaryExpr(BinaryExpr { left, op: op @ (Operator::And | Operator::Or), right }) => {
            let left = where_null_is_false(*left, schema, aliases)?;
            Ok(binary_expr(left, op, where_null_is_false(*right, schema, aliases)?))
        }
        Expr::InSubquery(InSubquery { negated: false, .. }) => Ok(condition),
        other => {
            let exact = |part| match part {
                Expr::InSubquery(test) => three_valued(test, schema, aliases).map(Transformed::yes),
                Expr::SetComparison(mut test) => {
                    test.subquery.subquery = Arc::new(aliases.rename(&test.subquery)?);
                    Ok(Transformed::yes(Expr::SetComparison(test)))
                }
                other => Ok(Transformed::no(other)),
            };
            Ok(other.transform_up(exact)?.data)
        }
    }
}

/// True if an item matches; else NULL if either side has a NULL and there is any item; else false.
fn three_valued(test: InSubquery, schema: &DFSchema, aliases: &mut Aliases) -> Result<Expr> {
    let items = aliases.rename(&test.subquery)?;
    let mut nodes = 0;
    items.apply_with_subqueries(|_| {
        nodes += 1;
        if nodes > MAX_COPIED_NODES {
            plan_err!("NOT IN is nested too deeply")
        } else {
            Ok(TreeNodeRecursion::Continue)
        }
    })?;
    let item = Expr::Column(items.schema().qualified_field(0).into());
    let any = |condition: Expr| -> Result<Expr> {
        let found = LogicalPlanBuilder::from(items.clone()).filter(condition)?;
        // Without a limit, each row would be paired with every item.
        let found = if found.plan().all_out_ref_exprs().is_empty() { found.limit(0, Some(1))? } else { found };
        Ok(exists(Arc::new(found.build()?)))
    };
    let as_outer = |part| match part {
        Expr::Column(column) => {
            Ok(Transformed::yes(Expr::OuterReferenceColumn(schema.field_from_column(&column)?.clone(), column)))
        }
        other => Ok(Transformed::no(other)),
    };
    let matches = any(item.clone().eq(test.expr.clone().transform_up(as_outer)?.data))?;
    let is_unknown = any(item.is_null())?.or(test.expr.is_null().and(any(lit(true))?));
    let is_in = matches.or(is_unknown.and(lit(ScalarValue::Boolean(None))));
    Ok(if test.negated { !is_in } else { is_in })
}

/// Below an aggregate, DataFusion can correlate only a bare column, and the key of a value is none. So the inner side
/// of such an equality becomes a column first.
pub(super) fn with_correlated_columns(mut aggregate: Aggregate) -> Result<LogicalPlan> {
    let LogicalPlan::Filter(filter) = &*aggregate.input else { return Ok(LogicalPlan::Aggregate(aggregate)) };
    let is_inner = |side: &Expr| side.any_column_refs() && !side.contains_outer() && side.try_as_col().is_none();
    let is_outer = |side: &Expr| side.contains_outer() && !side.any_column_refs();
    let (mut conditions, mut computed) = (split_conjunction_owned(filter.predicate.clone()), Vec::new());
    for condition in &mut conditions {
        let Expr::BinaryExpr(BinaryExpr { left, op: Operator::Eq, right }) = condition else { continue };
        let (inner, outer) = if is_outer(left) { (right, left) } else { (left, right) };
        if is_inner(inner) && is_outer(outer) {
            let name = format!("__correlated{}", computed.len());
            computed.push(std::mem::replace(&mut **inner, Expr::Column(Column::new_unqualified(&name))).alias(name));
        }
    }
    if let Some(predicate) = conjunction(conditions).filter(|_| !computed.is_empty()) {
        let columns = all_columns(filter.input.schema()).into_iter().chain(computed);
        let input = LogicalPlanBuilder::from(filter.input.clone()).project(columns)?.filter(predicate)?;
        aggregate.input = Arc::new(input.build()?);
    }
    Ok(LogicalPlan::Aggregate(aggregate))
}
