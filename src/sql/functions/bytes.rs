//! `bytes`

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, LargeBinaryArray};
use datafusion::arrow::datatypes::DataType;
use datafusion::common::Result;

use super::{Call, Function, Parameter, Returns};

pub(crate) const BYTES: Function = Function {
    name: "bytes",
    usage: "r [, start [, count]]",
    description: "The content of a `byte[]`, heap `ByteBuffer` or `ByteArrayOutputStream`, or a part of it. \
                  `start` counts from 0.",
    parameters: &[Parameter::Reference, Parameter::Integer, Parameter::Integer],
    optional: 2,
    returns: Returns::Computed(|_, _| Ok(DataType::LargeBinary)),
    evaluate,
    ..Function::OF_REFERENCE
};

fn evaluate(call: &Call) -> Result<ArrayRef> {
    let (lookup, objects) = (call.values()?, call.objects(0)?);
    let (starts, counts) = (call.counts(1, 0)?, call.counts(2, usize::MAX)?);
    let parts = objects.iter().zip(starts).zip(counts).map(|((object, start), count)| {
        let rest = lookup.bytes(object.as_ref()?)?.get(start?..).unwrap_or_default();
        Some(&rest[..count?.min(rest.len())])
    });
    Ok(Arc::new(parts.collect::<LargeBinaryArray>()))
}
