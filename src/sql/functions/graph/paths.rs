//! `root_path`, `path_to_root` and `path_signature`

use datafusion::arrow::array::ArrayRef;
use datafusion::common::Result;

use super::{numbers, pattern, variant};
use crate::snapshot::Part;
use crate::sql::functions::{Call, Function, Parameter, Returns, RowLists};
use crate::sql::reference::reference_array;
use crate::sql::types::{SqlType, integer_array, text_array};

pub(super) const ROOT_PATH: Function = Function {
    name: "root_path",
    usage: "r [, 'avoid regex']",
    description: "The shortest path from a root, strong if there is one, as a list of steps from the root down. \
                  It avoids each `Class.field` that matches.",
    parameters: &[Parameter::Reference, Parameter::Text],
    optional: 1,
    returns: Returns::Rows(&[
        ("address", SqlType::Reference),
        ("class_name", SqlType::Text),
        ("field", SqlType::Text),
        ("idx", SqlType::Integer),
        ("root_kind", SqlType::Text),
    ]),
    chosen_part: |avoid| Some(Part::Paths(variant(avoid))),
    evaluate: root_path,
    ..Function::OF_REFERENCE
};

pub(super) const PATH_TO_ROOT: Function = Function {
    name: "path_to_root",
    description: "That path as text. Repeats are folded, and a very long path has only its two ends.",
    returns: Returns::Always(SqlType::Text),
    evaluate: path_to_root,
    ..ROOT_PATH
};

pub(super) const PATH_SIGNATURE: Function = Function {
    name: "path_signature",
    description: "That path without addresses, indexes and repeats, to group by.",
    evaluate: path_signature,
    ..PATH_TO_ROOT
};

fn root_path(call: &Call) -> Result<ArrayRef> {
    let (avoid, graph) = (pattern(call)?, call.snapshot.graph()?);
    let (paths, mut lists) = (graph.paths(avoid.as_ref())?, RowLists::default());
    for object in numbers(call, &graph, 0)? {
        lists.push(object.map(|object| graph.steps(&paths, object)).transpose()?.flatten())?;
    }
    let steps = &lists.rows;
    let members = vec![
        reference_array(call.id, steps.iter().map(|step| Some(step.object.address))),
        text_array(steps.iter().map(|step| Some(step.class_name(call.heap)))),
        text_array(steps.iter().map(|step| step.field(call.heap))),
        integer_array(steps.iter().map(|step| step.onward?.via.index().map(i64::from))),
        text_array(steps.iter().map(|step| step.root.map(<&str>::from))),
    ];
    lists.finish(call, members)
}

fn path_to_root(call: &Call) -> Result<ArrayRef> {
    let (avoid, graph) = (pattern(call)?, call.snapshot.graph()?);
    let paths = graph.paths(avoid.as_ref())?;
    let text = |object: Option<_>| object.map_or(Ok(None), |object| graph.path_text(&paths, object));
    Ok(text_array(numbers(call, &graph, 0)?.into_iter().map(text).collect::<Result<Vec<_>, _>>()?))
}

fn path_signature(call: &Call) -> Result<ArrayRef> {
    let (avoid, graph) = (pattern(call)?, call.snapshot.graph()?);
    Ok(text_array(graph.signatures(&*graph.paths(avoid.as_ref())?, &numbers(call, &graph, 0)?)?))
}
