//! `format_bytes`

use super::{Function, Parameter, Returns};
pub(crate) use crate::analysis::format_bytes;
use crate::sql::types::{SqlType, text_array};

pub(crate) const FORMAT_BYTES: Function = Function {
    name: "format_bytes",
    usage: "n",
    description: "A number of bytes for people to read, such as `1.5 GiB`.",
    parameters: &[Parameter::Any],
    returns: Returns::Always(SqlType::Text),
    parts: &[],
    evaluate: |call| Ok(text_array(call.integers(0)?.iter().map(|bytes| bytes.map(format_bytes)))),
    ..Function::OF_REFERENCE
};
