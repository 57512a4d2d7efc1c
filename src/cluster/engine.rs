//! Runs tasks as Ballista does, but for what they report, and stops those that nobody waits for.

use std::convert::identity;
use std::fmt;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;
use ballista_core::JobId;
use ballista_core::config::BALLISTA_JOB_NAME;
use ballista_core::extension::SessionConfigExt;
use ballista_core::serde::protobuf::ShuffleWritePartition;
use ballista_executor::execution_engine::{DefaultExecutionEngine, ExecutionEngine, QueryStageExecutor};
use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::common::{Result, exec_datafusion_err, exec_err};
use datafusion::datasource::file_format::csv::CsvSink;
use datafusion::datasource::file_format::json::JsonSink;
use datafusion::datasource::file_format::parquet::ParquetSink;
use datafusion::datasource::physical_plan::FileSink;
use datafusion::datasource::sink::DataSinkExec;
use datafusion::execution::TaskContext;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::metrics::MetricsSet;
use datafusion::prelude::SessionConfig;
use tokio::runtime::{Builder, Runtime};

use super::connections::Connections;
use super::link::Link;
use super::order::QueryId;
use super::store::ConfinedStore;
use super::worker::{Query, Worker};
use super::{failure, lease};

pub(super) struct Engine {
    ballista: DefaultExecutionEngine,
    store: Arc<ConfinedStore>,
    worker: Arc<Worker>,
    link: Link,
    threads: NonZeroUsize,
}

impl Engine {
    pub fn new(store: Arc<ConfinedStore>, worker: Arc<Worker>, link: Link, threads: NonZeroUsize) -> Self {
        let ballista = DefaultExecutionEngine::with_client_pool(Arc::new(Connections::new(link.secret.clone())));
        Self { ballista, store, worker, link, threads }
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
        let id = config.ballista_config().settings().get(BALLISTA_JOB_NAME).and_then(|name| name.parse().ok());
        let id = id.map(QueryId).ok_or_else(|| exec_datafusion_err!("the job is not from oopsql"))?;
        Ok(Arc::new(Stage {
            job: job.as_str().into(),
            files: Path::new(work_directory).join(job.as_str()),
            query: self.worker.query(id)?,
            plan: plan.clone(),
            inner: self.ballista.create_query_stage_exec(job, stage, task, partitions, plan, work_directory, config)?,
            store: self.store.clone(),
            link: self.link.clone(),
            threads: self.threads,
        }))
    }
}

#[derive(Debug)]
struct Stage {
    inner: Arc<dyn QueryStageExecutor>,
    plan: Arc<dyn ExecutionPlan>,
    job: String,
    /// Where the job's tasks write on this executor.
    files: PathBuf,
    query: Arc<Query>,
    store: Arc<ConfinedStore>,
    link: Link,
    threads: NonZeroUsize,
}

impl Stage {
    /// The store refuses a wrong path as well, but the writers of text formats drop its reason.
    fn admit_targets(&self) -> Result<()> {
        let admit = |node: &Arc<dyn ExecutionPlan>| {
            let sink = node.downcast_ref::<DataSinkExec>().map(DataSinkExec::sink);
            let config = sink.and_then(|sink| {
                let text = || sink.downcast_ref().map(CsvSink::config).or(sink.downcast_ref().map(JsonSink::config));
                sink.downcast_ref().map(ParquetSink::config).or_else(text)
            });
            for target in config.iter().flat_map(|config| &config.table_paths) {
                // Files in a directory get random names, so a second attempt would add its rows to those of the first.
                if self.store.admit_writing(target.prefix())?.read_dir().is_ok_and(|mut files| files.next().is_some()) {
                    return exec_err!("lost the executor that was writing the files; run the query again");
                }
            }
            Ok(TreeNodeRecursion::Continue)
        };
        self.plan.apply(admit).map(drop)
    }
}

#[async_trait]
impl QueryStageExecutor for Stage {
    async fn execute_query_stage(&self, task: usize, context: Arc<TaskContext>) -> Result<Vec<ShuffleWritePartition>> {
        self.admit_targets().map_err(failure::pack)?;
        let runtime = Builder::new_multi_thread().worker_threads(self.threads.get()).enable_all().build()?;
        let inner = self.inner.clone();
        let work = runtime.spawn(async move { inner.execute_query_stage(task, context).await });
        let runtime = TaskRuntime(Some(runtime));
        tokio::select! {
            outcome = work => if !self.query.is_cancelled() {
                return outcome.map_err(|panic| exec_datafusion_err!("{panic}")).and_then(identity).map_err(failure::pack);
            },
            () = lease::abandonment(&self.link, &self.job) => self.query.cancel(),
        }
        runtime.stop().await;
        // The scheduler has had the job's files deleted, but this task may have written more since.
        std::fs::remove_dir_all(&self.files).ok();
        self.query.forget_warnings();
        exec_err!("the query was cancelled")
    }

    /// The tasks of a union may differ in their number of metrics. The scheduler then drops the news that a task is
    /// done, and the job never ends.
    fn collect_plan_metrics(&self) -> Vec<MetricsSet> {
        Vec::new()
    }
}

/// Ballista detaches the work that a task starts, so only the end of its runtime stops it.
struct TaskRuntime(Option<Runtime>);

impl TaskRuntime {
    /// Returns when nothing runs on it any more.
    async fn stop(mut self) {
        let runtime = self.0.take();
        tokio::task::spawn_blocking(move || drop(runtime)).await.ok();
    }
}

impl Drop for TaskRuntime {
    fn drop(&mut self) {
        if let Some(runtime) = self.0.take() {
            runtime.shutdown_background();
        }
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.inner, f)
    }
}
