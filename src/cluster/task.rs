//! The operator that does our part of a task.
//!
//! Ballista has every task read the whole of a leaf that it does not know, but it deals out a memory table by
//! partition. So the leaf is a memory table with one snapshot's number in each partition, and this stands above it.

use std::fmt;
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, RecordBatch, StringArray, UInt16Array};
use datafusion::arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use datafusion::common::cast::as_uint16_array;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::common::{Result, internal_err};
use datafusion::datasource::memory::MemorySourceConfig;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::{EquivalenceProperties, PhysicalExpr};
use datafusion::physical_plan::execution_plan::{Boundedness, EmissionType};
use datafusion::physical_plan::memory::MemoryStream;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{
    DisplayAs, DisplayFormatType, ExecutionPlan, ExecutionPlanProperties, Partitioning, PlanProperties,
};
use futures::{StreamExt, TryStreamExt, future, stream};
use serde::{Deserialize, Serialize};

use super::order::Order;
use super::table::ScanOrder;
use super::worker::{Assignment, Worker};
use crate::sql::SnapshotId;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Work {
    Scan(ScanOrder),
    /// Fetches what the query's tasks had to warn of.
    Warnings,
}

/// A `TaskExec` on its way.
#[derive(Serialize, Deserialize)]
pub(super) struct TaskForm {
    order: Order,
    work: Work,
    /// Names and types.
    columns: Vec<(String, String)>,
}

#[derive(Clone, Debug)]
pub(super) struct TaskExec {
    assignment: Arc<Assignment>,
    work: Work,
    snapshots: Arc<dyn ExecutionPlan>,
    properties: Arc<PlanProperties>,
}

impl TaskExec {
    pub fn over(ids: &[SnapshotId], order: Order, work: Work, schema: SchemaRef) -> Result<Arc<dyn ExecutionPlan>> {
        let numbers = Arc::new(Schema::new(vec![Field::new("snapshot", DataType::UInt16, false)]));
        let partition = |id: &SnapshotId| {
            Ok(vec![RecordBatch::try_new(numbers.clone(), vec![Arc::new(UInt16Array::from(vec![id.0]))])?])
        };
        let partitions = ids.iter().map(partition).collect::<Result<Vec<_>>>()?;
        let snapshots = MemorySourceConfig::try_new_exec(&partitions, numbers, None)?;
        Self::above(&[snapshots], Arc::new(Assignment::new(order, None)), work, schema)
    }

    pub fn warnings(order: Order) -> Result<Arc<dyn ExecutionPlan>> {
        let schema = Schema::new(vec![Field::new("warning", DataType::Utf8, true)]);
        Self::over(&[SnapshotId::default()], order, Work::Warnings, Arc::new(schema))
    }

    fn above(
        inputs: &[Arc<dyn ExecutionPlan>],
        assignment: Arc<Assignment>,
        work: Work,
        schema: SchemaRef,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let [snapshots] = inputs else { return internal_err!("a task has one input") };
        let properties = PlanProperties::new(
            EquivalenceProperties::new(schema),
            Partitioning::UnknownPartitioning(snapshots.output_partitioning().partition_count()),
            EmissionType::Incremental,
            Boundedness::Bounded,
        );
        Ok(Arc::new(Self { assignment, work, snapshots: snapshots.clone(), properties: Arc::new(properties) }))
    }

    pub fn form(&self) -> TaskForm {
        let schema = self.schema();
        let columns = schema.fields().iter().map(|field| (field.name().clone(), field.data_type().to_string()));
        TaskForm { order: self.assignment.order.clone(), work: self.work.clone(), columns: columns.collect() }
    }

    fn run(&self, id: SnapshotId, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        match &self.work {
            Work::Scan(scan) => {
                let session = self.assignment.session()?;
                let (batches, snapshots) = (scan.open(id, session)?.execute(0, context)?, session.snapshots().clone());
                let change = stream::once(async move { snapshots.check_unchanged().err() }).filter_map(future::ready);
                let batches = batches.chain(change.map(|changed| Err(changed.into())));
                Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), batches)))
            }
            Work::Warnings => {
                let warnings = self.assignment.worker()?.take_warnings(self.assignment.order.query)?;
                let batch =
                    RecordBatch::try_new(self.schema(), vec![Arc::new(StringArray::from(warnings)) as ArrayRef])?;
                Ok(Box::pin(MemoryStream::try_new(vec![batch], self.schema(), None)?))
            }
        }
    }
}

impl TaskForm {
    pub fn into_plan(
        self,
        inputs: &[Arc<dyn ExecutionPlan>],
        worker: Option<Arc<Worker>>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let fields = self.columns.iter().map(|(name, data_type)| Ok(Field::new(name, data_type.parse()?, true)));
        let schema = Arc::new(Schema::new(fields.collect::<Result<Vec<_>>>()?));
        TaskExec::above(inputs, Arc::new(Assignment::new(self.order, worker)), self.work, schema)
    }
}

impl ExecutionPlan for TaskExec {
    fn name(&self) -> &str {
        "SnapshotTaskExec"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Arc<dyn ExecutionPlan>> {
        vec![&self.snapshots]
    }

    fn benefits_from_input_partitioning(&self) -> Vec<bool> {
        vec![false]
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(self: Arc<Self>, inputs: Vec<Arc<dyn ExecutionPlan>>) -> Result<Arc<dyn ExecutionPlan>> {
        Self::above(&inputs, self.assignment.clone(), self.work.clone(), self.schema())
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        let (task, numbers) = (self.clone(), self.snapshots.execute(partition, context.clone())?);
        let ids = numbers.and_then(|batch| {
            let numbers = as_uint16_array(batch.column(0)).map(|numbers| numbers.values().to_vec());
            future::ready(numbers.map(|numbers| stream::iter(numbers).map(|number| Ok(SnapshotId(number)))))
        });
        let batches = ids.try_flatten().and_then(move |id| future::ready(task.run(id, context.clone()))).try_flatten();
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), batches)))
    }
}

impl DisplayAs for TaskExec {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        let table = match &self.work {
            Work::Scan(scan) => &scan.table,
            Work::Warnings => "warnings",
        };
        write!(f, "{}: table={table}, snapshots={}", self.name(), self.properties.partitioning.partition_count())
    }
}
