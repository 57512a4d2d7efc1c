//! The snapshots that a session's references can point into. Only a few are open at a time.

use std::collections::VecDeque;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use datafusion::common::{DataFusionError, Result, exec_datafusion_err, plan_err};
use parking_lot::Mutex;

use super::error::suggestion;
use super::off_workers;
use crate::error::SnapshotError;
use crate::format::{Input, JvmLocation};
use crate::heap::Descriptions;
use crate::monitor::{Monitor, POLL};
use crate::snapshot::{OpenOptions, Opened, Part, Snapshot};

/// So many stay open after their last use, beside the first and those that a scan is reading.
const KEPT_OPEN: usize = 3;
/// Each snapshot that is being read may need a graph of its own in memory.
pub(crate) const MAX_SNAPSHOTS_AT_ONCE: usize = 4;
pub(crate) const MAX_SNAPSHOTS: usize = u16::MAX as usize;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct SnapshotId(pub u16);

#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub(crate) struct Unreadable {
    pub path: PathBuf,
    #[source]
    pub cause: SnapshotError,
}

/// How a session's snapshots are read.
#[derive(Clone)]
pub(crate) struct Recipe {
    pub options: OpenOptions,
    pub jvm: Option<JvmLocation>,
    pub collections: Descriptions,
}

impl Recipe {
    pub fn read(&self, path: &Path, input: Input) -> Result<Snapshot, Unreadable> {
        let input = match self.jvm.clone() {
            Some(location) => Input::WithJvm(Box::new(input), location),
            None => input,
        };
        let snapshot =
            Snapshot::read(path, input, &self.options).map_err(|cause| Unreadable { path: path.into(), cause })?;
        snapshot.heap().add_collections(self.collections.clone());
        Ok(snapshot)
    }
}

/// A named snapshot, which may be opened any number of times.
pub(crate) struct Member {
    name: String,
    origin: Origin,
}

enum Origin {
    File { path: PathBuf, recipe: Box<Recipe>, opened: Mutex<Weak<Opened>> },
    Pinned(Arc<Snapshot>),
}

impl Member {
    pub fn of_file(name: String, path: PathBuf, recipe: &Recipe) -> Self {
        let mut recipe = Box::new(recipe.clone());
        // The member remembers a failed read after its snapshot is closed, as rows from it may still be under way.
        recipe.options.cache = recipe.options.cache.for_one_snapshot();
        Self { name, origin: Origin::File { path, recipe, opened: Mutex::default() } }
    }

    /// One that stays open, as a stream must.
    pub fn pinned(name: String, snapshot: Arc<Snapshot>) -> Self {
        Self { name, origin: Origin::Pinned(snapshot) }
    }

    /// The query's monitor, for work on this snapshot.
    fn monitor(&self, query: &Monitor) -> Monitor {
        match self.origin {
            Origin::File { .. } => query.about(&self.name),
            Origin::Pinned(_) => query.clone(),
        }
    }

    fn check_reads(&self) -> Result<(), Unreadable> {
        let Origin::File { path, recipe, .. } = &self.origin else { return Ok(()) };
        recipe.options.cache.check_reads().map_err(|cause| Unreadable { path: path.clone(), cause })
    }

