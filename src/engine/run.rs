//! The way of one statement to its rows: plan, check the files, show the values, execute.

use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::execution::SendableRecordBatchStream;
use datafusion::logical_expr::LogicalPlan;
use datafusion::physical_plan::memory::MemoryStream;
use futures::{FutureExt, TryStreamExt};

use super::statement::{Statement, exactly_one, is_mistake, parse, with_language_hint};
use super::{Access, Context, Session, read_only};
use crate::diagnostic::{Diagnostic, ErrorKind};
use crate::oql::{self, Population};
use crate::queries::Language;
use crate::snapshot::Part;
use crate::sql::{self, Parameters, Showing, Snapshots, Unreadable};

/// A script, and how to read its statements.
#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub text: &'a str,
    pub values: &'a Parameters,
    pub population: Population,
}

/// A statement that is ready to run.
pub(crate) struct Prepared(LogicalPlan);

/// A session, with the context of one statement.
pub(crate) struct Run<'a> {
    session: &'a Session,
    sql: sql::Session,
    context: Arc<Context>,
}

impl<'a> Run<'a> {
    pub(super) fn new(session: &'a Session, sql: sql::Session, context: Arc<Context>) -> Self {
        Self { session, sql, context }
    }

    pub fn sql(&self) -> &sql::Session {
        &self.sql
    }

    pub fn snapshots(&self) -> &Snapshots {
        self.sql.snapshots()
    }

    pub fn watch(&self) -> Watch {
        Watch { context: self.context.clone(), snapshots: self.snapshots().clone() }
    }

    /// `statement` is one of the request's.
    pub fn prepare(&self, statement: Statement, request: Request) -> Result<Prepared, Diagnostic> {
        let language = if matches!(statement, Statement::Sql(_)) { Language::Sql } else { Language::Oql };
        self.plan(statement, request).map_err(|error| with_language_hint(error, request.text, language))
    }

    /// Reads one statement as SQL if it is valid SQL, and else as OQL. Tells which of the two it took it for.
    pub fn prepare_either(&self, request: Request) -> (Language, Result<Prepared, Diagnostic>) {
        let plan_as = |language| self.plan(exactly_one(parse(request.text, language)?)?, request);
        let as_sql = plan_as(Language::Sql);
        if as_sql.as_ref().is_err_and(is_mistake) {
            let as_oql = plan_as(Language::Oql);
            if !as_oql.as_ref().is_err_and(is_mistake) || oql::looks_like_oql(request.text) {
                return (Language::Oql, as_oql);
            }
        }
        (Language::Sql, as_sql)
    }

    fn plan(&self, statement: Statement, request: Request) -> Result<Prepared, Diagnostic> {
        let Request { values, population, .. } = request;
        let plan = self.block_on(async {
            match statement {
                Statement::Sql(statement) => {
                    if self.session.access == Access::ReadOnly {
                        read_only::check(&statement)?;
                    }
                    self.sql.plan(*statement, values).await
                }
                Statement::Oql(statement) => oql::plan(*statement, values, &self.sql, population).await,
            }
        });
        plan.map(Prepared)
    }

    /// A statement that is run for its effect, such as `COPY`, has had it when this returns.
    pub fn execute(&self, Prepared(plan): Prepared, showing: Showing) -> Result<Batches<'_>, Diagnostic> {
        let is_copy = matches!(plan, LogicalPlan::Copy(_));
        self.block_on(async {
            let mut stream = self.sql.execute(self.sql.show_values(plan, showing).await?).await?;
            let schema = stream.schema();
            let is_result = !is_copy && !schema.fields().is_empty();
            if !is_result {
                let batches = stream.try_collect().await?;
                stream = Box::pin(MemoryStream::try_new(batches, schema.clone(), None)?);
            }
            Ok(Batches { run: self, watch: self.watch(), schema, stream: Some(stream), is_result })
        })
    }

    /// Builds parts of the first snapshot's index, for a client that reads the heap itself.
    pub fn build(&self, parts: &[Part]) -> Result<(), Diagnostic> {
        self.block_on(async { Ok(self.snapshots().main().prepare(parts)?) })
    }

    /// Runs `work` until it is done or cancelled. Work on a snapshot that was changed before or meanwhile does not count.
    pub fn block_on<T, E: From<Diagnostic>>(&self, work: impl Future<Output = Result<T, E>>) -> Result<T, E> {
        self.check_unchanged()?;
        let outcome = self.session.engine.block_on(&self.context, work);
        self.check_unchanged()?;
        outcome
    }

    /// Waits for something other than the snapshots, until it is done or the statement is cancelled.
    pub fn wait<T>(&self, event: impl Future<Output = T>) -> Result<T, Diagnostic> {
        self.session.engine.block_on(&self.context, event.map(Ok))
    }

    fn check_unchanged(&self) -> Result<(), Diagnostic> {
        self.snapshots().check_unchanged().map_err(changed)
    }
}

/// Tells whether a statement's rows still count. A file that has shrunk reads as zeros, so each batch needs it.
#[derive(Debug)]
pub(crate) struct Watch {
    context: Arc<Context>,
    snapshots: Snapshots,
}

impl Watch {
    pub fn check(&self) -> Result<(), Diagnostic> {
        self.snapshots.check_unchanged().map_err(changed)?;
        Ok(self.context.monitor().check()?)
    }
}

fn changed(file: Unreadable) -> Diagnostic {
    Diagnostic::new(ErrorKind::Changed, file.to_string()).with_source(file.cause)
}

/// A result, which is computed as it is read. Nothing follows an error.
pub(crate) struct Batches<'a> {
    run: &'a Run<'a>,
    watch: Watch,
    schema: SchemaRef,
    stream: Option<SendableRecordBatchStream>,
    is_result: bool,
}

impl Batches<'_> {
    pub fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    /// It is false for a statement that was run for its effect, whose rows are at most a count.
    pub fn is_result(&self) -> bool {
        self.is_result
    }
}

impl Iterator for Batches<'_> {
    type Item = Result<RecordBatch, Diagnostic>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut stream = self.stream.take()?;
        match self.run.wait(stream.try_next()).and_then(|next| Ok(next?)) {
            Ok(Some(batch)) => Some(self.watch.check().map(|()| {
                self.stream = Some(stream);
                batch
            })),
            end => self.run.check_unchanged().and(end).transpose(),
        }
    }
}
