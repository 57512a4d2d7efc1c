//! The `lock_waits` table.

use datafusion::common::Result;

use crate::analysis::{LockWait, lock_waits};
use crate::heap::Facet;
use crate::snapshot::Part;
use crate::sql::off_workers;
use crate::sql::scan::{Column, Rows, Scan, Table};

pub(super) struct LockWaits;

impl Table for LockWaits {
    type Row<'a> = LockWait;

    const ROWS: Rows = Rows::Listed;
    const NEEDS: Option<Facet> = Some(Facet::FieldValues);
    const PARTS: &[Part] = &[Part::Addresses];

    fn columns(&self) -> Vec<Column<Self>> {
        type C = Column<LockWaits>;
        vec![
            C::reference("thread", "The thread that waits.", |row, _| Some(row.thread)),
            C::reference("lock", "The object of the monitor, or the lock's synchronizer.", |row, _| row.lock),
            C::reference("holder", "The thread that holds it.", |row, _| row.holder),
            C::text("certainty", "`recorded`, or `inferred` from local variables.", |row, _| {
                row.lock.map(|_| if row.is_inferred { "inferred" } else { "recorded" }.into())
            }),
            C::integer("deadlock", "The number of the cycle of waits that it is in, if any.", |row, _| {
                row.deadlock.map(i64::from)
            }),
        ]
    }

    fn rows<'a>(&self, scan: &Scan<'a>, rows: &mut Vec<LockWait>) -> Result<()> {
        let lookup = scan.heap.lookup()?;
        rows.extend(off_workers(|| lock_waits(lookup))?);
        Ok(())
    }
}
