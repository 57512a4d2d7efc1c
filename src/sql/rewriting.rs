//! Changes the expressions of a plan, and leaves the names of its columns as they are.

use datafusion::common::config::ConfigOptions;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::common::{DFSchema, Result};
use datafusion::logical_expr::expr_rewriter::NamePreserver;
use datafusion::logical_expr::{Expr, LogicalPlan};
use datafusion::optimizer::AnalyzerRule;

use super::functions::Function;

/// An expression for each column, to project them all.
pub(crate) fn all_columns(schema: &DFSchema) -> Vec<Expr> {
    schema.columns().into_iter().map(Expr::Column).collect()
}

/// Applies `rewrite` to each part of the expressions of one node, from the leaves up.
pub(super) fn rewrite_expressions(node: LogicalPlan, rewrite: impl Fn(Expr) -> Result<Expr>) -> Result<LogicalPlan> {
    let names = NamePreserver::new(&node);
    let named = |expr: Expr| {
        let name = names.save(&expr);
        Ok(expr.transform_up(|part| rewrite(part).map(Transformed::yes))?.update_data(|expr| name.restore(expr)))
    };
    let each = |expr: Expr| if matches!(expr, Expr::GroupingSet(_)) { expr.map_children(named) } else { named(expr) };
    Ok(node.map_expressions(each)?.data)
}

/// A conversion does not show in a column's heading. But the optimizer tells expressions apart by their headings, so
/// it must see each conversion under a name of its own.
#[derive(Debug)]
pub(super) struct RevealConversions;

impl AnalyzerRule for RevealConversions {
    fn name(&self) -> &str {
        "reveal_conversions"
    }

    fn analyze(&self, plan: LogicalPlan, _: &ConfigOptions) -> Result<LogicalPlan> {
        let reveal = |node| rewrite_expressions(node, |expr| Ok(Function::revealed(expr))).map(Transformed::yes);
        Ok(plan.transform_up_with_subqueries(reveal)?.data)
    }
}
