//! The reference of tables, functions, saved queries and dot commands, made from their definitions.

use askama::Template;

use super::console::{DOT_COMMANDS, DotCommand};
use crate::queries::Library;
use crate::sql::functions::graph::AGGREGATES;
use crate::sql::functions::{Function, Returns};
use crate::sql::tables::FIXED_TABLES;
use crate::sql::types::type_name;
use crate::sql::{self, Snapshots};

pub(super) const CLASS_TABLES: [[&str; 2]; 3] = [
    ["\"java.util.HashMap\"", "Every class is a table: `this`, then a column for each field."],
    ["instanceof.\"java.util.AbstractMap\"", "The same, with the instances of subclasses."],
    ["instances('regex')", "`this` and `class_name` for the instances of every class that matches."],
];

#[derive(Template)]
#[template(path = "reference.md", escape = "none")]
pub(super) struct Reference {
    tables: Vec<TableEntry>,
    class_tables: [[&'static str; 2]; 3],
    functions: Vec<[String; 2]>,
    library: Library,
    commands: &'static [DotCommand],
}

struct TableEntry {
    name: &'static str,
    description: &'static str,
    /// Name, type and description.
    columns: Vec<[String; 3]>,
}

impl Reference {
    /// Any snapshot will do: the fixed tables have the same columns in all.
    pub fn new(snapshots: &Snapshots) -> Self {
        let tables = FIXED_TABLES.iter().map(|table| {
            let columns = table.open(snapshots).columns;
            let columns = columns
                .iter()
                .map(|column| [column.name.clone(), type_name(&column.data_type), column.description.clone()]);
            TableEntry { name: table.name, description: table.description, columns: columns.collect() }
        });
        Self {
            tables: tables.collect(),
            class_tables: CLASS_TABLES,
            functions: functions(),
            library: Library::built_in(),
            commands: DOT_COMMANDS,
        }
    }
}

/// How each function is called, and what it gives.
pub(super) fn functions() -> Vec<[String; 2]> {
    let scalars = sql::functions::all().map(|function| (function.name, function.usage, described(function)));
    let aggregates = AGGREGATES.iter().map(|function| (function.name, function.usage, function.description.into()));
    let documented = scalars.chain(aggregates).filter(|(name, ..)| !name.starts_with("__"));
    documented.map(|(name, usage, description)| [format!("{name}({usage})"), description]).collect()
}

fn described(function: &Function) -> String {
    let Returns::Rows(members) = function.returns else { return function.description.into() };
    let names: Vec<String> = members.iter().map(|(name, _)| format!("`{name}`")).collect();
    format!("{} In `FROM`, it is a table of {}.", function.description, names.join(", "))
}
