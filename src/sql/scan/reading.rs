//! Reads a table from one snapshot: chunks are put into groups, which become batches as they are asked for.

use std::ops::Range;
use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::common::stats::Precision;
use datafusion::common::{DataFusionError, Result};
use datafusion::physical_plan::metrics::Count;
use futures::SinkExt;
use futures::channel::mpsc::Sender;

use super::narrowing::find;
use super::selection::Selection;
use super::{HeapTable, Key, Rows, Scan, Wanted};
use crate::heap::{ChunkId, ClassSet, Object, ObjectIndex, Totals};
use crate::snapshot::{Part, Snapshot};
use crate::sql::preparing::prepare_in_place;
use crate::sql::snapshots::NotBuilt;
use crate::sql::{SnapshotId, Unreadable};

/// Chunks are read in groups that come to about this much.
const GROUP_OBJECTS: u64 = 6000;
const GROUP_BYTES: u64 = 4 << 20;
const MAX_GROUP_CHUNKS: u64 = 64;
const ELEMENT_WINDOW: u32 = 1 << 16;

/// What a query wants of a table, from any snapshot.
pub(super) struct Request {
    pub table: HeapTable,
    pub columns: Vec<usize>,
    pub schema: SchemaRef,
    pub selection: Selection,
    pub parts: Vec<Part>,
    pub batch_rows: usize,
}

/// What is particular to one run of one partition.
pub(super) struct Task {
    pub wanted: Option<Arc<(Key, Wanted)>>,
    /// The objects that it has read, and the rows that it has made of them. `EXPLAIN ANALYZE` shows both.
    pub objects: Count,
    pub rows: Count,
}

pub(super) struct Reading {
    request: Arc<Request>,
    id: SnapshotId,
    snapshot: Arc<Snapshot>,
    pub classes: ClassSet,
    groups: Vec<Vec<ChunkId>>,
    /// If it is exact, `count(*)` needs no scan.
    pub row_count: Precision<usize>,
}

impl Reading {
    pub fn new(request: Arc<Request>, id: SnapshotId, snapshot: Arc<Snapshot>) -> Result<Self> {
        let Request { table, columns, selection, parts, .. } = &*request;
        table.check_facets(snapshot.heap(), columns.iter().chain(&selection.columns))?;
        let classes = match selection.classes(table, id, snapshot.heap()) {
            Err(DataFusionError::External(cause)) if cause.is::<NotBuilt>() => table.table.classes(snapshot.heap())?,
            classes => classes?,
        };
        let is_idle = table.rows != Rows::Listed && selection.addresses.is_none() && classes.iter().next().is_none();
        if !is_idle && !table.snapshots.is_explaining() {
            prepare_in_place(&snapshot, parts)?;
        }
        let (groups, row_count) = match &selection.addresses {
            _ if table.rows == Rows::Listed => (vec![Vec::new()], Precision::Absent),
            Some(addresses) => (vec![Vec::new()], Precision::Inexact(addresses.len())),
            None => group_chunks(&snapshot, &classes, &request)?,
        };
        Ok(Self { request, id, snapshot, classes, groups, row_count })
    }

    /// The same reading, through another handle on its snapshot.
    pub fn through(self, snapshot: Arc<Snapshot>) -> Self {
        Self { snapshot, ..self }
    }

    pub fn check_unchanged(&self) -> Result<()> {
        Ok(self.snapshot.check_unchanged().map_err(|cause| Unreadable { path: self.snapshot.path().into(), cause })?)
    }

    pub fn chunk_count(&self) -> usize {
        self.groups.iter().map(Vec::len).sum()
    }

    /// Sends the batches of every `stride`th group from `first` on, as long as they are wanted.
    pub async fn send(
        &self,
        task: &Task,
        first: usize,
        stride: usize,
        out: &mut Sender<Result<RecordBatch>>,
    ) -> Result<()> {
        let Request { table, columns, .. } = &*self.request;
        let only_facts = columns.iter().all(|&column| table.columns[column].fact.is_some());
        let (snapshot, heap) = (&*self.snapshot, self.snapshot.heap());
        let found = match task.wanted.as_deref() {
            Some((key, wanted)) => find(snapshot, *key, wanted.within(self.id), self.chunk_count())?,
            None => None,
        };
        let targets = found.as_ref().and_then(|found| found.targets.as_ref());
        let numbers = found.as_ref().map(|found| Vec::from_iter(found.objects.chunks(GROUP_OBJECTS as usize)));
        for group in (first..numbers.as_ref().map_or(self.groups.len(), Vec::len)).step_by(stride) {
            let objects = match &numbers {
                Some(numbers) => self.numbered(numbers[group])?,
                None => self.objects(group)?,
            };
            task.objects.add(objects.len());
            for elements in self.windows(&objects) {
                let scan = Scan { id: self.id, snapshot, heap, objects: &objects, elements, targets, only_facts };
                for batch in table.table.read(&scan, &self.request, &task.rows)? {
                    if out.send(Ok(batch?)).await.is_err() {
                        return Ok(());
                    }
                }
            }
        }
        Ok(())
    }

