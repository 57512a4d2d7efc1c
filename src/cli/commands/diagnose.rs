//! `oopsql diagnose`

use std::io::{self, Write};
use std::mem::ManuallyDrop;
use std::path::PathBuf;

use crate::analysis::{Diagnosis, Verdict};
use crate::cli::arguments::OutputArguments;
use crate::cli::failure::Failure;
use crate::cli::open::Environment;
use crate::cli::runner::Runner;
use crate::cli::source::SnapshotArguments;
use crate::diagnostic::Diagnostic;
use crate::engine::Request;
use crate::error::SnapshotError;
use crate::graph::ARROW;
use crate::oql::Population;
use crate::output::{Destination, Format, OutputError, escape};
use crate::queries::Library;
use crate::sql::{Parameters, Snapshots};

#[derive(Debug, clap::Args)]
#[group(skip)]
#[command(mut_arg("format", |format| format.help("Give rows in this format [default: by the extension of -o, else text for people]")))]
pub(in crate::cli) struct Arguments {
    #[command(flatten)]
    source: SnapshotArguments,
    /// An earlier snapshot of the same program, so that growth is evidence
    #[arg(long, value_name = "SNAPSHOT")]
    baseline: Option<PathBuf>,
    /// Exit with 4 if there is a leak, and with 3 if there is none but the snapshot could not have shown one
    #[arg(long)]
    fail_on_leak: bool,
    #[command(flatten)]
    output: OutputArguments,
}

pub(super) fn run(arguments: &Arguments, environment: &Environment) -> Result<(), Failure> {
    let output = &arguments.output;
    let mut sink = output.sink(Destination::standard_output)?;
    let mut snapshots = environment.open(&arguments.source)?;
    if let Some(before) = &arguments.baseline {
        let before = environment.open(&SnapshotArguments::of_path(before.clone()))?;
        snapshots = Snapshots::single(snapshots.main().with_baseline(before.main()));
    }
    // The exit unmaps the snapshot sooner than dropping it would.
    let snapshots = ManuallyDrop::new(snapshots);
    let snapshot = ManuallyDrop::new(environment.with_context(|context| {
        let snapshot = snapshots.main().for_query(context.monitor().clone());
        snapshot.diagnosis().map(drop).map(|()| snapshot).map_err(Diagnostic::from)
    })?);
    let diagnosis = snapshot.diagnosis().map_err(Diagnostic::from)?;
    let outcome = if output.format.or_else(|| Format::of_path(output.output.as_ref()?)).is_some() {
        let (library, values) = (Library::built_in(), Parameters::new());
        let (query, session) =
            (library.get("diagnose")?, environment.session_on(Snapshots::clone(&snapshots), output.raw)?);
        let request = Request { text: &query.text, values: &values, population: Population::default() };
        Runner { session: &ManuallyDrop::new(session), environment }.run(request, query.language, &mut sink)
    } else {
        environment.show_warnings();
        write(diagnosis, sink.destination.writer()).map_err(|error| OutputError::from(error).into())
    };
    let has_leak = diagnosis.findings.iter().any(|finding| finding.verdict == Verdict::Leak);
    let heap = snapshot.heap();
    let lack = heap.why_partial().or((!heap.has_primitives()).then_some("it has no values to take evidence from"));
    let commit = || Ok(sink.destination.commit()?);
    match (output.gate.conclude(outcome, !diagnosis.findings.is_empty(), &snapshots, environment, commit), lack) {
        (Err(failure), _) if !failure.is_closed_pipe() => Err(failure),
        _ if arguments.fail_on_leak && has_leak => Err(Failure::LeakFound),
        (_, Some(lack)) if arguments.fail_on_leak => {
            let message = format!("no leak was found, but --fail-on-leak needs the whole snapshot, and {lack}");
            Err(Failure::Snapshot(snapshot.path().into(), SnapshotError::unsupported(message)))
        }
        (outcome, _) => outcome,
    }
}

fn write(diagnosis: &Diagnosis, out: &mut dyn Write) -> io::Result<()> {
    let mut line = |indent: usize, text: &str| writeln!(out, "{:indent$}{}", "", escape::for_terminal(text));
    if diagnosis.findings.is_empty() {
        line(0, "No leak found.")?;
    }
    for (number, finding) in (1..).zip(&diagnosis.findings) {
        let (verdict, kind) =
            (<&str>::from(finding.verdict).to_uppercase(), <&str>::from(finding.kind).replace('_', " "));
        line(0, &format!("{number}. {verdict} ({kind}): {}", finding.culprit))?;
        line(3, &finding.summary)?;
        line(3, &format!("Fix: {}", finding.fix))?;
        line(3, "Evidence:")?;
        for evidence in &finding.evidence {
            line(5, &format!("- {}", evidence.fact))?;
            line(9, &evidence.query)?;
        }
        for path in &finding.paths {
            line(3, "Path:")?;
            path.split(ARROW).try_for_each(|step| line(5, step))?;
        }
        line(0, "")?;
    }
    line(0, &diagnosis.checked)
}
