//! `query`

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::Tool;
use super::diagnose::Diagnose;
use crate::diagnostic::{Diagnostic, ErrorKind, Hint};
use crate::mcp::call::Call;
use crate::mcp::table::{Limits, Table};
use crate::queries::Language;
use crate::sql::{Parameter, Parameters};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Query {
    /// A SELECT, in DataFusion's SQL with the tables and functions that `schema` lists.
    sql: Option<String>,
    /// In place of `sql`: a query in Eclipse MAT's OQL.
    oql: Option<String>,
    /// In place of `sql`: the name of a saved query, such as histogram or top-retainers.
    saved: Option<String>,
    /// The value of each `$name`: a number, a boolean, text, or an address such as "0x7ff0a8".
    parameters: Option<BTreeMap<String, Value>>,
    /// A handle or a path. It can be left out if there is just one snapshot.
    snapshot: Option<String>,
    /// An earlier snapshot. The tables are then `before.objects`, `after.objects` and so on.
    baseline: Option<String>,
    /// The most rows to give; 100 by default, and 1000 at most.
    limit: Option<usize>,
}

impl Tool for Query {
    const NAME: &str = "query";
    const DESCRIPTION: &str = "Run read-only SQL, OQL or a saved query on a snapshot. Every class is a table, and dots \
        follow references. Example: select class_name, count(*), sum(shallow_size) from objects where reachable group \
        by 1 order by 3 desc limit 10. `schema` has the tables, the functions, the saved queries and the traps.";

    type Output = Table;

    fn run(self, call: &Call) -> Result<Table, Diagnostic> {
        let Self { sql, oql, saved, parameters, snapshot, baseline, limit } = self;
        let values = parameters.into_iter().flatten().map(parameter).collect::<Result<Parameters, _>>()?;
        let (settings, limits) = (&call.shelf.settings, Limits::of_rows(limit, 100)?);
        let queries = || call.queries(snapshot.as_deref(), baseline.as_deref());
        match (sql, oql, saved) {
            (Some(text), None, None) => queries()?.run(&text, Language::Sql, &values, limits).map_err(with_schema_hint),
            (None, Some(text), None) => queries()?.run(&text, Language::Oql, &values, limits),
            (None, None, Some(name)) if name == Diagnose::SAVED_QUERY && values.is_empty() => {
                Diagnose { snapshot, baseline, limit }.rows(call)
            }
            (None, None, Some(name)) => {
                let query = settings.library.get(&name).map_err(|error| with_schema_hint(error.into()))?;
                queries()?.saved(query, &values, limits)
            }
            _ => Err(Diagnostic::invalid("give exactly one of `sql`, `oql` and `saved`")),
        }
    }
}

fn parameter((name, value): (String, Value)) -> Result<(String, Parameter), Diagnostic> {
    let value = match value {
        Value::Bool(boolean) => Some(Parameter::Boolean(boolean)),
        Value::Number(number) => number.as_i64().map(Parameter::Integer).or(number.as_f64().map(Parameter::Fraction)),
        Value::String(text) => Some(match Parameter::parse(&text) {
            address @ Parameter::Address(_) => address,
            _ => Parameter::Text(text),
        }),
        _ => None,
    };
    let wrong = || Diagnostic::invalid(format!("the parameter {name} must be a number, a boolean or a string"));
    Ok((name.trim_start_matches('$').into(), value.ok_or_else(wrong)?))
}

fn with_schema_hint(error: Diagnostic) -> Diagnostic {
    match error.kind() {
        ErrorKind::Invalid | ErrorKind::Syntax if error.hints().is_empty() => error.with_hint(Hint::Advice(
            "`schema` lists the tables, functions and saved queries, and with `table` the fields of a class".into(),
        )),
        _ => error,
    }
}
