//! The elements of an array as a list, whole or in part. The planner puts these in for `r[1]` and `unnest(r)`.

use std::ops::Range;
use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, ArrowPrimitiveType, PrimitiveArray, new_null_array};
use datafusion::arrow::datatypes::{
    DataType, Float32Type, Float64Type, Int8Type, Int16Type, Int32Type, Int64Type, UInt16Type,
};
use datafusion::common::{Result, exec_err};

use super::{Call, Function, Parameter, Returns};
use crate::heap::{Heap, Object, Value, ValueType};
use crate::sql::field_values::value_array;
use crate::sql::reference::VALUE;
use crate::sql::types::{SqlType, list_array, list_of, text_array};
use crate::sql::{Content, SnapshotId};

/// The arguments are the array, the name of its elements' type, and for a slice its first and last position.
pub(crate) const ELEMENTS: Function = Function {
    name: "__elements",
    parameters: &[Parameter::Reference, Parameter::Text, Parameter::Integer, Parameter::Integer],
    optional: 2,
    returns: Returns::Computed(|_, literals| {
        let element = literals.get(1).and_then(|name| (*name)?.parse().ok());
        Ok(list_of(element.map_or(DataType::Null, item_type)))
    }),
    is_conversion: true,
    content: |arguments| (arguments.len() < 3).then_some(Content::Array),
    evaluate: |call| slices(call, slice),
    ..Function::OF_REFERENCE
};

/// The list of the one element at a position, which is empty if the array has no such position.
pub(crate) const ELEMENT: Function = Function {
    name: "__element",
    evaluate: |call| {
        slices(call, |length, position, _| match index(length, position) {
            index if (0..length).contains(&index) => index..index + 1,
            _ => 0..0,
        })
    },
    ..ELEMENTS
};

/// The name of the elements' type, or else of the object's class.
pub(crate) const ELEMENT_TYPE: Function = Function {
    name: "__element_type",
    returns: Returns::Always(SqlType::Text),
    evaluate: |call| {
        let classes = call.objects(0)?.into_iter().map(|object| Some(call.heap.class(object?.class)));
        Ok(text_array(classes.map(|class| Some(class?.element.map_or(class?.name.as_str(), |of| of.name())))))
    },
    ..Function::OF_REFERENCE
};

/// Positions count from 1, or from -1 at the end, as DataFusion's do.
fn index(length: i64, position: i64) -> i64 {
    if position < 0 { position + length } else { position - 1 }
}

fn slice(length: i64, first: i64, last: i64) -> Range<i64> {
    let start = index(length, first).clamp(0, length);
    start..index(length, last).saturating_add(1).clamp(start, length)
}

fn slices(call: &Call, part: fn(i64, i64, i64) -> Range<i64>) -> Result<ArrayRef> {
    call.values()?;
    let (element, arrays) = (call.constant_text(1)?.and_then(|name| name.parse().ok()), call.objects(0)?);
    let mut classes = arrays.iter().flatten().map(|array| call.heap.class(array.class));
    if let Some(other) = classes.find(|class| class.element.is_none() || class.element != element) {
        return exec_err!("a {} is not an array of the type that the other rows have", other.name);
    }
    let Some(element) = element else { return Ok(new_null_array(call.returns, call.rows)) };
    let bounds = (2..call.arguments.len()).map(|position| call.integers(position)).collect::<Result<Vec<_>>>()?;
    let parts = arrays.iter().enumerate().map(|(row, array)| {
        let (array, length) = (array.as_ref()?, call.heap.readable_length(array.as_ref()?)?);
        let bound = |at: usize| bounds.get(at).map(|bounds| bounds.is_valid(row).then(|| bounds.value(row)));
        let range = part(length.into(), bound(0).unwrap_or(Some(1))?, bound(1).unwrap_or(Some(-1))?);
        Some((array, range.start as u32..range.end as u32))
    });
    lists(call.id, call.heap, element, &parts.collect::<Vec<_>>())
}

pub(crate) fn item_type(element: ValueType) -> DataType {
    match element {
        ValueType::Object => VALUE,
        ValueType::Boolean => DataType::Boolean,
        ValueType::Char => DataType::UInt16,
        ValueType::Float => DataType::Float32,
        ValueType::Double => DataType::Float64,
        ValueType::Byte => DataType::Int8,
        ValueType::Short => DataType::Int16,
        ValueType::Int => DataType::Int32,
        ValueType::Long => DataType::Int64,
    }
}

/// A list for each part of an array, which must lie within what can be read of it.
pub(crate) fn lists(
    snapshot: SnapshotId,
    heap: &Heap,
    element: ValueType,
    parts: &[Option<(&Object, Range<u32>)>],
) -> Result<ArrayRef> {
    let lengths: Vec<Option<usize>> = parts.iter().map(|part| Some(part.as_ref()?.1.len())).collect();
    let count = lengths.iter().flatten().sum();
    let values = parts.iter().flatten().flat_map(|(array, range)| heap.elements(array, range.clone()));
    let integer = |value: Value| value.integer().unwrap_or(0);
    let fraction = |value: Value| value.fraction().unwrap_or(0.0);
    let values = match element {
        ValueType::Object | ValueType::Boolean => value_array(snapshot, element.into(), values.map(Some)),
        ValueType::Char => numbers::<UInt16Type>(count, values.map(|value| integer(value) as u16)),
        ValueType::Byte => numbers::<Int8Type>(count, values.map(|value| integer(value) as i8)),
        ValueType::Short => numbers::<Int16Type>(count, values.map(|value| integer(value) as i16)),
        ValueType::Int => numbers::<Int32Type>(count, values.map(|value| integer(value) as i32)),
        ValueType::Long => numbers::<Int64Type>(count, values.map(integer)),
        ValueType::Float => numbers::<Float32Type>(count, values.map(|value| fraction(value) as f32)),
        ValueType::Double => numbers::<Float64Type>(count, values.map(fraction)),
    };
    list_array(values, &lengths)
}

fn numbers<T: ArrowPrimitiveType>(count: usize, values: impl Iterator<Item = T::Native>) -> ArrayRef {
    let mut all = Vec::with_capacity(count);
    values.for_each(|value| all.push(value));
    Arc::new(PrimitiveArray::<T>::new(all.into(), None))
}
