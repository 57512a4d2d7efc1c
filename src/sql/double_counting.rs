//! Warns of `sum(retained_size)`, which counts an object once for each of its dominators in the group.

use datafusion::common::Result;
use datafusion::common::config::ConfigOptions;
use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::logical_expr::{Expr, LogicalPlan};
use datafusion::optimizer::AnalyzerRule;

use super::Meaning;
use super::functions::graph::RETAINED_SET_SIZE;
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
                && aggregate.aggr_expr.iter().any(|expr| sums_retained_sizes(expr, node))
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

fn sums_retained_sizes(expr: &Expr, node: &LogicalPlan) -> bool {
    contains(expr, |expr| match expr {
        Expr::AggregateFunction(call) if call.func.name() == "sum" => {
            call.params.args.iter().any(|argument| mentions(argument, Meaning::RetainedSize, node))
        }
        _ => false,
    })
}

/// Objects with the same dominator retain nothing in common, so their sum is right.
fn picks_siblings(node: &LogicalPlan) -> bool {
    let meaning = if matches!(node, LogicalPlan::Projection(_)) { Meaning::Dominated } else { Meaning::Dominator };
    node.expressions().iter().any(|expr| mentions(expr, meaning, node))
}

/// Whether an expression of the node uses a column or function with that meaning.
fn mentions(expr: &Expr, meaning: Meaning, node: &LogicalPlan) -> bool {
    contains(expr, |part| Meaning::of(part, &node.inputs()) == Some(meaning))
}

fn contains(expr: &Expr, test: impl Fn(&Expr) -> bool) -> bool {
    expr.exists(|expr| Ok(test(expr))).unwrap_or(false)
}
