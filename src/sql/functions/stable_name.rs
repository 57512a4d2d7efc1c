//! `stable_name`

use super::{Function, Parameter, Returns};
use crate::analysis::stable_name;
use crate::sql::types::{SqlType, text_array};

pub(crate) const STABLE_NAME: Function = Function {
    name: "stable_name",
    usage: "text",
    description: "A class name or path without the counters and addresses of lambdas and proxies, which differ between runs.",
    parameters: &[Parameter::Text],
    returns: Returns::Always(SqlType::Text),
    parts: &[],
    evaluate: |call| Ok(text_array(call.texts(0)?.iter().map(|text| text.map(stable_name)))),
    ..Function::OF_REFERENCE
};
