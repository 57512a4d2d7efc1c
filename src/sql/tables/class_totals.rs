//! `objects`, summed up by class. Only the optimizer uses it.

use datafusion::common::Result;

use crate::heap::{Class, Totals};
use crate::snapshot::Part;
use crate::sql::scan::{Column, Rows, Scan, Table};

pub(in crate::sql) const COUNT: &str = "object_count";

pub(crate) struct ClassTotals;

impl Table for ClassTotals {
    type Row<'a> = (&'a Class, Totals);

    const ROWS: Rows = Rows::Listed;
    const PARTS: &[Part] = &[Part::ViewTotals];

    fn columns(&self) -> Vec<Column<Self>> {
        vec![
            Column::<Self>::text("class_name", "", |row, _| Some(row.0.name.as_str().into())),
            Column::<Self>::reference("class_address", "", |row, _| row.0.address),
            Column::<Self>::integer("shallow_size", "", |row, _| Some(row.1.bytes as i64)),
            Column::<Self>::integer(COUNT, "", |row, _| Some(row.1.count as i64)),
        ]
    }

    fn rows<'a>(&self, scan: &Scan<'a>, rows: &mut Vec<Self::Row<'a>>) -> Result<()> {
        for (id, class) in scan.heap.classes() {
            rows.extend(Some((class, scan.snapshot.totals(id)?)).filter(|row| row.1.count > 0));
        }
        Ok(())
    }
}
