//! The flags, which are also their own help.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser};

use crate::output::Format;
use crate::sql::Parameter;

const AFTER_HELP: &str = "\
Examples:
  oopsql --demo -c 'show tables'
  oopsql app.hprof -c 'select count(*) from int_arrays'
  oopsql app.hprof -f leaks.sql -v min=1000 -o leaks.csv

Exit codes: 0 done, 1 query failed, 2 wrong usage, 3 snapshot unreadable, 4 --fail-on-rows met a row.";

/// SQL and OQL over JVM heap snapshots
#[derive(Debug, Parser)]
#[command(version, after_help = AFTER_HELP, arg_required_else_help = true)]
pub(super) struct Arguments {
    #[command(flatten)]
    pub query: QueryArguments,
    #[command(flatten)]
    pub open: OpenArguments,
}

#[derive(Debug, Args)]
pub(super) struct SnapshotArguments {
    /// A heap dump, bare or in gzip, zstd, zip or tar; - for standard input
    #[arg(value_name = "SNAPSHOT")]
    pub snapshot: Option<PathBuf>,
    /// Use a small built-in heap
    #[arg(long, conflicts_with = "snapshot")]
    pub demo: bool,
}

#[derive(Debug, Args)]
pub(super) struct QueryArguments {
    #[command(flatten)]
    pub source: SnapshotArguments,
    /// Run these statements
    #[arg(short, long, value_name = "TEXT", allow_hyphen_values = true)]
    pub command: Vec<String>,
    /// Run the statements in this file
    #[arg(short, long, value_name = "FILE", conflicts_with = "command")]
    pub file: Vec<PathBuf>,
    /// Bind $NAME to a number, boolean, address or text; quotes force text
    #[arg(short = 'v', long = "var", value_name = "NAME=VALUE", value_parser = parse_parameter)]
    pub parameters: Vec<(String, Parameter)>,
    /// The format of results [default: by the extension of -o, else table]
    #[arg(long, ignore_case = true)]
    pub format: Option<Format>,
    /// Write results to this file, whole or not at all
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Write text as it is, even control characters and what a spreadsheet takes for a formula
    #[arg(long)]
    pub raw: bool,
    /// Exit with 4 if any result has a row
    #[arg(long)]
    pub fail_on_rows: bool,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Reading the snapshot")]
pub(super) struct OpenArguments {
    /// Which dump of a file that holds several, from 1
    #[arg(long, global = true, value_name = "N")]
    pub dump: Option<NonZeroUsize>,
    /// Read no index, and leave none behind
    #[arg(long, global = true)]
    pub no_cache: bool,
    /// Threads to work on [default: one a core]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
    /// Refuse input that unpacks to more than this
    #[arg(long, global = true, value_name = "SIZE", value_parser = parse_size, default_value = "256G")]
    pub max_unpacked: u64,
    /// Override the inferred header: 8 if compact, 12 with compressed class pointers, else 16
    #[arg(long, global = true, value_name = "BYTES", value_parser = one_of(&["8", "12", "16"]))]
    pub header_size: Option<u16>,
    /// Override whether references are inferred to take 4 bytes
    #[arg(long, global = true, value_name = "BOOL")]
    pub compressed_oops: Option<bool>,
    /// Override the inferred object alignment
    #[arg(long, global = true, value_name = "BYTES", value_parser = one_of(&["8", "16", "32", "64", "128", "256"]))]
    pub alignment: Option<u16>,
}

fn one_of(numbers: &'static [&'static str]) -> impl TypedValueParser<Value = u16> {
    PossibleValuesParser::new(numbers).try_map(|number| number.parse::<u16>())
}

/// `K`, `M` and `G` are powers of 1024, as in the JVM's own flags.
fn parse_size(text: &str) -> Result<u64, parse_size::Error> {
    parse_size::Config::new().with_binary().parse_size(text)
}

fn parse_parameter(text: &str) -> Result<(String, Parameter), &'static str> {
    let (name, value) = text.split_once('=').filter(|(name, _)| !name.is_empty()).ok_or("write NAME=VALUE")?;
    Ok((name.trim_start_matches('$').to_owned(), Parameter::parse(value)))
}
