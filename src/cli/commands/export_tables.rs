//! `oopsql export SNAPSHOT DIR`: tables as Parquet files.

use std::mem::ManuallyDrop;
use std::path::Path;

use clap::builder::PossibleValuesParser;

use crate::cli::failure::Failure;
use crate::cli::open::Environment;
use crate::cli::runner::Runner;
use crate::diagnostic::Diagnostic;
use crate::engine::Run;
use crate::files::Draft;
use crate::index::Identity;
use crate::output::{Destination, OutputError, parquet_origin, write_parquet};
use crate::snapshot::Snapshot;
use crate::sql::Snapshots;
use crate::sql::tables::FIXED_TABLES;

#[derive(Debug, clap::Args)]
pub(super) struct TableArguments {
    /// The tables to write into a directory [default: all that the snapshot has]
    #[arg(long, value_name = "NAMES", value_delimiter = ',', hide_possible_values = true, value_parser = table_names())]
    pub tables: Vec<String>,
}

fn table_names() -> PossibleValuesParser {
    PossibleValuesParser::new(FIXED_TABLES.iter().map(|table| table.name))
}

pub(super) fn run(
    arguments: &TableArguments,
    snapshots: Snapshots,
    directory: &Path,
    environment: &Environment,
) -> Result<(), Failure> {
    let session = ManuallyDrop::new(environment.session_on(snapshots, false)?);
    Runner { session: &session, environment }.with_run(|run| export(arguments, directory, run))
}

fn export(arguments: &TableArguments, directory: &Path, run: &Run) -> Result<(), Failure> {
    let origin = origin(run.snapshots().main())?.to_string();
    let mut exports = Vec::new();
    for fixed in FIXED_TABLES {
        let (table, path) = (fixed.open(run.snapshots()), directory.join(format!("{}.parquet", fixed.name)));
        if arguments.tables.iter().any(|name| name == fixed.name) || arguments.tables.is_empty() && table.is_offered() {
            exports.push((table, Destination::file_in_new_directory(&path)?));
        } else if path.is_file() && parquet_origin(&path).is_none_or(|other| other != origin) {
            return Err(Failure::Usage(format!(
                "{} is not from this snapshot, and would stay among its tables: delete it, or name another directory",
                path.display()
            )));
        }
    }
    let mut drafts = Vec::new();
    for (table, destination) in exports {
        drafts.extend(run.block_on(async {
            let (schema, partitions) = run.sql().scan(table).await?;
            Ok::<_, Failure>(write_parquet(schema, partitions, &origin, destination).await?)
        })?);
    }
    Ok(Draft::commit_all(&drafts).map_err(OutputError::from)?)
}

/// Tells one snapshot from another, and from itself under flags that change its objects or their sizes.
fn origin(snapshot: &Snapshot) -> Result<Identity, Diagnostic> {
    let heap = snapshot.heap();
    let file = snapshot.path().metadata().ok().filter(|file| file.is_file()).map(|file| Identity::of_file(&file, &[]));
    let mut origin = Identity::of_content(&[]).and((file, heap.info().taken_at));
    for (id, class) in heap.classes() {
        let totals = snapshot.totals(id)?;
        origin = origin.and((&class.name, totals.count, totals.bytes));
    }
    Ok(origin)
}
