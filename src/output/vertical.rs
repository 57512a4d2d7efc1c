//! A line for each cell, for people to read rows that are too wide for a table. Nothing is shortened.

use datafusion::arrow::array::RecordBatch;
use unicode_width::UnicodeWidthStr;

use super::legible::Legible;
use super::path_lines::{is_path, path_lines};
use super::{Out, Result, ResultWriter, Style};
use crate::sql::Snapshots;

pub(super) struct Vertical<'a> {
    out: Out<'a>,
    legible: Legible<'a>,
    /// They are padded to one width.
    headings: Vec<String>,
    rows: usize,
}

impl<'a> Vertical<'a> {
    pub fn new(style: Style, no_rows: &RecordBatch, snapshots: &'a Snapshots, out: Out<'a>) -> Self {
        let legible = Legible::new(style, no_rows, snapshots);
        let mut headings = legible.headings(no_rows);
        let width = headings.iter().map(|heading| heading.width()).max().unwrap_or(0);
        headings.iter_mut().for_each(|heading| *heading += &" ".repeat(width - heading.width()));
        Self { out, legible, headings, rows: 0 }
    }
}

impl ResultWriter for Vertical<'_> {
    fn write(&mut self, batch: &RecordBatch) -> Result {
        for cells in self.legible.rows(batch)? {
            self.rows += 1;
            writeln!(self.out, "── row {} ──", self.rows)?;
            for (heading, cell) in self.headings.iter().zip(cells) {
                let (lines, blank) = (if is_path(&cell) { path_lines(&cell) } else { vec![cell] }, heading.width());
                writeln!(self.out, "{heading} │ {}", lines.join(&format!("\n{:blank$} │ ", "")))?;
            }
        }
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result {
        Ok(writeln!(self.out, "{}", self.legible.summary(false))?)
    }
}
