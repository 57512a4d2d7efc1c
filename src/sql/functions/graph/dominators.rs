//! `retained_size`, `dominator`, `dominated_by` and `dominated`

use datafusion::arrow::array::ArrayRef;
use datafusion::common::Result;

use super::lists::{RETURNS_REFERENCES, addresses, reference_lists};
use super::{numbers, subjects};
use crate::heap::ObjectIndex;
use crate::snapshot::{Part, Snapshot};
use crate::sql::functions::{Call, Function, Parameter, Returns};
use crate::sql::reference::reference_array;
use crate::sql::types::{SqlType, boolean_array, integer_array};
use crate::sql::{Meaning, SnapshotId};

pub(crate) const RETAINED_SIZE: Function = Function {
    name: "retained_size",
    meaning: Some(Meaning::RetainedSize),
    description: "The bytes that would be freed if the object went; NULL if it is unreachable.",
    returns: Returns::Always(SqlType::Integer),
    parts: &[Part::Retention],
    evaluate: |call| retained_sizes(call.snapshot, &subjects(call)?),
    ..Function::OF_REFERENCE
};

pub(crate) const DOMINATOR: Function = Function {
    name: "dominator",
    meaning: Some(Meaning::Dominator),
    description: "The nearest object that every path from a root to this one passes through.",
    parts: &[Part::Retention],
    evaluate: |call| dominators(call.id, call.snapshot, &subjects(call)?),
    ..Function::OF_REFERENCE
};

pub(crate) const DOMINATED_BY: Function = Function {
    name: "dominated_by",
    usage: "r, ancestor",
    description: "Whether `ancestor` is above the object in the dominator tree.",
    parameters: &[Parameter::Reference, Parameter::Reference],
    returns: Returns::Always(SqlType::Boolean),
    parts: &[Part::Tree],
    evaluate: dominated_by,
    ..Function::OF_REFERENCE
};

pub(crate) const DOMINATED: Function = Function {
    name: "dominated",
    meaning: Some(Meaning::Dominated),
    description: "The list of objects whose dominator this is.",
    returns: RETURNS_REFERENCES,
    parts: &[Part::Tree],
    evaluate: dominated,
    ..Function::OF_REFERENCE
};

pub(crate) fn retained_sizes(snapshot: &Snapshot, objects: &[Option<ObjectIndex>]) -> Result<ArrayRef> {
    let retention = snapshot.graph()?.retention()?;
    Ok(integer_array(objects.iter().map(|&object| Some(retention.size(object?)? as i64))))
}

pub(crate) fn dominators(id: SnapshotId, snapshot: &Snapshot, objects: &[Option<ObjectIndex>]) -> Result<ArrayRef> {
    let graph = snapshot.graph()?;
    let retention = graph.retention()?;
    let dominators = objects.iter().map(|&object| retention.dominator(object?));
    Ok(reference_array(id, graph.lookup().all_numbered(dominators).into_iter().map(|object| Some(object?.address))))
}

fn dominated_by(call: &Call) -> Result<ArrayRef> {
    let graph = call.snapshot.graph()?;
    let tree = graph.tree()?;
    let pairs = numbers(call, &graph, 0)?.into_iter().zip(numbers(call, &graph, 1)?);
    Ok(boolean_array(pairs.map(|(object, ancestor)| tree.dominates(ancestor?, object?))))
}

fn dominated(call: &Call) -> Result<ArrayRef> {
    let graph = call.snapshot.graph()?;
    let tree = graph.tree()?;
    let children = numbers(call, &graph, 0)?.into_iter().map(|object| tree.children(object?));
    reference_lists(call.id, children.map(|children| children.map(|children| addresses(&graph, children)).transpose()))
}
