//! `is_zeroed`

use super::{Function, Returns};
use crate::heap::{Facet, Object, ValueType};
use crate::sql::types::{SqlType, boolean_array};

pub(super) const IS_ZEROED: Function = Function {
    name: "is_zeroed",
    description: "Whether an array is as `new` left it: all zeros, or all nulls.",
    returns: Returns::Always(SqlType::Boolean),
    evaluate: |call| {
        call.heap.require(Facet::FieldValues)?;
        let made_up = call.heap.made_up_arrays();
        let is_zeroed = |array: &Object| {
            let length = call.heap.readable_length(array).filter(|_| !made_up.contains(&array.address))?;
            Some(match call.heap.class(array.class).element? {
                ValueType::Object => call.heap.elements(array, 0..length).all(|element| element.address().is_none()),
                primitive => array.data.get(..length as usize * primitive.width(0))?.iter().all(|&byte| byte == 0),
            })
        };
        Ok(boolean_array(call.objects(0)?.iter().map(|object| is_zeroed(object.as_ref()?))))
    },
    ..Function::OF_REFERENCE
};
