//! Sessions, and the three ways to run a query in one.

use std::path::PathBuf;
use std::sync::Arc;

use datafusion::error::DataFusionError;

use super::rows::{self, Answer, Rows};
use super::{Engine, OpenOptions, Query, QueryError, Snapshot};
use crate::diagnostic::Diagnostic;
use crate::engine::{self, Access, Cancellation, Context, Source, check_names, with_stack};
use crate::error::IoContext;
use crate::monitor::Monitor;
use crate::sql::{self, FleetOptions, Snapshots};

/// Runs queries on one snapshot or several, any number at once.
///
/// Views and settings belong to the session. It is a cheap handle: its clones are the same session.
#[derive(Clone, Debug)]
pub struct Session {
    inner: Arc<engine::Session>,
    first: Snapshot,
}

/// What a [`Session`] allows.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct SessionOptions {
    access: Access,
    sql: sql::SessionOptions,
    skips_unreadable: bool,
}

impl SessionOptions {
    /// Refuses `COPY`, `CREATE EXTERNAL TABLE`, `SET` and `RESET`, so that no query reaches a file by its name.
    pub fn read_only(self) -> Self {
        Self { access: Access::ReadOnly, ..self }
    }

    /// `COPY` writes text as it is, even what a spreadsheet takes for a formula.
    pub fn raw(mut self) -> Self {
        self.sql.raw = true;
        self
    }

    /// Of several files, leaves out those that cannot be read, with a warning.
    pub fn skip_unreadable(self) -> Self {
        Self { skips_unreadable: true, ..self }
    }
}

impl Session {
    /// A session whose tables are those of `snapshot`.
    pub fn new(snapshot: Snapshot) -> Result<Self, QueryError> {
        Ok(Self::with_options(&snapshot, SessionOptions::default())?)
    }

    /// Like `new`, with options. Sessions on one snapshot share its index, and nothing else.
    pub fn with_options(snapshot: &Snapshot, options: SessionOptions) -> Result<Self, Diagnostic> {
        Self::on(Snapshots::single(snapshot.inner.for_query(Monitor::default())), snapshot.clone(), options)
    }

    /// A session over several snapshots, which runs on the engine of the first.
    ///
    /// Each table has the rows of all, and a column `snapshot`. `name.objects` has those of one.
    pub fn of_snapshots<'a>(
        snapshots: impl IntoIterator<Item = (impl Into<String>, &'a Snapshot)>,
        options: SessionOptions,
    ) -> Result<Self, Diagnostic> {
        let named: Vec<(String, &Snapshot)> = snapshots.into_iter().map(|(name, one)| (name.into(), one)).collect();
        let first = named.first().ok_or_else(no_snapshot)?.1.clone();
        let sources = named.into_iter().map(|(name, snapshot)| (name, Source::Open(snapshot.inner.clone())));
        let snapshots = open_all(&first.engine, sources.collect(), &OpenOptions::default(), &options)?;
        Self::on(snapshots, first, options)
    }

    /// Like `of_snapshots`, for more files than can be open at once. It opens the first, and each other when a query
    /// reads it.
    pub fn of_files(
        engine: &Engine,
        files: impl IntoIterator<Item = (impl Into<String>, impl Into<PathBuf>)>,
        open: &OpenOptions,
        options: SessionOptions,
    ) -> Result<Self, Diagnostic> {
        let sources = files.into_iter().map(|(name, path)| (name.into(), Source::File(path.into())));
        let snapshots = open_all(&engine.0, sources.collect(), open, &options)?;
        let first = Snapshot::new(&engine.0, snapshots.main());
        Self::on(snapshots, first, options)
    }

    fn on(snapshots: Snapshots, first: Snapshot, options: SessionOptions) -> Result<Self, Diagnostic> {
        Ok(Self { inner: Arc::new(first.engine.session(snapshots, options.sql, options.access)?), first })
    }

    /// The snapshot that the session reads, or the first of several.
    pub fn snapshot(&self) -> &Snapshot {
        &self.first
    }

    /// Runs one SQL statement. Its warnings go to [`Snapshot::take_warnings`].
    pub async fn sql(&self, text: &str) -> Result<Rows, QueryError> {
        let context = Context::new(self.first.inner.heap().monitor().next_query(), &Cancellation::new());
        Ok(Rows::start(self.inner.clone(), Query::sql(text), context).await?)
    }

    /// Starts a query, and gives its result as a stream. Any executor will do, as the work is on the engine's threads.
    ///
    /// Dropping the future or the rows cancels the query.
    pub async fn stream(&self, query: &Query) -> Result<Rows, Diagnostic> {
        Rows::start(self.inner.clone(), query.clone(), query.control.context()).await
    }

    /// Runs a query, and blocks until it has the whole result. Any thread may call it, even one of a rayon pool.
    pub fn fetch(&self, query: &Query) -> Result<Answer, Diagnostic> {
        with_stack(|| rows::fetch(&self.inner, query)).trying_to("start a thread")?
    }
}

fn no_snapshot() -> Diagnostic {
    Diagnostic::invalid("a session needs a snapshot")
}

fn open_all(
    engine: &engine::Engine,
    sources: Vec<(String, Source)>,
    open: &OpenOptions,
    options: &SessionOptions,
) -> Result<Snapshots, Diagnostic> {
    if sources.is_empty() {
        return Err(no_snapshot());
    }
    check_names(sources.iter().map(|(name, _)| name.as_str()))?;
    let context = open.control.context();
    let fleet = FleetOptions { is_many: true, skips_unreadable: options.skips_unreadable };
    let opened = with_stack(|| engine.open_all(sources, fleet, &open.reading, &context)).trying_to("start a thread")?;
    Ok(opened.map_err(DataFusionError::from)?.for_query(Monitor::default()))
}
