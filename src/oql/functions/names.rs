//! The texts that stand for objects and other values.

use std::borrow::Cow;

use datafusion::arrow::array::{ArrayRef, AsArray};
use datafusion::arrow::datatypes::Float64Type;
use datafusion::common::Result;

use super::Reading;
use super::resolver::{java_text, specific_names, texts};
use crate::heap::{Heap, Lookup, Object, Shape, Value};
use crate::sql::Content;
use crate::sql::functions::{Call, Function, Parameter, Returns};
use crate::sql::types::{SqlType, boolean_array, text_array};

const OF_OBJECT: Function =
    Function { returns: Returns::Always(SqlType::Text), content: |_| Some(Content::Text), ..Function::OF_REFERENCE };

/// `toString(x)`
pub(in crate::oql) const TO_STRING: Function = Function {
    name: "toString",
    evaluate: |call| {
        let objects = call.objects(0)?;
        let rows = texts(call.heap.lookup()?, &objects).into_iter().zip(&objects);
        Ok(text_array(rows.map(|(name, object)| name.or(Some(if object.is_some() { "" } else { "null" }.into())))))
    },
    ..OF_OBJECT
};

pub(in crate::oql) const HAS_TEXT: Function = Function {
    name: "hasText",
    returns: Returns::Always(SqlType::Boolean),
    evaluate: |call| {
        Ok(boolean_array(texts(call.heap.lookup()?, &call.objects(0)?).iter().map(|text| Some(text.is_some()))))
    },
    ..OF_OBJECT
};

pub(in crate::oql) const SPECIFIC_NAME: Function =
    Function { name: "classSpecificName", evaluate: |call| named(call, specific_names, |_, name| name), ..OF_OBJECT };

/// `x.toString()`
pub(in crate::oql) const BEST_NAME: Function = Function {
    name: "bestName",
    evaluate: |call| {
        named(call, texts, |object, name| {
            let name = name.filter(|_| !matches!(object.shape, Shape::Class(_)));
            name.or_else(|| Some(technical_name(call.heap, object).into()))
        })
    },
    ..OF_OBJECT
};

pub(in crate::oql) const DISPLAY_NAME: Function = Function {
    name: "displayName",
    evaluate: |call| {
        named(call, specific_names, |object, name| {
            let name = name.map(|name| format!("  {name}")).unwrap_or_default();
            Some((technical_name(call.heap, object) + &name).into())
        })
    },
    ..OF_OBJECT
};

pub(in crate::oql) const TECHNICAL_NAME: Function = Function {
    name: "technicalName",
    evaluate: |call| {
        Ok(text_array(call.objects(0)?.iter().map(|object| Some(technical_name(call.heap, object.as_ref()?)))))
    },
    ..OF_OBJECT
};

/// An object where text is needed, as in `LIKE`: its own text, or else MAT's words for it.
pub(in crate::oql) const AS_TEXT: Function = Function {
    name: "asText",
    evaluate: |call| named(call, texts, |object, name| name.or_else(|| Some(model_text(call.heap, object).into()))),
    ..OF_OBJECT
};

/// The second argument tells a float from a double.
pub(in crate::oql) const FRACTION_TEXT: Function = Function {
    name: "fractionText",
    parameters: &[Parameter::Any, Parameter::Text],
    evaluate: |call| {
        let is_float = Reading::named(call.constant_text(1)?) == Reading::Float;
        let value = |number: f64| if is_float { Value::Float(number as f32) } else { Value::Double(number) };
        Ok(text_array(call.array(0)?.as_primitive::<Float64Type>().iter().map(|number| java_text(value(number?)))))
    },
    ..OF_OBJECT
};

pub(in crate::oql) const OR_NULL_WORD: Function = Function {
    name: "orNullWord",
    parameters: &[Parameter::Text],
    evaluate: |call| Ok(text_array(call.texts(0)?.iter().map(|text| text.or(Some("null"))))),
    ..OF_OBJECT
};

pub(in crate::oql) const TO_HEX: Function = Function {
    name: "toHex",
    parameters: &[Parameter::Integer],
    evaluate: |call| Ok(text_array(call.integers(0)?.iter().map(|number| Some(format!("{:#x}", number?))))),
    ..OF_OBJECT
};

fn named<'a>(
    call: &Call<'a>,
    names: impl Fn(Lookup<'a>, &[Option<Object<'a>>]) -> Vec<Option<Cow<'a, str>>>,
    text: impl Fn(&Object, Option<Cow<'a, str>>) -> Option<Cow<'a, str>>,
) -> Result<ArrayRef> {
    let objects = call.objects(0)?;
    let names = names(call.heap.lookup()?, &objects);
    Ok(text_array(objects.iter().zip(names).map(|(object, name)| text(object.as_ref()?, name))))
}

fn technical_name(heap: &Heap, object: &Object) -> String {
    let (class, address) = (&heap.class(object.class).name, object.address);
    match (object.shape, object.length()) {
        (Shape::Class(own), _) => format!("class {} @ {address}", heap.class(own).name),
        (_, Some(length)) => format!("{} @ {address}", class.replacen('[', &format!("[{length}"), 1)),
        _ => format!("{class} @ {address}"),
    }
}

fn model_text(heap: &Heap, object: &Object) -> String {
    let detail = if object.length().is_some() { format!(";size={}", object.size) } else { String::new() };
    format!("{} [id={}{detail}]", heap.class(object.class).name, object.address)
}
