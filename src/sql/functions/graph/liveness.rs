//! `reachable`, `known_live` and `reachability`

use datafusion::arrow::array::ArrayRef;
use datafusion::common::Result;
use strum::VariantArray;

use super::subjects;
use crate::graph::{Liveness, Reachability};
use crate::heap::ObjectIndex;
use crate::snapshot::{Part, Snapshot};
use crate::sql::functions::{Function, Returns};
use crate::sql::types::{SqlType, boolean_array, shared_text_array, split_nulls};

pub(crate) const REACHABLE: Function = Function {
    name: "reachable",
    description: "Whether a GC root, recorded or inferred, leads to the object. False only for garbage.",
    returns: Returns::Always(SqlType::Boolean),
    parts: &[Part::Liveness],
    evaluate: |call| are_reachable(call.snapshot, &subjects(call)?),
    ..Function::OF_REFERENCE
};

pub(crate) const KNOWN_LIVE: Function = Function {
    name: "known_live",
    description: "Whether the object is surely no garbage: its `reachability` is neither `none` nor `unknown`.",
    evaluate: |call| Ok(boolean_array(ask(call.snapshot, &subjects(call)?, Liveness::is_known_live)?)),
    ..REACHABLE
};

pub(crate) const REACHABILITY: Function = Function {
    name: "reachability",
    description: "How strongly the object is held: `strong`, `soft`, `weak`, `final`, `phantom`, `unknown` or `none`.",
    returns: Returns::Always(SqlType::Text),
    parts: &[Part::Liveness],
    evaluate: |call| reachabilities(call.snapshot, &subjects(call)?),
    ..Function::OF_REFERENCE
};

pub(crate) fn are_reachable(snapshot: &Snapshot, objects: &[Option<ObjectIndex>]) -> Result<ArrayRef> {
    Ok(boolean_array(ask(snapshot, objects, Liveness::is_reachable)?))
}

pub(crate) fn reachabilities(snapshot: &Snapshot, objects: &[Option<ObjectIndex>]) -> Result<ArrayRef> {
    let rows = split_nulls(ask(snapshot, objects, |liveness, object| liveness.reachability(object) as u32)?, 0);
    shared_text_array(&Vec::from_iter(Reachability::VARIANTS.iter().map(<&str>::from)), rows)
}

/// `None` for NULL, and for an object that the snapshot lacks.
fn ask<T>(
    snapshot: &Snapshot,
    objects: &[Option<ObjectIndex>],
    question: impl Fn(&Liveness, ObjectIndex) -> T,
) -> Result<impl Iterator<Item = Option<T>>> {
    let liveness = snapshot.graph()?.liveness()?;
    Ok(objects.iter().map(move |&object| Some(question(liveness, object?))))
}
