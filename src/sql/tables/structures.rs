//! The `structures` table.

use datafusion::common::Result;

use crate::analysis::{Stock, inventory};
use crate::snapshot::Part;
use crate::sql::off_workers;
use crate::sql::scan::{Column, Rows, Scan, Table};

pub(super) struct Structures;

impl Table for Structures {
    type Row<'a> = Stock;

    const ROWS: Rows = Rows::Listed;
    const PARTS: &[Part] = &[Part::Retention];

    fn columns(&self) -> Vec<Column<Self>> {
        type C = Column<Structures>;
        vec![
            C::text("holder", "The field that a finding would name as its culprit.", |row, _| {
                Some(row.holder.as_str().into())
            }),
            C::text("field", "The field that has the container itself, which may be a library's.", |row, _| {
                Some(row.field.as_deref()?.into())
            }),
            C::text("entry_class", "The class of the entries that have most of the bytes.", |row, _| {
                Some(row.entry_class.as_deref()?.into())
            }),
            C::integer(
                "entries",
                "The entries in all owners. In nested or unknown containers, an estimate.",
                |row, _| row.entries.try_into().ok(),
            ),
            C::integer("owners", "How many objects have the field.", |row, _| row.owners.try_into().ok()),
            C::integer("heap_bytes", "What it keeps in the heap, with the structures inside it.", |row, _| {
                row.size.heap.try_into().ok()
            }),
            C::integer("native_bytes", "What it keeps outside the heap.", |row, scan| {
                row.size.native.try_into().ok().filter(|&bytes| bytes > 0 || scan.heap.has_primitives())
            }),
            C::text("bound", "What keeps it from growing, if the snapshot shows that.", |row, _| {
                Some(row.bound.as_deref()?.into())
            }),
            C::text("inside", "The holder of the structure whose entries have it.", |row, _| {
                Some(row.inside.as_deref()?.into())
            }),
        ]
    }

    fn rows<'a>(&self, scan: &Scan<'a>, rows: &mut Vec<Stock>) -> Result<()> {
        rows.extend(off_workers(|| scan.snapshot.examine(inventory))?);
        Ok(())
    }
}
