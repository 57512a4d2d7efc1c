//! `find_bytes`

use datafusion::arrow::array::{ArrayRef, AsArray};
use datafusion::arrow::compute::cast;
use datafusion::arrow::datatypes::DataType;
use datafusion::common::Result;
use memchr::memmem::Finder;

use super::bytes::byte_holders;
use super::{Call, Function, Parameter, Returns};
use crate::sql::types::{SqlType, integer_array};

pub(crate) const FIND_BYTES: Function = Function {
    name: "find_bytes",
    usage: "r, token",
    description: "Where a token first is in `bytes(r)`, from 0; NULL if it is not there. \
                  The token is binary, or text that stands for its UTF-8.",
    parameters: &[Parameter::Reference, Parameter::Bytes],
    returns: Returns::Always(SqlType::Integer),
    evaluate,
    ..Function::OF_REFERENCE
};

fn evaluate(call: &Call) -> Result<ArrayRef> {
    let (lookup, objects) = (call.values()?, byte_holders(call)?);
    let tokens = cast(&call.array(1)?, &DataType::LargeBinary)?;
    let mut finder = Finder::new(b"");
    Ok(integer_array(objects.iter().zip(tokens.as_binary::<i64>()).map(|(object, token)| {
        if finder.needle() != token? {
            finder = Finder::new(token?);
        }
        Some(finder.find(lookup.bytes(object.as_ref()?)?)? as i64)
    })))
}
