//! The shapes in which a collection can store its content.

use std::num::NonZeroU64;

use serde::Deserialize;

use super::description::Part;
use super::path::{Constant, Path};

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "lowercase", deny_unknown_fields)]
pub(super) enum Storage {
    Empty,
    /// For a map, keys and values in turn.
    Fields(Vec<Path>),
    Array(Box<Array>),
    Counters(Counters),
    Bits {
        at: Path,
        universe: Path,
    },
    Chain(Chain),
    Buckets(Buckets),
    Tree(Tree),
    Trie(Vec<Branch>),
    Wrapper(Wrapper),
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Array {
    pub at: Path,
    pub start: Option<Path>,
    pub end: Option<Path>,
    pub count: Option<Path>,
    /// Keys and values take turns.
    #[serde(default)]
    pub pairs: bool,
    /// Where this field is set, the value of each pair comes first. With it, a list or set can show the keys alone.
    pub swapped_if: Option<Path>,
    /// A second array, with the value of each key at the same index.
    pub values: Option<Path>,
    /// A key of null or 0 marks a free place. That key itself has the last place, if this field is set.
    pub zero_key_if: Option<Path>,
    pub states: Option<States>,
    pub links: Option<Links>,
}

/// A second array, whose numbers are within a range at the places that are in use.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct States {
    pub at: Path,
    pub min: i64,
    pub max: i64,
}

/// The order of the places. Each number in the array `next` has the following place in its low 32 bits.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Links {
    pub first: Path,
    pub next: Path,
    pub count: Path,
}

/// A ring between two counters that only ever grow.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Counters {
    pub at: Path,
    pub start: Path,
    pub end: Path,
    /// What an element adds to a counter.
    #[serde(default = "one")]
    pub step: NonZeroU64,
    /// The element which says that the rest is in the array that the last place leads to.
    pub jump: Option<Constant>,
}

fn one() -> NonZeroU64 {
    NonZeroU64::MIN
}

/// One part of a trie's node. A node that has several is read in their order.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Branch {
    /// The classes of the nodes; none for a part of the collection itself.
    #[serde(default)]
    pub of: Vec<String>,
    /// Each leads to a node, or to an array of nodes and items.
    #[serde(default)]
    pub at: Vec<Path>,
    /// A null in such an array is a free place.
    #[serde(default)]
    pub sparse: bool,
    /// These two start at each object in the array, or at the node if there is no array.
    #[serde(alias = "element")]
    pub key: Option<Path>,
    pub value: Option<Path>,
    pub only_if: Option<Path>,
}

impl Branch {
    pub fn has_entries(&self) -> bool {
        self.key.is_some() || self.value.is_some()
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Chain {
    /// Without it, the collection is its own first node.
    pub first: Option<Path>,
    pub next: Path,
    /// The node at which a ring closes.
    pub stop: Option<Path>,
    /// The object that follows the last node, in place of null.
    pub end: Option<Constant>,
    /// Leads back to the true start, where `first` may lag behind it.
    pub rewind: Option<Path>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Buckets {
    /// An array of objects that each have a `table`.
    pub segments: Option<Path>,
    pub table: Path,
    pub next: Path,
    /// Leads from a bucket's head to its chain, in a head that has this field.
    pub bin: Option<Path>,
    /// Leads from a bucket's head to the doubled table that it moved to, in a head that has this field.
    pub forward: Option<Path>,
    /// A node that is kept outside the table, and comes first.
    pub extra: Option<Path>,
    #[serde(default)]
    pub reversed: bool,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Tree {
    pub root: Path,
    pub left: Path,
    pub right: Path,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Wrapper {
    pub inner: Path,
    /// The side of an inner map that a list, set or queue shows; its keys if left out.
    pub view: Option<Part>,
    /// A second collection, with the value of each key at the same index.
    pub values: Option<Path>,
    pub start: Option<Path>,
    pub count: Option<Path>,
    #[serde(default)]
    pub reversed: bool,
    /// A boolean field that says so for each instance.
    pub reversed_if: Option<Path>,
    /// The keys of the inner map are the values of this one.
    #[serde(default)]
    pub swapped: bool,
    /// An instance is a known collection only if these fields are set, as in a range without bounds.
    #[serde(default)]
    pub if_set: Vec<Path>,
    /// The same, for fields that must be null, false or 0.
    #[serde(default)]
    pub if_unset: Vec<Path>,
}
