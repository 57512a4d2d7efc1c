//! Lets a scan look up the few objects that a join or a filter above it can use.
//!
//! DataFusion's dynamic filters would do so only for a hash join whose small side happens to be the one that it builds
//! from, for up to 150 keys, and never in a recursive query. Here the small side is read first, whatever the join is
//! like. The join and the filter stay as they are, so a lookup only leaves out rows that they would drop.

mod exec;
mod lineage;
mod read_ahead;
mod uses;

use std::sync::Arc;

use datafusion::common::Result;
use datafusion::common::config::ConfigOptions;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_plan::ExecutionPlan;

use self::exec::LookupExec;
use self::read_ahead::ReadAheadExec;
use self::uses::{Origin, Use};

type Plan = Arc<dyn ExecutionPlan>;

/// It runs last. A plan for a cluster has none of our scans in it, and so stays as it is.
#[derive(Debug)]
pub(super) struct Lookups;

impl PhysicalOptimizerRule for Lookups {
    fn name(&self) -> &str {
        "lookups"
    }

    fn optimize(&self, plan: Plan, _: &ConfigOptions) -> Result<Plan> {
        let wrap = |node: Plan| {
            let uses = Use::all(&node);
            if uses.is_empty() {
                return Ok(Transformed::no(node));
            }
            let gives_keys = |child: &Plan| {
                uses.iter().any(|one| matches!(one.origin, Origin::Side { side, .. } if Arc::ptr_eq(side, child)))
            };
            let read_ahead = |child: Plan| match gives_keys(&child) {
                true => Ok(Transformed::yes(Arc::new(ReadAheadExec::new(child)) as Plan)),
                false => Ok(Transformed::no(child)),
            };
            let input = node.clone().map_children(read_ahead)?.data;
            Ok(Transformed::yes(Arc::new(LookupExec::new(input)) as Plan))
        };
        Ok(plan.transform_up(wrap)?.data)
    }

    fn schema_check(&self) -> bool {
        true
    }
}
