//! `static_field`

use datafusion::arrow::array::ArrayRef;
use datafusion::common::{Result, exec_err, plan_err};

use super::{Call, Function, Parameter, Returns};
use crate::heap::{Facet, Heap, Value};
use crate::sql::class_names::resolve;
use crate::sql::error::suggestion;
use crate::sql::field_values::value_array;
use crate::sql::types::SqlType;

pub(crate) const STATIC_FIELD: Function = Function {
    name: "static_field",
    usage: "'class', 'name' [, 'snapshot']",
    description: "A static field of a class or of its superclasses.",
    parameters: &[Parameter::Text, Parameter::Text, Parameter::Snapshot],
    optional: 1,
    returns: Returns::Computed(|heap, literals| match literals {
        [Some(class), Some(name), ..] => Ok(SqlType::from(find(heap, class, name)?.value_type()).of_java_value()),
        _ => plan_err!("the arguments of static_field must be literal text; the table static_fields has all of them"),
    }),
    parts: &[],
    evaluate,
    ..Function::OF_REFERENCE
};

fn evaluate(call: &Call) -> Result<ArrayRef> {
    let (Some(class), Some(name)) = (call.constant_text(0)?, call.constant_text(1)?) else {
        return exec_err!("the arguments of static_field must be literal text");
    };
    let value = find(call.heap, class, name)?;
    Ok(value_array(call.id, value.value_type().into(), std::iter::repeat_n(Some(value), call.rows)))
}

fn find(heap: &Heap, class: &str, name: &str) -> Result<Value> {
    heap.require(Facet::FieldValues)?;
    let class = resolve(heap, class)?;
    let candidates = heap.classes_named(class);
    let mut values =
        candidates.iter().filter_map(|&id| heap.lineage(id).find_map(|id| heap.class(id).static_value(name)));
    let Some(first) = values.next() else {
        if candidates.iter().any(|&id| heap.class(id).is_blanked) {
            heap.require_contents()?;
        }
        let statics = candidates.iter().flat_map(|&id| &heap.class(id).statics).map(|field| field.name.as_str());
        return plan_err!("{class} has no static field {name}{}", suggestion(name, statics));
    };
    if values.any(|other| other != first) {
        return plan_err!(
            "several loaders have a class {class}, with different values of {name}: see the table static_fields"
        );
    }
    Ok(first)
}
