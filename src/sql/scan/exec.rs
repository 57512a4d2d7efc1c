//! The physical scan: chunks are dealt out to partitions, and become batches as they are asked for.

use std::fmt;
use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::common::stats::Precision;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::common::{Result, Statistics};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::{EquivalenceProperties, PhysicalExpr};
use datafusion::physical_plan::coop::make_cooperative;
use datafusion::physical_plan::execution_plan::{Boundedness, EmissionType, SchedulingType};
use datafusion::physical_plan::statistics::StatisticsArgs;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{DisplayAs, DisplayFormatType, ExecutionPlan, Partitioning, PlanProperties};

use super::selection::Selection;
use super::{HeapTable, Rows, Scan};
use crate::heap::{ChunkId, Object, Totals};
use crate::snapshot::Snapshot;

/// Chunks are read in groups that come to about this much.
const GROUP_OBJECTS: u64 = 6000;
const GROUP_BYTES: u64 = 4 << 20;
const MAX_GROUP_CHUNKS: u64 = 64;
/// A smaller scan stays in one partition, and so in the order of the file.
const MIN_PARALLEL_CHUNKS: usize = 16;
const ELEMENT_WINDOW: u32 = 1 << 16;

pub(super) struct Projection {
    pub columns: Vec<usize>,
    pub schema: SchemaRef,
}

pub(super) struct HeapScanExec {
    plan: Arc<ScanPlan>,
    row_count: Precision<usize>,
    properties: Arc<PlanProperties>,
}

struct ScanPlan {
    table: HeapTable,
    projection: Projection,
    selection: Selection,
    limit: Option<usize>,
    groups: Vec<Vec<ChunkId>>,
}

impl HeapScanExec {
    pub fn new(
        table: HeapTable,
        projection: Projection,
        selection: Selection,
        limit: Option<usize>,
        threads: usize,
    ) -> Result<Self> {
        let snapshot = table.snapshots.get(table.snapshot)?;
        let (groups, row_count) = match &selection.addresses {
            _ if table.rows == Rows::Listed => (vec![Vec::new()], Precision::Absent),
            Some(addresses) => (vec![Vec::new()], Precision::Inexact(addresses.len())),
            None => group_chunks(&snapshot, table.rows, &selection)?,
        };
        let is_serial = limit.is_some() || groups.iter().map(Vec::len).sum::<usize>() < MIN_PARALLEL_CHUNKS;
        let properties = PlanProperties::new(
            EquivalenceProperties::new(projection.schema.clone()),
            Partitioning::UnknownPartitioning(if is_serial { 1 } else { threads }),
            EmissionType::Incremental,
            Boundedness::Bounded,
        );
        Ok(Self {
            row_count: if limit.is_some() { row_count.to_inexact() } else { row_count },
            plan: Arc::new(ScanPlan { table, projection, selection, limit, groups }),
            properties: Arc::new(properties.with_scheduling_type(SchedulingType::Cooperative)),
        })
    }
}

/// Also gives the number of rows. If that is exact, `count(*)` needs no scan.
fn group_chunks(
    snapshot: &Snapshot,
    rows: Rows,
    selection: &Selection,
) -> Result<(Vec<Vec<ChunkId>>, Precision<usize>)> {
    let mut sum = Totals::default();
    for class in selection.classes.iter() {
        let totals = snapshot.totals(class)?;
        sum = Totals { count: sum.count + totals.count, bytes: sum.bytes.saturating_add(totals.bytes) };
    }
    let chunks = snapshot.heap().chunks_with(&selection.classes);
    let group_count = (sum.count / GROUP_OBJECTS).max(sum.bytes / GROUP_BYTES).max(1);
    let group_size = (chunks.len() as u64 / group_count).clamp(1, MAX_GROUP_CHUNKS);
    let row_count = match rows {
        Rows::OnePerObject if selection.takes_whole_classes() => Precision::Exact(sum.count as usize),
        Rows::OnePerObject => Precision::Inexact(sum.count as usize / 5),
        _ => Precision::Inexact(sum.bytes as usize / 4),
    };
    Ok((chunks.chunks(group_size as usize).map(<[ChunkId]>::to_vec).collect(), row_count))
}

