//! A `Table` over a snapshot, as DataFusion sees it.

use std::fmt;
use std::sync::Arc;

use async_trait::async_trait;
use datafusion::arrow::array::{RecordBatch, RecordBatchOptions};
use datafusion::arrow::datatypes::{Field, Schema, SchemaRef};
use datafusion::catalog::{Session, TableProvider};
use datafusion::common::Result;
use datafusion::logical_expr::{Expr, TableProviderFilterPushDown, TableType};
use datafusion::physical_plan::ExecutionPlan;

use super::exec::{HeapScanExec, Projection};
use super::selection::{Pushdown, Selection};
use super::{Column, ColumnInfo, Rows, Scan, Table};
use crate::heap::{ClassSet, Facet, Heap};
use crate::sql::{SnapshotId, Snapshots};

const BATCH_ROWS: usize = 8192;

/// A `Table` without its row type.
pub(super) trait AnyTable: Send + Sync {
    fn classes(&self, heap: &Heap) -> Result<ClassSet>;
    fn read(&self, scan: &Scan, projection: &Projection) -> Result<Vec<RecordBatch>>;
}

impl<T: Table> AnyTable for (T, Vec<Column<T>>) {
    fn classes(&self, heap: &Heap) -> Result<ClassSet> {
        self.0.classes(heap)
    }

    fn read<'a>(&self, scan: &Scan<'a>, projection: &Projection) -> Result<Vec<RecordBatch>> {
        let mut rows = Vec::with_capacity(scan.objects.len());
        self.0.rows(scan, &mut rows)?;
        let batch = |rows: &[T::Row<'a>]| {
            let arrays =
                projection.columns.iter().map(|&column| (self.1[column].build)(scan, rows)).collect::<Result<_>>()?;
            let options = RecordBatchOptions::new().with_row_count(Some(rows.len()));
            Ok(RecordBatch::try_new_with_options(projection.schema.clone(), arrays, &options)?)
        };
        rows.chunks(BATCH_ROWS).map(batch).collect()
    }
}

#[derive(Clone)]
pub(crate) struct HeapTable {
    pub name: String,
    pub columns: Arc<[ColumnInfo]>,
    pub(super) table: Arc<dyn AnyTable>,
    pub(super) rows: Rows,
    pub(super) snapshots: Snapshots,
    pub(super) snapshot: SnapshotId,
    needs: Option<Facet>,
    schema: SchemaRef,
}

impl HeapTable {
    pub fn new<T: Table>(name: &str, table: T, snapshots: &Snapshots) -> Self {
        let columns = table.columns();
        let infos: Arc<[ColumnInfo]> = columns.iter().map(|column| column.info.clone()).collect();
        let fields: Vec<Field> =
            infos.iter().map(|info| Field::new(&info.name, info.data_type.clone(), true)).collect();
        Self {
            name: name.into(),
            columns: infos,
            table: Arc::new((table, columns)),
            rows: T::ROWS,
            needs: T::NEEDS,
            snapshots: snapshots.clone(),
            snapshot: SnapshotId::default(),
            schema: Arc::new(Schema::new(fields)),
        }
    }

    pub fn snapshots(&self) -> &Snapshots {
        &self.snapshots
    }

    fn check_facets(&self, projected: &[usize], filters: &[Expr]) -> Result<()> {
        let snapshot = self.snapshots.get(self.snapshot)?;
        self.needs.map(|facet| snapshot.heap().require(facet)).transpose()?;
        let is_filtered =
            |name: &str| filters.iter().any(|filter| filter.column_refs().iter().any(|column| column.name == name));
        for (_, column) in
            self.columns.iter().enumerate().filter(|(at, column)| projected.contains(at) || is_filtered(&column.name))
        {
            match column.needs.map(|facet| (facet, snapshot.heap().require(facet))) {
                Some((Facet::FieldValues, Err(lack))) => return Err(lack.into()),
                Some((_, Err(lack))) => self.snapshots.monitor().warn(format!("{} is NULL: {lack}", column.name)),
                _ => {}
            }
        }
        Ok(())
    }

    /// Whether the filter needs no more than an object's class.
    pub fn filters_by_class(&self, filter: &Expr) -> bool {
        matches!(Pushdown::of(filter, &self.columns), Some(Pushdown::Class))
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
        let columns: Vec<usize> = projection.cloned().unwrap_or_else(|| (0..self.columns.len()).collect());
        self.check_facets(&columns, filters)?;
        let projection = Projection { schema: Arc::new(self.schema.project(&columns)?), columns };
        let selection = Selection::new(self, filters, state)?;
        Ok(Arc::new(HeapScanExec::new(self.clone(), projection, selection, limit, state.config().target_partitions())?))
    }
}
