//! `all_paths`, `freed_by` and `native_size`

use datafusion::arrow::array::ArrayRef;
use datafusion::common::{Result, exec_err, plan_err};

use super::numbers;
use crate::analysis::Survey;
use crate::heap::{Facet, Heap};
use crate::snapshot::Part;
use crate::sql::class_names::resolve;
use crate::sql::error::suggestion;
use crate::sql::functions::{Call, Function, Parameter, Returns, RowLists};
use crate::sql::off_workers;
use crate::sql::types::{SqlType, integer_array, text_array};

const MAX_FIELDS: usize = 32;

pub(super) const ALL_PATHS: Function = Function {
    name: "all_paths",
    description: "The paths that together keep the object alive, one for each holder. NULL if none is strong.",
    returns: Returns::Rows(&[("holder", SqlType::Text), ("path", SqlType::Text)]),
    parts: &[Part::Retention, Part::Inbound],
    evaluate: all_paths,
    ..Function::OF_REFERENCE
};

pub(super) const FREED_BY: Function = Function {
    name: "freed_by",
    usage: "'Class.field', …",
    description: "The bytes of the heap that would be freed if these fields were cleared, in all their objects.",
    parameters: &[Parameter::Text; MAX_FIELDS],
    optional: MAX_FIELDS - 1,
    returns: Returns::Computed(|heap, literals| fields(heap, literals).map(|_| SqlType::Integer.arrow())),
    is_foldable: false,
    parts: &[Part::Retention],
    evaluate: freed_by,
    ..Function::OF_REFERENCE
};

pub(super) const NATIVE_SIZE: Function = Function {
    name: "native_size",
    description: "The bytes outside the heap that the object retains, without mapped files and stacks. NULL for garbage.",
    returns: Returns::Always(SqlType::Integer),
    parts: &[Part::Retention],
    evaluate: native_size,
    ..Function::OF_REFERENCE
};

fn all_paths(call: &Call) -> Result<ArrayRef> {
    let (objects, snapshot) = (numbers(call, &call.snapshot.graph()?, 0)?, call.snapshot);
    let found: Vec<_> = off_workers(|| {
        snapshot.examine(|case| {
            let survey = Survey::around(case, objects.iter().flatten().copied())?;
            objects.iter().map(|object| object.map_or(Ok(None), |object| survey.all_paths(object))).collect()
        })
    })?;
    let mut lists = RowLists::default();
    found.into_iter().try_for_each(|paths| lists.push(paths))?;
    let rows = || lists.rows.iter();
    let members =
        vec![text_array(rows().map(|(holder, _)| Some(holder))), text_array(rows().map(|(_, path)| Some(path)))];
    lists.finish(call, members)
}

/// Each as the full name of its class, and its own name. A misspelt one must not pass for one that frees nothing.
fn fields<'a>(heap: &'a Heap, written: &[Option<&'a str>]) -> Result<Vec<(&'a str, &'a str)>> {
    heap.require(Facet::FieldValues)?;
    let field = |written: &Option<&'a str>| {
        let Some((class, name)) = written.and_then(|written| written.rsplit_once('.')) else {
            return plan_err!("each argument of freed_by must be literal text, as in 'Shop.customers'");
        };
        let class = resolve(heap, class)?;
        let names = || {
            heap.classes_named(class).iter().flat_map(|&id| {
                let own = heap.fields_of(id).iter().map(|&slot| heap.field(slot).name.as_str());
                own.chain(heap.class(id).statics.iter().map(|field| field.name.as_str()))
            })
        };
        match names().any(|known| known == name) {
            true => Ok((class, name)),
            false => plan_err!("{class} has no field {name}{}", suggestion(name, names())),
        }
    };
    written.iter().map(field).collect()
}

fn freed_by(call: &Call) -> Result<ArrayRef> {
    if call.is_one_of_many {
        return exec_err!("freed_by works on one snapshot at a time");
    }
    let written: Vec<_> =
        (0..call.arguments.len()).map(|position| call.constant_text(position)).collect::<Result<_>>()?;
    let (fields, snapshot) = (fields(call.heap, &written)?, call.snapshot);
    let freed = off_workers(|| snapshot.examine(|case| case.freed_by_fields(&fields)))?;
    Ok(integer_array(std::iter::repeat_n(freed.heap.try_into().ok(), call.rows)))
}

fn native_size(call: &Call) -> Result<ArrayRef> {
    if !call.heap.has_primitives() {
        call.heap.require(Facet::FieldValues).and(call.heap.require_contents())?;
    }
    let graph = call.snapshot.graph()?;
    let (retention, native) = (graph.retention()?, off_workers(|| call.snapshot.native())?);
    let size = |object| retention.size(object).and_then(|_| native.retained(object).try_into().ok());
    Ok(integer_array(numbers(call, &graph, 0)?.into_iter().map(|object| size(object?))))
}
