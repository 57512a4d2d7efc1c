//! `shallow_size`

use super::{Function, Returns};
use crate::sql::types::{SqlType, integer_array};

pub(crate) const SHALLOW_SIZE: Function = Function {
    name: "shallow_size",
    description: "The object's own bytes in the JVM.",
    returns: Returns::Always(SqlType::Integer),
    evaluate: |call| Ok(integer_array(call.objects(0)?.iter().map(|object| Some(object.as_ref()?.size as i64)))),
    ..Function::OF_REFERENCE
};