    /// The elements for each call of `Table::rows`.
    fn windows(&self, objects: &[Object]) -> Vec<Range<u32>> {
        let Range { start, end } = self.request.selection.positions;
        if self.request.table.rows != Rows::PerElement {
            return Vec::from_iter(Some(start..end).filter(|_| start < end));
        }
        let lengths = objects.iter().filter(|object| !object.data.is_empty()).filter_map(Object::length);
        let starts = (start..end.min(lengths.max().unwrap_or(0).max(1))).step_by(ELEMENT_WINDOW as usize);
        starts.map(|start| start..end.min(start.saturating_add(ELEMENT_WINDOW))).collect()
    }

    /// Those of the objects that a scan would come to.
    fn numbered(&self, numbers: &[ObjectIndex]) -> Result<Vec<Object<'_>>> {
        let heap = self.snapshot.heap();
        heap.monitor().check()?;
        let all = heap.lookup()?.all_numbered(numbers.iter().copied().map(Some));
        let mut objects: Vec<_> =
            all.into_iter().flatten().filter(|object| self.classes.contains(object.class)).collect();
        self.snapshot.retain_in_view(&mut objects)?;
        self.request.selection.retain(self.id, heap, &mut objects)?;
        Ok(objects)
    }

    fn objects(&self, group: usize) -> Result<Vec<Object<'_>>> {
        let (snapshot, selection) = (&self.snapshot, &self.request.selection);
        let mut objects = Vec::with_capacity(2 * GROUP_OBJECTS as usize);
        if let Some(addresses) = &selection.addresses {
            let lookup = snapshot.heap().lookup()?;
            objects.extend(addresses.iter().filter_map(|&address| lookup.object(address)));
            selection.retain(self.id, snapshot.heap(), &mut objects)?;
            // Of several snapshots, all but one lack an object that is named.
            let table = &self.request.table;
            let absent =
                addresses.iter().filter(|&&address| !table.snapshots.spans_all() && lookup.object(address).is_none());
            for &address in absent.chain(objects.iter().map(|object| &object.address)) {
                table.table.check_named(lookup, address)?;
            }
            objects.retain(|object| self.classes.contains(object.class));
            snapshot.retain_in_view(&mut objects)?;
            return Ok(objects);
        }
        for &chunk in &self.groups[group] {
            snapshot.scan(chunk, &self.classes, &mut objects)?;
        }
        selection.retain(self.id, snapshot.heap(), &mut objects)?;
        Ok(objects)
    }
}

fn group_chunks(
    snapshot: &Snapshot,
    classes: &ClassSet,
    request: &Request,
) -> Result<(Vec<Vec<ChunkId>>, Precision<usize>)> {
    // `EXPLAIN` does not find the live objects, so it counts them all.
    let is_counted = snapshot.missing(&[Part::ViewTotals]).next().is_none() || !request.table.snapshots.is_explaining();
    let mut sum = Totals::default();
    for class in classes.iter() {
        let totals = if is_counted { snapshot.totals(class)? } else { snapshot.heap().class(class).instances };
        sum = sum.with(totals);
    }
    let chunks = snapshot.heap().chunks_with(classes);
    let group_count = (sum.count / GROUP_OBJECTS).max(sum.bytes / GROUP_BYTES).max(1);
    let group_size = (chunks.len() as u64 / group_count).clamp(1, MAX_GROUP_CHUNKS);
    let row_count = match request.table.rows {
        Rows::OnePerObject if request.selection.takes_whole_classes() => match is_counted {
            true => Precision::Exact(sum.count as usize),
            false => Precision::Inexact(sum.count as usize),
        },
        Rows::OnePerObject => Precision::Inexact(sum.count as usize / 5),
        _ => Precision::Inexact(sum.bytes as usize / 4),
    };
    Ok((chunks.chunks(group_size as usize).map(<[ChunkId]>::to_vec).collect(), row_count))
}
