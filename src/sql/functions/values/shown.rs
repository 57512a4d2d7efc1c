//! Values as a result shows them, each cell with its own type.

use std::sync::{Arc, LazyLock};

use datafusion::arrow::array::{Array, ArrayRef, StructArray};
use datafusion::arrow::datatypes::{DataType, Field, Fields};
use datafusion::common::Result;

use super::CONVERSION;
use crate::heap::{Plain, Value, primitive_text};
use crate::sql::Content;
use crate::sql::functions::{Call, Function, Parameter, Returns};
use crate::sql::reference::{is_value, reference_array};
use crate::sql::types::{SqlType, boolean_array, fraction_array, integer_array, text_array};

/// A cell is in one of these, and NULL in the others. Arrow's own unions do not survive every step of a plan.
static PARTS: LazyLock<Fields> = LazyLock::new(|| {
    let types = [SqlType::Text, SqlType::Integer, SqlType::Fraction, SqlType::Boolean, SqlType::Reference];
    types.into_iter().map(|of| Field::new(format!("__{of}"), of.arrow(), true)).collect()
});

pub(crate) const SHOWN: Function = Function {
    name: "__shown",
    parameters: &[Parameter::Any],
    returns: Returns::ForEach { of: is_value, gives: |_| Ok(DataType::Struct(PARTS.clone())) },
    content: |_| Some(Content::Text),
    evaluate,
    ..CONVERSION
};

pub(crate) fn is_shown(of: &DataType) -> bool {
    matches!(of, DataType::Struct(fields) if *fields == *PARTS)
}

fn evaluate(call: &Call) -> Result<ArrayRef> {
    let (lookup, addresses) = (call.values()?, call.addresses(0)?);
    let objects = lookup.objects(addresses.iter().copied());
    let values: Vec<Option<Plain>> = lookup.plain_values(&objects).collect();
    let texts = values.iter().map(|value| match (*value)? {
        Plain::String(text) | Plain::Constant(text, _) => Some(text.to_str()),
        Plain::Boxed(character @ Value::Char(_)) => primitive_text(character).map(Into::into),
        Plain::Boxed(_) => None,
    });
    let boxed = || {
        values.iter().map(|value| match value {
            Some(Plain::Boxed(value)) if !matches!(value, Value::Char(_)) => Some(*value),
            _ => None,
        })
    };
    let others = addresses.iter().zip(&values).map(|(address, value)| address.filter(|_| value.is_none()));
    let parts = vec![
        text_array(texts),
        integer_array(boxed().map(|value| value?.integer())),
        fraction_array(boxed().map(|value| value?.fraction())),
        boolean_array(boxed().map(|value| value?.boolean())),
        reference_array(call.id, others),
    ];
    Ok(Arc::new(StructArray::try_new(PARTS.clone(), parts, call.array(0)?.logical_nulls())?))
}
