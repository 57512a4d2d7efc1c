//! Makes `GROUP BY`, `DISTINCT` and `ORDER BY` go by the keys of values.

use std::sync::Arc;

use datafusion::common::config::ConfigOptions;
use datafusion::common::tree_node::Transformed;
use datafusion::common::{Column, Result};
use datafusion::functions_aggregate::expr_fn::{first_value, min};
use datafusion::logical_expr::utils::grouping_set_to_exprlist;
use datafusion::logical_expr::{
    Aggregate, Distinct, Expr, Filter, GroupingSet, LogicalPlan, Projection, Sort, ident, when,
};
use datafusion::optimizer::AnalyzerRule;

use super::{on_values, type_of};
use crate::sql::Snapshots;
use crate::sql::all_columns;
use crate::sql::functions::Function;
use crate::sql::functions::values::{KEY, PACKED, UNPACKED};
use crate::sql::reference::{has_values, is_value};

#[derive(Debug)]
pub(in crate::sql) struct ByValue(pub Snapshots);

impl AnalyzerRule for ByValue {
    fn name(&self) -> &str {
        "group_and_sort_by_value"
    }

    fn analyze(&self, plan: LogicalPlan, _: &ConfigOptions) -> Result<LogicalPlan> {
        Ok(plan.transform_up_with_subqueries(|node| self.rewrite(node).map(Transformed::yes))?.data)
    }
}

fn any_has_values<'a>(exprs: impl IntoIterator<Item = &'a Expr>, input: &LogicalPlan) -> bool {
    exprs.into_iter().any(|expr| has_values(&type_of(expr, input.schema())))
}

impl ByValue {
    fn key(&self, expr: &Expr, input: &LogicalPlan) -> Expr {
        Function::revealed(on_values(&KEY, expr.clone(), input.schema(), &self.0))
    }

    fn rewrite(&self, plan: LogicalPlan) -> Result<LogicalPlan> {
        match plan {
            LogicalPlan::Aggregate(aggregate) => self.aggregate(aggregate),
            LogicalPlan::Distinct(Distinct::All(input)) if any_has_values(&all_columns(input.schema()), &input) => {
                self.distinct(input)
            }
            // The recursion itself ends when it meets no new object.
            LogicalPlan::RecursiveQuery(ref query)
                if query.is_distinct && any_has_values(&all_columns(plan.schema()), &plan) =>
            {
                self.distinct(Arc::new(plan))
            }
            LogicalPlan::Distinct(Distinct::On(mut distinct)) => {
                let sorted = distinct.sort_expr.iter_mut().flatten().map(|sort| &mut sort.expr);
                distinct.on_expr.iter_mut().chain(sorted).for_each(|expr| *expr = self.key(expr, &distinct.input));
                Ok(LogicalPlan::Distinct(Distinct::On(distinct)))
            }
            LogicalPlan::Sort(sort) if any_has_values(sort.expr.iter().map(|key| &key.expr), &sort.input) => {
                self.sort(sort)
            }
            other => Ok(other),
        }
    }

    fn distinct(&self, input: Arc<LogicalPlan>) -> Result<LogicalPlan> {
        self.aggregate(Aggregate::try_new(input.clone(), all_columns(input.schema()), Vec::new())?)
    }

