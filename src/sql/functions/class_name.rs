//! `class_name`

use super::{Function, Returns};
use crate::sql::class_names::name_array;
use crate::sql::types::SqlType;

pub(crate) const CLASS_NAME: Function = Function {
    name: "class_name",
    description: "The name of the object's class.",
    returns: Returns::Always(SqlType::Text),
    evaluate: |call| name_array(call.heap, call.objects(0)?.iter().map(|object| Some(object.as_ref()?.class))),
    ..Function::OF_REFERENCE
};
