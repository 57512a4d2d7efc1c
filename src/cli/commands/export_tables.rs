//! `oopsql export SNAPSHOT DIR`: tables as Parquet files.

use std::mem::ManuallyDrop;
use std::path::Path;

use clap::builder::PossibleValuesParser;

use crate::cli::failure::Failure;
use crate::cli::open::Environment;
use crate::output::{Destination, OutputError, write_parquet};
use crate::sql::tables::FIXED_TABLES;
use crate::sql::{Session, SessionOptions, Snapshots};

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
    std::fs::create_dir_all(directory).map_err(OutputError::from)?;
    let session = ManuallyDrop::new(Session::with_options(snapshots, SessionOptions::default())?);
    let is_chosen = |name: &str| arguments.tables.iter().any(|chosen| chosen == name);
    for fixed in FIXED_TABLES.iter().filter(|fixed| arguments.tables.is_empty() || is_chosen(fixed.name)) {
        let table = fixed.open(session.snapshots());
        if !is_chosen(fixed.name) && !table.is_offered() {
            continue;
        }
        let destination = Destination::file(&directory.join(format!("{}.parquet", fixed.name)))?;
        environment.block_on(async {
            let (schema, partitions) = session.scan(table).await?;
            Ok(write_parquet(schema, partitions, destination).await?)
        })?;
    }
    Ok(session.snapshots().check_unchanged()?)
}
