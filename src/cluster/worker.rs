//! An executor's side of an order: it opens the snapshots, and keeps their warnings for the client.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock, Weak};
use std::time::Duration;

use datafusion::common::{Result, exec_datafusion_err, exec_err};
use foldhash::HashMap;
use parking_lot::Mutex;

use super::Root;
use super::order::{Order, QueryId};
use crate::analysis::{Knowledge, Settings};
use crate::heap::Descriptions;
use crate::index::{Cache, Identity};
use crate::monitor::Monitor;
use crate::snapshot::OpenOptions;
use crate::sql::{self, MAX_SNAPSHOTS, Member, Recipe, Session, SessionOptions, Snapshots};

/// A new session stays open for so long, since it takes a look at each file of the fleet, and tasks can be short.
const LINGER: Duration = Duration::from_secs(2);

#[derive(Debug)]
pub(super) struct Worker {
    root: Root,
    cache: Cache,
    queries: Mutex<HashMap<QueryId, Weak<Query>>>,
}

/// What the tasks of one query share.
#[derive(Debug)]
pub(super) struct Query {
    monitor: Monitor,
    warnings: PathBuf,
    session: Mutex<Option<Arc<Session>>>,
}

impl Query {
    /// Stops the work on its snapshots, which may be deep in a pass that never yields.
    pub fn cancel(&self) {
        self.monitor.cancel();
    }

    pub fn is_cancelled(&self) -> bool {
        self.monitor.check().is_err()
    }

    pub fn forget_warnings(&self) {
        fs::remove_dir_all(&self.warnings).ok();
    }
}

impl Worker {
    pub fn new(root: Root, cache: Cache) -> Self {
        Self { root, cache, queries: Mutex::default() }
    }

    pub fn query(&self, id: QueryId) -> Result<Arc<Query>> {
        let mut queries = self.queries.lock();
        if let Some(query) = queries.get(&id).and_then(Weak::upgrade) {
            return Ok(query);
        }
        let directory = self.warnings_of(id);
        let monitor = Monitor::forwarding(move |warning| {
            let file = directory.join(Identity::of_content(warning.as_bytes()).to_string());
            if let Err(error) = fs::create_dir_all(&directory).and_then(|()| fs::write(file, warning)) {
                log::error!("cannot keep a warning for the client ({error}): {warning:?}");
            }
        });
        let query = Arc::new(Query { monitor, warnings: self.warnings_of(id), session: Mutex::default() });
        let lingering = query.clone();
        std::thread::Builder::new().spawn(move || {
            std::thread::sleep(LINGER);
            drop(lingering);
        })?;
        queries.retain(|_, query| query.strong_count() > 0);
        queries.insert(id, Arc::downgrade(&query));
        Ok(query)
    }

    fn session(&self, order: &Order) -> Result<Arc<Session>> {
        let query = self.query(order.query)?;
        let mut session = query.session.lock();
        if let Some(session) = &*session {
            return Ok(session.clone());
        }
        Ok(session.insert(Arc::new(self.open(order, query.monitor.clone())?)).clone())
    }

    fn open(&self, order: &Order, monitor: Monitor) -> Result<Session> {
        let mut fleet = order.fleet()?;
        if !(1..=MAX_SNAPSHOTS).contains(&fleet.files.len()) {
            return exec_err!("a query reads from 1 to {MAX_SNAPSHOTS} snapshots");
        }
        // Outside the root is no mere unreadable file, to be skipped: the cluster is set up wrongly.
        for path in fleet.paths() {
            self.root.admit(path).map_err(|error| exec_datafusion_err!("cannot read {}: {error}", path.display()))?;
        }
        let mut collections = Descriptions::default();
        for text in &fleet.collections {
            collections.append(Descriptions::parse(text).map_err(|error| exec_datafusion_err!("{error}"))?);
        }
        let mut knowledge = Knowledge::default();
        for text in &fleet.knowledge {
            knowledge.append(Knowledge::parse(text).map_err(|error| exec_datafusion_err!("{error}"))?);
        }
        let options = OpenOptions {
            read: fleet.read.clone(),
            cache: self.cache.with_monitor(monitor.clone()),
            only_live: fleet.only_live,
            retention: fleet.retention,
            query_memory: None,
            diagnosis: Settings { knowledge, application: fleet.application, ..Settings::default() },
        };
        let recipe = Recipe { options, jvm: fleet.jvm, collections };
        let members = fleet.files.into_iter().map(|(name, path)| Member::of_file(name, path, &recipe));
        let snapshots = Snapshots::new(members.collect(), fleet.options, monitor)?;
        let session = Session::with_options(snapshots.clone(), SessionOptions::default())?;
        sql::functions::planned().for_each(|function| session.context().register_udf(function.udf(&snapshots)));
        Ok(session)
    }

    fn warnings_of(&self, query: QueryId) -> PathBuf {
        self.root.warnings().join(format!("{:016x}", query.0))
    }

    /// Those of all executors, as they share the root.
    pub fn take_warnings(&self, query: QueryId) -> io::Result<Vec<String>> {
        let directory = self.warnings_of(query);
        let files = match fs::read_dir(&directory) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            files => files?,
        };
        let mut warnings = files.map(|file| fs::read_to_string(file?.path())).collect::<io::Result<Vec<_>>>()?;
        warnings.sort();
        fs::remove_dir_all(directory)?;
        Ok(warnings)
    }
}

/// An order as a node of a plan holds it. Nothing is opened before the node runs.
#[derive(Clone, Debug)]
pub(super) struct Assignment {
    pub order: Order,
    /// Only an executor has one.
    worker: Option<Arc<Worker>>,
    session: OnceLock<Arc<Session>>,
}

impl Assignment {
    pub fn new(order: Order, worker: Option<Arc<Worker>>) -> Self {
        Self { order, worker, session: OnceLock::new() }
    }

    pub fn worker(&self) -> Result<&Worker> {
        self.worker.as_deref().ok_or_else(|| exec_datafusion_err!("only an executor runs a shipped plan"))
    }

    pub fn session(&self) -> Result<&Session> {
        if let Some(session) = self.session.get() {
            return Ok(session);
        }
        let session = sql::off_workers(|| self.worker()?.session(&self.order))?;
        Ok(self.session.get_or_init(|| session))
    }
}
