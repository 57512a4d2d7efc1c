//! The client: makes a session send its plans to a cluster.

use std::io;
use std::sync::Arc;

use async_trait::async_trait;
use ballista_core::config::{BALLISTA_CLIENT_GRPC_MAX_MESSAGE_SIZE, BALLISTA_SCHEDULER_MAX_PARTITIONS_PER_TASK};
use ballista_core::extension::SessionConfigExt;
use ballista_core::optimizer::with_ballista_optimizer_rules;
use ballista_core::planner::scans_only_information_schema;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::catalog;
use datafusion::common::cast::as_string_array;
use datafusion::common::tree_node::{Transformed, TreeNodeRecursion};
use datafusion::common::{Result, plan_datafusion_err, plan_err};
use datafusion::datasource::{provider_as_source, source_as_provider};
use datafusion::execution::context::QueryPlanner;
use datafusion::execution::{SendableRecordBatchStream, SessionStateBuilder, TaskContext};
use datafusion::logical_expr::{LogicalPlan, TableScan};
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::streaming::{PartitionStream, StreamingTableExec};
use datafusion::physical_planner::{DefaultPhysicalPlanner, PhysicalPlanner};
use datafusion::prelude::SessionConfig;
use datafusion_proto::bytes::physical_plan_to_bytes_with_extension_codec;
use futures::{TryStreamExt, stream};

use super::codec::{Codec, Role};
use super::job::Job;
use super::link::Link;
use super::order::{Order, QueryId};
use super::table::ShippedTable;
use super::task::TaskExec;
use super::{Fleet, MAX_MESSAGE_BYTES, SchedulerAddress, Secret};
use crate::diagnostic::{Diagnostic, Hint};
use crate::monitor::Monitor;
use crate::sql::Session;
use crate::sql::scan::HeapTable;

/// A shuffle has about as many partitions as there are snapshots, within these bounds. Each fetches a piece from each
/// snapshot, so more would cost a large fleet more than they gain.
const MIN_PARTITIONS: usize = 2;
const MAX_PARTITIONS: usize = 8;

pub(crate) async fn connect(
    session: &Session,
    address: SchedulerAddress,
    secret: Secret,
    mut fleet: Fleet,
) -> io::Result<()> {
    // An executor has another working directory.
    for path in fleet.paths() {
        *path = std::path::absolute(&*path)?;
        if path.to_str().is_none() {
            return Err(io::Error::other(format!("{}: on a cluster, a path must be UTF-8", path.display())));
        }
    }
    let scheduler = Link::open(address, secret).await?;
    scheduler.wait_for_executors().await?;
    let state = session.context().state();
    let config = state
        .config()
        .clone()
        .upgrade_for_ballista()
        .with_target_partitions(fleet.files.len().clamp(MIN_PARTITIONS, MAX_PARTITIONS))
        .set_usize(BALLISTA_SCHEDULER_MAX_PARTITIONS_PER_TASK, 1)
        .set_usize(BALLISTA_CLIENT_GRPC_MAX_MESSAGE_SIZE, MAX_MESSAGE_BYTES as usize)
        // Results have the same types as on one machine.
        .set_bool("datafusion.sql_parser.map_string_types_to_utf8view", true);
    let rules = with_ballista_optimizer_rules(state.optimizers());
    let planner = ClusterPlanner { scheduler, fleet };
    let state = SessionStateBuilder::new_from_existing(state).with_config(config).with_optimizer_rules(rules);
    *session.context().state_ref().write() = state.with_query_planner(Arc::new(planner)).build();
    Ok(())
}

#[derive(Debug)]
struct ClusterPlanner {
    scheduler: Link,
    fleet: Fleet,
}

