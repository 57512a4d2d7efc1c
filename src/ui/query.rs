//! Runs the text of a request, and gives its result as JSON or as a file.

use std::collections::BTreeMap;
use std::io::{self, Write};

use datafusion::arrow::json::writer::make_encoder;
use serde::Deserialize;
use serde_json::{Value, json};

use super::cells::{Audience, Cells, MAX_BYTES, write_cell};
use super::sessions::Scope;
use crate::diagnostic::{Diagnostic, ErrorKind};
use crate::engine::{Batches, Request, Run, statements};
use crate::oql::Population;
use crate::output::{Format, OutputError, Style, result_writer};
use crate::queries::{Header, Language};
use crate::sql::functions::values::is_shown;
use crate::sql::types::type_name;
use crate::sql::{Parameter, Showing};

const MAX_ROWS: usize = 10_000;
/// The browser holds a download in memory.
const MAX_FILE_BYTES: usize = 256 << 20;

#[derive(Deserialize)]
pub(super) struct Query {
    sql: String,
    /// The text is OQL.
    #[serde(default)]
    oql: bool,
    /// Text is read by its look, as on the command line.
    #[serde(default)]
    parameters: BTreeMap<String, Value>,
    /// Strings, boxes and enum constants come as references too.
    #[serde(default)]
    references: bool,
    /// That of a download.
    format: Option<String>,
    #[serde(flatten)]
    pub scope: Scope,
}

impl Query {
    /// Runs each statement, and gives the result of the last.
    fn execute<'a>(&self, run: &'a Run, showing: Showing) -> Result<Batches<'a>, Diagnostic> {
        let parameter =
            |value: &Value| value.as_str().map_or_else(|| Parameter::parse(&value.to_string()), Parameter::parse);
        let given = self.parameters.iter().map(|(name, value)| (name.clone(), parameter(value))).collect();
        let values = Header::parse(&self.sql).with_defaults(&given);
        let request = Request { text: &self.sql, values: &values, population: Population::default() };
        let mut last = None;
        for statement in statements(&self.sql, if self.oql { Language::Oql } else { Language::Sql }) {
            drop(last.take());
            last = Some(run.execute(run.prepare(statement?, request)?, showing)?);
        }
        last.ok_or_else(|| Diagnostic::syntax("there is no statement"))
    }

    /// The first rows, as many as the limits allow.
    pub fn json(&self, run: &Run, audience: Audience) -> Result<Vec<u8>, Diagnostic> {
        let batches = self.execute(run, if self.references { Showing::References } else { Showing::Cells })?;
        let (schema, cells) = (batches.schema(), Cells::new(audience, run.snapshots()));
        let mut out = br#"{"rows":["#.to_vec();
        let cut_at = write_rows(batches, &cells, &mut out)?;
        // Links are read from the snapshot after their batch was checked.
        run.watch().check()?;

        let mut warnings = run.snapshots().monitor().take_warnings();
        warnings.extend(cut_at.map(|rows| {
            format!("the result is cut after {rows} rows: the limits are {MAX_ROWS} rows and {} MiB", MAX_BYTES >> 20)
        }));
        let columns = json!(Vec::from_iter(schema.fields().iter().map(|field| field.name())));
        let types = schema.fields().iter().map(|field| field.data_type());
        let types = json!(Vec::from_iter(types.map(|of| if is_shown(of) { "value".into() } else { type_name(of) })));
        let (warnings, truncated) = (json!(warnings), cut_at.is_some());
        let rest = format!(r#"],"columns":{columns},"types":{types},"truncated":{truncated},"warnings":{warnings}}}"#);
        out.extend_from_slice(rest.as_bytes());
        Ok(out)
    }

    /// All rows, or an error.
    pub fn file(&self, run: &Run) -> Result<Vec<u8>, Diagnostic> {
        let format = self.format.as_deref().and_then(|name| name.parse::<Format>().ok());
        let format = format.ok_or_else(|| Diagnostic::invalid("a download needs a format, such as csv"))?;
        let batches = self.execute(run, if format.is_binary() { Showing::Columns } else { Showing::Cells })?;
        let mut file = Download(Vec::new());
        let write = |file: &mut Download| -> Result<(), OutputError> {
            let style = Style { format, raw: false, terminal: None };
            let mut writer = result_writer(style, batches.schema(), run.snapshots(), file)?;
            for batch in batches {
                writer.write(&batch?)?;
            }
            writer.finish()
        };
        match write(&mut file) {
            Ok(()) => Ok(file.0),
            Err(OutputError::Query(error)) => Err(error),
            Err(OutputError::Io(error)) => Err(Diagnostic::new(ErrorKind::Limit, error.to_string())),
            Err(other) => Err(Diagnostic::invalid(other.to_string())),
        }
    }
}

/// Returns the number of rows that it wrote, if there were more.
fn write_rows(batches: Batches, cells: &Cells, out: &mut Vec<u8>) -> Result<Option<usize>, Diagnostic> {
    let (options, mut written) = (cells.options(), 0);
    for batch in batches {
        let batch = batch?;
        let columns = batch.schema_ref().fields().iter().zip(batch.columns());
        let columns = columns.map(|(field, array)| make_encoder(field, array.as_ref(), &options));
        let mut columns = columns.collect::<Result<Vec<_>, _>>()?;
        for row in 0..batch.num_rows() {
            let start = out.len();
            out.extend_from_slice(if written == 0 { "[" } else { ",[" }.as_bytes());
            for (position, column) in columns.iter_mut().enumerate() {
                if out.len() <= MAX_BYTES {
                    out.extend((position > 0).then_some(b','));
                    write_cell(column, row, out);
                }
            }
            out.push(b']');
            cells.check()?;
            if written == MAX_ROWS || out.len() > MAX_BYTES {
                out.truncate(start);
                return Ok(Some(written));
            }
            written += 1;
        }
    }
    Ok(None)
}

struct Download(Vec<u8>);

impl Write for Download {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.0.len() + bytes.len() > MAX_FILE_BYTES {
            let most = MAX_FILE_BYTES >> 20;
            return Err(io::Error::other(format!(
                "a download is at most {most} MiB: run the query on the command line"
            )));
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
