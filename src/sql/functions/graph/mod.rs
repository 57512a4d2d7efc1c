//! The functions that need the graph.

mod dominated_groups;
mod dominators;
mod lists;
mod liveness;
mod neighbours;
mod owner;
mod paths;
mod retained_set;

use datafusion::common::{Result, plan_datafusion_err};
use regex::Regex;

pub(crate) use dominators::{DOMINATED, DOMINATED_BY, DOMINATOR, RETAINED_SIZE, dominators, retained_sizes};
pub(crate) use liveness::{KNOWN_LIVE, REACHABILITY, REACHABLE, are_reachable, reachabilities};
pub(crate) use neighbours::{INBOUNDS, OUTBOUNDS};
pub(crate) use retained_set::{AGGREGATES, Aggregate, RETAINED_SET_SIZE};

use super::{Call, Function};
use crate::graph::Graph;
use crate::heap::ObjectIndex;

pub(super) const FUNCTIONS: &[&Function] = &[
    &REACHABLE,
    &KNOWN_LIVE,
    &REACHABILITY,
    &RETAINED_SIZE,
    &DOMINATOR,
    &DOMINATED_BY,
    &DOMINATED,
    &dominated_groups::DOMINATED_GROUPS,
    &INBOUNDS,
    &OUTBOUNDS,
    &owner::OWNER,
    &paths::ROOT_PATH,
    &paths::PATH_TO_ROOT,
    &paths::PATH_SIGNATURE,
];

/// `None` for NULL, and for an object that the snapshot lacks.
fn numbers(call: &Call, graph: &Graph, position: usize) -> Result<Vec<Option<ObjectIndex>>> {
    Ok(call.addresses(position)?.into_iter().map(|address| graph.lookup().index_of(address?)).collect())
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
