//! Who holds what: references, reachability, dominators, retained sizes and paths.
//!
//! Each part is built when a query first needs it, and kept in the index as a bundle of its own.

mod breadth_first;
mod class_fields;
mod depth_first;
mod dominators;
mod edges;
mod exits;
mod gaps;
mod holders;
mod inbound;
mod inferred;
mod late;
mod levels;
mod links;
mod liveness;
mod long_paths;
mod owners;
mod path_text;
mod paths;
mod retained;
mod retained_set;
mod roots;
mod rows;
mod rule;
mod scratch;
mod signatures;
mod steps;
mod totals;
mod tree;

use std::ops::Deref;

pub(crate) use edges::{Edge, Strength, Via};
pub(crate) use holders::Holding;
pub(crate) use liveness::Liveness;
pub(crate) use path_text::ARROW;
pub(crate) use rule::RetentionRule;
pub(crate) use steps::Step;

use crate::error::{Result, SnapshotError};
use crate::heap::{Heap, Lookup, Totals};
use crate::index::{Lazy, Recent, Store};

/// An object's number leaves one bit of 32 free, and a few values to serve as marks.
const MAX_OBJECTS: u64 = 2_000_000_000;
/// A position among all references has 32 bits.
const MAX_REFERENCES: u64 = 4_000_000_000;

/// The parts of one heap's graph that have been asked for so far.
pub(crate) struct GraphParts {
    rule: RetentionRule,
    /// It keeps the parts of each rule apart.
    store: Store,
    object_count: u64,
    gap: Lazy<Option<gaps::Gap>>,
    rules: Lazy<edges::Rules>,
    roots: Lazy<roots::Roots>,
    links: Lazy<links::Links>,
    inbound: Lazy<inbound::Inbound>,
    liveness: Lazy<liveness::Liveness>,
    retention: Lazy<retained::Retention>,
    tree: Lazy<tree::Tree>,
    exits: Lazy<exits::Exits>,
    live_totals: Lazy<Vec<Totals>>,
    retained_totals: Lazy<Vec<u64>>,
    paths: Recent<paths::Paths>,
    owners: Recent<owners::Owners>,
    spare_workspaces: retained_set::SpareWorkspaces,
}

impl GraphParts {
    pub fn new(heap: &Heap, rule: RetentionRule) -> Self {
        Self {
            rule,
            store: heap.store().variant(rule),
            object_count: heap.object_count(),
            gap: Lazy::default(),
            rules: Lazy::default(),
            roots: Lazy::default(),
            links: Lazy::default(),
            inbound: Lazy::default(),
            liveness: Lazy::default(),
            retention: Lazy::default(),
            tree: Lazy::default(),
            exits: Lazy::default(),
            live_totals: Lazy::default(),
            retained_totals: Lazy::default(),
            paths: Recent::default(),
            owners: Recent::default(),
            spare_workspaces: retained_set::SpareWorkspaces::default(),
        }
    }
}

/// A heap, seen as a graph. Its methods may build parts, so a rayon worker must not call them.
#[derive(Clone, Copy)]
pub(crate) struct Graph<'a> {
    lookup: Lookup<'a>,
    parts: &'a GraphParts,
}

impl<'a> Graph<'a> {
    pub fn new(heap: &'a Heap, parts: &'a GraphParts) -> Result<Self> {
        match parts.object_count {
            0..=MAX_OBJECTS => Ok(Self { lookup: heap.lookup()?, parts }),
            count => Err(SnapshotError::Unsupported(format!(
                "the snapshot has {count} objects, and the graph holds at most {MAX_OBJECTS}"
            ))),
        }
    }

    /// It takes the place of the heap's store, so that no part is saved without its rule.
    fn store(&self) -> &'a Store {
        &self.parts.store
    }

    /// Builds every part that is kept in the index.
    pub fn build_all(&self) -> Result<()> {
        self.retained_totals()?;
        self.live_totals()?;
        self.owners(None)?;
        self.paths(None)?;
        self.inbound()?;
        self.exits()?;
        Ok(())
    }
}

impl<'a> Deref for Graph<'a> {
    type Target = Lookup<'a>;

    #[inline]
    fn deref(&self) -> &Lookup<'a> {
        &self.lookup
    }
}
