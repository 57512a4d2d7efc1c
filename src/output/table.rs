//! A table for people to read. On a terminal, and only there, cells are shortened to fit and sizes rounded.

use datafusion::arrow::array::{Array, ArrayRef, AsArray, RecordBatch};
use datafusion::arrow::datatypes::FieldRef;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::cells::{for_each_row, headings};
use super::readable::is_bytes;
use super::{Out, Result, ResultWriter, Style, escape};
use crate::snapshot::Part;
use crate::sql::Snapshots;
use crate::sql::functions::format_bytes;
use crate::sql::functions::values::is_shown;
use crate::sql::present::{Presentation, merged};
use crate::sql::reference::{REFERENCE, Reference, references};
use crate::sql::types::text_array;

/// The widths are settled on so many rows, and later ones stream.
const MEASURED_ROWS: usize = 1000;
const MIN_WIDTH: usize = 8;
const SEPARATOR: &str = " │ ";

pub(super) struct Table<'a> {
    out: Out<'a>,
    style: Style,
    snapshots: &'a Snapshots,
    is_numeric: Vec<bool>,
    is_rounded: Vec<bool>,
    /// The headings, then the rows that wait for the widths.
    waiting: Vec<Vec<String>>,
    widths: Option<Vec<usize>>,
    row_count: usize,
    has_shortened: bool,
    has_rounded: bool,
}

