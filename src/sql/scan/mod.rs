//! What all tables share: a table names its rows and columns, and this makes it a lazy, parallel
//! DataFusion table with projection, filter and limit pushdown.

mod column;
mod exec;
mod facts;
mod keys;
mod narrowing;
mod provider;
mod reading;
mod selection;

use std::collections::BTreeSet;
use std::ops::Range;

use datafusion::common::Result;

pub(crate) use column::{Column, ColumnInfo};
pub(crate) use exec::HeapScanExec;
pub(crate) use facts::Fact;
pub(crate) use keys::{Key, Wanted};
pub(crate) use provider::{HeapTable, Role};

use super::SnapshotId;
use crate::heap::{Address, ClassSet, Facet, Heap, Lookup, Object};
use crate::snapshot::{Part, Snapshot};

pub(crate) trait Table: Sized + Send + Sync + 'static {
    type Row<'a>: Send;

    const ROWS: Rows;

    /// What a snapshot must offer for the table to have any rows.
    const NEEDS: Option<Facet> = None;

    /// The parts of the index that `rows` uses. A column declares its own, and a scan of objects keeps to the view.
    const PARTS: &[Part] = &[];

    fn columns(&self) -> Vec<Column<Self>>;

    /// About how much the columns that hold whole content take for the row.
    fn content_bytes(_: &Self::Row<'_>) -> usize {
        0
    }

    /// The classes whose instances give rows.
    fn classes(&self, heap: &Heap) -> Result<ClassSet> {
        Ok(heap.all_classes())
    }

    /// Is asked about each address that a filter names. A table of what is inside objects fails for one of the
    /// wrong kind, which would otherwise pass for an empty one.
    fn check_named(&self, _: Lookup, _: Address) -> Result<()> {
        Ok(())
    }

    fn rows<'a>(&self, scan: &Scan<'a>, rows: &mut Vec<Self::Row<'a>>) -> Result<()>;
}

/// How a table's rows relate to objects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rows {
    /// They do not come from a scan of objects: `Table::rows` is called once, for all of them.
    Listed,
    OnePerObject,
    AnyPerObject,
    /// Up to one for each array element. As an array may be huge, `Table::rows` is called
    /// repeatedly, and must keep to `Scan::elements`.
    PerElement,
}

/// What one call of `Table::rows` is to cover.
pub(crate) struct Scan<'a> {
    pub id: SnapshotId,
    pub snapshot: &'a Snapshot,
    pub heap: &'a Heap,
    pub objects: &'a [Object<'a>],
    /// The places of the elements or entries that are wanted. Unless the table has a `Key::Position`, they start at 0
    /// on the first call for these objects.
    pub elements: Range<u32>,
    /// If present, a row is of no use unless its `Key::Target` is one of these.
    pub targets: Option<&'a BTreeSet<Address>>,
    /// All projected columns are `Fact`s, so rows need nothing but their object.
    pub only_facts: bool,
}
