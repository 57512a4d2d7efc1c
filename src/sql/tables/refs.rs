//! The `refs` table.

use datafusion::common::{Result, plan_err};

use crate::sql::scan::{Column, Rows, Scan, Table};

pub(super) struct Refs;

impl Table for Refs {
    type Row<'a> = ();

    const ROWS: Rows = Rows::Listed;

    fn columns(&self) -> Vec<Column<Self>> {
        Vec::new()
    }

    fn rows<'a>(&self, _: &Scan<'a>, _: &mut Vec<()>) -> Result<()> {
        plan_err!("the table refs is not available")
    }
}
