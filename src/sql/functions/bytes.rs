//! `bytes`

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, LargeBinaryArray};
use datafusion::arrow::datatypes::DataType;
use datafusion::common::{Result, exec_err};
use datafusion::logical_expr::ColumnarValue;

use super::{Call, Function, Parameter, Returns};
use crate::heap::{Object, ValueType};
use crate::sql::Content;

pub(super) const BYTES: Function = Function {
    name: "bytes",
    usage: "r [, start [, count]]",
    description: "The content of a `byte[]`, heap `ByteBuffer`, Netty's heap `ByteBuf` or byte array stream, or a \
                  part of it. `start` counts from 0.",
    parameters: &[Parameter::Reference, Parameter::Integer, Parameter::Integer],
    optional: 2,
    returns: Returns::Computed(|_, _| Ok(DataType::LargeBinary)),
    content: |arguments| (arguments.len() < 3).then_some(Content::Array),
    is_foldable: false,
    evaluate,
    ..Function::OF_REFERENCE
};

fn evaluate(call: &Call) -> Result<ArrayRef> {
    let (lookup, objects) = (call.values()?, byte_holders(call)?);
    let (starts, counts) = (call.counts(1, 0)?, call.counts(2, usize::MAX)?);
    let parts = objects.iter().zip(starts).zip(counts).map(|((object, start), count)| {
        let rest = lookup.bytes(object.as_ref()?)?.get(start?..).unwrap_or_default();
        Some(&rest[..count?.min(rest.len())])
    });
    Ok(Arc::new(parts.collect::<LargeBinaryArray>()))
}

/// The objects of the first argument. In a column, one without data simply has no bytes. But NULL for text or for
/// another primitive array would read as "not there", so those are refused, as is any wrong object that is named.
pub(super) fn byte_holders<'a>(call: &Call<'a>) -> Result<Vec<Option<Object<'a>>>> {
    let (lookup, objects) = (call.values()?, call.objects(0)?);
    for object in objects.iter().flatten() {
        let class = lookup.heap().class(object.class);
        let has_data =
            lookup.heap().is_string(object.class) || class.element.is_some_and(|element| element != ValueType::Object);
        if (has_data || is_named(call)) && !lookup.holds_bytes(object.class) {
            return exec_err!(
                "the {} at {} is no byte[], ByteBuffer or byte array stream\n\
                 hint: the table byte_arrays has every byte[]; to search text, write to_string(r) like '%token%'",
                class.name,
                object.address
            );
        }
    }
    Ok(objects)
}

/// Whether the first argument is one object that the query names, and not a column.
pub(super) fn is_named(call: &Call) -> bool {
    matches!(call.arguments.first(), Some(ColumnarValue::Scalar(_)))
}
