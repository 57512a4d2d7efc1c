//! `INTERSECT ALL` and `EXCEPT ALL`, which DataFusion plans without counting how often a row occurs.

use std::sync::Arc;

use datafusion::common::{Column, NullEquality, Result};
use datafusion::functions_window::expr_fn::row_number;
use datafusion::logical_expr::{Expr, ExprFunctionExt, Join, JoinType, LogicalPlan, LogicalPlanBuilder, Projection};

use crate::sql::all_columns;

/// Numbers the copies of each row on both sides, so that the nth copy matches only the nth.
pub(super) fn with_counted_rows(mut join: Join) -> Result<LogicalPlan> {
    let is_set_operation = matches!(join.join_type, JoinType::LeftSemi | JoinType::LeftAnti)
        && join.null_equality == NullEquality::NullEqualsNull;
    if !is_set_operation || matches!(*join.left, LogicalPlan::Distinct(_)) {
        return Ok(LogicalPlan::Join(join));
    }
    let outputs = all_columns(&join.schema);
    let (left_keys, right_keys) = join.on.iter().cloned().unzip();
    let left = numbered(&mut join.left, left_keys, "__left_copy")?;
    let right = numbered(&mut join.right, right_keys, "__right_copy")?;
    join.on.push((left, right));
    Projection::try_new(outputs, Arc::new(LogicalPlan::Join(join).recompute_schema()?)).map(LogicalPlan::Projection)
}

fn numbered(side: &mut Arc<LogicalPlan>, keys: Vec<Expr>, name: &str) -> Result<Expr> {
    let number = row_number().partition_by(keys).build()?.alias(name);
    *side = Arc::new(LogicalPlanBuilder::from(side.clone()).window([number])?.build()?);
    Ok(Expr::Column(Column::new_unqualified(name)))
}
