//! `oopsql export`

use std::path::PathBuf;

use super::export_tables::{self, TableArguments};
use crate::cli::failure::Failure;
use crate::cli::open::Environment;
use crate::cli::source::SnapshotArguments;
use crate::diagnostic::Diagnostic;
use crate::format::{Redaction, write_hprof};
use crate::output::Destination;
use crate::snapshot::Part;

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
    let redaction = if arguments.redact { Redaction::Primitives } else { Redaction::None };
    let written = environment.with_context(|context| {
        let snapshot = snapshots.main().for_query(context.monitor().clone());
        snapshot.prepare(&[Part::View])?;
        let scan = |chunk, wanted: &_, out: &mut _| snapshot.scan(chunk, wanted, out);
        environment.engine.workers().run(|| write_hprof(snapshot.heap(), scan, redaction, destination.writer()))?
    });
    snapshots.check_unchanged()?;
    written.map_err(Diagnostic::from)?;
    environment.show_warnings();
    Ok(destination.commit()?)
}
