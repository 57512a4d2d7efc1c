//! `size`

use datafusion::arrow::array::ArrayRef;
use datafusion::common::Result;
use foldhash::HashMap;

use super::{Call, Function, Returns};
use crate::heap::Object;
use crate::sql::types::{SqlType, integer_array};

/// Some collections must be counted, so the size of one this large is not asked for twice.
const WORTH_REMEMBERING: u64 = 64;

pub(crate) const SIZE: Function = Function {
    name: "size",
    description: "The number of elements in an array or a known collection, else NULL.",
    returns: Returns::Always(SqlType::Integer),
    evaluate,
    ..Function::OF_REFERENCE
};

fn evaluate(call: &Call) -> Result<ArrayRef> {
    let (lookup, objects) = (call.heap.lookup()?, call.objects(0)?);
    let mut known = HashMap::default();
    let mut size = |object: Object<'_>| {
        let size = known.get(&object.address).copied().or_else(|| lookup.size(&object))?;
        if size >= WORTH_REMEMBERING {
            known.insert(object.address, size);
        }
        Some(size as i64)
    };
    Ok(integer_array(objects.into_iter().map(|object| size(object?))))
}
