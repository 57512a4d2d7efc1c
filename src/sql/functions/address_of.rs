//! `address_of`

use super::{Function, Returns};
use crate::sql::types::{SqlType, integer_array};

pub(crate) const ADDRESS_OF: Function = Function {
    name: "address_of",
    description: "The address as a number.",
    returns: Returns::Always(SqlType::Integer),
    parts: &[],
    evaluate: |call| Ok(integer_array(call.addresses(0)?.into_iter().map(|address| Some(address?.get() as i64)))),
    ..Function::OF_REFERENCE
};