#[async_trait]
impl QueryPlanner for ClusterPlanner {
    async fn create_physical_plan(
        &self,
        plan: &LogicalPlan,
        state: &dyn catalog::Session,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        refuse_unshippable(plan)?;
        let order = Order::new(&self.fleet)?;
        let shipped = with_shipped_tables(plan.clone(), &order)?;
        let physical = DefaultPhysicalPlanner::default().create_physical_plan(&shipped, state).await?;
        let has_no_work = matches!(plan, LogicalPlan::Explain(_) | LogicalPlan::EmptyRelation(_));
        if has_no_work || scans_only_information_schema(plan)? {
            return Ok(physical);
        }
        let codec = Codec::new(Role::Client(order.clone()));
        let encode = |plan| {
            let encoded = physical_plan_to_bytes_with_extension_codec(plan, &codec).map(Vec::from);
            encoded.map_err(|error| plan_datafusion_err!("this query cannot run on a cluster: {}", error.message()))
        };
        let query = RemoteQuery {
            id: order.query,
            schema: physical.schema(),
            plan: encode(physical)?,
            warnings_plan: encode(TaskExec::warnings(order)?)?,
            scheduler: self.scheduler.clone(),
            monitor: state.config().get_extension::<Monitor>().as_deref().cloned().unwrap_or_default(),
        };
        Ok(Arc::new(StreamingTableExec::try_new(query.schema.clone(), vec![Arc::new(query)], None, [], false, None)?))
    }
}

fn refuse_unshippable(plan: &LogicalPlan) -> Result<()> {
    let refuse = |node: &LogicalPlan| match node {
        LogicalPlan::RecursiveQuery(_) => {
            let refusal =
                Diagnostic::invalid("a recursive query cannot run on a cluster, whose stages run once and in order");
            Err(refusal.with_hint(Hint::RunLocally).into())
        }
        LogicalPlan::Copy(copy) if copy.file_type.get_ext() == "arrow" => {
            Err(Diagnostic::invalid("COPY cannot write Arrow files on a cluster").with_hint(Hint::WriteLocally).into())
        }
        LogicalPlan::Analyze(_) => plan_err!("EXPLAIN ANALYZE cannot run on a cluster: use EXPLAIN"),
        _ => Ok(TreeNodeRecursion::Continue),
    };
    plan.apply_with_subqueries(refuse).map(drop)
}

fn with_shipped_tables(plan: LogicalPlan, order: &Order) -> Result<LogicalPlan> {
    let ship = |node| {
        let LogicalPlan::TableScan(scan) = node else { return Ok(Transformed::no(node)) };
        let table = source_as_provider(&scan.source)?.downcast_ref::<HeapTable>().cloned();
        let shipped = table.map(|table| provider_as_source(Arc::new(ShippedTable { table, order: order.clone() })));
        Ok(Transformed::yes(LogicalPlan::TableScan(TableScan { source: shipped.unwrap_or(scan.source), ..scan })))
    };
    Ok(plan.transform_down_with_subqueries(ship)?.data)
}

#[derive(Clone, Debug)]
struct RemoteQuery {
    id: QueryId,
    schema: SchemaRef,
    plan: Vec<u8>,
    warnings_plan: Vec<u8>,
    scheduler: Link,
    monitor: Monitor,
}

impl RemoteQuery {
    async fn run(self, config: SessionConfig) -> Result<Job> {
        // By the name, an executor knows whose work to stop when the job is cancelled.
        let config = config.with_ballista_job_name(&self.id.0.to_string());
        self.scheduler.wait_for_executors().await?;
        let job = Job::run(&self.scheduler, self.plan, &config).await?;
        let warnings = Job::run(&self.scheduler, self.warnings_plan, &config).await?.into_batches();
        for batch in warnings.try_collect::<Vec<_>>().await? {
            as_string_array(batch.column(0))?.iter().flatten().for_each(|warning| self.monitor.warn(warning));
        }
        Ok(job)
    }
}

impl PartitionStream for RemoteQuery {
    fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    fn execute(&self, context: Arc<TaskContext>) -> SendableRecordBatchStream {
        let job = stream::once(self.clone().run(context.session_config().clone()));
        Box::pin(RecordBatchStreamAdapter::new(self.schema.clone(), job.map_ok(Job::into_batches).try_flatten()))
    }
}
