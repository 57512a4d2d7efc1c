//! `field`, and the forms of it that dots are planned into.

use datafusion::arrow::array::{ArrayRef, new_null_array};
use datafusion::arrow::datatypes::DataType;
use datafusion::common::{Result, exec_err, plan_datafusion_err, plan_err};

use super::{Call, Function, Parameter, Returns};
use crate::heap::{Facet, Heap, Object, Value};
use crate::sql::field_values::{PerClass, value_array};
use crate::sql::types::{SqlType, text_array};

/// Arrays have no fields, but Java gives them this one.
pub(in crate::sql) const ARRAY_LENGTH: &str = "length";

pub(crate) const FIELD: Function = Function {
    name: "field",
    usage: "r, 'name' [, 'type']",
    description: "One field, like `r.name`. With a type (`ref`, `long`, `double`, `boolean`, `char`, …), \
                  it is NULL wherever the object has no such field of that type.",
    parameters: &[Parameter::Reference, Parameter::Text, Parameter::Text],
    optional: 1,
    returns: Returns::Computed(|heap, literals| match literals {
        [_, Some(_), Some(name)] => {
            // Also where no row gets this far: an empty result would pass for an answer.
            heap.require(Facet::FieldValues)?;
            Ok(parse_type(name)?.of_java_value())
        }
        _ => plan_err!("the name and type in field(r, 'name', 'type') must be literal text"),
    }),
    evaluate: |call| {
        let wanted = SqlType::of_arrow(call.returns);
        let values = read(call)?.into_iter().map(|value| value.filter(|&value| Some(type_of(value)) == wanted));
        Ok(value_array(call.id, wanted.unwrap_or(SqlType::Reference), values))
    },
    ..Function::OF_REFERENCE
};

/// `r.name`. Without a type, it reaches no such field.
pub(crate) const STEP: Function = Function {
    name: "__step",
    returns: Returns::Computed(|_: &Heap, literals| match literals {
        [_, _, Some(name)] => Ok(parse_type(name)?.of_java_value()),
        _ => Ok(DataType::Null),
    }),
    heading: Some(|arguments| {
        Some(format!("{}.{}", arguments[0].schema_name(), arguments[1].as_literal()?.try_as_str()??))
    }),
    evaluate: step,
    ..FIELD
};

/// The type that a step would have in each row.
pub(crate) const FIELD_TYPE: Function = Function {
    name: "__field_type",
    returns: Returns::Always(SqlType::Text),
    evaluate: |call| Ok(text_array(read(call)?.into_iter().map(|value| Some(<&str>::from(type_of(value?)))))),
    ..FIELD
};

fn parse_type(name: &str) -> Result<SqlType> {
    name.parse()
        .map_err(|_| plan_datafusion_err!("{name} is not a field type: write ref, or a primitive type such as int"))
}

fn type_of(value: Value) -> SqlType {
    value.value_type().into()
}

fn step(call: &Call) -> Result<ArrayRef> {
    let (planned, values) = (SqlType::of_arrow(call.returns), read(call)?);
    if let Some(other) = values.iter().flatten().map(|&value| type_of(value)).find(|&found| Some(found) != planned) {
        let name = call.constant_text(1)?.unwrap_or_default();
        return exec_err!(
            "the field {name} has more than one type here: say which, as in field(r, '{name}', '{other}')"
        );
    }
    Ok(planned.map_or_else(
        || new_null_array(call.returns, call.rows),
        |planned| value_array(call.id, planned, values.into_iter()),
    ))
}

fn read(call: &Call) -> Result<Vec<Option<Value>>> {
    let name = call.constant_text(1)?.unwrap_or_default();
    let mut slots = PerClass::new(|class| call.heap.find_field(class, name));
    let mut value = |object: &Object| match slots.get(object.class) {
        Some(slot) => call.heap.read(object, slot),
        None => object.length().filter(|_| name == ARRAY_LENGTH).map(|length| Value::Long(length.into())),
    };
    Ok(call.values()?.objects(call.addresses(0)?.into_iter()).iter().map(|object| value(object.as_ref()?)).collect())
}
