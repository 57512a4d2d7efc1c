//! `oopsql report`

use std::collections::BTreeSet;
use std::mem::ManuallyDrop;
use std::path::PathBuf;

use parking_lot::Mutex;

use crate::cli::failure::{Failure, say};
use crate::cli::open::Environment;
use crate::cli::runner::Runner;
use crate::cli::source::SnapshotArguments;
use crate::diagnostic::Diagnostic;
use crate::output::{Basis, Destination, OutputError, Report, ReportFormat};
use crate::snapshot::Part;
use crate::sql::Snapshots;

#[derive(Debug, clap::Args)]
#[group(skip)]
pub(in crate::cli) struct Arguments {
    #[command(flatten)]
    source: SnapshotArguments,
    /// Write the report to this file, whole or not at all
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The report's format [default: by the extension of -o; markdown on a terminal; else html]
    #[arg(long, ignore_case = true)]
    format: Option<ReportFormat>,
    /// An earlier snapshot, for sections on what has grown since
    #[arg(long, value_name = "SNAPSHOT")]
    baseline: Option<PathBuf>,
    /// Quote the most duplicated strings and whole thread names, which may be secret
    #[arg(long)]
    include_strings: bool,
}

pub(super) fn run(arguments: &Arguments, environment: &Environment) -> Result<(), Failure> {
    let mut destination = match &arguments.output {
        Some(path) => Destination::file(path).map_err(|error| Failure::Usage(error.to_string()))?,
        None => Destination::standard_output(),
    };
    let by_extension = || arguments.output.as_ref()?.extension()?.to_str()?.parse().ok();
    let for_terminal = destination.terminal().map(|_| ReportFormat::Markdown);
    let format = arguments.format.or_else(by_extension).or(for_terminal).unwrap_or_default();

    // The exit unmaps the snapshot sooner than dropping it would.
    let session = ManuallyDrop::new(environment.session(&arguments.source, false)?);
    let live = Snapshots::single(session.snapshots().main().without_garbage());
    let live = ManuallyDrop::new(environment.session_on(live, false)?);
    let comparison =
        arguments.baseline.as_ref().map(|before| environment.comparison(before, session.snapshots().main()));
    let comparison = ManuallyDrop::new(comparison.transpose()?);
    let diagnosed = comparison.as_ref().map(|comparison| {
        let both = comparison.snapshots();
        let before = both.id_named("before").and_then(|id| both.get(id)).map_err(Diagnostic::from)?;
        environment.session_on(Snapshots::single(session.snapshots().main().with_baseline(&before)), false)
    });
    let diagnosed = ManuallyDrop::new(diagnosed.transpose()?);
    let name = session.snapshots().main().path().file_name().unwrap_or_default().to_string_lossy();
    let excuses = Mutex::new(BTreeSet::new());
    let mut report =
        Report::compile(&name, arguments.include_strings, comparison.is_some(), flags, |basis, query, values| {
            let session = match (basis, comparison.as_ref()) {
                (Basis::Comparison, Some(comparison)) => comparison,
                (Basis::Diagnosis, _) => diagnosed.as_ref().unwrap_or(&*session),
                (Basis::Live, _) => &*live,
                _ => &*session,
            };
            // One reading of the references serves dominators and paths, and paths tell the other queries what is live.
            let first = if basis == Basis::Diagnosis { Part::Links } else { Part::Paths(None) };
            Runner { session: &live, environment }.prepare_if_possible(first)?;
            let runner = Runner { session, environment };
            let answer = runner.fetch_or_excuse(query, values)?;
            excuses.lock().extend(answer.as_ref().err().cloned());
            Ok::<_, Failure>(answer)
        })?;
    for warning in environment.take_warnings() {
        report.add_warning(&warning);
        say("warning", &warning);
    }
    for excuse in excuses.into_inner() {
        say("warning", &format!("a section is left out: {excuse}"));
    }
    report.write(format, destination.writer()).map_err(OutputError::from)?;
    Ok(destination.commit()?)
}

/// The flags that give a section's rows.
fn flags(basis: Basis, query: &str, limit: Option<i64>) -> String {
    let live = if basis == Basis::Live { "--live " } else { "" };
    let limit = limit.map(|limit| format!(" -v limit={limit}")).unwrap_or_default();
    format!("{live}--run {query}{limit}")
}
