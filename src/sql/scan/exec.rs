//! The physical scan, which deals out the chunks of one snapshot, or whole snapshots, to partitions.

use std::fmt;
use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use datafusion::common::stats::Precision;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::common::{Result, Statistics};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::{EquivalenceProperties, PhysicalExpr};
use datafusion::physical_plan::coop::make_cooperative;
use datafusion::physical_plan::execution_plan::{Boundedness, EmissionType, SchedulingType};
use datafusion::physical_plan::metrics::{ExecutionPlanMetricsSet, MetricBuilder, MetricsSet};
use datafusion::physical_plan::statistics::StatisticsArgs;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{DisplayAs, DisplayFormatType, ExecutionPlan, Partitioning, PlanProperties};
use futures::channel::mpsc;
use futures::{Stream, StreamExt, TryStreamExt, future, stream};
use parking_lot::Mutex;

use super::reading::{Reading, Request, Task};
use super::{Key, Role, Rows, Wanted};
use crate::sql::preparing::in_background;
use crate::sql::{MAX_SNAPSHOTS_AT_ONCE, SnapshotId};

/// A smaller scan stays in one partition, and so in the order of the file.
const MIN_PARALLEL_CHUNKS: usize = 16;

pub(crate) struct HeapScanExec {
    request: Arc<Request>,
    /// `None` unless there is just one snapshot to read: several are opened only as their turn comes.
    reading: Option<Arc<Reading>>,
    limit: Option<usize>,
    row_count: Precision<usize>,
    properties: Arc<PlanProperties>,
    /// What a join or a filter above has asked for, before the scan started.
    wanted: Mutex<Option<Arc<(Key, Wanted)>>>,
    metrics: ExecutionPlanMetricsSet,
}

impl HeapScanExec {
    pub(super) fn new(mut request: Request, limit: Option<usize>, threads: usize) -> Result<Self> {
        if let (Role::Content(_), Some(Ok(limit))) = (request.table.role, limit.map(u32::try_from)) {
            // Each place gives a row, so no object has to give more than these.
            let positions = &mut request.selection.positions;
            positions.end = positions.end.min(positions.start.saturating_add(limit));
        }
        let request = Arc::new(request);
        let reading = match request.selection.snapshots[..] {
            [only] => open(&request, only)?,
            _ => None,
        };
        let partitions = match &reading {
            _ if limit.is_some() => 1,
            Some(reading) if reading.chunk_count() < MIN_PARALLEL_CHUNKS => 1,
            Some(_) => threads,
            None => request.selection.snapshots.len().clamp(1, threads.min(MAX_SNAPSHOTS_AT_ONCE)),
        };
        let properties = PlanProperties::new(
            EquivalenceProperties::new(request.schema.clone()),
            Partitioning::UnknownPartitioning(partitions),
            EmissionType::Incremental,
            Boundedness::Bounded,
        );
        let row_count = reading.as_ref().map_or(Precision::Absent, |reading| reading.row_count);
        Ok(Self {
            row_count: if limit.is_some() { row_count.to_inexact() } else { row_count },
            properties: Arc::new(properties.with_scheduling_type(SchedulingType::Cooperative)),
            request,
            reading,
            limit,
            wanted: Mutex::default(),
            metrics: ExecutionPlanMetricsSet::new(),
        })
    }

    /// Whether it gives the first rows of a table, in their order.
    pub fn is_page(&self) -> bool {
        self.limit.is_some()
    }

    /// The key in a column of the output, if `narrow` can make use of it.
    pub fn key_at(&self, position: usize) -> Option<Key> {
        let Request { table, columns, selection, .. } = &*self.request;
        let scans_objects = table.rows != Rows::Listed && selection.addresses.is_none() && self.limit.is_none();
        table.columns[columns[position]].key.filter(|&key| scans_objects && key != Key::Position)
    }

    /// Of several requests, that for the fewest objects is kept.
    pub fn narrow(&self, key: Key, wanted: Wanted) {
        let mut known = self.wanted.lock();
        if known.as_ref().is_none_or(|known| wanted.count() < known.1.count()) {
            *known = Some(Arc::new((key, wanted)));
        }
    }

    pub fn guess_rows(&self) -> usize {
        let Request { table, selection, .. } = &*self.request;
        let of_table = match (&selection.addresses, self.row_count.get_value()) {
            _ if table.rows == Rows::Listed => 0,
            (Some(addresses), _) => addresses.len(),
            (_, Some(&rows)) => rows,
            // Of several snapshots none has been counted, but a table with one row for each object is the smaller.
            (_, None) => usize::MAX >> u32::from(table.rows == Rows::OnePerObject),
        };
        of_table.min(self.wanted.lock().as_ref().map_or(usize::MAX, |wanted| wanted.1.count()))
    }

