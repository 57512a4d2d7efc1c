//! A scan of one of our tables, as a description that can travel.

use std::sync::Arc;

use async_trait::async_trait;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::catalog::{self, TableProvider};
use datafusion::common::{Result, exec_datafusion_err};
use datafusion::logical_expr::{Expr, TableType};
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::empty::EmptyExec;
use datafusion_proto::bytes::Serializeable;
use serde::{Deserialize, Serialize};

use super::order::Order;
use super::task::{TaskExec, Work};
use crate::diagnostic::{Diagnostic, Hint};
use crate::sql::scan::HeapTable;
use crate::sql::tables::FixedTable;
use crate::sql::tables::class_instances::ClassInstances;
use crate::sql::tables::class_totals::ClassTotals;
use crate::sql::tables::instances::{self, Instances};
use crate::sql::{Session, SnapshotId};

const OQL_REFUSAL: &str = "OQL does not run on a cluster, as it reads one snapshot";

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Definition {
    Fixed,
    ClassTotals,
    ClassTotalsByReachability,
    Class(ClassInstances),
    Matching { pattern: String },
}

impl Definition {
    fn of(table: &HeapTable) -> Result<Self> {
        let fixed = FixedTable::named(&table.name).map(|fixed| fixed.open(table.snapshots()));
        if let Some(class) = table.definition::<ClassInstances>() {
            Ok(Self::Class(class.clone()))
        } else if let Some(Instances(pattern)) = table.definition() {
            Ok(Self::Matching { pattern: pattern.to_string() })
        } else if table.definition::<ClassTotals<false>>().is_some() {
            Ok(Self::ClassTotals)
        } else if table.definition::<ClassTotals<true>>().is_some() {
            Ok(Self::ClassTotalsByReachability)
        } else if fixed.is_some_and(|fixed| fixed.schema() == table.schema()) {
            Ok(Self::Fixed)
        } else {
            Err(Diagnostic::invalid(OQL_REFUSAL).with_hint(Hint::RunLocally).into())
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct ScanOrder {
    pub table: String,
    definition: Definition,
    /// Otherwise the table is of one snapshot, and has no column that names it.
    spans_all: bool,
    projection: Option<Vec<usize>>,
    filters: Vec<Vec<u8>>,
    limit: Option<usize>,
}

impl ScanOrder {
    /// The scan of one snapshot, in one partition.
    pub fn open(&self, id: SnapshotId, session: &Session) -> Result<Arc<dyn ExecutionPlan>> {
        let (name, all) = (&self.table, session.snapshots());
        let snapshots = &if self.spans_all { all.clone() } else { all.only(id)? };
        let table = match &self.definition {
            Definition::Fixed => {
                FixedTable::named(name).ok_or_else(|| exec_datafusion_err!("there is no table {name}"))?.open(snapshots)
            }
            Definition::ClassTotals => HeapTable::new(name, ClassTotals::<false>, snapshots),
            Definition::ClassTotalsByReachability => HeapTable::new(name, ClassTotals::<true>, snapshots),
            Definition::Class(class) => HeapTable::new(name, class.clone(), snapshots),
            Definition::Matching { pattern } => instances::open(pattern, snapshots)?,
        };
        let (state, functions) = (session.context().state(), session.context().task_ctx());
        let filters = self.filters.iter().map(|filter| Expr::from_bytes_with_ctx(filter, &functions));
        table.scan_snapshot(id, &state, self.projection.as_ref(), &filters.collect::<Result<Vec<_>>>()?, self.limit)
    }
}

/// Takes a table's place in an optimized plan, and so gets the filters that the table has accepted.
#[derive(Debug)]
pub(super) struct ShippedTable {
    pub table: HeapTable,
    pub order: Order,
}

#[async_trait]
impl TableProvider for ShippedTable {
    fn schema(&self) -> SchemaRef {
        self.table.schema()
    }

    fn table_type(&self) -> TableType {
        TableType::Base
    }

    async fn scan(
        &self,
        state: &dyn catalog::Session,
        projection: Option<&Vec<usize>>,
        filters: &[Expr],
        limit: Option<usize>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let schema = datafusion::common::project_schema(&self.schema(), projection)?;
        let scan = ScanOrder {
            table: self.table.name.clone(),
            definition: Definition::of(&self.table)?,
            spans_all: self.table.snapshots().spans_all(),
            projection: projection.cloned(),
            filters: filters.iter().map(|filter| Ok(filter.to_bytes()?.into())).collect::<Result<_>>()?,
            limit,
        };
        match &self.table.snapshots_passing(state, filters)?[..] {
            [] => Ok(Arc::new(EmptyExec::new(schema))),
            snapshots => TaskExec::over(snapshots, self.order.clone(), Work::Scan(scan), schema),
        }
    }
}