impl ScanPlan {
    /// The batches of one group for one window of elements, and whether any array goes on past it.
    fn read(&self, group: usize, first_element: u32) -> Result<(Vec<RecordBatch>, bool)> {
        let snapshot = self.table.snapshots.get(self.table.snapshot)?;
        let objects = self.objects(&snapshot, group)?;
        let elements = first_element..first_element.saturating_add(ELEMENT_WINDOW);
        let goes_on = self.table.rows == Rows::PerElement
            && objects.iter().any(|object| !object.data.is_empty() && object.length() > Some(elements.end));
        let only_facts = self.projection.columns.iter().all(|&column| self.table.columns[column].fact.is_some());
        let scan = Scan {
            id: self.table.snapshot,
            snapshot: &snapshot,
            heap: snapshot.heap(),
            objects: &objects,
            elements,
            only_facts,
        };
        Ok((self.table.table.read(&scan, &self.projection)?, goes_on))
    }

    fn objects<'a>(&self, snapshot: &'a Snapshot, group: usize) -> Result<Vec<Object<'a>>> {
        let mut objects = Vec::with_capacity(2 * GROUP_OBJECTS as usize);
        if let Some(addresses) = &self.selection.addresses {
            let lookup = snapshot.heap().lookup()?;
            let found = addresses.iter().filter_map(|&address| lookup.object(address));
            objects.extend(found.filter(|object| self.selection.classes.contains(object.class)));
            snapshot.retain_in_view(&mut objects)?;
        }
        for &chunk in &self.groups[group] {
            snapshot.scan(chunk, &self.selection.classes, &mut objects)?;
        }
        self.selection.retain(self.table.snapshot, snapshot.heap(), &mut objects)?;
        Ok(objects)
    }
}

/// The batches of one partition.
struct Batches {
    plan: Arc<ScanPlan>,
    group: usize,
    stride: usize,
    first_element: u32,
    rows_left: usize,
    ready: std::vec::IntoIter<RecordBatch>,
}

impl Iterator for Batches {
    type Item = Result<RecordBatch>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.rows_left > 0 {
            if let Some(batch) = self.ready.next() {
                let rows = batch.num_rows().min(self.rows_left);
                self.rows_left -= rows;
                return Some(Ok(batch.slice(0, rows)));
            }
            self.plan.groups.get(self.group)?;
            let (batches, goes_on) = match self.plan.read(self.group, self.first_element) {
                Ok(read) => read,
                Err(error) => {
                    self.rows_left = 0;
                    return Some(Err(error));
                }
            };
            self.ready = batches.into_iter();
            (self.group, self.first_element) =
                if goes_on { (self.group, self.first_element + ELEMENT_WINDOW) } else { (self.group + self.stride, 0) };
        }
        None
    }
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

    fn statistics_from_inputs(&self, _: &[Arc<Statistics>], args: &StatisticsArgs) -> Result<Arc<Statistics>> {
        let row_count = match (args.partition(), self.properties.partitioning.partition_count()) {
            (None, _) | (_, 1) => self.row_count,
            (_, partitions) => self.row_count.map(|rows| rows / partitions).to_inexact(),
        };
        Ok(Arc::new(Statistics::new_unknown(&self.schema()).with_num_rows(row_count)))
    }

    fn execute(&self, partition: usize, _: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        let batches = Batches {
            plan: self.plan.clone(),
            group: partition,
            stride: self.properties.partitioning.partition_count(),
            first_element: 0,
            rows_left: self.plan.limit.unwrap_or(usize::MAX),
            ready: Vec::new().into_iter(),
        };
        Ok(make_cooperative(Box::pin(RecordBatchStreamAdapter::new(self.schema(), futures::stream::iter(batches)))))
    }
}

impl DisplayAs for HeapScanExec {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        let ScanPlan { table, projection, selection, limit, groups } = &*self.plan;
        let columns: Vec<&str> = projection.schema.fields().iter().map(|field| field.name().as_str()).collect();
        write!(f, "HeapScanExec: table={}, columns=[{}]", table.name, columns.join(", "))?;
        match &selection.addresses {
            _ if table.rows == Rows::Listed => {}
            Some(addresses) => write!(f, ", lookups={}", addresses.len())?,
            None => write!(
                f,
                ", classes={}, chunks={}",
                selection.classes.iter().count(),
                groups.iter().map(Vec::len).sum::<usize>()
            )?,
        }
        limit.map_or(Ok(()), |limit| write!(f, ", limit={limit}"))
    }
}

impl fmt::Debug for HeapScanExec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.fmt_as(DisplayFormatType::Default, f)
    }
}
