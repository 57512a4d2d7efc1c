//! `content_hash`

use twox_hash::XxHash3_64;

use super::{Function, Returns};
use crate::heap::{Object, Text, ValueType};
use crate::sql::types::{SqlType, integer_array};

pub(super) const CONTENT_HASH: Function = Function {
    name: "content_hash",
    description: "A 64-bit hash of a primitive array's elements or a string's text, to group equal ones of one snapshot by.",
    returns: Returns::Always(SqlType::Integer),
    evaluate: |call| {
        let (lookup, objects) = (call.values()?, call.objects(0)?);
        let made_up = call.heap.made_up_arrays();
        let of_array = |array: &Object| {
            let element = call.heap.class(array.class).element.filter(|&element| element != ValueType::Object)?;
            let bytes = call.heap.readable_length(array).filter(|_| !made_up.contains(&array.address))? as usize
                * element.width(0);
            Some(XxHash3_64::oneshot(array.data.get(..bytes)?) as i64)
        };
        let arrays = lookup.objects(objects.iter().map(|object| lookup.heap().string_array(object.as_ref()?)));
        Ok(integer_array(objects.iter().zip(arrays).map(|(object, array)| match array {
            Some(array) => lookup.heap().string_text(object.as_ref()?, &array).map(of_text),
            None => of_array(object.as_ref()?),
        })))
    },
    ..Function::OF_REFERENCE
};

/// A JVM stores equal texts in the same form, so there is no need to decode them.
fn of_text(text: Text) -> i64 {
    let hash = match text {
        Text::Latin1(bytes) => XxHash3_64::oneshot_with_seed(1, bytes),
        Text::Utf16(bytes, _) => XxHash3_64::oneshot_with_seed(2, bytes),
    };
    hash as i64
}
