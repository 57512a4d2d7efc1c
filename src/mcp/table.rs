//! A result as JSON, cut to what an assistant can read.

use datafusion::arrow::array::RecordBatch;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};

use crate::diagnostic::{Diagnostic, ErrorKind};
use crate::engine::Batches;
use crate::output::{Format, OutputError, Style, result_writer};
use crate::sql::Snapshots;

const MAX_ROWS: usize = 1000;

#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub rows: usize,
    pub bytes: usize,
    pub cell_bytes: usize,
}

/// Rows, each with one cell for each column.
#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
pub(super) struct Table {
    pub columns: Vec<String>,
    pub rows: Vec<Vec<Value>>,
    #[serde(flatten)]
    pub cut: Cut,
}

#[derive(Default, Serialize, JsonSchema)]
pub(super) struct Cut {
    /// Whether anything was left out.
    pub truncated: bool,
    /// What was left out, and how to get it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cut: Option<String>,
}

impl Limits {
    /// `asked` is the argument `limit`.
    pub fn of_rows(asked: Option<usize>, usual: usize) -> Result<Self, Diagnostic> {
        match asked.unwrap_or(usual) {
            0 => Err(Diagnostic::invalid(format!("`limit` must be from 1 to {MAX_ROWS}"))),
            rows => Ok(Self { rows: rows.min(MAX_ROWS), bytes: 32 << 10, cell_bytes: 4 << 10 }),
        }
    }
}

impl Cut {
    pub fn note(&mut self, what: &str) {
        self.truncated = true;
        self.cut = Some(self.cut.take().map_or_else(|| what.into(), |earlier| format!("{earlier} {what}")));
    }
}

impl Table {
    /// Reads no batch beyond the first row that does not fit.
    pub fn read(batches: Batches, snapshots: &Snapshots, limits: Limits) -> Result<Self, Diagnostic> {
        let columns: Vec<String> = batches.schema().fields().iter().map(|field| field.name().clone()).collect();
        let too_wide = || Diagnostic::new(ErrorKind::Limit, "one row is too large for a result: select fewer columns");
        let mut room =
            limits.bytes.checked_sub(columns.iter().map(|name| name.len() + 3).sum()).ok_or_else(too_wide)?;
        let (mut table, mut has_cut_cells) = (Self { columns, rows: Vec::new(), cut: Cut::default() }, false);
        'rows: for batch in batches {
            let batch = batch?;
            for row in 0..batch.num_rows() {
                let shown = table.rows.len();
                if shown == limits.rows {
                    let more = if shown < MAX_ROWS { "raise `limit`, or " } else { "" };
                    table
                        .cut
                        .note(&format!("There are more than these {shown} rows: {more}query with a filter or OFFSET."));
                    break 'rows;
                }
                let (cells, is_cut) = cells(&batch.slice(row, 1), snapshots, limits.cell_bytes)?;
                let Some(rest) =
                    room.checked_sub(cells.iter().map(|cell| cell.to_string().len() + 1).sum::<usize>() + 2)
                else {
                    if shown == 0 {
                        return Err(too_wide());
                    }
                    table
                        .cut
                        .note(&format!("Only {shown} rows fit into a result: query fewer columns, or with OFFSET."));
                    break 'rows;
                };
                (room, has_cut_cells) = (rest, has_cut_cells || is_cut);
                table.rows.push(cells);
            }
        }
        if has_cut_cells {
            table.cut.note(&format!("Cells are cut at {} bytes, and then end in …: query a part.", limits.cell_bytes));
        }
        Ok(table)
    }

    /// Each row as an object.
    pub fn records(self) -> (Vec<Map<String, Value>>, Cut) {
        let record = |cells: Vec<Value>| self.columns.iter().cloned().zip(cells).collect();
        (self.rows.into_iter().map(record).collect(), self.cut)
    }
}

/// The cells of one row as `--format json` has them, and whether any was cut. What is cut becomes text.
fn cells(row: &RecordBatch, snapshots: &Snapshots, most: usize) -> Result<(Vec<Value>, bool), Diagnostic> {
    let (mut cells, mut is_cut) = (Vec::new(), false);
    for column in row.columns() {
        let line =
            json_line(&RecordBatch::try_from_iter([("", column.clone())])?, snapshots).map_err(
                |error| match error {
                    OutputError::Query(diagnostic) => diagnostic,
                    other => Diagnostic::failed(other.to_string()),
                },
            )?;
        let json = line.trim_end().strip_prefix(r#"{"":"#).and_then(|rest| rest.strip_suffix('}')).unwrap_or(&line);
        let parsed = (json.len() <= most || json.starts_with('"')).then(|| serde_json::from_str(json).ok()).flatten();
        cells.push(match parsed.unwrap_or_else(|| json.into()) {
            Value::String(text) => {
                is_cut |= text.len() > most;
                shortened(text, most).into()
            }
            other => other,
        });
    }
    Ok((cells, is_cut))
}

fn json_line(row: &RecordBatch, snapshots: &Snapshots) -> Result<String, OutputError> {
    let (style, mut line) = (Style { format: Format::Jsonl, raw: true, terminal: None }, Vec::new());
    let mut writer = result_writer(style, row.schema(), snapshots, &mut line)?;
    writer.write(row)?;
    writer.finish()?;
    Ok(String::from_utf8_lossy(&line).into_owned())
}

pub(super) fn shortened(mut text: String, bytes: usize) -> String {
    if text.len() > bytes {
        text.replace_range(text.floor_char_boundary(bytes).., "…");
    }
    text
}
