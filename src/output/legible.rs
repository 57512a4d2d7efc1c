//! Headings and cells for people: a reference with what it points to, and on a terminal rounded sizes.

use datafusion::arrow::array::{ArrayRef, RecordBatch};
use datafusion::arrow::datatypes::FieldRef;

use super::cells::{for_each_row, headings};
use super::headings::shortened;
use super::readable::is_bytes;
use super::{Result, Style, escape};
use crate::snapshot::Part;
use crate::sql::Snapshots;
use crate::sql::functions::format_bytes;
use crate::sql::functions::values::is_shown;
use crate::sql::present::{Presentation, merged};
use crate::sql::reference::{REFERENCE, Reference, references};
use crate::sql::types::text_array;

pub(super) const NULL: &str = "NULL";

pub(super) struct Legible<'a> {
    style: Style,
    snapshots: &'a Snapshots,
    is_rounded: Vec<bool>,
    has_rounded: bool,
    row_count: usize,
}

impl<'a> Legible<'a> {
    pub fn new(style: Style, no_rows: &RecordBatch, snapshots: &'a Snapshots) -> Self {
        let is_rounded =
            |field: &FieldRef| style.escapes_controls() && field.data_type().is_integer() && is_bytes(field.name());
        let is_rounded = no_rows.schema_ref().fields().iter().map(is_rounded).collect();
        Self { style, snapshots, is_rounded, has_rounded: false, row_count: 0 }
    }

    pub fn headings(&self, no_rows: &RecordBatch) -> Vec<String> {
        let short = shortened(&Vec::from_iter(headings(no_rows)), self.snapshots.main().heap());
        short.iter().map(|heading| self.escaped(heading)).collect()
    }

    pub fn rows(&mut self, batch: &RecordBatch) -> Result<Vec<Vec<String>>> {
        let columns = headings(batch).zip(batch.columns()).map(|(heading, column)| Ok((heading, self.text(column)?)));
        let (batch, mut rows) = (RecordBatch::try_from_iter(columns.collect::<Result<Vec<_>>>()?)?, Vec::new());
        self.row_count += batch.num_rows();
        for_each_row(&batch, NULL, |cells| {
            rows.push(cells.iter().enumerate().map(|(column, cell)| self.shown(column, cell)).collect());
            Ok(())
        })?;
        Ok(rows)
    }

    /// The line under the rows.
    pub fn summary(&self, has_shortened: bool) -> String {
        let note = match (has_shortened, self.has_rounded) {
            (true, true) => "; sizes are rounded and cells shortened: another format has them whole",
            (true, false) => "; cells that end in … are shortened: another format has them whole",
            (false, true) => "; sizes are rounded",
            (false, false) => "",
        };
        format!("({} {}{note})", self.row_count, if self.row_count == 1 { "row" } else { "rows" })
    }

    fn escaped(&self, text: &str) -> String {
        if self.style.raw { text.to_owned() } else { escape::for_terminal(text).into_owned() }
    }

    fn shown(&mut self, column: usize, cell: &str) -> String {
        match self.is_rounded[column].then(|| cell.parse::<i64>().ok()).flatten() {
            Some(bytes) => {
                self.has_rounded |= bytes.unsigned_abs() >= 1024;
                format_bytes(bytes)
            }
            None => self.escaped(cell),
        }
    }

    fn text(&self, column: &ArrayRef) -> datafusion::common::Result<ArrayRef> {
        let is_address = |part: &ArrayRef| *part.data_type() == REFERENCE;
        if is_address(column) {
            self.described(column)
        } else if is_shown(column.data_type()) {
            merged(column, |part| if is_address(part) { self.described(part) } else { Ok(part.clone()) })
        } else {
            Presentation::Textual.array(column)
        }
    }

    /// Each reference with what it points to.
    fn described(&self, column: &ArrayRef) -> datafusion::common::Result<ArrayRef> {
        let describe = |Reference { snapshot, address }| -> datafusion::common::Result<String> {
            let snapshot = self.snapshots.prepared(snapshot, &[Part::Addresses])?;
            Ok(format!("{address} {}", snapshot.heap().lookup()?.label(address)))
        };
        let cells = references(column).map(|reference| reference.map(describe).transpose());
        Ok(text_array(cells.collect::<datafusion::common::Result<Vec<_>>>()?))
    }
}
