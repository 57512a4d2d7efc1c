//! Warns of `sum(retained_size)`, which counts an object once for each of its dominators in the group.

use datafusion::common::Result;
use datafusion::common::config::ConfigOptions;
use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::logical_expr::{Expr, LogicalPlan};
use datafusion::optimizer::AnalyzerRule;

use super::functions::graph::{DOMINATED, DOMINATOR, RETAINED_SET_SIZE, RETAINED_SIZE};
use crate::monitor::Monitor;

#[derive(Debug)]
pub(super) struct WarnOfDoubleCounting(pub Monitor);

impl AnalyzerRule for WarnOfDoubleCounting {
    fn name(&self) -> &str {
        "warn_of_double_counting"
    }

    fn analyze(&self, plan: LogicalPlan, _: &ConfigOptions) -> Result<LogicalPlan> {
        plan.apply_with_subqueries(|node| {
            if let LogicalPlan::Aggregate(aggregate) = node
                && aggregate.aggr_expr.iter().any(sums_retained_sizes)
                && !node.exists(|below| Ok(picks_siblings(below)))?
            {
                self.0.warn_each_query(format!(
                    "sum(retained_size) counts an object twice if one row dominates another; \
                     {}(r) gives what the group retains",
                    RETAINED_SET_SIZE.name
                ));
            }
            Ok(TreeNodeRecursion::Continue)
        })?;
        Ok(plan)
    }
}

fn sums_retained_sizes(expr: &Expr) -> bool {
    contains(expr, |expr| match expr {
        Expr::AggregateFunction(call) if call.func.name() == "sum" => {
            call.params.args.iter().any(|argument| mentions(argument, RETAINED_SIZE.name))
        }
        _ => false,
    })
}

/// Objects with the same dominator retain nothing in common, so their sum is right.
fn picks_siblings(node: &LogicalPlan) -> bool {
    let name = if matches!(node, LogicalPlan::Projection(_)) { DOMINATED.name } else { DOMINATOR.name };
    node.expressions().iter().any(|expr| mentions(expr, name))
}

/// Whether it uses the column or the function of that name.
fn mentions(expr: &Expr, name: &str) -> bool {
    contains(expr, |expr| match expr {
        Expr::Column(column) => column.name == name,
        Expr::ScalarFunction(call) => call.name() == name,
        _ => false,
    })
}

fn contains(expr: &Expr, test: impl Fn(&Expr) -> bool) -> bool {
    expr.exists(|expr| Ok(test(expr))).unwrap_or(false)
}
