//! `schema`

use std::collections::BTreeMap;
use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Tool;
use crate::diagnostic::Diagnostic;
use crate::engine::Reading;
use crate::format::Input;
use crate::library::DEMO;
use crate::mcp::call::Call;
use crate::mcp::failure::{self, WITHHELD};
use crate::mcp::table::{Limits, Table};
use crate::queries::SavedQuery;
use crate::sql::tables::{FIXED_TABLES, FixedTable};
use crate::sql::{Parameters, Snapshots};

const TRAPS: [&str; 9] = [
    "Every class is a table with `this` and a column for each field: \"java.util.HashMap\", or just HashMap if the \
     name is unique. instanceof.\"java.util.AbstractMap\" adds subclasses. Heap dumps record no interfaces.",
    "Tables show garbage too. Add `where reachable(this)`, or `where reachable` in `objects`.",
    "Dots follow references, as in t.group.parent, and give NULL if there is a null on the way. Start them at a \
     table's alias. An array has the field `length`.",
    "Retained sizes overlap, so sum(retained_size) counts bytes twice. Use the aggregate retained_set_size(r).",
    "A field that holds a string, box or enum compares and prints as its value. address_of(r) is its identity.",
    "Write an address as a hex literal without quotes: where address = 0x7ff0a8.",
    "Text is in single quotes, and names are in double quotes. Nested classes have a $, and arrays end in [].",
    "A join reads both of its tables whole. Prefer dots and functions to joins with `fields` or `refs`.",
    "The first query on retained sizes or paths builds an index, which can take a minute on a large heap.",
];

/// All of them work while values are withheld.
const EXAMPLES: [&str; 5] = [
    "select name, instance_count, total_retained_size from classes order by total_retained_size desc limit 10",
    "select address, class_name, retained_size from objects order by retained_size desc limit 10",
    "select owner(address), count(*), sum(shallow_size) from byte_arrays where reachable(address) group by 1 \
     order by 3 desc limit 10",
    "select m.this, m.table.length, retained_size(m.this) from \"java.util.HashMap\" m order by 3 desc limit 10",
    "select class_name, name, retained_size(ref_value) from static_fields order by 3 desc limit 10",
];

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Schema {
    /// A table or a class. With it, the result is its columns, with their types and meanings.
    table: Option<String>,
    /// For a class: a handle or a path. It can be left out if there is just one snapshot.
    snapshot: Option<String>,
}

#[derive(Default, Serialize, JsonSchema)]
pub(super) struct Described {
    /// The columns of `table`.
    #[serde(skip_serializing_if = "Option::is_none")]
    table: Option<Table>,
    /// What is easy to get wrong.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    traps: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    examples: Vec<String>,
    /// Each table that every snapshot has, with its columns.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    tables: BTreeMap<String, String>,
    /// Those on heaps, where `r` is a reference. DataFusion's own functions are there too.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    functions: BTreeMap<String, String>,
    /// Each with its parameters and their defaults.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    saved_queries: BTreeMap<String, String>,
}

impl Tool for Schema {
    const NAME: &str = "schema";
    const DESCRIPTION: &str = "List the tables, functions and saved queries for `query`, with the traps and examples. \
                               With `table`, list the columns of one table, or the fields of one class.";

    type Output = Described;

    fn run(self, call: &Call) -> Result<Described, Diagnostic> {
        let Some(table) = self.table else { return overview(call) };
        let name = table.trim_matches('"');
        let queries = match FixedTable::named(name) {
            Some(_) => call.on(sample(call)?)?,
            None => call.queries(self.snapshot.as_deref(), None)?,
        };
        let text = format!("describe \"{}\"", name.replace('"', "\"\""));
        let table = queries.sql(&text, &Parameters::new(), Limits::of_rows(None, usize::MAX)?)?;
        Ok(Described { table: Some(table), ..Described::default() })
    }
}

/// The fixed tables have the same columns in every snapshot.
fn sample(call: &Call) -> Result<Snapshots, Diagnostic> {
    let (settings, reading) = (&call.shelf.settings, Reading { avoids_cache: true, ..Reading::default() });
    let opened = settings.engine.open(Path::new("demo"), Input::Stream(Box::new(DEMO)), &reading, &call.context);
    Ok(Snapshots::single(opened.map_err(failure::unreadable)?))
}

fn overview(call: &Call) -> Result<Described, Diagnostic> {
    let (settings, sample) = (&call.shelf.settings, sample(call)?);
    let table = |table: &FixedTable| {
        let columns: Vec<_> = table.open(&sample).columns.iter().map(|column| column.name.clone()).collect();
        (table.name.to_owned(), format!("{} Columns: {}", table.description, columns.join(", ")))
    };
    let saved = |query: &SavedQuery| {
        let parameters = query.header.parameters.iter().map(|parameter| format!(" ${parameter}"));
        (query.name.clone(), query.header.summary.clone() + &parameters.collect::<String>())
    };
    let withheld = (!settings.shows_values).then_some(WITHHELD);
    Ok(Described {
        table: None,
        traps: withheld.into_iter().chain(TRAPS).map(String::from).collect(),
        examples: EXAMPLES.map(String::from).into(),
        tables: FIXED_TABLES.iter().map(table).collect(),
        functions: settings.functions.iter().cloned().map(|[call, gives]| (call, gives)).collect(),
        saved_queries: settings.library.iter().map(saved).collect(),
    })
}
