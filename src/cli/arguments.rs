//! The flags, which are also their own help.

use std::path::PathBuf;

use clap::{Args, Parser};

use super::cluster::SecretArguments;
use super::commands::Command;
use super::failure::Failure;
use super::fleet::FleetArguments;
use super::gate::Gate;
use super::library::LibraryArguments;
use super::options::OpenArguments;
use super::runner::Sink;
use super::source::SnapshotArguments;
use crate::output::{Destination, Format};
use crate::queries::Language;
use crate::sql::Parameter;

const AFTER_HELP: &str = "\
Examples:
  oopsql diagnose app.hprof
  oopsql --demo
  oopsql ui app.hprof
  oopsql app.hprof --run histogram
  oopsql report app.hprof -o report.html
  oopsql app.hprof -c 'select count(*) from int_arrays'
  oopsql app.hprof -f leaks.sql -v min=1000 -o leaks.csv

Exit codes: 0 done, 1 query failed, 2 wrong usage, 3 snapshot unreadable, 4 --fail-on-rows or --fail-on-leak met one.";

/// SQL and OQL over JVM heap snapshots
#[derive(Debug, Parser)]
#[command(version, after_help = AFTER_HELP, arg_required_else_help = true)]
pub(super) struct Arguments {
    #[command(subcommand)]
    pub subcommand: Option<Command>,
    #[command(flatten)]
    pub query: QueryArguments,
    #[command(flatten)]
    pub open: OpenArguments,
}

#[derive(Debug, Args)]
pub(super) struct QueryArguments {
    #[command(flatten)]
    pub source: SnapshotArguments,
    #[command(flatten)]
    pub fleet: FleetArguments,
    /// Run the queries on the cluster of this scheduler
    #[arg(long, value_name = "df://HOST:PORT")]
    pub cluster: Option<String>,
    #[command(flatten)]
    pub secret: SecretArguments,
    /// Run these statements
    #[arg(short, long, value_name = "TEXT", allow_hyphen_values = true)]
    pub command: Vec<String>,
    /// Run the statements in this file
    #[arg(short, long, value_name = "FILE", conflicts_with = "command")]
    pub file: Vec<PathBuf>,
    /// Run this saved query; `oopsql queries` lists them
    #[arg(long, value_name = "NAME", conflicts_with_all = ["command", "file", "sql", "oql"])]
    pub run: Option<String>,
    #[command(flatten)]
    pub library: LibraryArguments,
    /// The statements are SQL [default, but for a file that ends in .oql]
    #[arg(long, conflicts_with = "oql")]
    sql: bool,
    /// The statements are OQL
    #[arg(long)]
    oql: bool,
    /// Let OQL see garbage too, as SQL does
    #[arg(long, conflicts_with = "live")]
    pub all_objects: bool,
    /// Bind $NAME to a number, boolean, address or text; quotes force text
    #[arg(short = 'v', long = "var", value_name = "NAME=VALUE", value_parser = parse_parameter)]
    pub parameters: Vec<(String, Parameter)>,
    #[command(flatten)]
    pub output: OutputArguments,
}

#[derive(Debug, Args)]
pub(super) struct OutputArguments {
    /// The format of results [default: by the extension of -o, else table]
    #[arg(long, ignore_case = true)]
    pub format: Option<Format>,
    /// Write results to this file, whole or not at all
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Write text as it is, even control characters and what a spreadsheet takes for a formula
    #[arg(long)]
    pub raw: bool,
    #[command(flatten)]
    pub gate: Gate,
}

impl OutputArguments {
    /// `screen` is the destination without `-o`.
    pub fn sink(&self, screen: fn() -> Destination) -> Result<Sink, Failure> {
        let destination = match &self.output {
            Some(path) => Destination::file(path).map_err(|error| Failure::Usage(error.to_string()))?,
            None => screen(),
        };
        Sink::new(
            destination,
            self.format.or_else(|| Format::of_path(self.output.as_ref()?)).unwrap_or_default(),
            self.raw,
        )
    }
}

impl QueryArguments {
    /// The one that a flag asks for.
    pub fn language(&self) -> Option<Language> {
        self.oql.then_some(Language::Oql).or(self.sql.then_some(Language::Sql))
    }
}

pub(super) fn parse_parameter(text: &str) -> Result<(String, Parameter), String> {
    let (name, value) = text.split_once('=').filter(|(name, _)| !name.is_empty()).ok_or("write NAME=VALUE")?;
    crate::quotes::check_value(value)?;
    Ok((name.trim_start_matches('$').to_owned(), Parameter::parse(value)))
}
