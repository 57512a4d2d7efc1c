//! `oopsql diff`

use std::mem::ManuallyDrop;
use std::path::PathBuf;

use crate::cli::arguments::{OutputArguments, parse_parameter};
use crate::cli::failure::Failure;
use crate::cli::open::Environment;
use crate::cli::runner::Runner;
use crate::cli::source::SnapshotArguments;
use crate::engine::Request;
use crate::oql::Population;
use crate::output::Destination;
use crate::queries::Library;
use crate::sql::Parameter;

#[derive(Clone, Copy, Debug, Default, clap::ValueEnum, strum::Display)]
#[strum(serialize_all = "lowercase")]
enum Grouping {
    #[default]
    Culprit,
    Holder,
    Class,
    Collection,
}

#[derive(Debug, clap::Args)]
#[group(skip)]
pub(in crate::cli) struct Arguments {
    /// The earlier snapshot
    before: PathBuf,
    /// The later snapshot
    after: PathBuf,
    /// What to compare by
    #[arg(long, value_enum, default_value_t)]
    by: Grouping,
    /// Set a parameter of the saved query growth-by-…, such as limit=50
    #[arg(short = 'v', long = "var", value_name = "NAME=VALUE", value_parser = parse_parameter)]
    parameters: Vec<(String, Parameter)>,
    #[command(flatten)]
    output: OutputArguments,
}

pub(super) fn run(arguments: &Arguments, environment: &Environment) -> Result<(), Failure> {
    let library = Library::built_in();
    let query = library.get(&format!("growth-by-{}", arguments.by))?;
    query.check_names(&arguments.parameters)?;
    let values = query.bind(&arguments.parameters.iter().cloned().collect())?;
    let mut sink = arguments.output.sink(Destination::standard_output)?;

    let after = environment.open(&SnapshotArguments::of_path(arguments.after.clone()))?;
    let session = ManuallyDrop::new(environment.comparison(&arguments.before, after.main())?);
    let request = Request { text: &query.text, values: &values, population: Population::default() };
    let outcome = Runner { session: &session, environment }.run(request, query.language, &mut sink);
    let commit = || Ok(sink.destination.commit()?);
    arguments.output.gate.conclude(outcome, sink.has_rows, session.snapshots(), environment, commit)
}
