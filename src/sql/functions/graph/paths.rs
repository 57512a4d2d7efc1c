//! `root_path`, `path_to_root` and `path_signature`

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, StructArray};
use datafusion::arrow::datatypes::{DataType, Field, Fields};
use datafusion::common::{Result, exec_err};

use super::{numbers, pattern, variant};
use crate::snapshot::Part;
use crate::sql::functions::{Call, Function, Parameter, Returns};
use crate::sql::reference::reference_array;
use crate::sql::types::{SqlType, integer_array, list_array, list_of, text_array};

/// The paths of all the nodes of a long list have steps in the square of its length.
const MAX_BATCH_STEPS: usize = 1 << 24;

pub(super) const ROOT_PATH: Function = Function {
    name: "root_path",
    usage: "r [, 'avoid regex']",
    description: "The shortest path from a root, strong if there is one, as a list of steps from the root down. \
                  It avoids each `Class.field` that matches.",
    parameters: &[Parameter::Reference, Parameter::Text],
    optional: 1,
    returns: Returns::Computed(|_, _| Ok(list_of(DataType::Struct(step_fields())))),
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

fn step_fields() -> Fields {
    let members = [
        ("address", SqlType::Reference),
        ("class_name", SqlType::Text),
        ("field", SqlType::Text),
        ("idx", SqlType::Integer),
        ("root_kind", SqlType::Text),
    ];
    members.into_iter().map(|(name, of)| Field::new(name, of.arrow(), true)).collect()
}

fn root_path(call: &Call) -> Result<ArrayRef> {
    let (avoid, graph) = (pattern(call)?, call.snapshot.graph()?);
    let (paths, mut steps, mut lengths) = (graph.paths(avoid.as_ref())?, Vec::new(), Vec::new());
    for object in numbers(call, &graph, 0)? {
        if steps.len() > MAX_BATCH_STEPS {
            return exec_err!(
                "these paths are too long to list for so many objects: use path_signature, or fewer rows"
            );
        }
        let path = object.map(|object| graph.steps(&paths, object)).transpose()?.flatten();
        lengths.push(path.as_ref().map(Vec::len));
        steps.extend(path.into_iter().flatten());
    }
    let members = vec![
        reference_array(call.id, steps.iter().map(|step| Some(step.object.address))),
        text_array(steps.iter().map(|step| Some(step.class_name(call.heap)))),
        text_array(steps.iter().map(|step| step.field(call.heap))),
        integer_array(steps.iter().map(|step| step.onward?.via.index().map(i64::from))),
        text_array(steps.iter().map(|step| step.root.map(<&str>::from))),
    ];
    list_array(Arc::new(StructArray::try_new(step_fields(), members, None)?), &lengths)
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
