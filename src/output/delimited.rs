//! CSV and TSV.

use std::io;

use datafusion::arrow::array::RecordBatch;

use super::cells::{for_each_row, headings};
use super::{Format, Out, Result, ResultWriter, Style, escape};
use crate::sql::present::Presentation;

pub(super) struct Delimited<'a> {
    writer: csv::Writer<Out<'a>>,
    style: Style,
    presentation: Presentation,
    /// Held back until the query has shown that it runs.
    headings: Option<Vec<String>>,
}

impl<'a> Delimited<'a> {
    pub fn new(style: Style, no_rows: &RecordBatch, out: Out<'a>) -> Self {
        let presentation = if style.raw { Presentation::Textual } else { Presentation::Spreadsheet };
        Self {
            writer: csv::WriterBuilder::new()
                .delimiter(if style.format == Format::Tsv { b'\t' } else { b',' })
                .from_writer(out),
            style,
            presentation,
            headings: Some(headings(no_rows).map(|heading| presentation.text(heading).into_owned()).collect()),
        }
    }

    fn write_row(&mut self, cells: &[String]) -> Result {
        let written = match self.style.escapes_controls() {
            true => self.writer.write_record(cells.iter().map(|cell| escape::for_terminal(cell).into_owned())),
            false => self.writer.write_record(cells),
        };
        written.map_err(|error| match error.into_kind() {
            csv::ErrorKind::Io(cause) => cause.into(),
            other => io::Error::other(format!("{other:?}")).into(),
        })
    }

    fn write_headings(&mut self) -> Result {
        self.headings.take().map_or(Ok(()), |headings| self.write_row(&headings))
    }
}

impl ResultWriter for Delimited<'_> {
    fn write(&mut self, batch: &RecordBatch) -> Result {
        self.write_headings()?;
        for_each_row(&self.presentation.batch(batch)?, "", |cells| self.write_row(cells))
    }

    fn finish(mut self: Box<Self>) -> Result {
        self.write_headings()?;
        Ok(self.writer.flush()?)
    }
}
