//! A side of a join whose first rows can be read before the join starts, and which still gives the join all of them.

use std::fmt;
use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use datafusion::common::runtime::SpawnedTask;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::common::{DataFusionError, Result};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::PhysicalExpr;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{DisplayAs, DisplayFormatType, ExecutionPlan, ExecutionPlanProperties, PlanProperties};
use futures::future::try_join_all;
use futures::{StreamExt, stream};
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::Plan;

/// A side with more rows or bytes than this is not small.
const MAX_ROWS: usize = 1 << 17;
const MAX_BYTES: usize = 16 << 20;

pub(super) struct ReadAheadExec {
    input: Plan,
    /// The partitions that have been started, until the join takes them.
    started: Mutex<Vec<Option<SendableRecordBatchStream>>>,
}

/// What all partitions together have read.
#[derive(Default)]
struct Tally {
    rows_and_bytes: Mutex<(usize, usize)>,
    too_much: CancellationToken,
}

impl Tally {
    fn add(&self, batch: &RecordBatch) {
        let (rows, bytes) = &mut *self.rows_and_bytes.lock();
        (*rows, *bytes) = (*rows + batch.num_rows(), *bytes + batch.get_array_memory_size());
        if *rows > MAX_ROWS || *bytes > MAX_BYTES {
            self.too_much.cancel();
        }
    }
}

impl ReadAheadExec {
    pub fn new(input: Plan) -> Self {
        Self { input, started: Mutex::default() }
    }

    /// All rows of all partitions, or `None` as soon as they turn out to be many.
    pub async fn rows_if_few(&self, context: &Arc<TaskContext>) -> Result<Option<Vec<RecordBatch>>> {
        let (tally, mut tasks) = (Arc::new(Tally::default()), Vec::new());
        for partition in 0..self.input.output_partitioning().partition_count() {
            let task = SpawnedTask::spawn(read(self.input.execute(partition, context.clone())?, tally.clone()));
            tasks.push(async {
                task.join_unwind().await.map_err(|error| DataFusionError::ExecutionJoin(error.into()))?
            });
        }
        let (batches, streams): (Vec<_>, Vec<_>) = try_join_all(tasks).await?.into_iter().unzip();
        *self.started.lock() = streams.into_iter().map(Some).collect();
        Ok((!tally.too_much.is_cancelled()).then(|| batches.concat()))
    }
}

/// The batches that were read, and a stream of those and the rest.
async fn read(
    rows: SendableRecordBatchStream,
    tally: Arc<Tally>,
) -> Result<(Vec<RecordBatch>, SendableRecordBatchStream)> {
    let (schema, mut rest, mut batches) = (rows.schema(), rows.fuse(), Vec::new());
    while let Some(Some(batch)) = tally.too_much.run_until_cancelled(rest.next()).await {
        let batch = batch?;
        tally.add(&batch);
        batches.push(batch);
    }
    let all = stream::iter(batches.clone()).map(Ok).chain(rest);
    Ok((batches, Box::pin(RecordBatchStreamAdapter::new(schema, all))))
}

impl ExecutionPlan for ReadAheadExec {
    fn name(&self) -> &str {
        "ReadAheadExec"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        self.input.properties()
    }

    fn children(&self) -> Vec<&Plan> {
        vec![&self.input]
    }

    fn maintains_input_order(&self) -> Vec<bool> {
        vec![true]
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(self: Arc<Self>, mut children: Vec<Plan>) -> Result<Plan> {
        Ok(Arc::new(Self::new(children.remove(0))))
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        let started = self.started.lock().get_mut(partition).and_then(Option::take);
        started.map_or_else(|| self.input.execute(partition, context), Ok)
    }
}

impl DisplayAs for ReadAheadExec {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl fmt::Debug for ReadAheadExec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple(self.name()).field(&self.input).finish()
    }
}