    /// `None` while it is closed, or being opened.
    fn if_open(&self, query: &Monitor) -> Option<Snapshot> {
        match &self.origin {
            Origin::File { opened, .. } => {
                let opened = opened.try_lock()?.upgrade()?;
                Some(opened.for_query(self.monitor(query)))
            }
            Origin::Pinned(snapshot) => Some(snapshot.for_query(self.monitor(query))),
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct FleetOptions {
    /// Tables have the column `snapshot`, even if a directory held just one.
    pub is_many: bool,
    pub skips_unreadable: bool,
}

struct Fleet {
    members: Vec<Member>,
    recent: Mutex<VecDeque<Arc<Opened>>>,
    options: FleetOptions,
}

/// One query's handle on all of a session's snapshots, or on a view in which names refer to just one of them.
#[derive(Clone)]
pub(crate) struct Snapshots {
    fleet: Arc<Fleet>,
    main: (SnapshotId, Arc<Snapshot>),
    spans_all: bool,
    monitor: Monitor,
    /// The query is an `EXPLAIN`, which builds no part of the graph.
    is_explaining: bool,
}

/// Why a function has no value in an `EXPLAIN`.
#[derive(Debug, thiserror::Error)]
#[error("this value needs the graph, which EXPLAIN does not build: use EXPLAIN ANALYZE")]
pub(super) struct NotBuilt;

impl Fleet {
    fn open(&self, member: &Member, query: &Monitor) -> Result<Arc<Snapshot>, Unreadable> {
        let open = || off_workers(|| self.wait_or_read(member, member.monitor(query)));
        member.if_open(query).map_or_else(open, Ok).map(Arc::new)
    }

    fn wait_or_read(&self, member: &Member, monitor: Monitor) -> Result<Snapshot, Unreadable> {
        let (path, recipe, opened) = match &member.origin {
            Origin::File { path, recipe, opened } => (path, recipe, opened),
            Origin::Pinned(snapshot) => return Ok(snapshot.for_query(monitor)),
        };
        let mut opened = loop {
            monitor.check().map_err(|cause| Unreadable { path: path.clone(), cause })?;
            if let Some(turn) = opened.try_lock_for(POLL) {
                break turn;
            }
        };
        if let Some(opened) = opened.upgrade() {
            return Ok(opened.for_query(monitor));
        }
        let mut recipe = Recipe::clone(recipe);
        recipe.options.cache = recipe.options.cache.with_monitor(monitor);
        let snapshot = recipe.read(path, Input::Path(path.clone()))?;
        *opened = Arc::downgrade(snapshot.opened());
        let mut recent = self.recent.lock();
        recent.push_back(snapshot.opened().clone());
        let oldest = (recent.len() > KEPT_OPEN).then(|| recent.pop_front());
        // Unmapping takes time, which other threads should not wait for.
        drop((recent, oldest));
        Ok(snapshot)
    }

    fn open_or_skip(&self, member: &Member, query: &Monitor) -> Result<Option<Arc<Snapshot>>, Unreadable> {
        match self.open(member, query) {
            Err(unreadable) if self.options.skips_unreadable && !unreadable.cause.is_external() => {
                query.warn(format!("skipped {unreadable}"));
                Ok(None)
            }
            outcome => outcome.map(Some),
        }
    }
}

impl Snapshots {
    pub fn single(snapshot: Snapshot) -> Self {
        let (monitor, snapshot) = (snapshot.heap().monitor().clone(), Arc::new(snapshot));
        let main = (SnapshotId::default(), snapshot.clone());
        let members = vec![Member::pinned(snapshot.path().display().to_string(), snapshot)];
        let fleet = Fleet { members, recent: Mutex::default(), options: FleetOptions::default() };
        Self { fleet: Arc::new(fleet), main, spans_all: false, monitor, is_explaining: false }
    }

    /// Opens the first that is readable. There must be from one to `MAX_SNAPSHOTS` members.
    pub fn new(members: Vec<Member>, options: FleetOptions, monitor: Monitor) -> Result<Self, Unreadable> {
        let fleet = Fleet { members, recent: Mutex::default(), options };
        let mut readable = (0..).zip(&fleet.members).filter_map(|(id, member)| {
            fleet.open_or_skip(member, &monitor).transpose().map(|opened| Ok((SnapshotId(id), opened?)))
        });
        let main = readable.next().unwrap_or_else(|| Ok((SnapshotId(0), fleet.open(&fleet.members[0], &monitor)?)))?;
        Ok(Self { fleet: Arc::new(fleet), main, spans_all: options.is_many, monitor, is_explaining: false })
    }

    /// The same snapshots, with the cancellation, warnings and progress of another query.
    pub fn for_query(&self, monitor: Monitor) -> Self {
        let (id, main) = &self.main;
        let main = main.for_query(self.fleet.members[usize::from(id.0)].monitor(&monitor));
        Self { main: (*id, Arc::new(main)), monitor, is_explaining: false, ..self.clone() }
    }

    pub(super) fn explaining(&self) -> Self {
        Self { is_explaining: true, ..self.clone() }
    }

    pub(super) fn is_explaining(&self) -> bool {
        self.is_explaining
    }

    /// These snapshots for the query that `other` is for, or `None` if they are for it already.
    pub(super) fn rebound(&self, other: &Self) -> Option<Self> {
        if self.monitor.is_of_same_query(&other.monitor) && self.is_explaining == other.is_explaining {
            return None;
        }
        // A plan's needs are gathered by handle, so those that can share one do.
        let is_alike = Arc::ptr_eq(&self.fleet, &other.fleet) && self.main.0 == other.main.0;
        let rebound = if is_alike { other.clone() } else { self.for_query(other.monitor.clone()) };
        Some(Self { spans_all: self.spans_all, is_explaining: other.is_explaining, ..rebound })
    }

    fn member(&self, id: SnapshotId) -> Result<&Member> {
        self.fleet.members.get(usize::from(id.0)).ok_or_else(|| exec_datafusion_err!("there is no snapshot {}", id.0))
    }

    pub fn get(&self, id: SnapshotId) -> Result<Arc<Snapshot>> {
        if id == self.main.0 {
            return Ok(self.main.1.clone());
        }
        Ok(self.fleet.open(self.member(id)?, &self.monitor)?)
    }

    /// The snapshot, once it has these parts. It serves code that cannot await, and seldom has to wait.
    pub fn prepared(&self, id: SnapshotId, parts: &[Part]) -> Result<Arc<Snapshot>> {
        let snapshot = self.get(id)?;
        if self.is_explaining && snapshot.missing(parts).any(|part| *part != Part::Addresses) {
            return Err(DataFusionError::External(Box::new(NotBuilt)));
        }
        if snapshot.missing(parts).next().is_some() {
            off_workers(|| snapshot.prepare(parts))?;
        }
        Ok(snapshot)
    }

    /// `None` for an unreadable snapshot that the user lets be skipped.
    pub fn get_or_skip(&self, id: SnapshotId) -> Result<Option<Arc<Snapshot>>> {
        if id == self.main.0 {
            return Ok(Some(self.main.1.clone()));
        }
        Ok(self.fleet.open_or_skip(self.member(id)?, &self.monitor)?)
    }

    /// The view's one snapshot, or the first of all.
    pub fn main(&self) -> &Arc<Snapshot> {
        &self.main.1
    }

    pub fn main_id(&self) -> SnapshotId {
        self.main.0
    }

    /// Whether tables span several snapshots, and say which each row is from.
    pub fn spans_all(&self) -> bool {
        self.spans_all
    }

    /// Those that tables span, with their names.
    pub fn members(&self) -> impl Iterator<Item = (SnapshotId, &str)> {
        let all = (0..).map(SnapshotId).zip(&self.fleet.members).map(|(id, member)| (id, member.name.as_str()));
        all.filter(|&(id, _)| self.spans_all || id == self.main.0)
    }

    pub fn name(&self, id: SnapshotId) -> Result<&str> {
        Ok(&self.member(id)?.name)
    }

    pub fn id_named(&self, name: &str) -> Result<SnapshotId> {
        match self.members().find(|&(_, known)| known == name) {
            Some((id, _)) => Ok(id),
            None => {
                plan_err!("there is no snapshot {name}{}", suggestion(name, self.members().map(|(_, known)| known)))
            }
        }
    }

    pub fn only(&self, id: SnapshotId) -> Result<Self> {
        Ok(Self { main: (id, self.get(id)?), spans_all: false, ..self.clone() })
    }

    /// The answer of the first snapshot that has one, such as the first with some class; else the first's error.
    pub fn find<T>(&self, ask: impl Fn(&Snapshot) -> Result<T>) -> Result<T> {
        ask(self.main()).or_else(|error| {
            for (id, _) in self.members().filter(|&(id, _)| id > self.main.0) {
                if let Some(answer) = self.get_or_skip(id)?.and_then(|snapshot| ask(&snapshot).ok()) {
                    return Ok(answer);
                }
            }
            Err(error)
        })
    }

    /// Fails if the file of a snapshot that is open has changed.
    pub fn check_unchanged(&self) -> Result<(), Unreadable> {
        // The query may have used none of them, so it does not hear their caveats.
        let nobody = Monitor::default();
        let others = self.fleet.members.iter().filter_map(|member| member.if_open(&nobody).map(Arc::new));
        others.chain([self.main().clone()]).try_for_each(|snapshot| {
            snapshot.check_unchanged().map_err(|cause| Unreadable { path: snapshot.path().into(), cause })
        })?;
        self.fleet.members.iter().try_for_each(Member::check_reads)
    }

    pub fn monitor(&self) -> &Monitor {
        &self.monitor
    }
}

impl From<Unreadable> for DataFusionError {
    fn from(error: Unreadable) -> Self {
        if error.cause.is_external() { error.cause.into() } else { Self::External(Box::new(error)) }
    }
}

impl fmt::Debug for Snapshots {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.members().map(|(_, name)| name)).finish()
    }
}
