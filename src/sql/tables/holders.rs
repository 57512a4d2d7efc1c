//! The `holders` table.

use datafusion::common::Result;

use crate::analysis::{Holding, holdings};
use crate::snapshot::Part;
use crate::sql::off_workers;
use crate::sql::scan::{Column, Rows, Scan, Table};

pub(super) struct Holders;

impl Table for Holders {
    type Row<'a> = Holding;

    const ROWS: Rows = Rows::Listed;
    /// With `Links` among them, one scan serves the others.
    const PARTS: &[Part] = &[Part::Links, Part::Classes, Part::Retention, Part::Tree, Part::Paths(None)];

    fn columns(&self) -> Vec<Column<Self>> {
        type C = Column<Holders>;
        vec![
            C::text("holder", "A field as `Class.field`; failing that, a stack or a kind of root.", |row, _| {
                Some(row.holder.as_str().into())
            }),
            C::integer("held_bytes", "The bytes charged to it. No byte is in two rows.", |row, _| {
                Some(row.bytes as i64)
            }),
            C::fraction("percent", "Their share of the live heap.", |row, _| Some(100.0 * row.share)),
            C::integer("entries", "How many objects of `entry_class` it holds.", |row, _| Some(row.entries?.1 as i64)),
            C::text("entry_class", "The class of the entries that have most of the bytes.", |row, scan| {
                Some(scan.heap.class(row.entries?.0).name.as_str().into())
            }),
            C::reference("container", "What the field refers to; one such object, if there are several.", |row, _| {
                row.container
            }),
            C::text("path", "The path from a root to the container.", |row, _| Some(row.path.as_deref()?.into())),
        ]
    }

    fn rows<'a>(&self, scan: &Scan<'a>, rows: &mut Vec<Holding>) -> Result<()> {
        // This walks the whole heap, and what it finds decides whether it needs the paths that avoid stacks.
        rows.extend(off_workers(|| holdings(scan.snapshot.preparing().graph()?))?);
        Ok(())
    }
}