    /// Rows borrow from their snapshot, so a future holds both while their batches are read.
    fn batches(&self, partition: usize) -> impl Stream<Item = Result<RecordBatch>> + use<> {
        let (request, stride) = (self.request.clone(), self.properties.partitioning.partition_count());
        let counter = |name: &'static str| MetricBuilder::new(&self.metrics).counter(name, partition);
        let task = Task { wanted: self.wanted.lock().clone(), objects: counter("objects"), rows: counter("rows") };
        let (reading, (mut sender, batches)) = (self.reading.clone(), mpsc::channel(0));
        let send_all = async move {
            if let Some(reading) = reading {
                return reading.send(&task, partition, stride, &mut sender).await;
            }
            for &id in request.selection.snapshots.iter().skip(partition).step_by(stride) {
                if let Some(reading) = open_in_background(&request, id).await? {
                    let outcome = reading.send(&task, 0, 1, &mut sender).await;
                    // The snapshot may be closed before the query next looks at those that are open.
                    reading.check_unchanged().and(outcome)?;
                }
            }
            Ok(())
        };
        stream::select(batches, stream::once(send_all).filter_map(|outcome| future::ready(outcome.err().map(Err))))
    }
}

fn open(request: &Arc<Request>, id: SnapshotId) -> Result<Option<Arc<Reading>>> {
    let snapshot = request.table.snapshots.get_or_skip(id)?;
    snapshot.map(|snapshot| Reading::new(request.clone(), id, snapshot).map(Arc::new)).transpose()
}

/// Opening and preparing take long, and stop if the query wants no more rows meanwhile.
async fn open_in_background(request: &Arc<Request>, id: SnapshotId) -> Result<Option<Reading>> {
    let (snapshots, request) = (&request.table.snapshots, request.clone());
    let open = move |step| {
        let snapshot = request.table.snapshots.for_query(step).get_or_skip(id)?;
        snapshot.map(|snapshot| Reading::new(request, id, snapshot)).transpose()
    };
    // The step is over, so the rows are read under the query's own monitor.
    let reading = in_background(snapshots.monitor(), open).await?;
    reading.map(|reading| Ok(reading.through(snapshots.get(id)?))).transpose()
}

impl ExecutionPlan for HeapScanExec {
    fn name(&self) -> &str {
        "HeapScanExec"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Arc<dyn ExecutionPlan>> {
        Vec::new()
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(self: Arc<Self>, _: Vec<Arc<dyn ExecutionPlan>>) -> Result<Arc<dyn ExecutionPlan>> {
        Ok(self)
    }

    fn reset_state(self: Arc<Self>) -> Result<Arc<dyn ExecutionPlan>> {
        self.wanted.lock().take();
        Ok(self)
    }

    fn metrics(&self) -> Option<MetricsSet> {
        Some(self.metrics.clone_inner())
    }

    fn statistics_from_inputs(&self, _: &[Arc<Statistics>], args: &StatisticsArgs) -> Result<Arc<Statistics>> {
        let row_count = match (args.partition(), self.properties.partitioning.partition_count()) {
            (None, _) | (_, 1) => self.row_count,
            (_, partitions) => self.row_count.map(|rows| rows / partitions).to_inexact(),
        };
        Ok(Arc::new(Statistics::new_unknown(&self.schema()).with_num_rows(row_count)))
    }

    fn execute(&self, partition: usize, _: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        let start = (Box::pin(self.batches(partition)), self.limit.unwrap_or(usize::MAX));
        let limited = stream::try_unfold(start, |(mut batches, rows_left)| async move {
            let batch = if rows_left > 0 { batches.try_next().await? } else { None };
            Ok(batch.map(|batch| {
                let rows = batch.num_rows().min(rows_left);
                (batch.slice(0, rows), (batches, rows_left - rows))
            }))
        });
        Ok(make_cooperative(Box::pin(RecordBatchStreamAdapter::new(self.schema(), limited))))
    }
}

impl DisplayAs for HeapScanExec {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        let Request { table, schema, selection, .. } = &*self.request;
        let columns: Vec<&str> = schema.fields().iter().map(|field| field.name().as_str()).collect();
        write!(f, "HeapScanExec: table={}, columns=[{}]", table.name, columns.join(", "))?;
        match (&self.reading, &selection.addresses) {
            (None, _) => write!(f, ", snapshots={}", selection.snapshots.len())?,
            _ if table.rows == Rows::Listed => {}
            (_, Some(addresses)) => write!(f, ", lookups={}", addresses.len())?,
            (Some(reading), None) => {
                write!(f, ", classes={}, chunks={}", reading.classes.iter().count(), reading.chunk_count())?
            }
        }
        self.limit.map_or(Ok(()), |limit| write!(f, ", limit={limit}"))
    }
}

impl fmt::Debug for HeapScanExec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.fmt_as(DisplayFormatType::Default, f)
    }
}
