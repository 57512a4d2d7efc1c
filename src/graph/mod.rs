//! Who holds what: references, reachability, dominators, retained sizes and paths.
//!
//! Each part is built when a query first needs it, and kept in the index as a bundle of its own.

mod depth_first;
mod dominators;
mod edges;
mod holders;
mod inbound;
mod inferred;
mod links;
mod owners;
mod path_text;
mod paths;
mod retained;
mod retained_set;
mod roots;
mod rows;
mod scratch;
mod signatures;
mod steps;
mod totals;
mod tree;

use std::ops::Deref;
use std::sync::OnceLock;

pub(crate) use edges::{Edge, Strength, Via};
pub(crate) use holders::Holding;
pub(crate) use path_text::ARROW;
pub(crate) use retained::Retention;
pub(crate) use steps::Step;

use crate::error::{Result, SnapshotError};
use crate::heap::{Heap, Lookup, Totals};
use crate::index::{Lazy, Recent};

/// An object's number leaves one bit of 32 free, and a few values to serve as marks.
const MAX_OBJECTS: u64 = 2_000_000_000;
/// A position among all references has 32 bits.
const MAX_REFERENCES: u64 = 4_000_000_000;

/// The parts of one heap's graph that have been asked for so far.
#[derive(Default)]
pub(crate) struct GraphParts {
    object_count: OnceLock<u64>,
    rules: Lazy<edges::Rules>,
    roots: Lazy<roots::Roots>,
    links: Lazy<links::Links>,
    inbound: Lazy<inbound::Inbound>,
    retention: Lazy<retained::Retention>,
    tree: Lazy<tree::Tree>,
    live_totals: Lazy<Vec<Totals>>,
    retained_totals: Lazy<Vec<u64>>,
    paths: Recent<paths::Paths>,
    owners: Recent<owners::Owners>,
    signatures: signatures::SharedSignatures,
    spare_marks: retained_set::SpareMarks,
}

/// A heap, seen as a graph. Its methods may build parts, so a rayon worker must not call them.
#[derive(Clone, Copy)]
pub(crate) struct Graph<'a> {
    lookup: Lookup<'a>,
    parts: &'a GraphParts,
}

impl<'a> Graph<'a> {
    pub fn new(heap: &'a Heap, parts: &'a GraphParts) -> Result<Self> {
        match *parts.object_count.get_or_init(|| heap.object_count()) {
            0..=MAX_OBJECTS => Ok(Self { lookup: heap.lookup()?, parts }),
            count => Err(SnapshotError::Unsupported(format!(
                "the snapshot has {count} objects, and the graph holds at most {MAX_OBJECTS}"
            ))),
        }
    }

    /// Builds every part that is kept in the index.
    pub fn build_all(&self) -> Result<()> {
        self.live_totals()?;
        self.retained_totals()?;
        self.owners(None)?;
        self.paths(None)?;
        self.inbound()?;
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
