//! Opens snapshots, starts queries, and reads their batches.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use futures::TryStreamExt;
use parking_lot::Mutex;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use tokio::sync::oneshot;

use super::batch::Batch;
use super::control::Control;
use super::errors::unopened;
use super::process::Owned;
use crate::diagnostic::Diagnostic;
use crate::engine::spawn_with_stack;
use crate::heap::Address;
use crate::library::{self, Engine, EngineOptions, OpenOptions, Query, Rows, SavedQueries, SessionOptions, Values};
use crate::output::escape::lines_for_terminal;
use arrow::array::RecordBatch;

/// The attributes of `oopsql._options.Settings`.
#[derive(FromPyObject)]
struct Settings {
    live: bool,
    retention: String,
    dump: Option<NonZeroUsize>,
    max_unpacked: Option<String>,
    java_home: Option<PathBuf>,
    sysroot: Option<PathBuf>,
    mapping: Option<Vec<u8>>,
    collections: Vec<String>,
    queries: Vec<PathBuf>,
    threads: u16,
    memory_limit: Option<String>,
    cache: bool,
    cache_directory: Option<PathBuf>,
    cache_limit: Option<String>,
    read_only: bool,
    raw: bool,
    skip_unreadable: bool,
}

impl Settings {
    fn engine(&self) -> PyResult<Engine> {
        let mut options = EngineOptions::default().threads(self.threads.into());
        options = size("memory_limit", &self.memory_limit)?.into_iter().fold(options, EngineOptions::memory_limit);
        options = size("cache_limit", &self.cache_limit)?.into_iter().fold(options, EngineOptions::cache_limit);
        options = self.cache_directory.iter().fold(options, EngineOptions::cache_directory);
        Ok(Engine::new(if self.cache { options } else { options.no_cache() })?)
    }

    fn opening(&self, control: &Control) -> PyResult<OpenOptions> {
        let unknown = |_| PyValueError::new_err(format!("retention is 'collector' or 'mat', not {:?}", self.retention));
        let mut options = OpenOptions::default().retention(self.retention.parse().map_err(unknown)?);
        options = self.dump.into_iter().fold(options, OpenOptions::dump);
        options = size("max_unpacked", &self.max_unpacked)?.into_iter().fold(options, OpenOptions::max_unpacked);
        options = self.java_home.iter().fold(options, OpenOptions::java_home);
        options = self.sysroot.iter().fold(options, OpenOptions::sysroot);
        options = self.mapping.iter().try_fold(options, OpenOptions::mapping)?;
        options = self.collections.iter().map(String::as_str).try_fold(options, OpenOptions::collections)?;
        options = if self.live { options.only_live() } else { options };
        Ok(options.cancellation(&control.cancellation).on_progress(control.listener()))
    }

    fn session(&self) -> SessionOptions {
        let mut options = SessionOptions::default();
        options = if self.read_only { options.read_only() } else { options };
        options = if self.raw { options.raw() } else { options };
        if self.skip_unreadable { options.skip_unreadable() } else { options }
    }
}

fn size(setting: &str, text: &Option<String>) -> PyResult<Option<u64>> {
    let wrong = |error| PyValueError::new_err(format!("{setting} is not a size such as '2G': {error}"));
    text.as_ref().map(|text| parse_size::Config::new().with_binary().parse_size(text)).transpose().map_err(wrong)
}

/// What `oopsql.open` was given.
#[derive(FromPyObject)]
enum Source {
    Files(Vec<(String, PathBuf)>),
    File(PathBuf),
}

/// The Python package has told them apart, and a tuple stands for an address.
#[derive(FromPyObject)]
enum Parameter {
    Boolean(bool),
    Integer(i64),
    Fraction(f64),
    Text(String),
    Address((u64,)),
}

#[pyclass(frozen, module = "oopsql._native")]
pub(super) struct Session {
    inner: Owned<library::Session>,
    saved: SavedQueries,
    /// What there is to say about opening the snapshots and the saved queries.
    #[pyo3(get)]
    warnings: Vec<String>,
}

