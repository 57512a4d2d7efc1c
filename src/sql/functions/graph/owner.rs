//! `owner`

use datafusion::arrow::array::ArrayRef;
use datafusion::common::Result;

use super::{numbers, pattern, variant};
use crate::snapshot::Part;
use crate::sql::functions::{Call, Function, Parameter, Returns};
use crate::sql::types::{SqlType, text_array};

pub(super) const OWNER: Function = Function {
    name: "owner",
    usage: "r [, 'skip regex']",
    description: "The nearest dominator outside the JDK, as `Class.field`. Those that match are skipped too.",
    parameters: &[Parameter::Reference, Parameter::Text],
    optional: 1,
    returns: Returns::Always(SqlType::Text),
    chosen_part: |skip| Some(Part::Owners(variant(skip))),
    evaluate,
    ..Function::OF_REFERENCE
};

fn evaluate(call: &Call) -> Result<ArrayRef> {
    let (skip, graph) = (pattern(call)?, call.snapshot.graph()?);
    let owners = graph.owners(skip.as_ref())?;
    Ok(text_array(numbers(call, &graph, 0)?.into_iter().map(|object| owners.of(object?))))
}
