//! Keeps the order of a result whose columns are computed after the sort. A page of a table and the rows of one call
//! have an order too.
//!
//! DataFusion deals the sorted batches out to several threads for that, and gathers them as they come.

use std::sync::Arc;

use datafusion::common::Result;
use datafusion::common::config::ConfigOptions;
use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::datasource::sink::DataSinkExec;
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_plan::coalesce_partitions::CoalescePartitionsExec;
use datafusion::physical_plan::limit::{GlobalLimitExec, LocalLimitExec};
use datafusion::physical_plan::placeholder_row::PlaceholderRowExec;
use datafusion::physical_plan::projection::ProjectionExec;
use datafusion::physical_plan::repartition::RepartitionExec;
use datafusion::physical_plan::sorts::sort::SortExec;
use datafusion::physical_plan::sorts::sort_preserving_merge::SortPreservingMergeExec;
use datafusion::physical_plan::unnest::UnnestExec;
use datafusion::physical_plan::{ExecutionPlan, ExecutionPlanProperties, Partitioning};

use crate::sql::scan::HeapScanExec;

#[derive(Debug)]
pub(in crate::sql) struct KeepOrder;

impl PhysicalOptimizerRule for KeepOrder {
    fn name(&self) -> &str {
        "keep_order"
    }

    fn optimize(&self, plan: Arc<dyn ExecutionPlan>, _: &ConfigOptions) -> Result<Arc<dyn ExecutionPlan>> {
        if !ends_with_sort(&plan) {
            return Ok(plan);
        }
        let keep_on_one_thread = |node: Arc<dyn ExecutionPlan>| {
            Ok(match dealt_out(&node) {
                Some(input) if passes_rows_on(input) => Transformed::yes(input.clone()),
                Some(sort) => Transformed::new(sort.clone(), true, TreeNodeRecursion::Stop),
                None if passes_rows_on(&node) => Transformed::no(node),
                None => Transformed::new(node, false, TreeNodeRecursion::Stop),
            })
        };
        Ok(plan.transform_down(keep_on_one_thread)?.data)
    }

    fn schema_check(&self) -> bool {
        true
    }
}

/// The one partition that the node deals out.
fn dealt_out(node: &Arc<dyn ExecutionPlan>) -> Option<&Arc<dyn ExecutionPlan>> {
    let dealer = node.downcast_ref::<RepartitionExec>()?;
    let is_in_turns = matches!(dealer.partitioning(), Partitioning::RoundRobinBatch(_));
    Some(dealer.input()).filter(|input| is_in_turns && input.output_partitioning().partition_count() == 1)
}

fn passes_rows_on(node: &Arc<dyn ExecutionPlan>) -> bool {
    node.is::<ProjectionExec>()
        || node.is::<CoalescePartitionsExec>()
        || node.is::<GlobalLimitExec>()
        || node.is::<LocalLimitExec>()
        || node.is::<DataSinkExec>()
        || node.is::<UnnestExec>()
}

fn ends_with_sort(node: &Arc<dyn ExecutionPlan>) -> bool {
    node.is::<SortExec>()
        || node.is::<SortPreservingMergeExec>()
        || node.is::<PlaceholderRowExec>()
        || node.downcast_ref::<HeapScanExec>().is_some_and(HeapScanExec::is_page)
        || (passes_rows_on(node) || dealt_out(node).is_some()) && ends_with_sort(node.children()[0])
}