impl<'a> Table<'a> {
    pub fn new(style: Style, no_rows: &RecordBatch, snapshots: &'a Snapshots, out: Out<'a>) -> Self {
        let may_be_numeric = |column: &ArrayRef| column.data_type().is_numeric() || is_shown(column.data_type());
        let is_numeric = no_rows.columns().iter().map(may_be_numeric).collect();
        let is_rounded =
            |field: &FieldRef| style.escapes_controls() && field.data_type().is_integer() && is_bytes(field.name());
        let mut table = Self {
            out,
            style,
            snapshots,
            is_numeric,
            is_rounded: no_rows.schema_ref().fields().iter().map(is_rounded).collect(),
            waiting: Vec::new(),
            widths: None,
            row_count: 0,
            has_shortened: false,
            has_rounded: false,
        };
        table.waiting.push(headings(no_rows).map(|heading| table.escaped(heading)).collect());
        table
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

    /// Each reference with what it points to.
    fn described(&self, column: &ArrayRef) -> datafusion::common::Result<ArrayRef> {
        let describe = |Reference { snapshot, address }| -> datafusion::common::Result<String> {
            let snapshot = self.snapshots.prepared(snapshot, &[Part::Addresses])?;
            Ok(format!("{address} {}", snapshot.heap().lookup()?.label(address)))
        };
        let cells = references(column).map(|reference| reference.map(describe).transpose());
        Ok(text_array(cells.collect::<datafusion::common::Result<Vec<_>>>()?))
    }

    fn settle_widths(&mut self) -> Result {
        let natural = |column: usize| self.waiting.iter().map(|row| row[column].width()).max().unwrap_or(0);
        let mut widths: Vec<usize> = (0..self.is_numeric.len()).map(natural).collect();
        let room = self
            .style
            .terminal
            .unwrap_or(usize::MAX)
            .saturating_sub(SEPARATOR.width() * widths.len().saturating_sub(1) + 1);
        // The first column usually says what a row is about, so it gets twice the room.
        let capped = |cap: usize| {
            let caps = std::iter::once(2 * cap).chain(std::iter::repeat(cap));
            let columns = widths.iter().zip(&self.is_numeric).zip(caps);
            columns.map(|((&width, &is_numeric), cap)| if is_numeric { width } else { width.min(cap) })
        };
        if let Some(terminal) = self.style.terminal {
            let cap = (MIN_WIDTH..terminal).rev().find(|&cap| capped(cap).sum::<usize>() <= room).unwrap_or(MIN_WIDTH);
            widths = capped(cap).collect();
        }
        let rule = widths.iter().map(|&width| "─".repeat(width)).collect::<Vec<_>>().join("─┼─");
        self.widths = Some(widths);
        for (index, row) in std::mem::take(&mut self.waiting).iter().enumerate() {
            self.write_row(row)?;
            if index == 0 {
                writeln!(self.out, "{rule}")?;
            }
        }
        Ok(())
    }

    fn write_row(&mut self, cells: &[String]) -> Result {
        let widths = self.widths.as_deref().unwrap_or_default();
        for (column, (cell, &width)) in cells.iter().zip(widths).enumerate() {
            let is_too_wide = self.style.terminal.is_some() && !self.is_numeric[column] && cell.width() > width;
            let cell = if is_too_wide { &shorten(cell, width) } else { cell };
            self.has_shortened |= is_too_wide;
            let padding = " ".repeat(width.saturating_sub(cell.width()));
            match (self.is_numeric[column], column + 1 == cells.len()) {
                (true, true) => writeln!(self.out, "{padding}{cell}")?,
                (true, false) => write!(self.out, "{padding}{cell}{SEPARATOR}")?,
                (false, true) => writeln!(self.out, "{cell}")?,
                (false, false) => write!(self.out, "{cell}{padding}{SEPARATOR}")?,
            }
        }
        Ok(())
    }
}

fn shorten(text: &str, width: usize) -> String {
    let mut used = 1;
    let fits = |character: &char| {
        used += character.width().unwrap_or(0);
        used <= width
    };
    text.chars().take_while(fits).chain(['…']).collect()
}

/// Whether a column of values has text, a boolean or an address in it.
fn has_other_than_numbers(column: &ArrayRef) -> bool {
    let is_other = |part: &ArrayRef| !part.data_type().is_numeric() && part.null_count() < part.len();
    column.as_struct_opt().is_some_and(|parts| parts.columns().iter().any(is_other))
}

impl ResultWriter for Table<'_> {
    fn write(&mut self, batch: &RecordBatch) -> Result {
        if self.widths.is_none() {
            self.is_numeric.iter_mut().zip(batch.columns()).for_each(|(is_numeric, column)| {
                *is_numeric &= !has_other_than_numbers(column);
            });
        }
        let columns = headings(batch).zip(batch.columns()).map(|(heading, column)| {
            Ok((
                heading,
                if *column.data_type() == REFERENCE {
                    self.described(column)?
                } else if is_shown(column.data_type()) {
                    let is_address = |part: &ArrayRef| *part.data_type() == REFERENCE;
                    merged(column, |part| if is_address(part) { self.described(part) } else { Ok(part.clone()) })?
                } else {
                    Presentation::Textual.array(column)?
                },
            ))
        });
        let batch = RecordBatch::try_from_iter(columns.collect::<Result<Vec<_>>>()?)?;
        self.row_count += batch.num_rows();
        for_each_row(&batch, "NULL", |cells| {
            let cells: Vec<String> = cells.iter().enumerate().map(|(column, cell)| self.shown(column, cell)).collect();
            if self.widths.is_some() {
                return self.write_row(&cells);
            }
            self.waiting.push(cells);
            if self.waiting.len() > MEASURED_ROWS { self.settle_widths() } else { Ok(()) }
        })
    }

    fn finish(mut self: Box<Self>) -> Result {
        if self.widths.is_none() {
            self.settle_widths()?;
        }
        let note = match (self.has_shortened, self.has_rounded) {
            (true, true) => "; sizes are rounded and cells shortened: another format has them whole",
            (true, false) => "; cells that end in … are shortened: another format has them whole",
            (false, true) => "; sizes are rounded",
            (false, false) => "",
        };
        Ok(writeln!(self.out, "({} {}{note})", self.row_count, if self.row_count == 1 { "row" } else { "rows" })?)
    }
}
