//! What a reference stands for when it is compared. The planner puts these in.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, Decimal128Array};
use datafusion::arrow::datatypes::DataType;
use datafusion::common::Result;

use super::{Call, Function, Parameter, Returns};
use crate::heap::Value;
use crate::sql::types::{SqlType, boolean_array, fraction_array, text_array};

/// Holds every `long`, and the halves between them.
const HALVES: DataType = DataType::Decimal128(21, 1);
/// So many references of a batch are checked for being strings.
const IDENTITY_SAMPLE: usize = 8;

/// Marks a number that was written in hex. Compared with a reference, it is an address.
pub(crate) const HEX: Function = Function {
    name: "__hex",
    parameters: &[Parameter::Integer],
    returns: Returns::Always(SqlType::Integer),
    heading: Some(|arguments| match arguments[0].as_literal()? {
        datafusion::common::ScalarValue::Int64(number) => Some(format!("{:#x}", (*number)?)),
        _ => None,
    }),
    ..Function::OF_REFERENCE
};

pub(crate) const TEXT_OF: Function = Function {
    name: "__text",
    returns: Returns::Always(SqlType::Text),
    heading: Some(|arguments| Some(format!("text({})", arguments[0].schema_name()))),
    evaluate: |call| Ok(text_array(call.values()?.texts(&call.objects(0)?))),
    ..Function::OF_REFERENCE
};

/// The second argument names the `SqlType` that the box is compared with.
pub(crate) const BOX_VALUE: Function = Function {
    name: "__box",
    parameters: &[Parameter::Reference, Parameter::Text],
    returns: Returns::Computed(|_, literals| {
        Ok(match literals.get(1).and_then(|name| (*name)?.parse().ok()) {
            Some(SqlType::Integer) | None => HALVES,
            Some(other) => SqlType::arrow(other),
        })
    }),
    heading: Some(|arguments| Some(format!("unbox({}, {})", arguments[0].schema_name(), arguments[1].as_literal()?))),
    evaluate: box_value,
    ..TEXT_OF
};

/// Passes references through, and warns if they are strings.
pub(crate) const WATCH_IDENTITY: Function = Function {
    name: "__identity",
    evaluate: |call| {
        let lookup = call.heap.lookup()?;
        let mut sample =
            call.addresses(0)?.into_iter().flatten().take(IDENTITY_SAMPLE).filter_map(|address| lookup.object(address));
        if sample.any(|object| lookup.is_string(object.class)) {
            call.heap
                .monitor()
                .warn("strings are compared, grouped or ordered by identity here; for their text, use to_string(r)");
        }
        call.array(0)
    },
    ..Function::OF_REFERENCE
};

fn box_value(call: &Call) -> Result<ArrayRef> {
    let (lookup, objects) = (call.values()?, call.objects(0)?);
    let values = objects.iter().map(|object| lookup.boxed(object.as_ref()?));
    Ok(match call.returns {
        DataType::Boolean => boolean_array(values.map(|value| value?.boolean())),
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
