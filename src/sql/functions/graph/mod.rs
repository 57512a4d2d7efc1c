//! The functions that need the graph.

mod dominators;
mod holding;
mod lists;
mod liveness;
mod neighbours;
mod owner;
mod path_steps;
mod paths;
mod referrers;
mod retained_set;
mod sibling_groups;

use datafusion::common::{Result, plan_datafusion_err};
use regex::Regex;

pub(crate) use dominators::{DOMINATED, DOMINATED_BY, DOMINATOR, RETAINED_SIZE, dominators, retained_sizes};
pub(crate) use liveness::{KNOWN_LIVE, REACHABILITY, REACHABLE, are_reachable, reachabilities};
pub(crate) use neighbours::{INBOUNDS, OUTBOUNDS};
pub(crate) use retained_set::{AGGREGATES, Aggregate, RETAINED_SET_SIZE};

use super::{Call, Function};
use crate::graph::Graph;
use crate::heap::{ClassSet, ObjectIndex};
use crate::sql::class_names;

pub(super) const FUNCTIONS: &[&Function] = &[
    &REACHABLE,
    &KNOWN_LIVE,
    &REACHABILITY,
    &RETAINED_SIZE,
    &DOMINATOR,
    &DOMINATED_BY,
    &DOMINATED,
    &sibling_groups::DOMINATED_GROUPS,
    &sibling_groups::DOMINATOR_TREE,
    &sibling_groups::LARGEST_DOMINATED,
    &INBOUNDS,
    &OUTBOUNDS,
    &referrers::REFERRERS,
    &referrers::REFERRER_GROUPS,
    &owner::OWNER,
    &holding::ALL_PATHS,
    &holding::FREED_BY,
    &holding::NATIVE_SIZE,
    &paths::ROOT_PATH,
    &paths::PATH_TO_ROOT,
    &paths::PATH_SIGNATURE,
    &path_steps::PATH_STEPS,
];

/// `None` for NULL, and for an object that the snapshot lacks.
fn numbers(call: &Call, graph: &Graph, position: usize) -> Result<Vec<Option<ObjectIndex>>> {
    Ok(graph.lookup().indexes_of(call.addresses(position)?.into_iter()))
}

/// The `numbers` of the first argument.
fn subjects(call: &Call) -> Result<Vec<Option<ObjectIndex>>> {
    numbers(call, &call.snapshot.graph()?, 0)
}

/// The classes of one name, which may be a short one.
fn classes_named(call: &Call, written: Option<&str>) -> Result<Option<ClassSet>> {
    let name = written.map(|written| class_names::resolve(call.heap, written)).transpose()?;
    Ok(name.map(|name| call.heap.classes_named(name).iter().copied().collect()))
}

/// Empty text is as good as no pattern.
fn variant(pattern: Option<&str>) -> Option<String> {
    pattern.filter(|text| !text.is_empty()).map(str::to_owned)
}

/// The second argument, as a regular expression.
fn pattern(call: &Call) -> Result<Option<Regex>> {
    let compile = |text: String| Regex::new(&text).map_err(|error| plan_datafusion_err!("{error}"));
    variant(call.constant_text(1)?).map(compile).transpose()
}
