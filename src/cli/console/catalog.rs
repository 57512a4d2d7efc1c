//! The dot commands that tell what there is to query.

use super::Console;
use super::commands::unquoted;
use crate::cli::failure::Failure;
use crate::cli::{library, reference};
use crate::output::aligned;
use crate::queries::Language;
use crate::sql::tables::FIXED_TABLES;
use crate::sql::{Parameter, Parameters};

pub(in crate::cli) const INSTANCEOF: &str = "instanceof.";

const CLASSES: &str = "select name, instance_count, total_shallow_size, address from classes \
                       where name ~* $pattern order by total_shallow_size desc, name";

pub(super) fn tables(console: &mut Console, _: &str) -> Result<(), Failure> {
    let grid = console.runner().fetch("show tables", &Parameters::new())?;
    let mut rows: Vec<_> = grid.rows().map(|row| ["table_name", "description"].map(|at| row.text(at).into())).collect();
    rows.extend(reference::CLASS_TABLES.map(|row| row.map(String::from)));
    console.print(aligned(rows))
}

pub(super) fn schema(console: &mut Console, table: &str) -> Result<(), Failure> {
    if table.is_empty() {
        let snapshots = console.session.snapshots();
        let rows = FIXED_TABLES.iter().map(|table| {
            let columns: Vec<_> = table.open(snapshots).columns.iter().map(|column| column.name.clone()).collect();
            [table.name.to_owned(), columns.join(", ")]
        });
        return console.print(aligned(rows.collect()));
    }
    let name = match table.strip_prefix(INSTANCEOF) {
        _ if table.contains('"') => table.to_owned(),
        Some(class) => format!("{INSTANCEOF}\"{class}\""),
        None => format!("\"{}\"", unquoted(table)),
    };
    let grid = console.runner().fetch(&format!("describe {name}"), &Parameters::new())?;
    let rows = grid.rows().map(|row| ["column_name", "data_type", "description"].map(|at| row.text(at).into()));
    console.print(aligned(rows.collect()))
}

pub(super) fn classes(console: &mut Console, pattern: &str) -> Result<(), Failure> {
    let values = Parameters::from([("pattern".into(), Parameter::Text(forgiving(unquoted(pattern))))]);
    console.execute(CLASSES, Language::Sql, &values)
}

/// Class names are full of what a regular expression would misread: `[]`, a `$` before a name, and a lambda's `+0x`.
fn forgiving(pattern: &str) -> String {
    let pattern = pattern.trim_start_matches('*').replace("[]", r"\[\]").replace(r"\$", "$");
    let pattern = pattern.replace(r"\+0x", "+0x").replace("+0x", r"\+0x");
    let (body, anchor) = pattern.strip_suffix('$').map_or((pattern.as_str(), ""), |body| (body, "$"));
    body.replace('$', r"\$") + anchor
}

pub(super) fn functions(console: &mut Console, text: &str) -> Result<(), Failure> {
    let text = text.to_lowercase();
    let mut rows = reference::functions();
    rows.retain(|row| row.iter().any(|cell| cell.to_lowercase().contains(&text)));
    console.print(rows.into_iter().flat_map(|[call, description]| [call, format!("    {description}")]))
}

pub(super) fn queries(console: &mut Console, name: &str) -> Result<(), Failure> {
    let lines = match name {
        "" => aligned(library::listing(&console.library)),
        _ => console.library.get(name)?.lines(),
    };
    console.print(lines)
}
