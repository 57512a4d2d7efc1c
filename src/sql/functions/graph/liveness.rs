//! `reachable`, `known_live` and `reachability`

use datafusion::arrow::array::ArrayRef;
use datafusion::common::Result;

use crate::graph::Liveness;
use crate::heap::{Address, ObjectIndex};
use crate::snapshot::{Part, Snapshot};
use crate::sql::functions::{Function, Returns};
use crate::sql::types::{SqlType, boolean_array, text_array};

pub(crate) const REACHABLE: Function = Function {
    name: "reachable",
    description: "Whether a GC root, recorded or inferred, leads to the object. False only for garbage.",
    returns: Returns::Always(SqlType::Boolean),
    parts: &[Part::Liveness],
    evaluate: |call| are_reachable(call.snapshot, call.addresses(0)?.into_iter()),
    ..Function::OF_REFERENCE
};

pub(crate) const KNOWN_LIVE: Function = Function {
    name: "known_live",
    description: "Whether the object is surely no garbage: its `reachability` is neither `none` nor `unknown`.",
    evaluate: |call| Ok(boolean_array(ask(call.snapshot, call.addresses(0)?.into_iter(), Liveness::is_known_live)?)),
    ..REACHABLE
};

pub(crate) const REACHABILITY: Function = Function {
    name: "reachability",
    description: "How strongly the object is held: `strong`, `soft`, `weak`, `final`, `phantom`, `unknown` or `none`.",
    returns: Returns::Always(SqlType::Text),
    parts: &[Part::Liveness],
    evaluate: |call| reachabilities(call.snapshot, call.addresses(0)?.into_iter()),
    ..Function::OF_REFERENCE
};

pub(crate) fn are_reachable(snapshot: &Snapshot, objects: impl Iterator<Item = Option<Address>>) -> Result<ArrayRef> {
    Ok(boolean_array(ask(snapshot, objects, Liveness::is_reachable)?))
}

pub(crate) fn reachabilities(snapshot: &Snapshot, objects: impl Iterator<Item = Option<Address>>) -> Result<ArrayRef> {
    Ok(text_array(ask(snapshot, objects, |liveness, object| <&'static str>::from(liveness.reachability(object)))?))
}

/// `None` for NULL, and for an object that the snapshot lacks.
fn ask<T>(
    snapshot: &Snapshot,
    objects: impl Iterator<Item = Option<Address>>,
    question: impl Fn(&Liveness, ObjectIndex) -> T,
) -> Result<impl Iterator<Item = Option<T>>> {
    let graph = snapshot.graph()?;
    let liveness = graph.liveness()?;
    Ok(graph.lookup().indexes_of(objects).into_iter().map(move |object| Some(question(liveness, object?))))
}
