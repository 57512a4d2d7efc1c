//! `compare`

use schemars::JsonSchema;
use serde::Deserialize;

use super::Tool;
use crate::diagnostic::Diagnostic;
use crate::mcp::call::Call;
use crate::mcp::shelf::Sight;
use crate::mcp::table::{Limits, Table};
use crate::sql::{Parameter, Parameters};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Compare {
    /// The earlier snapshot, as a handle or a path.
    before: String,
    /// The later snapshot.
    after: String,
    /// What to compare by: the culprit as `diagnose` names it (the default), any field that holds the objects, their
    /// class, or the collection.
    #[serde(default)]
    by: Grouping,
    /// The most rows to give; 20 by default.
    limit: Option<usize>,
}

#[derive(Default, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[schemars(inline)]
enum Grouping {
    #[default]
    Culprit,
    Holder,
    Class,
    Collection,
}

impl Tool for Compare {
    const NAME: &str = "compare";
    const DESCRIPTION: &str = "Show what grew between two snapshots of one program, counting live objects only.";

    type Output = Table;

    fn run(self, call: &Call) -> Result<Table, Diagnostic> {
        let limits = Limits::of_rows(self.limit, 20)?;
        let values = Parameters::from([("limit".into(), Parameter::Integer(limits.rows as i64 + 1))]);
        // Like findings, the culprits are drawn from values and quote none.
        let sight = if matches!(self.by, Grouping::Culprit) { Sight::Whole } else { Sight::Permitted };
        let queries = call.comparison(Some(&self.after), &self.before, sight)?;
        queries.built_in(&format!("growth-by-{}", self.by), &values, limits)
    }
}
