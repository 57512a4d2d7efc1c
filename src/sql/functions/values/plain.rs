//! A reference as plain text, a number or a boolean, and a value as an address.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, Decimal128Array, new_null_array};
use datafusion::arrow::datatypes::DataType;
use datafusion::common::{Result, exec_err};
use datafusion::logical_expr::lit;

use super::CONVERSION;
use crate::heap::{Plain, Value};
use crate::sql::Content;
use crate::sql::functions::{Call, Function, Parameter, Returns};
use crate::sql::reference::{REFERENCE, is_reference, is_value, references, with_kind};
use crate::sql::types::{SqlType, boolean_array, fraction_array, integer_array, text_array};

/// Holds every `long`, and the halves between them.
pub(crate) const HALVES: DataType = DataType::Decimal128(21, 1);

pub(crate) const AS_ADDRESS: Function = Function {
    name: "__address",
    parameters: &[Parameter::Any],
    returns: Returns::ForEach { of: is_value, gives: |_| Ok(REFERENCE) },
    parts: &[],
    evaluate: |call| with_kind(&call.array(0)?, &REFERENCE),
    ..CONVERSION
};

/// What a reference means beside text. It is NULL for an object that has none.
pub(crate) const TEXT_OF: Function = Function {
    name: "__text",
    parameters: &[Parameter::Any],
    returns: Returns::ForEach { of: is_reference, gives: |_| Ok(SqlType::Text.arrow()) },
    content: |_| Some(Content::Text),
    evaluate: texts,
    ..CONVERSION
};

/// What a reference means beside the `SqlType` that the second argument names. It is NULL for any other object.
pub(crate) const BOX_VALUE: Function = Function {
    name: "__box",
    parameters: &[Parameter::Any, Parameter::Text],
    returns: Returns::ForEach {
        of: is_reference,
        gives: |literals| Ok(named_type(literals).filter(|&of| of != SqlType::Integer).map_or(HALVES, SqlType::arrow)),
    },
    evaluate: boxes,
    ..CONVERSION
};

/// A value as an operand of the `SqlType` that the second argument names; without a type, there is no value at all.
/// Another object is an error, unless the third argument says that its row will be dropped.
pub(crate) const PLAIN: Function = Function {
    name: "__plain",
    parameters: &[Parameter::Any, Parameter::Text, Parameter::Text],
    optional: 1,
    returns: Returns::ForEach {
        of: is_value,
        gives: |literals| Ok(named_type(literals).map_or(DataType::Null, SqlType::arrow)),
    },
    content: |arguments| (arguments[1] == lit(SqlType::Text.to_string())).then_some(Content::Text),
    evaluate: plain,
    ..CONVERSION
};

/// The name of the `SqlType` that each value has as an operand. It is NULL for an object that the snapshot lacks.
pub(crate) const PLAIN_TYPE: Function = Function {
    name: "__plain_type",
    content: |_| None,
    evaluate: |call| {
        let (lookup, objects) = (call.values()?, call.objects(0)?);
        let types = lookup.plain_values(&objects).zip(&objects).map(|(value, object)| match value {
            Some(Plain::Boxed(value)) => Some(value.value_type().into()),
            Some(Plain::String(_) | Plain::Constant(..)) => Some(SqlType::Text),
            None => object
                .map(|object| if lookup.heap().is_string(object.class) { SqlType::Text } else { SqlType::Reference }),
        });
        Ok(text_array(types.map(|of| of.map(<&str>::from))))
    },
    ..TEXT_OF
};

fn named_type(literals: &[Option<&str>]) -> Option<SqlType> {
    (*literals.get(1)?)?.parse().ok()
}

fn texts(call: &Call) -> Result<ArrayRef> {
    Ok(text_array(call.values()?.texts(&call.objects(0)?)))
}

fn boxes(call: &Call) -> Result<ArrayRef> {
    let (lookup, objects) = (call.values()?, call.objects(0)?);
    let values = objects.iter().map(|object| lookup.heap().boxed(object.as_ref()?));
    Ok(match call.returns {
        DataType::Boolean => boolean_array(values.map(|value| value?.boolean())),
        DataType::Int64 => integer_array(values.map(|value| value?.integer())),
        DataType::Float64 => {
            fraction_array(values.map(|value| value?.fraction().or(value?.integer().map(|integer| integer as f64))))
        }
        _ => Arc::new(values.map(|value| tenths(value?)).collect::<Decimal128Array>().with_data_type(HALVES)),
    })
}

/// A fraction becomes the half between its neighbouring integers, which compares with any integer
/// as it does. So an equality stays one that a hash join can use.
fn tenths(value: Value) -> Option<i128> {
    let Some(fraction) = value.fraction() else { return Some(i128::from(value.integer()?) * 10) };
    let floor = fraction.floor().clamp(-1e19, 1e19);
    (!fraction.is_nan()).then(|| floor as i128 * 10 + if floor == fraction { 0 } else { 5 })
}

fn plain(call: &Call) -> Result<ArrayRef> {
    let (operands, wanted) = match SqlType::of_arrow(call.returns) {
        None => (new_null_array(call.returns, call.rows), "NULL"),
        Some(SqlType::Text) => (texts(call)?, "text"),
        Some(SqlType::Boolean) => (boxes(call)?, "a boolean"),
        Some(SqlType::Integer) => (boxes(call)?, "an integer"),
        Some(_) => (boxes(call)?, "a number"),
    };
    let (given, lookup) = (call.array(0)?, call.values()?);
    let is_lenient = call.arguments.len() > 2;
    let Some(nulls) = operands.logical_nulls().filter(|nulls| !is_lenient && nulls.null_count() > given.null_count())
    else {
        return Ok(operands);
    };
    let lost = references(&given).zip(nulls.iter()).filter_map(|(reference, is_valid)| reference.filter(|_| !is_valid));
    // A string whose characters the snapshot lacks is unknown, not unfit.
    match lost.filter_map(|lost| lookup.object(lost.address)).find(|object| !lookup.heap().is_string(object.class)) {
        Some(unfit) => exec_err!(
            "{} is a {}, where {wanted} is needed: use to_string(r), size(r), or a dot to one of its fields",
            unfit.address,
            lookup.heap().class(unfit.class).name
        ),
        None => Ok(operands),
    }
}
