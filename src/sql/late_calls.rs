//! Under `order by … limit`, calls the functions of the select list only for the rows that are kept.
//!
//! Otherwise the path to each of millions of objects would be found, to show those of the ten largest.

use std::sync::Arc;

use datafusion::common::Result;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::logical_expr::{Expr, LogicalPlan, Projection, Sort};
use datafusion::optimizer::{ApplyOrder, OptimizerConfig, OptimizerRule};

use super::functions::Function;

#[derive(Debug)]
pub(super) struct LateCalls;

impl OptimizerRule for LateCalls {
    fn name(&self) -> &str {
        "late_calls"
    }

    fn apply_order(&self) -> Option<ApplyOrder> {
        Some(ApplyOrder::TopDown)
    }

    fn rewrite(&self, plan: LogicalPlan, _: &dyn OptimizerConfig) -> Result<Transformed<LogicalPlan>> {
        if let LogicalPlan::Sort(sort @ Sort { fetch: Some(_), .. }) = &plan
            && let LogicalPlan::Projection(projection) = &*sort.input
            && !projection.expr.iter().any(may_differ_when_repeated)
            && has_calls_beside_keys(sort, projection)
        {
            return sort_first(sort, projection).map(Transformed::yes);
        }
        Ok(Transformed::no(plan))
    }
}

/// One of our functions may be declared volatile only so that it is not folded.
fn may_differ_when_repeated(expr: &Expr) -> bool {
    let is_unfoldable = |part: &Expr| matches!(part, Expr::ScalarFunction(call) if Function::of(&call.func).is_some_and(|own| !own.is_foldable));
    expr.exists(|part| Ok(part.is_volatile_node() && !is_unfoldable(part))).unwrap_or(true)
}

fn has_calls_beside_keys(sort: &Sort, projection: &Projection) -> bool {
    let has = |expr: &Expr, test: fn(&Expr) -> bool| expr.exists(|part| Ok(test(part))).unwrap_or(false);
    let outputs = projection.schema.columns().into_iter().zip(&projection.expr);
    let (keys, others): (Vec<_>, Vec<_>) =
        outputs.partition(|(column, _)| sort.expr.iter().any(|key| key.expr.column_refs().contains(column)));
    // A subquery cannot be run as part of a sort key.
    !keys.iter().any(|(_, expr)| {
        has(expr, |part| matches!(part, Expr::ScalarSubquery(_) | Expr::InSubquery(_) | Expr::Exists(_)))
    }) && others.iter().any(|(_, expr)| has(expr, |part| matches!(part, Expr::ScalarFunction(_))))
}

fn sort_first(sort: &Sort, projection: &Projection) -> Result<LogicalPlan> {
    let inline = |part: Expr| match &part {
        Expr::Column(column) => {
            Ok(Transformed::yes(projection.expr[projection.schema.index_of_column(column)?].clone().unalias()))
        }
        _ => Ok(Transformed::no(part)),
    };
    let keys = sort.expr.iter().map(|key| Ok(key.with_expr(key.expr.clone().transform_up(inline)?.data)));
    let sorted = Sort { expr: keys.collect::<Result<_>>()?, input: projection.input.clone(), fetch: sort.fetch };
    let sorted = Arc::new(LogicalPlan::Sort(sorted));
    Projection::try_new_with_schema(projection.expr.clone(), sorted, projection.schema.clone())
        .map(LogicalPlan::Projection)
}
