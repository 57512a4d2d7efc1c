//! Finds a step that has no type yet, and runs its input to learn the type.

use std::collections::BTreeSet;

use datafusion::arrow::array::AsArray;
use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::common::{Result, plan_datafusion_err};
use datafusion::execution::SessionState;
use datafusion::logical_expr::{Expr, ExprSchemable, LogicalPlan, lit};
use datafusion::prelude::DataFrame;

use crate::sql::Snapshots;
use crate::sql::functions::{FIELD_TYPE, STEP};
use crate::sql::reference::REFERENCE;
use crate::sql::types::SqlType;

pub(super) struct UntypedStep {
    pub heading: String,
    pub object: Expr,
    pub name: String,
    /// Has at least the rows that the step is taken from.
    input: Option<LogicalPlan>,
}

/// Looks from the leaves up, so that a step's input has its types. `outer` is what a subquery can see.
pub(super) fn first_untyped(
    plan: &LogicalPlan,
    outer: &[&LogicalPlan],
    is_probed: &dyn Fn(&str) -> bool,
) -> Result<Option<UntypedStep>> {
    for input in plan.inputs() {
        if let Some(step) = first_untyped(input, outer, is_probed)? {
            return Ok(Some(step));
        }
    }
    let visible: Vec<&LogicalPlan> = plan.inputs().into_iter().chain(outer.iter().copied()).collect();
    let mut found = None;
    let mut stop_at = |step: Option<UntypedStep>| {
        found = found.take().or(step);
        Ok(if found.is_some() { TreeNodeRecursion::Stop } else { TreeNodeRecursion::Continue })
    };
    plan.apply_subqueries(|subquery| stop_at(first_untyped(subquery, &visible, is_probed)?))?;
    plan.apply_expressions(|expr| {
        expr.apply(|expr| stop_at(untyped(expr, &visible).filter(|step| !is_probed(&step.heading))))
    })?;
    Ok(found)
}

fn untyped(expr: &Expr, visible: &[&LogicalPlan]) -> Option<UntypedStep> {
    let Expr::ScalarFunction(call) = expr else { return None };
    let [object, name] = &call.args[..] else { return None };
    (call.name() == STEP.name).then_some(())?;
    let to_column = |expr| match expr {
        Expr::OuterReferenceColumn(_, column) => Ok(Transformed::yes(Expr::Column(column))),
        other => Ok(Transformed::no(other)),
    };
    let object = object.clone().transform(to_column).ok()?.data;
    let input = visible.iter().find(|input| has_columns(input, &object));
    // A step that follows an untyped one waits for it.
    if input.is_some_and(|input| object.get_type(input.schema()).is_ok_and(|of| of != REFERENCE)) {
        return None;
    }
    Some(UntypedStep {
        heading: expr.schema_name().to_string(),
        name: name.as_literal()?.to_string(),
        input: input.map(|input| narrow(input, &object).clone()),
        object,
    })
}

fn has_columns(plan: &LogicalPlan, expr: &Expr) -> bool {
    expr.column_refs().iter().all(|column| plan.schema().has_column(column))
}

/// Goes down past joins, which may be cross products until their filter is applied, and past
/// filters that only make sense within an outer query.
fn narrow<'a>(plan: &'a LogicalPlan, object: &Expr) -> &'a LogicalPlan {
    let is_passable = match plan {
        LogicalPlan::Join(join) => join.on.is_empty() && join.filter.is_none() || !plan.all_out_ref_exprs().is_empty(),
        LogicalPlan::Filter(_) => !plan.all_out_ref_exprs().is_empty(),
        _ => false,
    };
    plan.inputs()
        .into_iter()
        .find(|input| is_passable && has_columns(input, object))
        .map_or(plan, |input| narrow(input, object))
}

impl UntypedStep {
    pub async fn reached_types(&self, snapshots: &Snapshots, state: &SessionState) -> Result<BTreeSet<SqlType>> {
        let input = self.input.clone().ok_or_else(|| plan_datafusion_err!("{} has no one input", self.heading))?;
        let type_of_field = FIELD_TYPE.call(snapshots, vec![self.object.clone(), lit(&self.name)]).alias("type");
        let batches = DataFrame::new(state.clone(), input).select([type_of_field])?.distinct()?.collect().await?;
        let names = batches.iter().filter_map(|batch| batch.column(0).as_string_view_opt()).flatten().flatten();
        Ok(names.filter_map(|name| name.parse().ok()).collect())
    }
}
