//! Literals whose meaning depends on what they stand beside.

use datafusion::arrow::array::ArrayRef;
use datafusion::common::{Result, ScalarValue, exec_err};
use datafusion::logical_expr::Expr;

use super::{Call, Function, Parameter, Returns};
use crate::heap::Address;
use crate::snapshot::Part;
use crate::sql::reference::reference_array;
use crate::sql::types::SqlType;

/// Marks a number that was written in hex. Where a reference is expected, it is an address.
pub(crate) const HEX: Function = Function {
    name: "__hex",
    parameters: &[Parameter::Integer],
    returns: Returns::Always(SqlType::Integer),
    heading: Some(in_hex),
    parts: &[],
    ..Function::OF_REFERENCE
};

/// The object at an address that the query spells out. A typing error must not pass for NULL.
pub(crate) const PASTED: Function = Function {
    name: "__pasted",
    returns: Returns::Always(SqlType::Reference),
    evaluate: pasted,
    parts: &[Part::Addresses],
    ..HEX
};

/// Marks a parameter that looks like a number or boolean. The second argument is its text, for use beside text.
pub(crate) const UNTYPED_PARAMETER: Function = Function {
    name: "__parameter",
    parameters: &[Parameter::Any, Parameter::Text],
    returns: Returns::AsFirstArgument,
    parts: &[],
    ..Function::OF_REFERENCE
};

fn in_hex(arguments: &[Expr]) -> Option<String> {
    match arguments[0].as_literal()? {
        ScalarValue::Int64(number) => Some(format!("{:#x}", (*number)?)),
        _ => None,
    }
}

fn pasted(call: &Call) -> Result<ArrayRef> {
    let (lookup, numbers) = (call.heap.lookup()?, call.integers(0)?);
    let object = |number: i64| match Address::new(number as u64).filter(|&address| lookup.object(address).is_some()) {
        _ if call.is_one_of_many => {
            exec_err!("there are several snapshots, so name one: object_at({number:#x}, 'snapshot')")
        }
        None => exec_err!("there is no object at {number:#x}"),
        found => Ok(found),
    };
    Ok(reference_array(call.id, numbers.values().iter().copied().map(object).collect::<Result<Vec<_>>>()?))
}
