//! Rewrites the plans for which DataFusion gives other rows than standard SQL, or none.

mod multisets;
mod order;
mod subqueries;

use datafusion::common::Result;
use datafusion::common::config::ConfigOptions;
use datafusion::common::tree_node::Transformed;
use datafusion::logical_expr::LogicalPlan;
use datafusion::optimizer::AnalyzerRule;
pub(super) use order::KeepOrder;

#[derive(Debug)]
pub(super) struct Corrections;

impl AnalyzerRule for Corrections {
    fn name(&self) -> &str {
        "standard_sql"
    }

    fn analyze(&self, plan: LogicalPlan, _: &ConfigOptions) -> Result<LogicalPlan> {
        let mut aliases = subqueries::Aliases::default();
        let correct = |node| {
            Ok(Transformed::yes(match node {
                LogicalPlan::Filter(filter) => subqueries::with_three_valued_in(filter, &mut aliases)?,
                LogicalPlan::Aggregate(aggregate) => subqueries::with_correlated_columns(aggregate)?,
                LogicalPlan::Join(join) => multisets::with_counted_rows(join)?,
                other => other,
            }))
        };
        Ok(plan.transform_up_with_subqueries(correct)?.data)
    }
}
