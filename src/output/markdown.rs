//! A Markdown table.

use datafusion::arrow::array::RecordBatch;

use super::cells::{for_each_row, headings};
use super::{Out, Result, ResultWriter, Style, escape};
use crate::sql::present::Presentation;

pub(super) struct Markdown<'a> {
    out: Out<'a>,
    raw: bool,
}

impl<'a> Markdown<'a> {
    pub fn new(style: Style, no_rows: &RecordBatch, out: Out<'a>) -> Result<Self> {
        let mut table = Self { out, raw: style.raw };
        table.write_row(headings(no_rows))?;
        table.write_row(
            no_rows.columns().iter().map(|column| if column.data_type().is_numeric() { "--:" } else { "---" }),
        )?;
        Ok(table)
    }

    fn write_row<'c>(&mut self, cells: impl Iterator<Item = &'c str>) -> Result {
        for cell in cells {
            write!(self.out, "| {} ", if self.raw { cell.to_owned() } else { escape::for_markdown(cell) })?;
        }
        Ok(writeln!(self.out, "|")?)
    }
}

impl ResultWriter for Markdown<'_> {
    fn write(&mut self, batch: &RecordBatch) -> Result {
        for_each_row(&Presentation::Textual.batch(batch)?, "", |cells| self.write_row(cells.iter().map(String::as_str)))
    }

    fn finish(self: Box<Self>) -> Result {
        Ok(writeln!(self.out)?)
    }
}
