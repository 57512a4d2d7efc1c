//! `content_hash`

use twox_hash::XxHash3_64;

use super::{Function, Returns};
use crate::heap::{Facet, Object, ValueType};
use crate::sql::types::{SqlType, integer_array};

pub(super) const CONTENT_HASH: Function = Function {
    name: "content_hash",
    description: "A 64-bit hash of a primitive array's elements, to group equal arrays of one snapshot by.",
    returns: Returns::Always(SqlType::Integer),
    evaluate: |call| {
        call.heap.require(Facet::FieldValues)?;
        let hash = |array: &Object| {
            let element = call.heap.class(array.class).element.filter(|&element| element != ValueType::Object)?;
            let bytes = call.heap.readable_length(array)? as usize * element.width(0);
            Some(XxHash3_64::oneshot(array.data.get(..bytes)?) as i64)
        };
        Ok(integer_array(call.objects(0)?.iter().map(|object| hash(object.as_ref()?))))
    },
    ..Function::OF_REFERENCE
};
