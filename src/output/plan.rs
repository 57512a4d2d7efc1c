//! The result of `explain`, as plain lines.

use datafusion::arrow::array::RecordBatch;

use super::cells::{for_each_row, headings};
use super::{Out, Result, ResultWriter, escape};

pub(super) struct Plan<'a>(pub Out<'a>);

pub(super) fn is_plan(no_rows: &RecordBatch) -> bool {
    headings(no_rows).eq(["plan_type", "plan"]) && no_rows.columns().iter().all(|column| column.data_type().is_string())
}

impl ResultWriter for Plan<'_> {
    fn write(&mut self, batch: &RecordBatch) -> Result {
        for_each_row(batch, "", |cells| {
            writeln!(self.0, "{}", escape::for_terminal(&cells[0]))?;
            Ok(cells[1].lines().try_for_each(|line| writeln!(self.0, "  {}", escape::for_terminal(line)))?)
        })
    }

    fn finish(self: Box<Self>) -> Result {
        Ok(())
    }
}