#[pymethods]
impl Session {
    /// Without a source, it opens the demo.
    #[new]
    fn new(py: Python<'_>, source: Option<Source>, settings: Settings, control: &Control) -> PyResult<Self> {
        let (mut saved, mut warnings) = (SavedQueries::built_in(), Vec::new());
        for directory in &settings.queries {
            warnings.extend(saved.add_directory(directory)?.iter().map(Diagnostic::to_string));
        }
        let (opening, options, engine) = (settings.opening(control)?, settings.session(), settings.engine()?);
        let (sender, opened) = oneshot::channel();
        spawn_with_stack(move || drop(sender.send(open(&engine, source, &opening, options))))?;
        let inner = control.wait(py, opened)?.map_err(|_| Diagnostic::failed("opening has panicked"))??;
        warnings.extend(inner.snapshot().take_warnings());
        Ok(Self { inner: Owned::new(inner), saved, warnings: harmless(&warnings) })
    }

    /// Reads paths as the command reads its arguments. It gives nothing for one plain file.
    #[staticmethod]
    fn name_files(paths: Vec<PathBuf>) -> PyResult<Option<Vec<(String, PathBuf)>>> {
        crate::cli::embedded::name_files(paths).map_err(PyValueError::new_err)
    }

    /// A session whose findings take growth since `before` as evidence.
    fn with_baseline(&self, before: &Self) -> PyResult<Self> {
        let snapshot = self.inner.snapshot().with_baseline(before.inner.snapshot());
        let inner = library::Session::with_options(&snapshot, SessionOptions::default())?;
        Ok(Self { inner: Owned::new(inner), saved: self.saved.clone(), warnings: Vec::new() })
    }

    fn saved_queries(&self) -> Vec<(String, String)> {
        self.saved.list().map(|(name, summary)| (name.into(), summary.into())).collect()
    }

    /// `kind` is `sql`, `oql`, `oql-all` or `saved`. With `as_columns`, each column of values gets one type.
    fn start(
        &self,
        kind: &str,
        text: String,
        parameters: BTreeMap<String, Parameter>,
        as_columns: bool,
        control: &Bound<'_, Control>,
    ) -> PyResult<Cursor> {
        let mut query = match kind {
            "sql" => Query::sql(text),
            "oql" => Query::oql(text),
            "oql-all" => Query::oql(text).all_objects(),
            _ => self.saved.get(&text)?,
        };
        for (name, value) in parameters {
            let value: library::Parameter = match value {
                Parameter::Boolean(boolean) => boolean.into(),
                Parameter::Integer(integer) => integer.into(),
                Parameter::Fraction(fraction) => fraction.into(),
                Parameter::Text(text) => text.into(),
                Parameter::Address((number,)) => {
                    Address::new(number).ok_or_else(|| PyValueError::new_err("no object has the address 0"))?.into()
                }
            };
            query = query.parameter(&name, value);
        }
        query = query.values(if as_columns { Values::Columns } else { Values::Cells });
        query = query.cancellation(&control.get().cancellation).on_progress(control.get().listener());
        let rows = control.get().wait(control.py(), self.inner.stream(&query))??;
        let no_rows = Batch(RecordBatch::new_empty(rows.schema()));
        Ok(Cursor { rows: Owned::new(Mutex::new(rows)), no_rows, control: control.clone().unbind() })
    }
}

fn open(
    engine: &Engine,
    source: Option<Source>,
    opening: &OpenOptions,
    options: SessionOptions,
) -> Result<library::Session, Diagnostic> {
    let snapshot = match source {
        Some(Source::Files(files)) => return library::Session::of_files(engine, files, opening, options),
        Some(Source::File(path)) => engine.open(&path, opening).map_err(|cause| unopened(&path, cause)),
        None => engine.open_demo(opening).map_err(|cause| unopened(Path::new("demo"), cause)),
    };
    library::Session::with_options(&snapshot?, options)
}

fn harmless(warnings: &[String]) -> Vec<String> {
    warnings.iter().map(|warning| lines_for_terminal(warning)).collect()
}

/// A query that is running. The Python package lets one thread at a time use it.
#[pyclass(frozen, module = "oopsql._native")]
pub(super) struct Cursor {
    rows: Owned<Mutex<Rows>>,
    no_rows: Batch,
    control: Py<Control>,
}

#[pymethods]
impl Cursor {
    /// A batch that has only the columns.
    fn no_rows(&self) -> Batch {
        Batch(self.no_rows.0.clone())
    }

    fn next_batch(&self, py: Python<'_>) -> PyResult<Option<Batch>> {
        let mut rows = self.rows.try_lock().ok_or_else(|| Diagnostic::failed("the result is being read already"))?;
        Ok(self.control.get().wait(py, rows.try_next())??.map(Batch))
    }

    fn take_warnings(&self) -> Vec<String> {
        self.rows.try_lock().map_or_else(Vec::new, |rows| harmless(&rows.take_warnings()))
    }
}
