//! Writes results, a batch at a time, in the format that was asked for.

mod binary;
mod cells;
mod columnar;
mod delimited;
mod destination;
pub(crate) mod escape;
mod grid;
mod headings;
mod json;
mod legible;
mod markdown;
mod pager;
mod parquet_export;
mod path_lines;
mod plan;
mod readable;
mod report;
mod table;
mod vertical;

use std::io::{self, Write};
use std::path::Path;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::arrow::error::ArrowError;
use datafusion::error::DataFusionError;
use datafusion::parquet::errors::ParquetError;
use strum::VariantArray;

pub(crate) use destination::Destination;
pub(crate) use grid::{Grid, Row};
pub(crate) use json::OwnEncoders;
pub(crate) use parquet_export::{parquet_origin, write_parquet};
pub(crate) use readable::{aligned, grouped};
pub(crate) use report::{Basis, Report, ReportFormat};

use crate::diagnostic::Diagnostic;
use crate::sql::Snapshots;

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    strum::Display,
    strum::EnumString,
    strum::EnumMessage,
    strum::IntoStaticStr,
    VariantArray,
)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub(crate) enum Format {
    #[default]
    Table,
    Csv,
    Tsv,
    /// An array of objects
    Json,
    /// One object a line
    #[strum(to_string = "jsonl", serialize = "ndjson")]
    Jsonl,
    #[strum(to_string = "markdown", serialize = "md")]
    Markdown,
    /// A line for each cell
    Vertical,
    Parquet,
    /// An Arrow IPC file
    #[strum(to_string = "arrow", serialize = "feather")]
    Arrow,
    /// The bytes of one value
    #[strum(to_string = "binary", serialize = "bin")]
    Binary,
}

impl Format {
    pub fn names() -> impl Iterator<Item = String> {
        Self::VARIANTS.iter().map(Self::to_string)
    }

    pub fn of_path(path: &Path) -> Option<Self> {
        path.extension()?.to_str()?.parse().ok()
    }

    /// Such a file holds one result, and does not belong on a terminal.
    pub fn is_binary(self) -> bool {
        matches!(self, Self::Parquet | Self::Arrow | Self::Binary)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Style {
    pub format: Format,
    /// Text is written exactly as it is in the heap.
    pub raw: bool,
    /// The width in columns, if the output is a terminal.
    pub terminal: Option<usize>,
}

impl Style {
    fn escapes_controls(&self) -> bool {
        self.terminal.is_some() && !self.raw
    }
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum OutputError {
    #[error("cannot write the result: {0}")]
    Io(#[from] io::Error),
    #[error(transparent)]
    Query(#[from] Diagnostic),
    #[error("{0}")]
    Unfit(&'static str),
}

impl From<DataFusionError> for OutputError {
    fn from(error: DataFusionError) -> Self {
        Self::Query(error.into())
    }
}

impl From<ArrowError> for OutputError {
    fn from(error: ArrowError) -> Self {
        match error {
            ArrowError::IoError(_, cause) => Self::Io(cause),
            other => Self::Query(other.into()),
        }
    }
}

impl From<ParquetError> for OutputError {
    fn from(error: ParquetError) -> Self {
        match error {
            ParquetError::External(cause) => Self::Io(cause.downcast().map_or_else(io::Error::other, |cause| *cause)),
            other => DataFusionError::from(other).into(),
        }
    }
}

type Result<T = ()> = std::result::Result<T, OutputError>;
type Out<'a> = &'a mut (dyn Write + Send);

/// Writes one result.
pub(crate) trait ResultWriter {
    fn write(&mut self, batch: &RecordBatch) -> Result;
    fn finish(self: Box<Self>) -> Result;
}

pub(crate) fn result_writer<'a>(
    style: Style,
    schema: SchemaRef,
    snapshots: &'a Snapshots,
    out: Out<'a>,
) -> Result<Box<dyn ResultWriter + 'a>> {
    let no_rows = RecordBatch::new_empty(schema);
    Ok(match style.format {
        Format::Table | Format::Vertical if plan::is_plan(&no_rows) => Box::new(plan::Plan(out)),
        Format::Table => Box::new(table::Table::new(style, &no_rows, snapshots, out)),
        Format::Vertical => Box::new(vertical::Vertical::new(style, &no_rows, snapshots, out)),
        Format::Csv | Format::Tsv => Box::new(delimited::Delimited::new(style, &no_rows, out)),
        Format::Json | Format::Jsonl => Box::new(json::Json::new(style, out)),
        Format::Markdown => Box::new(markdown::Markdown::new(style, &no_rows, out)?),
        Format::Parquet => Box::new(columnar::parquet(&no_rows, out)?),
        Format::Arrow => Box::new(columnar::arrow(&no_rows, out)?),
        Format::Binary => Box::new(binary::Binary::new(out)),
    })
}
