//! `object_at`

use super::{Function, Parameter};
use crate::heap::Address;
use crate::sql::reference::reference_array;

pub(crate) const OBJECT_AT: Function = Function {
    name: "object_at",
    usage: "address [, 'snapshot']",
    description: "A reference to the object at an address, such as `0x7ff0a8`.",
    parameters: &[Parameter::Integer, Parameter::Snapshot],
    optional: 1,
    parts: &[],
    evaluate: |call| Ok(reference_array(call.id, call.integers(0)?.iter().map(|number| Address::new(number? as u64)))),
    ..Function::OF_REFERENCE
};
