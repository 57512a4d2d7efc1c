//! `stable_name`

use std::sync::LazyLock;

use regex::Regex;

use super::{Function, Parameter, Returns};
use crate::sql::types::{SqlType, text_array};

/// Each alternative keeps its one group, and drops the counter or address after it.
const GENERATED: &str = r"(?x)
      (\$\$Lambda) (?:\$\d+)?
    | (\$Proxy | jdk\.proxy | Generated\w*?Accessor) \d+
    | (\$\$\w+\$\$) (?:[0-9a-f]+\b)
    | (\$(?:ByteBuddy|HibernateProxy|MockitoMock)\$) \w+
    | [+./] 0x[0-9a-f]{6,}";

static PATTERN: LazyLock<Regex> = LazyLock::new(|| Regex::new(GENERATED).expect("the pattern is valid"));

pub(crate) const STABLE_NAME: Function = Function {
    name: "stable_name",
    usage: "text",
    description: "A class name or path without the counters and addresses of lambdas and proxies, which differ between runs.",
    parameters: &[Parameter::Text],
    returns: Returns::Always(SqlType::Text),
    parts: &[],
    evaluate: |call| Ok(text_array(call.texts(0)?.iter().map(|text| Some(PATTERN.replace_all(text?, "$1$2$3$4"))))),
    ..Function::OF_REFERENCE
};