    /// Groups by keys, and gives one member of each group in the value's place.
    fn aggregate(&self, aggregate: Aggregate) -> Result<LogicalPlan> {
        let (input, grouped) = (&aggregate.input, grouping_set_to_exprlist(&aggregate.group_expr)?);
        if !any_has_values(grouped.iter().copied(), input) {
            return Ok(LogicalPlan::Aggregate(aggregate));
        }
        let keys = |exprs: &Vec<Expr>| exprs.iter().map(|expr| self.key(expr, input)).collect::<Vec<_>>();
        let (by_key, has_subtotals) = match &aggregate.group_expr[..] {
            [Expr::GroupingSet(sets)] => {
                let sets = match sets {
                    GroupingSet::Rollup(exprs) => GroupingSet::Rollup(keys(exprs)),
                    GroupingSet::Cube(exprs) => GroupingSet::Cube(keys(exprs)),
                    GroupingSet::GroupingSets(sets) => GroupingSet::GroupingSets(sets.iter().map(keys).collect()),
                };
                (vec![Expr::GroupingSet(sets)], true)
            }
            _ => (keys(&aggregate.group_expr), false),
        };
        let mut measures = aggregate.aggr_expr.clone();
        let mut members = Vec::new();
        for (position, expr) in grouped.into_iter().enumerate() {
            let (name, of) = (format!("__member{position}"), type_of(expr, input.schema()));
            let member = Expr::Column(Column::new_unqualified(&name));
            if is_value(&of) {
                measures.push(min(PACKED.call(&self.0, vec![expr.clone()])).alias(name));
                members.push((position, UNPACKED.call(&self.0, vec![member])));
            } else if has_values(&of) {
                measures.push(first_value(expr.clone(), Vec::new()).alias(name));
                members.push((position, member));
            }
        }
        let groups = LogicalPlan::Aggregate(Aggregate::try_new(input.clone(), by_key, measures)?);
        let mut outputs = all_columns(groups.schema());
        outputs.truncate(aggregate.schema.fields().len());
        for (position, member) in members {
            // A subtotal has members, but no key.
            let member =
                if has_subtotals { when(outputs[position].clone().is_not_null(), member).end()? } else { member };
            let (qualifier, field) = aggregate.schema.qualified_field(position);
            outputs[position] = member.alias_qualified(qualifier.cloned(), field.name());
        }
        Projection::try_new(outputs, Arc::new(groups)).map(LogicalPlan::Projection)
    }

    /// The keys become columns, since a sort evaluates its expressions again at each merge.
    fn sort(&self, mut sort: Sort) -> Result<LogicalPlan> {
        let outputs = all_columns(sort.input.schema());
        for (number, by) in sort.expr.iter_mut().enumerate() {
            let (key, name) = (self.key(&by.expr, &sort.input), format!("__key{number}"));
            if key != by.expr {
                let grouped = with_group_key(&sort.input, &by.expr, &name).transpose()?;
                sort.input =
                    grouped.map_or_else(|| project(all_columns(sort.input.schema()), key, &name, &sort.input), Ok)?;
                by.expr = ident(name);
            }
        }
        Projection::try_new(outputs, Arc::new(LogicalPlan::Sort(sort))).map(LogicalPlan::Projection)
    }
}

fn project(mut exprs: Vec<Expr>, added: Expr, name: &str, input: &Arc<LogicalPlan>) -> Result<Arc<LogicalPlan>> {
    exprs.push(added.alias(name));
    Ok(Arc::new(LogicalPlan::Projection(Projection::try_new(exprs, input.clone())?)))
}

/// The plan with one more column, if the value has been grouped by: the key of its group. Reading the values again,
/// in no order, would take longer than the grouping did.
fn with_group_key(plan: &LogicalPlan, value: &Expr, name: &str) -> Option<Result<Arc<LogicalPlan>>> {
    match plan {
        LogicalPlan::Filter(filter) => Some(
            with_group_key(&filter.input, value, name)?
                .map(|input| Arc::new(LogicalPlan::Filter(Filter::new(filter.predicate.clone(), input)))),
        ),
        LogicalPlan::Projection(Projection { expr, input, schema, .. }) => {
            let position = schema.maybe_index_of_column(value.try_as_col()?)?;
            let source = expr[position].clone().unalias();
            if UNPACKED.arguments_in(&source).is_some() {
                let key = Expr::Column(input.schema().qualified_field(position).into());
                return Some(project(expr.clone(), key, name, input));
            }
            Some(
                with_group_key(input, &source, name)?
                    .and_then(|input| project(expr.clone(), ident(name), name, &input)),
            )
        }
        _ => None,
    }
}
