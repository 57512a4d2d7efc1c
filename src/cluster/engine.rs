//! Runs tasks as Ballista does, but for what they report.

use std::fmt;
use std::sync::Arc;

use async_trait::async_trait;
use ballista_core::JobId;
use ballista_core::serde::protobuf::ShuffleWritePartition;
use ballista_executor::execution_engine::{DefaultExecutionEngine, ExecutionEngine, QueryStageExecutor};
use datafusion::common::Result;
use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::datasource::file_format::csv::CsvSink;
use datafusion::datasource::file_format::json::JsonSink;
use datafusion::datasource::physical_plan::FileSink;
use datafusion::datasource::sink::DataSinkExec;
use datafusion::execution::TaskContext;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::metrics::MetricsSet;
use datafusion::prelude::SessionConfig;

use super::connections::Connections;
use super::failure;
use super::store::ConfinedStore;

pub(super) struct Engine {
    ballista: DefaultExecutionEngine,
    store: Arc<ConfinedStore>,
}

impl Engine {
    pub fn new(store: Arc<ConfinedStore>) -> Self {
        Self { ballista: DefaultExecutionEngine::with_client_pool(Arc::new(Connections::default())), store }
    }
}

impl ExecutionEngine for Engine {
    fn create_query_stage_exec(
        &self,
        job: JobId,
        stage: usize,
        task: usize,
        partitions: Vec<usize>,
        plan: Arc<dyn ExecutionPlan>,
        work_directory: &str,
        config: &SessionConfig,
    ) -> Result<Arc<dyn QueryStageExecutor>> {
        let (store, engine) = (self.store.clone(), &self.ballista);
        let inner =
            engine.create_query_stage_exec(job, stage, task, partitions, plan.clone(), work_directory, config)?;
        Ok(Arc::new(Stage { inner, plan, store }))
    }
}

#[derive(Debug)]
struct Stage {
    inner: Arc<dyn QueryStageExecutor>,
    plan: Arc<dyn ExecutionPlan>,
    store: Arc<ConfinedStore>,
}

impl Stage {
    /// The store would refuse them as well, but the writers of text formats drop its reason.
    fn admit_text_targets(&self) -> Result<()> {
        let admit = |node: &Arc<dyn ExecutionPlan>| {
            let sink = node.downcast_ref::<DataSinkExec>().map(DataSinkExec::sink);
            let config = sink.and_then(|sink| {
                sink.downcast_ref().map(CsvSink::config).or_else(|| sink.downcast_ref().map(JsonSink::config))
            });
            for target in config.iter().flat_map(|config| &config.table_paths) {
                self.store.admit_writing(target.prefix())?;
            }
            Ok(TreeNodeRecursion::Continue)
        };
        self.plan.apply(admit).map(drop)
    }
}

#[async_trait]
impl QueryStageExecutor for Stage {
    async fn execute_query_stage(&self, task: usize, context: Arc<TaskContext>) -> Result<Vec<ShuffleWritePartition>> {
        self.admit_text_targets().map_err(failure::pack)?;
        self.inner.execute_query_stage(task, context).await.map_err(failure::pack)
    }

    /// The tasks of a union may differ in their number of metrics. The scheduler then drops the news that a task is
    /// done, and the job never ends.
    fn collect_plan_metrics(&self) -> Vec<MetricsSet> {
        Vec::new()
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.inner, f)
    }
}
