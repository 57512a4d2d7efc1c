//! The snapshots that a session's references can point into. Only a few are open at a time.

use std::collections::VecDeque;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use datafusion::common::{DataFusionError, Result, exec_datafusion_err, plan_err};
use parking_lot::Mutex;

use super::error::suggestion;
use crate::error::SnapshotError;
use crate::format::{Input, JvmLocation};
use crate::heap::Descriptions;
use crate::monitor::Monitor;
use crate::snapshot::{OpenOptions, Snapshot};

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

type Open = Box<dyn Fn() -> Result<Arc<Snapshot>, Unreadable> + Send + Sync>;

/// A named snapshot, which may be opened any number of times.
pub(crate) struct Member {
    name: String,
    open: Open,
    opened: Mutex<Weak<Snapshot>>,
}

impl Member {
    fn new(name: String, open: impl Fn() -> Result<Arc<Snapshot>, Unreadable> + Send + Sync + 'static) -> Self {
        Self { name, open: Box::new(open), opened: Mutex::default() }
    }

    pub fn of_file(name: String, path: PathBuf, recipe: &Recipe) -> Self {
        let mut recipe = recipe.clone();
        recipe.options.cache = recipe.options.cache.with_monitor(recipe.options.cache.monitor().about(&name));
        Self::new(name, move || recipe.read(&path, Input::Path(path.clone())).map(Arc::new))
    }

    /// One that stays open, as a stream must.
    pub fn pinned(name: String, snapshot: Arc<Snapshot>) -> Self {
        Self::new(name, move || Ok(snapshot.clone()))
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
    recent: Mutex<VecDeque<Arc<Snapshot>>>,
    options: FleetOptions,
    monitor: Monitor,
}

/// All of a session's snapshots, or a view in which names refer to just one of them.
#[derive(Clone)]
pub(crate) struct Snapshots {
    fleet: Arc<Fleet>,
    main: (SnapshotId, Arc<Snapshot>),
    spans_all: bool,
}

impl Fleet {
    fn open(&self, member: &Member) -> Result<Arc<Snapshot>, Unreadable> {
        let mut opened = member.opened.lock();
        if let Some(snapshot) = opened.upgrade() {
            return Ok(snapshot);
        }
        let snapshot = (member.open)()?;
        *opened = Arc::downgrade(&snapshot);
        let mut recent = self.recent.lock();
        recent.push_back(snapshot.clone());
        let oldest = (recent.len() > KEPT_OPEN).then(|| recent.pop_front());
        // Unmapping takes time, which other threads should not wait for.
        drop((recent, oldest));
        Ok(snapshot)
    }

    fn open_or_skip(&self, member: &Member) -> Result<Option<Arc<Snapshot>>, Unreadable> {
        match self.open(member) {
            Err(unreadable) if self.options.skips_unreadable && !unreadable.cause.is_external() => {
                self.monitor.warn(format!("skipped {unreadable}"));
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
        let fleet = Fleet { members, recent: Mutex::default(), options: FleetOptions::default(), monitor };
        Self { fleet: Arc::new(fleet), main, spans_all: false }
    }

    /// Opens the first that is readable. There must be from one to `MAX_SNAPSHOTS` members.
    pub fn new(members: Vec<Member>, options: FleetOptions, monitor: Monitor) -> Result<Self, Unreadable> {
        let fleet = Fleet { members, recent: Mutex::default(), options, monitor };
        let mut readable = (0..).zip(&fleet.members).filter_map(|(id, member)| {
            fleet.open_or_skip(member).transpose().map(|opened| Ok((SnapshotId(id), opened?)))
        });
        let main = readable.next().unwrap_or_else(|| Ok((SnapshotId(0), fleet.open(&fleet.members[0])?)))?;
        Ok(Self { fleet: Arc::new(fleet), main, spans_all: options.is_many })
    }

    fn member(&self, id: SnapshotId) -> Result<&Member> {
        self.fleet.members.get(usize::from(id.0)).ok_or_else(|| exec_datafusion_err!("there is no snapshot {}", id.0))
    }

    pub fn get(&self, id: SnapshotId) -> Result<Arc<Snapshot>> {
        if id == self.main.0 {
            return Ok(self.main.1.clone());
        }
        Ok(self.fleet.open(self.member(id)?)?)
    }

    /// `None` for an unreadable snapshot that the user lets be skipped.
    pub fn get_or_skip(&self, id: SnapshotId) -> Result<Option<Arc<Snapshot>>> {
        Ok(self.fleet.open_or_skip(self.member(id)?)?)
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
        Ok(Self { fleet: self.fleet.clone(), main: (id, self.get(id)?), spans_all: false })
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

    /// Of those that are open.
    pub fn check_unchanged(&self) -> Result<(), Unreadable> {
        let others = self.fleet.members.iter().filter_map(|member| member.opened.try_lock()?.upgrade());
        others.chain([self.main().clone()]).try_for_each(|snapshot| {
            snapshot.check_unchanged().map_err(|cause| Unreadable { path: snapshot.path().into(), cause })
        })
    }

    pub fn monitor(&self) -> &Monitor {
        &self.fleet.monitor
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
