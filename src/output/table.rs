//! A table for people to read. On a terminal, and only there, cells are shortened to fit and sizes rounded, and a path
//! goes below its row with a step on each line.

use datafusion::arrow::array::{Array, ArrayRef, AsArray, RecordBatch};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::legible::{Legible, NULL};
use super::path_lines::{is_path, path_lines};
use super::{Out, Result, ResultWriter, Style};
use crate::graph::ARROW;
use crate::sql::Snapshots;
use crate::sql::functions::values::is_shown;

/// The widths are settled on so many rows, and later ones stream.
const MEASURED_ROWS: usize = 1000;
const MIN_WIDTH: usize = 8;
const SEPARATOR: &str = " │ ";

pub(super) struct Table<'a> {
    out: Out<'a>,
    terminal: Option<usize>,
    legible: Legible<'a>,
    headings: Vec<String>,
    is_numeric: Vec<bool>,
    /// The rows that wait for the layout.
    waiting: Vec<Vec<String>>,
    layout: Option<Layout>,
    has_shortened: bool,
}

struct Layout {
    /// The position and width of each column that is drawn as one.
    columns: Vec<(usize, usize)>,
    /// The positions of the others.
    paths: Vec<usize>,
}

impl<'a> Table<'a> {
    pub fn new(style: Style, no_rows: &RecordBatch, snapshots: &'a Snapshots, out: Out<'a>) -> Self {
        let may_be_numeric = |column: &ArrayRef| column.data_type().is_numeric() || is_shown(column.data_type());
        let legible = Legible::new(style, no_rows, snapshots);
        Self {
            out,
            terminal: style.terminal,
            headings: legible.headings(no_rows),
            legible,
            is_numeric: no_rows.columns().iter().map(may_be_numeric).collect(),
            waiting: Vec::new(),
            layout: None,
            has_shortened: false,
        }
    }

    fn lay_out(&self) -> Layout {
        let cells = |column: usize| self.waiting.iter().take(MEASURED_ROWS).map(move |row| row[column].as_str());
        let has_paths = |&column: &usize| {
            self.terminal.is_some()
                && cells(column).all(|cell| cell == NULL || is_path(cell))
                && cells(column).any(|cell| cell.contains(ARROW))
        };
        let (paths, drawn): (Vec<usize>, Vec<usize>) = (0..self.headings.len()).partition(has_paths);
        let natural =
            |column: usize| cells(column).fold(self.headings[column].width(), |most, cell| most.max(cell.width()));
        let columns: Vec<(usize, usize)> = drawn.into_iter().map(|column| (column, natural(column))).collect();
        let Some(terminal) = self.terminal else { return Layout { columns, paths } };
        let room = terminal.saturating_sub(SEPARATOR.width() * columns.len().saturating_sub(1) + 1);
        // The first column usually says what a row is about, so it gets twice the room.
        let capped = |cap: usize| {
            let caps = std::iter::once(2 * cap).chain(std::iter::repeat(cap));
            let columns = columns.iter().zip(caps);
            columns
                .map(|(&(column, width), cap)| (column, if self.is_numeric[column] { width } else { width.min(cap) }))
        };
        let fits = |&cap: &usize| capped(cap).map(|(_, width)| width).sum::<usize>() <= room;
        Layout { columns: capped((MIN_WIDTH..terminal).rev().find(fits).unwrap_or(MIN_WIDTH)).collect(), paths }
    }

    /// Writes the rows that wait, and the first time the headings before them.
    fn write_waiting(&mut self) -> Result {
        let layout = match self.layout.take() {
            Some(layout) => layout,
            None => {
                let layout = self.lay_out();
                self.write_cells(&layout, &self.headings.clone())?;
                let rules: Vec<String> = layout.columns.iter().map(|&(_, width)| "─".repeat(width)).collect();
                if !rules.is_empty() {
                    writeln!(self.out, "{}", rules.join("─┼─"))?;
                }
                layout
            }
        };
        for row in std::mem::take(&mut self.waiting) {
            self.write_cells(&layout, &row)?;
            for &column in &layout.paths {
                writeln!(self.out, "  {}: {}", self.headings[column], path_lines(&row[column]).join("\n    "))?;
            }
        }
        self.layout = Some(layout);
        Ok(())
    }

    fn write_cells(&mut self, layout: &Layout, cells: &[String]) -> Result {
        for (nth, &(column, width)) in layout.columns.iter().enumerate() {
            let is_too_wide = self.terminal.is_some() && !self.is_numeric[column] && cells[column].width() > width;
            let cell = if is_too_wide { &shorten(&cells[column], width) } else { &cells[column] };
            self.has_shortened |= is_too_wide;
            let padding = " ".repeat(width.saturating_sub(cell.width()));
            match (self.is_numeric[column], nth + 1 == layout.columns.len()) {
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
        if self.layout.is_none() {
            self.is_numeric.iter_mut().zip(batch.columns()).for_each(|(is_numeric, column)| {
                *is_numeric &= !has_other_than_numbers(column);
            });
        }
        self.waiting.extend(self.legible.rows(batch)?);
        if self.layout.is_some() || self.waiting.len() >= MEASURED_ROWS { self.write_waiting() } else { Ok(()) }
    }

    fn finish(mut self: Box<Self>) -> Result {
        self.write_waiting()?;
        Ok(writeln!(self.out, "{}", self.legible.summary(self.has_shortened))?)
    }
}
