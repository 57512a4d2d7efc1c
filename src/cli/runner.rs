//! Runs statements one after the other, and streams their results to a sink.

use datafusion::execution::SendableRecordBatchStream;
use datafusion::logical_expr::LogicalPlan;
use futures::TryStreamExt;

use super::failure::{Failure, say};
use super::open::Environment;
use crate::oql::{self, Population};
use crate::output::{Destination, Format, Grid, OutputError, Style, result_writer};
use crate::queries::Language;
use crate::sql::{self, Parameters, QueryError, Session, Showing};

const OQL_HINT: &str = "hint: this looks like OQL: run it with --oql, or in the shell with .oql";

const OQL_NOTE: &str = "this is not valid SQL, so it is read as OQL";

/// Statements, and how to read them.
#[derive(Clone, Copy)]
pub(super) struct Request<'a> {
    pub text: &'a str,
    pub values: &'a Parameters,
    pub population: Population,
}

enum Statement {
    Sql(Box<datafusion::sql::parser::Statement>),
    Oql(Box<oql::Statement>),
}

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

    async fn write(&mut self, mut batches: SendableRecordBatchStream, session: &Session) -> Result<(), Failure> {
        if std::mem::replace(&mut self.has_results, true) && self.format.is_binary() {
            return Err(OutputError::Unfit("this format holds one result, and the script has more").into());
        }
        let style = Style { format: self.format, raw: self.raw, terminal: self.destination.terminal() };
        let mut writer = result_writer(style, batches.schema(), session.snapshots(), self.destination.writer())?;
        while let Some(batch) = batches.try_next().await.map_err(QueryError::from)? {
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
        let with_hint = |error| with_hint(error, request.text, language);
        for statement in statements(request.text, language).map_err(with_hint)? {
            self.one_result(sink, async |sink| {
                let plan = self.plan(statement, request).await.map_err(with_hint)?;
                self.execute(plan, sink).await
            })?;
        }
        Ok(())
    }

    /// Runs one statement as SQL if it is valid SQL, and else as OQL. It sets `language` to the one that it took.
    pub fn run_either(self, request: Request, language: &mut Language, sink: &mut Sink) -> Result<(), Failure> {
        let plan_as = async |language| self.plan(only_statement(request.text, language), request).await;
        self.one_result(sink, async |sink| {
            *language = Language::Sql;
            let of_sql = match plan_as(Language::Sql).await {
                Err(error @ (QueryError::Syntax(_) | QueryError::Failed(_))) => error,
                plan => return self.execute(plan?, sink).await,
            };
            let plan = plan_as(Language::Oql).await;
            if matches!(plan, Err(QueryError::Syntax(_) | QueryError::Failed(_))) && !oql::looks_like_oql(request.text)
            {
                return Err(of_sql.into());
            }
            *language = Language::Oql;
            say("note", OQL_NOTE);
            self.execute(plan?, sink).await
        })
    }

    /// A file keeps nothing of a statement that fails, as the shell goes on and may yet complete the file.
    fn one_result(
        self,
        sink: &mut Sink,
        work: impl AsyncFnOnce(&mut Sink) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        sink.destination.keep()?;
        if let Err(failure) = self.block_on(work(sink)) {
            sink.has_results &= !sink.destination.discard()?;
            return Err(failure);
        }
        self.environment.show_warnings();
        Ok(())
    }

    async fn execute(self, plan: LogicalPlan, sink: &mut Sink) -> Result<(), Failure> {
        let is_copy = matches!(plan, LogicalPlan::Copy(_));
        let showing = if sink.format.is_binary() { Showing::Columns } else { Showing::Cells };
        let batches = self.session.execute(self.session.show_values(plan, showing).await?).await?;
        if is_copy || batches.schema().fields().is_empty() {
            return Ok(batches.try_for_each(async |_| Ok(())).await.map_err(QueryError::from)?);
        }
        sink.write(batches, self.session).await
    }

    /// The whole result of one SQL query, as text.
    pub fn fetch(self, query: &str, values: &Parameters) -> Result<Grid, Failure> {
        let statement = only_statement(query, Language::Sql);
        let request = Request { text: query, values, population: Population::default() };
        self.block_on(async {
            let plan = self.session.show_values(self.plan(statement, request).await?, Showing::Cells).await?;
            let mut batches = self.session.execute(plan).await?;
            let mut grid = Grid::new(&batches.schema());
            while let Some(batch) = batches.try_next().await.map_err(QueryError::from)? {
                grid.append(&batch)?;
            }
            Ok(grid)
        })
    }

    /// Like `fetch`, where a snapshot that cannot answer is no reason to stop: the inner error says why.
    pub fn fetch_or_excuse(self, query: &str, values: &Parameters) -> Result<Result<Grid, String>, Failure> {
        match self.fetch(query, values) {
            Err(Failure::Query(QueryError::Lacking(reason))) => Ok(Err(reason)),
            outcome => outcome.map(Ok),
        }
    }

    /// Work on a snapshot that was changed before or meanwhile does not count.
    fn block_on<T>(self, work: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
        self.session.snapshots().check_unchanged()?;
        let outcome = self.environment.block_on(work);
        self.session.snapshots().check_unchanged()?;
        outcome
    }

    async fn plan(self, statement: Parsed, request: Request<'_>) -> Result<LogicalPlan, QueryError> {
        match statement? {
            Statement::Sql(statement) => self.session.plan(*statement, request.values).await,
            Statement::Oql(statement) => oql::plan(*statement, request.values, self.session, request.population).await,
        }
    }
}

type Parsed = Result<Statement, QueryError>;

fn statements(script: &str, language: Language) -> Result<Box<dyn Iterator<Item = Parsed>>, QueryError> {
    Ok(match language {
        Language::Sql => Box::new(sql::statements(script)?.map(|parsed| Ok(Statement::Sql(parsed?.into())))),
        Language::Oql => Box::new(oql::statements(script)?.into_iter().map(|parsed| Ok(Statement::Oql(parsed.into())))),
    })
}

fn only_statement(text: &str, language: Language) -> Parsed {
    let mut statements = statements(text, language)?;
    match (statements.next(), statements.next()) {
        (Some(only), None) => only,
        _ => Err(QueryError::Syntax("expected exactly one statement".into())),
    }
}

/// Parses up to so many of the first statements, which needs no snapshot.
pub(super) fn check_syntax(script: &str, language: Language, most: usize) -> Result<(), QueryError> {
    let outcome = statements(script, language).and_then(|all| all.take(most).try_for_each(|parsed| parsed.map(drop)));
    outcome.map_err(|error| with_hint(error, script, language))
}

fn with_hint(error: QueryError, script: &str, language: Language) -> QueryError {
    match error {
        QueryError::Cancelled => error,
        _ if language == Language::Sql && oql::looks_like_oql(script) => {
            QueryError::Failed(format!("{error}\n{OQL_HINT}"))
        }
        _ => error,
    }
}
