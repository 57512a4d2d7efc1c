//! A `Table` over a snapshot, as DataFusion sees it.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use async_trait::async_trait;
use datafusion::arrow::array::{RecordBatch, RecordBatchOptions};
use datafusion::arrow::datatypes::{Field, Schema, SchemaRef};
use datafusion::catalog::{Session, TableProvider};
use datafusion::common::{Result, ScalarValue};
use datafusion::logical_expr::{Expr, TableProviderFilterPushDown, TableType};
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::metrics::Count;

use super::exec::HeapScanExec;
use super::reading::Request;
use super::selection::{Pushdown, Selection, fact_named};
use super::{Column, ColumnInfo, Fact, Rows, Scan, Table};
use crate::heap::{Address, ClassSet, Facet, Heap, Lookup, ValueType};
use crate::snapshot::Part;
use crate::sql::Snapshots;
use crate::sql::container::Container;
use crate::sql::reference::as_declared;

const SNAPSHOT: &str = "snapshot";
/// A batch ends with the row that takes its content past this.
const BATCH_CONTENT_BYTES: usize = 4 << 20;

type Batches<'a> = Box<dyn Iterator<Item = Result<RecordBatch>> + Send + 'a>;

/// A `Table` without its row type.
pub(super) trait AnyTable: Any + Send + Sync {
    fn classes(&self, heap: &Heap) -> Result<ClassSet>;
    fn check_named(&self, lookup: Lookup, address: Address) -> Result<()>;
    /// Each batch is built only when it is asked for.
    fn read<'a>(&'a self, scan: &'a Scan<'a>, request: &'a Request, made: &Count) -> Result<Batches<'a>>;
}

impl<T: Table> AnyTable for (T, Vec<Column<T>>) {
    fn classes(&self, heap: &Heap) -> Result<ClassSet> {
        self.0.classes(heap)
    }

    fn check_named(&self, lookup: Lookup, address: Address) -> Result<()> {
        self.0.check_named(lookup, address)
    }

    fn read<'a>(&'a self, scan: &'a Scan<'a>, request: &'a Request, made: &Count) -> Result<Batches<'a>> {
        let mut rows = Vec::with_capacity(scan.objects.len());
        self.0.rows(scan, &mut rows)?;
        made.add(rows.len());
        let batch = move |rows: &[T::Row<'a>]| {
            let build = |column: &Column<T>| as_declared((column.build)(scan, rows)?, &column.info.data_type);
            let arrays = request.columns.iter().map(|&column| build(&self.1[column])).collect::<Result<_>>()?;
            let options = RecordBatchOptions::new().with_row_count(Some(rows.len()));
            Ok(RecordBatch::try_new_with_options(request.schema.clone(), arrays, &options)?)
        };
        let has_content = request.columns.iter().any(|&column| self.1[column].info.content.is_some());
        let mut done = 0;
        Ok(Box::new(std::iter::from_fn(move || {
            let next = rows[done..].chunks(request.batch_rows).next()?;
            let mut bytes = 0;
            let is_last = |row| {
                bytes += T::content_bytes(row);
                bytes > BATCH_CONTENT_BYTES
            };
            let next = has_content.then(|| next.iter().position(is_last)).flatten().map_or(next, |last| &next[..=last]);
            done += next.len();
            Some(batch(next))
        })))
    }
}

/// What the optimizer may assume about a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// It has a row for each object in view, under the column names of `objects`. So the index can answer sums by
    /// class and the largest retainers.
    AllObjects,
    /// Its `elements` are those of the array at its `address`, so a part of them can be read from there.
    Arrays(ValueType),
    /// Its rows are the content of the object in its address column.
    Content(Container),
    Other,
}

#[derive(Clone)]
pub(crate) struct HeapTable {
    pub name: String,
    pub columns: Arc<[ColumnInfo]>,
    pub(super) table: Arc<dyn AnyTable>,
    pub role: Role,
    pub(super) rows: Rows,
    pub(super) snapshots: Snapshots,
    needs: Option<Facet>,
    row_parts: &'static [Part],
    schema: SchemaRef,
}

impl HeapTable {
    pub fn new<T: Table>(name: &str, table: T, snapshots: &Snapshots) -> Self {
        let mut columns = table.columns();
        if snapshots.spans_all() {
            columns
                .iter_mut()
                .filter(|column| column.info.name == SNAPSHOT)
                .for_each(|column| column.info.name += ":field");
            columns.push(snapshot_column(snapshots.clone()));
        }
        let infos: Arc<[ColumnInfo]> = columns.iter().map(|column| column.info.clone()).collect();
        let fields: Vec<Field> =
            infos.iter().map(|info| Field::new(&info.name, info.data_type.clone(), true)).collect();
        Self {
            name: name.into(),
            columns: infos,
            table: Arc::new((table, columns)),
            role: Role::Other,
            rows: T::ROWS,
            needs: T::NEEDS,
            row_parts: T::PARTS,
            snapshots: snapshots.clone(),
            schema: Arc::new(Schema::new(fields)),
        }
    }

    pub fn with_role(self, role: Role) -> Self {
        Self { role, ..self }
    }

    /// `snapshots` must be another query's handle on the table's own.
    pub fn with_snapshots(self, snapshots: Snapshots) -> Self {
        Self { snapshots, ..self }
    }

