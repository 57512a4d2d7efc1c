//! Tests that look inside a session: which parts a query waits for, and whose context it uses.

mod contexts;
mod declared;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::util::display::array_value_to_string;
use futures::TryStreamExt;
use tempfile::TempDir;
use tokio::runtime::Runtime;

use super::{Parameters, Session, SessionOptions, Snapshots, statements};
use crate::diagnostic::Diagnostic;
use crate::format::Input;
use crate::index::Cache;
use crate::monitor::Monitor;
use crate::oql::{self, Population};
use crate::snapshot::{OpenOptions, Part, Snapshot};

const DEMO: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/demo/library.hprof.zst");

/// With one worker, a query that parked it would hold up all others.
static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    tokio::runtime::Builder::new_multi_thread().worker_threads(1).thread_stack_size(16 << 20).build().unwrap()
});

/// The demo, with a cache of its own.
struct Demo(TempDir);

impl Demo {
    fn cold() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// A part is then loaded without those that it is built from, so none of them hides a missed declaration.
    fn indexed() -> Self {
        let demo = Self::cold();
        demo.open(false).prepare(Part::KEPT).unwrap();
        demo
    }

    fn open(&self, only_live: bool) -> Snapshot {
        let cache = Cache::new(Some(self.0.path().into()), Monitor::default());
        open(DEMO.as_ref(), &OpenOptions { cache, only_live, ..OpenOptions::default() })
    }

    fn session(&self, only_live: bool) -> Session {
        session(self.open(only_live))
    }

    /// Those in the cache whose name starts so, and their locks.
    fn files(&self, part: &str) -> Vec<PathBuf> {
        let pattern = self.0.path().join(format!("*/{part}-*"));
        glob::glob(pattern.to_str().unwrap()).unwrap().map(Result::unwrap).collect()
    }
}

fn open(path: &Path, options: &OpenOptions) -> Snapshot {
    Snapshot::read(path, Input::Path(path.into()), options).unwrap()
}

fn session(snapshot: Snapshot) -> Session {
    Session::with_options(Snapshots::single(snapshot), SessionOptions::default()).unwrap()
}

#[derive(Clone, Copy, Debug)]
enum Query<'a> {
    Sql(&'a str),
    Oql(&'a str, Population),
}

/// The rows, with `|` between their cells.
fn run(session: &Session, monitor: &Monitor, query: Query) -> Result<Vec<String>, Diagnostic> {
    let (session, parameters) = (session.for_query(monitor.clone()), Parameters::new());
    let batches: Vec<RecordBatch> = RUNTIME.block_on(async {
        let plan = match query {
            Query::Sql(text) => session.plan(statements(text)?.next().unwrap()?, &parameters).await?,
            Query::Oql(text, population) => {
                oql::plan(oql::statements(text)?.remove(0), &parameters, &session, population).await?
            }
        };
        Ok::<_, Diagnostic>(session.execute(plan).await?.try_collect().await?)
    })?;
    let row = |batch: &RecordBatch, row| {
        batch.columns().iter().map(|column| array_value_to_string(column, row).unwrap()).collect::<Vec<_>>().join("|")
    };
    Ok(batches.iter().flat_map(|batch| (0..batch.num_rows()).map(move |position| row(batch, position))).collect())
}

fn rows(session: &Session, sql: &str) -> Vec<String> {
    run(session, &Monitor::default(), Query::Sql(sql)).unwrap_or_else(|error| panic!("{sql}: {error}"))
}

/// Of an instance that is alive.
fn address_of_one(session: &Session, class: &str) -> u64 {
    let sql = format!("select min(address_of(address)) from objects where class_name = '{class}' and reachable");
    rows(session, &sql)[0].parse().unwrap()
}
