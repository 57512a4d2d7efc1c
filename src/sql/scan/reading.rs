//! Reads a table from one snapshot: chunks are put into groups, which become batches as they are asked for.

use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::common::stats::Precision;
use datafusion::common::{DataFusionError, Result};
use futures::SinkExt;
use futures::channel::mpsc::Sender;

use super::selection::Selection;
use super::{HeapTable, Rows, Scan};
use crate::heap::{ChunkId, ClassSet, Object, Totals};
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
    pub async fn send(&self, first: usize, stride: usize, out: &mut Sender<Result<RecordBatch>>) -> Result<()> {
        let Request { table, columns, .. } = &*self.request;
        let only_facts = columns.iter().all(|&column| table.columns[column].fact.is_some());
        let (snapshot, heap) = (&*self.snapshot, self.snapshot.heap());
        for group in (first..self.groups.len()).step_by(stride) {
            let objects = self.objects(group)?;
            let lengths = objects.iter().filter(|object| !object.data.is_empty()).filter_map(Object::length);
            let longest = if table.rows == Rows::PerElement { lengths.max().unwrap_or(0) } else { 0 };
            for start in (0..longest.max(1)).step_by(ELEMENT_WINDOW as usize) {
                let elements = start..start.saturating_add(ELEMENT_WINDOW);
                let scan = Scan { id: self.id, snapshot, heap, objects: &objects, elements, only_facts };
                for batch in table.table.read(&scan, &self.request)? {
                    if out.send(Ok(batch?)).await.is_err() {
                        return Ok(());
                    }
                }
            }
        }
        Ok(())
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
        sum = Totals { count: sum.count + totals.count, bytes: sum.bytes.saturating_add(totals.bytes) };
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