    /// The parts of the index that a scan of these columns uses, or of all. The filters' functions have their own.
    pub fn parts(&self, projection: Option<&[usize]>, filters: &[Expr]) -> Vec<Part> {
        let names_objects = |filter| matches!(Pushdown::of(filter, &self.columns), Some(Pushdown::Addresses(_)));
        let of_objects: &[Part] = match self.rows {
            _ if filters.iter().any(names_objects) => &[Part::Addresses, Part::View],
            Rows::Listed => &[],
            _ => &[Part::View, Part::ViewTotals],
        };
        let is_read = |position: &usize| projection.is_none_or(|read| read.contains(position));
        let of_columns = (0..self.columns.len()).filter(is_read).flat_map(|position| self.columns[position].parts);
        of_columns.chain(self.row_parts).chain(of_objects).cloned().collect()
    }

    /// Whether none of the classes that the filters let through has an instance. If that fails, the scan says why.
    pub fn is_surely_empty(&self, state: &dyn Session, filters: &[Expr]) -> bool {
        self.rows != Rows::Listed
            && !self.snapshots.spans_all()
            && self.classes_passing(state, filters).is_ok_and(|classes| classes.iter().next().is_none())
    }

    /// The first snapshot's classes that have instances, and that the filters let through.
    pub fn classes_passing(&self, state: &dyn Session, filters: &[Expr]) -> Result<ClassSet> {
        Selection::new(self, filters, state)?.classes(self, self.snapshots.main_id(), self.snapshots.main().heap())
    }

    pub fn snapshots(&self) -> &Snapshots {
        &self.snapshots
    }

    /// Whether the first snapshot has what the table is about.
    pub fn is_offered(&self) -> bool {
        self.needs.is_none_or(|facet| self.snapshots.main().heap().offers(facet))
    }

    /// The columns that the first snapshot can fill, or leave NULL.
    pub fn offered_columns(&self) -> impl Iterator<Item = &str> {
        let has_values = self.snapshots.main().heap().offers(Facet::FieldValues);
        let is_offered = move |column: &&ColumnInfo| has_values || column.needs != Some(Facet::FieldValues);
        self.columns.iter().filter(is_offered).map(|column| column.name.as_str())
    }

    pub(super) fn check_facets<'a>(&self, heap: &Heap, used: impl Iterator<Item = &'a usize>) -> Result<()> {
        self.needs.map(|facet| heap.require(facet)).transpose()?;
        for column in used.map(|&column| &self.columns[column]) {
            match column.needs.map(|facet| (facet, heap.require(facet))) {
                Some((Facet::FieldValues, Err(lack))) => return Err(lack.into()),
                Some((_, Err(lack))) => heap.monitor().warn(format!("{} is NULL: {lack}", column.name)),
                _ => {}
            }
        }
        Ok(())
    }

    fn request(&self, state: &dyn Session, projection: Option<&Vec<usize>>, filters: &[Expr]) -> Result<Request> {
        let columns: Vec<usize> = projection.cloned().unwrap_or_else(|| (0..self.columns.len()).collect());
        let (schema, selection) = (Arc::new(self.schema.project(&columns)?), Selection::new(self, filters, state)?);
        let parts = self.parts(Some(&columns), filters);
        Ok(Request { table: self.clone(), columns, schema, selection, parts, batch_rows: state.config().batch_size() })
    }

    pub fn fact_of(&self, column: &datafusion::common::Column) -> Option<Fact> {
        fact_named(&column.name, &self.columns)
    }

    /// Whether the filter needs no more than an object's class.
    pub fn filters_by_class(&self, filter: &Expr) -> bool {
        matches!(Pushdown::of(filter, &self.columns), Some(Pushdown::Snapshot | Pushdown::Class))
    }
}

/// What it takes to scan each snapshot in another process.
#[cfg(feature = "cluster")]
impl HeapTable {
    pub fn definition<T: Table>(&self) -> Option<&T> {
        (&*self.table as &dyn Any).downcast_ref::<(T, Vec<Column<T>>)>().map(|(table, _)| table)
    }

    pub fn snapshots_passing(&self, state: &dyn Session, filters: &[Expr]) -> Result<Vec<crate::sql::SnapshotId>> {
        Ok(Selection::new(self, filters, state)?.snapshots)
    }

    pub fn scan_snapshot(
        &self,
        id: crate::sql::SnapshotId,
        state: &dyn Session,
        projection: Option<&Vec<usize>>,
        filters: &[Expr],
        limit: Option<usize>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let mut request = self.request(state, projection, filters)?;
        request.selection.snapshots = vec![id];
        Ok(Arc::new(HeapScanExec::new(request, limit, 1)?))
    }
}

impl fmt::Debug for HeapTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("HeapTable").field(&self.name).finish()
    }
}

#[async_trait]
impl TableProvider for HeapTable {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn table_type(&self) -> TableType {
        TableType::Base
    }

    fn supports_filters_pushdown(&self, filters: &[&Expr]) -> Result<Vec<TableProviderFilterPushDown>> {
        let support = |filter: &&Expr| match Pushdown::of(filter, &self.columns) {
            Some(_) => TableProviderFilterPushDown::Exact,
            None => TableProviderFilterPushDown::Unsupported,
        };
        Ok(filters.iter().map(support).collect())
    }

    async fn scan(
        &self,
        state: &dyn Session,
        projection: Option<&Vec<usize>>,
        filters: &[Expr],
        limit: Option<usize>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let request = self.request(state, projection, filters)?;
        Ok(Arc::new(HeapScanExec::new(request, limit, state.config().target_partitions())?))
    }
}

fn snapshot_column<T: Table>(snapshots: Snapshots) -> Column<T> {
    let mut column =
        Column::<T>::new(SNAPSHOT, "The snapshot's name.", Fact::Snapshot.data_type(), move |scan, rows| {
            ScalarValue::Utf8View(Some(snapshots.name(scan.id)?.into())).to_array_of_size(rows.len())
        });
    column.info.fact = Some(Fact::Snapshot);
    column
}
