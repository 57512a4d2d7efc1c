//! `paths`

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Tool, at_address};
use crate::diagnostic::Diagnostic;
use crate::mcp::call::Call;
use crate::mcp::table::{Limits, Table};
use crate::sql::{Parameter, Parameters};

const OF_OBJECT: &str = "select * from all_paths(object_at($address))";
/// An empty result must not stand for garbage, or for an address with no object.
const IS_LIVE: &str = "select require(object_at($address), 'live')";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Paths {
    /// One object, such as "0x7ff0a8".
    address: Option<String>,
    /// In place of `address`: the name of a class. The paths to its live instances are merged and counted.
    class: Option<String>,
    /// A handle or a path. It can be left out if there is just one snapshot.
    snapshot: Option<String>,
    /// The most paths to give; 20 by default.
    limit: Option<usize>,
}

impl Tool for Paths {
    const NAME: &str = "paths";
    const DESCRIPTION: &str = "Show why an object, or the instances of a class, cannot be collected: the paths from GC \
                               roots. An object has one path for each holder, and all of them must be cut to free it.";

    type Output = Table;

    fn run(self, call: &Call) -> Result<Table, Diagnostic> {
        let limits = Limits::of_rows(self.limit, 20)?;
        let queries = || call.queries(self.snapshot.as_deref(), None);
        match (self.address, self.class) {
            (Some(address), None) => {
                let (values, queries) = (at_address(&address)?, queries()?);
                queries.sql(IS_LIVE, &values, limits)?;
                queries.sql(OF_OBJECT, &values, limits)
            }
            (None, Some(class)) => {
                let limit = Parameter::Integer(limits.rows as i64 + 1);
                let values = Parameters::from([("class".into(), Parameter::Text(class)), ("limit".into(), limit)]);
                queries()?.built_in("who-holds", &values, limits)
            }
            _ => Err(Diagnostic::invalid("give exactly one of `address` and `class`")),
        }
    }
}
