//! `oopsql export`

use std::path::PathBuf;

use super::export_tables::{self, TableArguments};
use crate::cli::failure::Failure;
use crate::cli::open::Environment;
use crate::cli::source::SnapshotArguments;
use crate::format::{Redaction, write_hprof};
use crate::output::Destination;
use crate::sql::QueryError;

#[derive(Debug, clap::Args)]
#[group(skip)]
#[command(allow_missing_positional = true)]
pub(in crate::cli) struct Arguments {
    #[command(flatten)]
    source: SnapshotArguments,
    /// A directory for Parquet files, or a file that ends in .hprof for a heap dump
    target: PathBuf,
    /// In a heap dump, write zeros for primitive fields and arrays, and so for all text
    #[arg(long)]
    redact: bool,
    #[command(flatten)]
    tables: TableArguments,
}

pub(super) fn run(arguments: &Arguments, environment: &Environment) -> Result<(), Failure> {
    let Arguments { source, target, redact, tables } = arguments;
    match target.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("hprof")) {
        true if tables.tables.is_empty() => write_dump(arguments, environment),
        true => Err(Failure::Usage("--tables needs a directory as the target, not a heap dump".into())),
        false if *redact => Err(Failure::Usage("--redact needs a target that ends in .hprof".into())),
        false => export_tables::run(tables, environment.open(source)?, target, environment),
    }
}

fn write_dump(arguments: &Arguments, environment: &Environment) -> Result<(), Failure> {
    let mut destination = Destination::file(&arguments.target)?;
    let snapshots = environment.open(&arguments.source)?;
    let snapshot = snapshots.main();
    let redaction = if arguments.redact { Redaction::Primitives } else { Redaction::None };
    // The view is built on all threads, so it must be there before they start to write.
    snapshot.view().map_err(QueryError::from)?;
    let scan = |chunk, wanted: &_, out: &mut _| snapshot.scan(chunk, wanted, out);
    write_hprof(snapshot.heap(), scan, redaction, destination.writer()).map_err(QueryError::from)?;
    snapshots.check_unchanged()?;
    environment.show_warnings();
    Ok(destination.commit()?)
}
