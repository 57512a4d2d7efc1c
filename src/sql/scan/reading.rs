//! Reads a table from one snapshot: chunks are put into groups, which become batches as they are asked for.

use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::common::Result;
use datafusion::common::stats::Precision;

use super::selection::Selection;
use super::{HeapTable, Rows, Scan};
use crate::heap::{ChunkId, ClassSet, Object, Totals};
use crate::snapshot::Snapshot;
use crate::sql::SnapshotId;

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
        let Request { table, columns, selection, .. } = &*request;
        table.check_facets(snapshot.heap(), columns.iter().chain(&selection.columns))?;
        let classes = selection.classes(table, id, snapshot.heap())?;
        let (groups, row_count) = match &selection.addresses {
            _ if table.rows == Rows::Listed => (vec![Vec::new()], Precision::Absent),
            Some(addresses) => (vec![Vec::new()], Precision::Inexact(addresses.len())),
            None => group_chunks(&snapshot, &classes, &request)?,
        };
        Ok(Self { request, id, snapshot, classes, groups, row_count })
    }

    pub fn chunk_count(&self) -> usize {
        self.groups.iter().map(Vec::len).sum()
    }

    /// The batches of every `stride`th group from `first` on. They end after an error.
    pub fn batches(self: Arc<Self>, first: usize, stride: usize) -> impl Iterator<Item = Result<RecordBatch>> {
        let mut next = Some((first, 0));
        let windows = std::iter::from_fn(move || {
            let (group, first_element) = next.take().filter(|&(group, _)| group < self.groups.len())?;
            Some(self.read(group, first_element).map(|(batches, goes_on)| {
                next = Some(if goes_on { (group, first_element + ELEMENT_WINDOW) } else { (group + stride, 0) });
                batches
            }))
        });
        windows.flat_map(flatten)
    }

    /// The batches of one group for one window of elements, and whether any array goes on past it.
    fn read(&self, group: usize, first_element: u32) -> Result<(Vec<RecordBatch>, bool)> {
        let Request { table, columns, .. } = &*self.request;
        let objects = self.objects(group)?;
        let elements = first_element..first_element.saturating_add(ELEMENT_WINDOW);
        let goes_on = table.rows == Rows::PerElement
            && objects.iter().any(|object| !object.data.is_empty() && object.length() > Some(elements.end));
        let only_facts = columns.iter().all(|&column| table.columns[column].fact.is_some());
        let (snapshot, heap) = (&*self.snapshot, self.snapshot.heap());
        let scan = Scan { id: self.id, snapshot, heap, objects: &objects, elements, only_facts };
        Ok((table.table.read(&scan, &self.request)?, goes_on))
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

/// The items, or else the error as the one item.
pub(super) fn flatten<T>(items: Result<impl IntoIterator<Item = T>>) -> impl Iterator<Item = Result<T>> {
    let (items, error) = items.map_or_else(|error| (None, Some(error)), |items| (Some(items), None));
    items.into_iter().flatten().map(Ok).chain(error.map(Err))
}

fn group_chunks(
    snapshot: &Snapshot,
    classes: &ClassSet,
    request: &Request,
) -> Result<(Vec<Vec<ChunkId>>, Precision<usize>)> {
    let mut sum = Totals::default();
    for class in classes.iter() {
        let totals = snapshot.totals(class)?;
        sum = Totals { count: sum.count + totals.count, bytes: sum.bytes.saturating_add(totals.bytes) };
    }
    let chunks = snapshot.heap().chunks_with(classes);
    let group_count = (sum.count / GROUP_OBJECTS).max(sum.bytes / GROUP_BYTES).max(1);
    let group_size = (chunks.len() as u64 / group_count).clamp(1, MAX_GROUP_CHUNKS);
    let row_count = match request.table.rows {
        Rows::OnePerObject if request.selection.takes_whole_classes() => Precision::Exact(sum.count as usize),
        Rows::OnePerObject => Precision::Inexact(sum.count as usize / 5),
        _ => Precision::Inexact(sum.bytes as usize / 4),
    };
    Ok((chunks.chunks(group_size as usize).map(<[ChunkId]>::to_vec).collect(), row_count))
}
