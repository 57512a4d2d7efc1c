//! `objects`, summed up by class. Only the optimizer uses it.

use datafusion::common::Result;

use crate::graph::Reachability;
use crate::heap::{Class, Totals};
use crate::snapshot::Part;
use crate::sql::scan::{Column, Rows, Scan, Table};

/// The columns of the number of objects and of their bytes.
pub(in crate::sql) const MEASURES: [&str; 2] = ["object_count", "shallow_size"];
/// The columns of `objects` that are NULL here, unless the table is by reachability too.
pub(in crate::sql) const OF_REACHABILITY: [&str; 2] = ["reachable", "reachability"];

/// With `BY_REACHABILITY`, a class has a row for each way in which its instances are held.
pub(crate) struct ClassTotals<const BY_REACHABILITY: bool>;

impl<const BY_REACHABILITY: bool> Table for ClassTotals<BY_REACHABILITY> {
    type Row<'a> = (&'a Class, Totals, Option<Reachability>);

    const ROWS: Rows = Rows::Listed;
    const PARTS: &[Part] = &[if BY_REACHABILITY { Part::LiveTotals } else { Part::ViewTotals }];

    fn columns(&self) -> Vec<Column<Self>> {
        vec![
            Column::<Self>::text("class_name", "", |row, _| Some(row.0.name.as_str().into())),
            Column::<Self>::reference("class_address", "", |row, _| row.0.address),
            Column::<Self>::integer(MEASURES[1], "", |row, _| Some(row.1.bytes as i64)),
            Column::<Self>::integer(MEASURES[0], "", |row, _| Some(row.1.count as i64)),
            Column::<Self>::boolean(OF_REACHABILITY[0], "", |row, _| Some(row.2? != Reachability::None)),
            Column::<Self>::text(OF_REACHABILITY[1], "", |row, _| Some(<&str>::from(row.2?).into())),
        ]
    }

    fn rows<'a>(&self, scan: &Scan<'a>, rows: &mut Vec<Self::Row<'a>>) -> Result<()> {
        for (id, class) in scan.heap.classes() {
            if BY_REACHABILITY {
                let all = scan.snapshot.graph()?.live_totals()?.by_reachability(id);
                let in_view = all.filter(|&(held, _)| held != Reachability::None || scan.snapshot.shows_garbage());
                rows.extend(in_view.map(|(held, totals)| (class, totals, Some(held))));
            } else {
                rows.push((class, scan.snapshot.totals(id)?, None));
            }
        }
        rows.retain(|row| row.1.count > 0);
        Ok(())
    }
}
