//! The read-only sessions that queries run in, and the index that is built behind the page.

use std::collections::VecDeque;
use std::sync::Arc;

use datafusion::error::DataFusionError;
use parking_lot::Mutex;
use serde::Deserialize;

use super::work::{Task, Work};
use crate::diagnostic::Diagnostic;
use crate::engine::{Access, Context, Engine, Session};
use crate::monitor::Monitor;
use crate::snapshot::{Part, Snapshot};
use crate::sql::{FleetOptions, Member, SessionOptions, Snapshots};

/// Each keeps its snapshots open.
const KEPT_SESSIONS: usize = 6;

/// The page holds a view back until its stage is built, as a browser has only six connections to wait on.
const STAGES: [(&str, &[Part]); 4] = [
    ("addresses", &[Part::Addresses]),
    ("dominators", &[Part::Edges, Part::Classes, Part::Retention, Part::Tree, Part::Liveness, Part::LiveTotals]),
    ("paths", &[Part::Inbound, Part::Paths(None)]),
    ("totals", Part::KEPT),
];

/// Which snapshots a request is about. By default it is all of them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
pub(super) struct Scope {
    snapshot: Option<String>,
    /// Growth since this one is evidence for the findings.
    baseline: Option<String>,
    /// Tables have the baseline too. The two go by the names `before` and `after`.
    #[serde(default)]
    compare: bool,
}

pub(super) struct Sessions {
    engine: Engine,
    all: Arc<Open>,
    recent: Mutex<VecDeque<(Scope, Arc<Open>)>>,
}

pub(super) struct Open {
    pub session: Session,
    indexing: Mutex<Option<Task>>,
}

impl Sessions {
    pub fn new(engine: &Engine, snapshots: Snapshots) -> Result<Self, Diagnostic> {
        let all = Open::new(engine, snapshots.for_query(Monitor::default()))?;
        Ok(Self { engine: engine.clone(), all, recent: Mutex::default() })
    }

    pub fn all(&self) -> &Open {
        &self.all
    }

    pub fn if_open(&self, scope: &Scope) -> Option<Arc<Open>> {
        if *scope == Scope::default() {
            return Some(self.all.clone());
        }
        let mut recent = self.recent.lock();
        let position = recent.iter().position(|(known, _)| known == scope)?;
        let (scope, open) = recent.remove(position)?;
        recent.push_front((scope, open.clone()));
        Some(open)
    }

    /// It blocks for a pass over each file that has no index.
    pub fn open(&self, scope: &Scope, context: &Context) -> Result<Arc<Open>, Diagnostic> {
        if let Some(open) = self.if_open(scope) {
            return Ok(open);
        }
        let all = self.all.session.snapshots().for_query(context.monitor().clone());
        let named = |name: &str| -> Result<Snapshot, Diagnostic> {
            Ok(all.get(all.id_named(name)?)?.for_query(Monitor::default()))
        };
        let snapshot =
            named(scope.snapshot.as_deref().ok_or_else(|| Diagnostic::invalid("a baseline needs a snapshot"))?)?;
        let snapshots = match &scope.baseline {
            None => Snapshots::single(snapshot),
            Some(baseline) if !scope.compare => Snapshots::single(snapshot.with_baseline(&named(baseline)?)),
            Some(baseline) => {
                let members = [("before", named(baseline)?), ("after", snapshot)];
                let members = members.map(|(name, snapshot)| Member::pinned(name.into(), Arc::new(snapshot)));
                let options = FleetOptions { is_many: true, skips_unreadable: false };
                Snapshots::new(members.into(), options, Monitor::default()).map_err(DataFusionError::from)?
            }
        };
        let open = Open::new(&self.engine, snapshots)?;
        let mut recent = self.recent.lock();
        // Another request may have been quicker.
        if let Some((_, earlier)) = recent.iter().find(|(known, _)| known == scope) {
            return Ok(earlier.clone());
        }
        recent.push_front((scope.clone(), open.clone()));
        recent.truncate(KEPT_SESSIONS);
        Ok(open)
    }
}

impl Open {
    fn new(engine: &Engine, snapshots: Snapshots) -> Result<Arc<Self>, Diagnostic> {
        let session = engine.session(snapshots, SessionOptions::default(), Access::ReadOnly)?;
        Ok(Arc::new(Self { session, indexing: Mutex::default() }))
    }

    /// Starts the build, once. A session of several snapshots has none: its queries build what they need.
    pub fn build_index(&self, work: &Work) -> Result<(), Diagnostic> {
        let mut indexing = self.indexing.lock();
        if indexing.is_none() && !self.session.snapshots().spans_all() {
            let snapshot = self.session.snapshots().main().clone();
            *indexing = Some(work.spawn(move |context| {
                let snapshot = snapshot.for_query(context.monitor().clone());
                // A query that needs the part that failed tries again, and reports why.
                STAGES.iter().try_for_each(|(_, parts)| snapshot.prepare(parts)).ok();
            })?);
        }
        Ok(())
    }

    /// The stages that the running build has yet to finish.
    pub fn pending(&self) -> Vec<&'static str> {
        let is_building = self.indexing.lock().as_ref().is_some_and(Task::is_running);
        let snapshot = self.session.snapshots().main();
        let pending = STAGES.iter().filter(|(_, parts)| is_building && snapshot.missing(parts).next().is_some());
        pending.map(|&(name, _)| name).collect()
    }
}
