//! Runs statements one after the other, and streams their results to a sink.

use std::error::Error;

use super::failure::{Failure, say};
use super::hints::with_flags;
use super::open::Environment;
use crate::diagnostic::{Diagnostic, ErrorKind};
use crate::engine::{Batches, Prepared, Request, Run, Session, only_statement, statements};
use crate::error::SnapshotError;
use crate::oql::Population;
use crate::output::{Destination, Format, Grid, OutputError, Style, result_writer};
use crate::queries::Language;
use crate::snapshot::Part;
use crate::sql::{Parameters, Showing, Snapshots};

const OQL_NOTE: &str = "this is not valid SQL, so it is read as OQL";

/// Where results go, and in what form.
pub(super) struct Sink {
    pub destination: Destination,
    pub format: Format,
    pub raw: bool,
    pub has_rows: bool,
    has_results: bool,
}

impl Sink {
    pub fn new(destination: Destination, format: Format, raw: bool) -> Result<Self, Failure> {
        let mut sink = Self { destination, format, raw, has_rows: false, has_results: false };
        sink.set_format(format).map(|()| sink)
    }

    pub fn set_format(&mut self, format: Format) -> Result<(), Failure> {
        if format.is_binary() && self.destination.terminal().is_some() && !self.raw {
            return Err(Failure::Usage("this format is not for a terminal: name a file with -o or .output".into()));
        }
        self.format = format;
        Ok(())
    }

    fn execute(&mut self, run: &Run, statement: Prepared) -> Result<(), Failure> {
        let batches =
            run.execute(statement, if self.format.is_binary() { Showing::Columns } else { Showing::Cells })?;
        if batches.is_result() { self.write(batches, run.snapshots()) } else { Ok(()) }
    }

    fn write(&mut self, batches: Batches, snapshots: &Snapshots) -> Result<(), Failure> {
        if std::mem::replace(&mut self.has_results, true) && self.format.is_binary() {
            return Err(OutputError::Unfit("this format holds one result, and the script has more").into());
        }
        let style = Style { format: self.format, raw: self.raw, terminal: self.destination.terminal() };
        let mut writer = result_writer(style, batches.schema(), snapshots, self.destination.writer())?;
        for batch in batches {
            let batch = batch?;
            self.has_rows |= batch.num_rows() > 0;
            writer.write(&batch)?;
        }
        writer.finish()?;
        Ok(self.destination.writer().flush().map_err(OutputError::from)?)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Runner<'a> {
    pub session: &'a Session,
    pub environment: &'a Environment,
}

impl Runner<'_> {
    /// Stops at the first error.
    pub fn run(self, request: Request, language: Language, sink: &mut Sink) -> Result<(), Failure> {
        statements(request.text, language).try_for_each(|statement| {
            self.one_result(sink, |run, sink| sink.execute(run, run.prepare(statement?, request)?))
        })
    }

    /// Runs one statement as SQL if it is valid SQL, and else as OQL. It sets `language` to the one that it took.
    pub fn run_either(self, request: Request, language: &mut Language, sink: &mut Sink) -> Result<(), Failure> {
        self.one_result(sink, |run, sink| {
            let (taken, statement) = run.prepare_either(request);
            *language = taken;
            if taken == Language::Oql {
                say("note", OQL_NOTE);
            }
            sink.execute(run, statement?)
        })
    }

    /// A file keeps nothing of a statement that fails, as the shell goes on and may yet complete the file.
    fn one_result(
        self,
        sink: &mut Sink,
        work: impl FnOnce(&Run, &mut Sink) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        sink.destination.keep()?;
        if let Err(failure) = self.with_run(|run| work(run, sink)) {
            sink.has_results &= !sink.destination.discard()?;
            return Err(failure);
        }
        self.environment.show_warnings();
        Ok(())
    }

    pub fn with_run<T>(self, work: impl FnOnce(&Run) -> T) -> T {
        self.environment.with_context(|context| work(&self.session.run(context)))
    }

    /// The whole result of one SQL query, as text.
    pub fn fetch(self, query: &str, values: &Parameters) -> Result<Grid, Failure> {
        let request = Request { text: query, values, population: Population::default() };
        self.with_run(|run| {
            let batches = run.execute(run.prepare(only_statement(query, Language::Sql)?, request)?, Showing::Cells)?;
            let mut grid = Grid::new(&batches.schema());
            for batch in batches {
                grid.append(&batch?)?;
            }
            Ok(grid)
        })
    }

    /// Like `fetch`, where a snapshot that cannot answer is no reason to stop: the inner error says why.
    pub fn fetch_or_excuse(self, query: &str, values: &Parameters) -> Result<Result<Grid, String>, Failure> {
        match self.fetch(query, values) {
            Err(Failure::Query(reason)) if cannot_answer(&reason) => Ok(Err(with_flags(&reason))),
            outcome => outcome.map(Ok),
        }
    }

    /// Waits for a part of the index. A snapshot that cannot have it is left for the queries to find out.
    pub fn prepare_if_possible(self, part: Part) -> Result<(), Failure> {
        match self.with_run(|run| run.snapshots().main().prepare(&[part]).map_err(Diagnostic::from)) {
            Err(reason) if !cannot_answer(&reason) => Err(reason.into()),
            _ => Ok(()),
        }
    }
}

/// Whether the snapshot lacks what was asked for, or is too large for it.
fn cannot_answer(reason: &Diagnostic) -> bool {
    let is_of_snapshot = reason.source().is_some_and(|source| source.is::<SnapshotError>());
    reason.kind() == ErrorKind::Lacking || reason.kind() == ErrorKind::Limit && is_of_snapshot
}
