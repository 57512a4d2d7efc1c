//! The step between a plan and its execution, which waits for the parts of the index that the plan declares.
//!
//! Several snapshots do not fit in memory at once, so there each scan and function prepares a snapshot when it comes
//! to it. So does a function that is called to fold a constant, or on a cluster.

use std::sync::Arc;

use async_trait::async_trait;
use datafusion::catalog::Session;
use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::common::{DataFusionError, Result};
use datafusion::datasource::source_as_provider;
use datafusion::execution::context::QueryPlanner;
use datafusion::logical_expr::{Expr, Join, JoinType, LogicalPlan};
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_planner::{DefaultPhysicalPlanner, PhysicalPlanner};
use tokio::runtime::{Handle, RuntimeFlavor};

use super::functions::Function;
use super::functions::graph::Aggregate;
use super::scan::HeapTable;
use super::{Snapshots, top_retainers};
use crate::monitor::Monitor;
use crate::snapshot::{Part, Snapshot};

/// Every plan passes through here, a probe's too.
#[derive(Debug)]
pub(super) struct PreparingPlanner;

#[async_trait]
impl QueryPlanner for PreparingPlanner {
    async fn create_physical_plan(&self, plan: &LogicalPlan, state: &dyn Session) -> Result<Arc<dyn ExecutionPlan>> {
        let planner = DefaultPhysicalPlanner::default();
        if matches!(plan, LogicalPlan::Explain(_)) {
            return planner.create_physical_plan(plan, state).await;
        }
        // The rule comes first, since a scan that it turns into lookups needs less.
        let of_rule = top_retainers::needs(plan, state)?;
        let rewritten = match of_rule.0.is_empty() {
            true => None,
            false => Some(of_rule.prepare().await.and_then(|()| top_retainers::rewrite(plan.clone(), state))?),
        };
        let plan = rewritten.as_ref().unwrap_or(plan);
        let mut needs = Needs::default();
        needs.gather(plan, state)?;
        needs.prepare().await?;
        planner.create_physical_plan(plan, state).await
    }
}

/// The parts that a plan uses of each snapshot.
#[derive(Default)]
pub(super) struct Needs(Vec<(Arc<Snapshot>, Vec<Part>)>);

impl Needs {
    /// Returns whether the node may have rows. A call that is sure to get none needs nothing, so a question about a
    /// class without instances builds no graph.
    fn gather(&mut self, node: &LogicalPlan, state: &dyn Session) -> Result<bool> {
        let inputs = node.inputs().into_iter().map(|input| self.gather(input, state)).collect::<Result<Vec<_>>>()?;
        node.apply_subqueries(|subquery| self.gather(subquery, state).map(|_| TreeNodeRecursion::Continue))?;
        let gets_rows = match node {
            LogicalPlan::TableScan(scan) => match source_as_provider(&scan.source)?.downcast_ref::<HeapTable>() {
                Some(table) if table.is_surely_empty(state, &scan.filters) => false,
                Some(table) => {
                    self.add(table.snapshots(), table.parts(scan.projection.as_deref(), &scan.filters));
                    true
                }
                None => true,
            },
            _ => inputs.is_empty() || inputs.contains(&true),
        };
        if gets_rows {
            node.apply_expressions(|expr| expr.apply(|part| Ok(self.add_call(part))))?;
        }
        Ok(match node {
            LogicalPlan::Aggregate(aggregate) => gets_rows || aggregate.group_expr.is_empty(),
            LogicalPlan::Join(Join { join_type: JoinType::Inner | JoinType::LeftSemi, .. }) => !inputs.contains(&false),
            LogicalPlan::Join(Join { join_type: JoinType::Left | JoinType::LeftAnti, .. }) => inputs[0],
            _ => gets_rows,
        })
    }

    fn add_call(&mut self, expr: &Expr) -> TreeNodeRecursion {
        if let Some((snapshots, parts)) = Function::parts_of(expr).or_else(|| Aggregate::parts_of(expr)) {
            self.add(snapshots, parts);
        }
        TreeNodeRecursion::Continue
    }

    pub fn add(&mut self, snapshots: &Snapshots, parts: Vec<Part>) {
        if parts.is_empty() || snapshots.spans_all() {
            return;
        }
        match self.0.iter_mut().find(|(known, _)| Arc::ptr_eq(known, snapshots.main())) {
            Some((_, known)) => known.extend(parts),
            None => self.0.push((snapshots.main().clone(), parts)),
        }
    }

    async fn prepare(self) -> Result<()> {
        for (snapshot, parts) in self.0 {
            if snapshot.missing(&parts).next().is_none() {
                // The query still has to hear their caveats.
                snapshot.prepare(&parts)?;
                continue;
            }
            let monitor = snapshot.heap().monitor().clone();
            in_background(&monitor, move |step| Ok(snapshot.for_query(step).prepare(&parts)?)).await?;
        }
        Ok(())
    }
}

/// For code that cannot await. It seldom has to wait.
pub(super) fn prepare_in_place(snapshot: &Snapshot, parts: &[Part]) -> Result<()> {
    match snapshot.missing(parts).next() {
        Some(_) => off_workers(|| snapshot.prepare(parts))?,
        None => snapshot.prepare(parts)?,
    }
    Ok(())
}

/// Runs `work` on a thread that may block. Its monitor is cancelled with the query, or when this future is dropped.
pub(super) async fn in_background<T: Send + 'static>(
    monitor: &Monitor,
    work: impl FnOnce(Monitor) -> Result<T> + Send + 'static,
) -> Result<T> {
    struct CancelOnDrop(Monitor);

    impl Drop for CancelOnDrop {
        fn drop(&mut self) {
            self.0.cancel();
        }
    }

    let step = monitor.step();
    let _guard = CancelOnDrop(step.clone());
    let outcome = tokio::task::spawn_blocking(move || work(step)).await;
    outcome.map_err(|error| DataFusionError::ExecutionJoin(Box::new(error)))?
}

/// For code that must block and cannot await: Tokio first hands this thread's other tasks to another.
pub(crate) fn off_workers<T>(work: impl FnOnce() -> T) -> T {
    match Handle::try_current().map(|runtime| runtime.runtime_flavor()) {
        Ok(RuntimeFlavor::MultiThread) => tokio::task::block_in_place(work),
        _ => work(),
    }
}
