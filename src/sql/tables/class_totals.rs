//! `objects`, summed up by class. Only the optimizer uses it.

use datafusion::common::Result;

use crate::heap::{Class, ClassId, Totals};
use crate::snapshot::Part;
use crate::sql::scan::{Column, Rows, Scan, Table};
use crate::sql::types::{SqlType, integer_array};

/// The columns of the number of objects and of their bytes.
pub(in crate::sql) const IN_VIEW: [&str; 2] = ["object_count", "shallow_size"];
pub(in crate::sql) const LIVE: [&str; 2] = ["live_count", "live_size"];

pub(crate) struct ClassTotals;

impl Table for ClassTotals {
    type Row<'a> = (&'a Class, Totals, ClassId);

    const ROWS: Rows = Rows::Listed;
    const PARTS: &[Part] = &[Part::ViewTotals];

    fn columns(&self) -> Vec<Column<Self>> {
        let live = |name, cell: fn(Totals) -> u64| {
            Column::<Self>::new(name, "", SqlType::Integer.arrow(), move |scan, rows| {
                let totals = scan.snapshot.graph()?.live_totals()?;
                Ok(integer_array(rows.iter().map(|row| Some(cell(totals[row.2.index()]) as i64))))
            })
            .using(&[Part::LiveTotals])
        };
        vec![
            Column::<Self>::text("class_name", "", |row, _| Some(row.0.name.as_str().into())),
            Column::<Self>::reference("class_address", "", |row, _| row.0.address),
            Column::<Self>::integer(IN_VIEW[1], "", |row, _| Some(row.1.bytes as i64)),
            Column::<Self>::integer(IN_VIEW[0], "", |row, _| Some(row.1.count as i64)),
            live(LIVE[0], |totals| totals.count),
            live(LIVE[1], |totals| totals.bytes),
        ]
    }

    fn rows<'a>(&self, scan: &Scan<'a>, rows: &mut Vec<Self::Row<'a>>) -> Result<()> {
        for (id, class) in scan.heap.classes() {
            rows.extend(Some((class, scan.snapshot.totals(id)?, id)).filter(|row| row.1.count > 0));
        }
        Ok(())
    }
}
