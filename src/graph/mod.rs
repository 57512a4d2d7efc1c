//! Who holds what: references, reachability, dominators, retained sizes and paths.
//!
//! Each part is built before the first query that needs it, and kept in the index as a bundle of its own.

mod breadth_first;
mod class_fields;
mod detours;
mod dominators;
mod edges;
mod exits;
mod few_groups;
mod freed;
mod gaps;
mod grouping;
mod inbound;
mod inferred;
mod late;
mod levels;
mod links;
mod live_totals;
mod liveness;
mod long_paths;
mod object_classes;
mod owners;
mod parts;
mod path_text;
mod paths;
mod referrers;
mod retained;
mod retained_set;
mod roots;
mod rows;
mod rule;
mod scratch;
mod sibling_groups;
mod signatures;
mod steps;
mod totals;
mod tree;

pub(crate) use detours::Avoid;
pub(crate) use edges::{Edge, Rules, Strength, Via};
pub(crate) use freed::{Clearing, Freed};
pub(crate) use levels::Reachability;
pub(crate) use liveness::Liveness;
pub(crate) use parts::{GraphParts, Part};
pub(crate) use path_text::ARROW;
pub(crate) use paths::Paths;
pub(crate) use referrers::Referrer;
pub(crate) use retained::Retention;
pub use rule::RetentionRule;
pub(crate) use sibling_groups::{Cut, SiblingGroup};
pub(crate) use steps::{Step, holder_class, member_name};
pub(crate) use tree::Tree;

use crate::error::{Result, SnapshotError};
use crate::heap::{Heap, Lookup};
use crate::index::Store;

/// An object's number leaves one bit of 32 free, and a few values to serve as marks.
const MAX_OBJECTS: u64 = 2_000_000_000;
/// A position among all references has 32 bits.
const MAX_REFERENCES: u64 = 4_000_000_000;

/// A heap, seen as a graph. A query declares each `Part` that it uses, so that the methods find it built.
#[derive(Clone, Copy)]
pub(crate) struct Graph<'a> {
    lookup: Lookup<'a>,
    parts: &'a GraphParts,
}

impl<'a> Graph<'a> {
    #[inline]
    pub fn lookup(&self) -> Lookup<'a> {
        self.lookup
    }

    #[inline]
    pub fn heap(&self) -> &'a Heap {
        self.lookup.heap()
    }

    pub fn new(heap: &'a Heap, parts: &'a GraphParts) -> Result<Self> {
        match parts.object_count {
            0..=MAX_OBJECTS => Ok(Self { lookup: heap.lookup()?, parts }),
            count => Err(SnapshotError::limit(format!(
                "the snapshot has {count} objects, and the graph holds at most {MAX_OBJECTS}"
            ))),
        }
    }

    /// It takes the place of the heap's store, so that no part is saved without its rule.
    pub fn store(&self) -> &'a Store {
        &self.parts.store
    }
}
