//! The parts of the index by name, so that a query can say ahead which it uses.

use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use regex::Regex;

use super::{Graph, RetentionRule, edges, exits, gaps, inbound, links, liveness, owners, paths, retained};
use super::{live_totals, object_classes, retained_set, roots, tree};
use crate::error::Result;
use crate::heap::Heap;
use crate::index::{PartCell, Recent, Store};
use crate::monitor::Monitor;

/// They sort in the order in which they are best built: the search for dominators finds the live objects on its way.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Part {
    /// `Heap::lookup`. Every part of the graph brings it along.
    Addresses,
    /// `Graph::rules` and `Graph::outbound`
    Edges,
    /// `Graph::inferred_roots`
    Roots,
    /// `Graph::links`. Once it is there, classes, dominators and paths need no scan of their own.
    Links,
    /// `Graph::object_classes`
    Classes,
    Retention,
    Tree,
    Liveness,
    /// `Snapshot::view`. It is `Liveness` if only live objects are in view, and else nothing.
    View,
    LiveTotals,
    /// `Snapshot::totals`. It is `LiveTotals` if only live objects are in view, and else nothing.
    ViewTotals,
    Inbound,
    /// The paths that avoid a pattern, with all that their steps need.
    Paths(Option<String>),
    /// The owners that skip a pattern.
    Owners(Option<String>),
    /// `Graph::retained_set` and `Graph::retained_set_size`
    RetainedSets,
    RetainedTotals,
}

impl Part {
    /// Those that fill the cache with all that it keeps.
    pub const KEPT: &[Self] = &[
        Self::Links,
        Self::Classes,
        Self::RetainedTotals,
        Self::LiveTotals,
        Self::Owners(None),
        Self::Paths(None),
        Self::Inbound,
        Self::RetainedSets,
    ];
}

/// One query's handle on the parts of a heap's graph.
pub(crate) struct GraphParts {
    cells: Arc<Cells>,
    /// It keeps the parts of each rule apart.
    pub(super) store: Store,
}

#[derive(Default)]
pub(crate) struct Cells {
    pub(super) rule: RetentionRule,
    pub(super) object_count: u64,
    pub(super) gap: PartCell<Option<gaps::Gap>>,
    pub(super) rules: PartCell<edges::Rules>,
    pub(super) roots: PartCell<roots::Roots>,
    pub(super) object_classes: PartCell<object_classes::ObjectClasses>,
    pub(super) links: PartCell<links::Links>,
    pub(super) inbound: PartCell<inbound::Inbound>,
    pub(super) liveness: PartCell<liveness::Liveness>,
    pub(super) retention: PartCell<retained::Retention>,
    pub(super) tree: PartCell<tree::Tree>,
    pub(super) exits: PartCell<exits::Exits>,
    pub(super) live_totals: PartCell<live_totals::LiveTotals>,
    pub(super) retained_totals: PartCell<Vec<u64>>,
    pub(super) paths: Recent<paths::Paths>,
    pub(super) owners: Recent<owners::Owners>,
    pub(super) spare_workspaces: retained_set::SpareWorkspaces,
    pub(super) spent_on_groups: AtomicUsize,
}

impl GraphParts {
    pub fn new(heap: &Heap, rule: RetentionRule) -> Self {
        let cells = Cells { rule, object_count: heap.object_count(), ..Cells::default() };
        Self { cells: Arc::new(cells), store: heap.store().variant(rule) }
    }

    pub fn for_query(&self, monitor: Monitor) -> Self {
        Self { cells: self.cells.clone(), store: self.store.with_monitor(monitor) }
    }

    /// Whether `Graph::prepare` would have nothing to wait for.
    pub fn has(&self, heap: &Heap, part: &Part) -> bool {
        match part {
            Part::Addresses => heap.has_lookup(),
            Part::Edges => self.rules.is_filled(),
            Part::Roots => self.roots.is_filled(),
            Part::Classes => self.object_classes.is_filled(),
            Part::Links => self.links.is_filled(),
            Part::Retention => self.retention.is_filled(),
            Part::Tree => self.tree.is_filled(),
            Part::Liveness | Part::View => self.liveness.is_filled(),
            Part::LiveTotals | Part::ViewTotals => self.live_totals.is_filled(),
            Part::Inbound => self.inbound.is_filled(),
            Part::Paths(avoid) => self.paths.has(avoid.as_deref()) && self.rules.is_filled() && self.roots.is_filled(),
            Part::Owners(skip) => self.owners.has(skip.as_deref()),
            Part::RetainedSets => self.retention.is_filled() && self.tree.is_filled() && self.exits.is_filled(),
            Part::RetainedTotals => self.retained_totals.is_filled(),
        }
    }
}

impl Deref for GraphParts {
    type Target = Cells;

    #[inline]
    fn deref(&self) -> &Cells {
        &self.cells
    }
}

impl Graph<'_> {
    /// Waits until the part is there. A pattern that is not valid is left for its user to complain of.
    pub fn prepare(&self, part: &Part) -> Result<()> {
        let compiled = |pattern: &Option<String>| pattern.as_deref().map(Regex::new).transpose().ok();
        match part {
            Part::Addresses => Ok(()),
            Part::Edges => self.rules().map(drop),
            Part::Roots => self.root_set().map(drop),
            Part::Classes => self.object_classes().map(drop),
            Part::Links => self.links().map(drop),
            Part::Retention => self.retention().map(drop),
            Part::Tree => self.tree().map(drop),
            Part::Liveness | Part::View => self.liveness().map(drop),
            Part::LiveTotals | Part::ViewTotals => self.live_totals().map(drop),
            Part::Inbound => self.inbound().map(drop),
            Part::Paths(avoid) => compiled(avoid).map_or(Ok(()), |avoid| {
                self.paths(avoid.as_ref())?;
                self.rules()?;
                self.root_set().map(drop)
            }),
            Part::Owners(skip) => compiled(skip).map_or(Ok(()), |skip| self.owners(skip.as_ref()).map(drop)),
            Part::RetainedSets => {
                self.retention()?;
                self.tree()?;
                self.exits().map(drop)
            }
            Part::RetainedTotals => self.retained_totals().map(drop),
        }
    }

    /// What is in the cell. `build` is what a job runs to fill it, on a graph that has the job's monitor.
    #[inline]
    pub(super) fn part<'s, T: Send + Sync + 'static>(
        &self,
        cell: &'s PartCell<T>,
        build: impl FnOnce(Graph) -> Result<T> + Send + 'static,
    ) -> Result<&'s T> {
        cell.get(self.store(), || {
            let (heap, parts) = (self.heap().for_query(Monitor::default()), self.parts.for_query(Monitor::default()));
            move |job: &Monitor| build(Graph::new(&heap.for_query(job.clone()), &parts.for_query(job.clone()))?)
        })
    }
}
