//! What there is to query, for the page's menus and the editor's completion.

use serde_json::{Value, json};

use super::sessions::Open;
use crate::heap::Facet;
use crate::queries::{Library, SavedQuery};
use crate::snapshot::Snapshot;
use crate::sql::tables::FIXED_TABLES;
use crate::sql::types::type_name;

pub(super) fn describe(all: &Open, library: &Library, functions: &[[String; 2]]) -> Value {
    let snapshots = all.session.snapshots();
    let tables = FIXED_TABLES.iter().map(|table| {
        let opened = table.open(snapshots);
        let columns = opened.columns.iter().map(
            |column| json!({ "name": column.name, "type": type_name(&column.data_type), "description": column.description }),
        );
        json!({ "name": table.name, "description": table.description, "columns": Vec::from_iter(columns) })
    });
    let functions = functions.iter().map(|[call, description]| json!({ "call": call, "description": description }));
    json!({
        "version": env!("CARGO_PKG_VERSION"),
        "snapshots": Vec::from_iter(snapshots.members().map(|(_, name)| name)),
        "isFleet": snapshots.spans_all(),
        "tables": Vec::from_iter(tables),
        "functions": Vec::from_iter(functions),
        "queries": Vec::from_iter(library.iter().map(saved_query)),
    })
}

fn saved_query(query: &SavedQuery) -> Value {
    json!({
        "name": query.name,
        "language": query.language.to_string(),
        "summary": query.header.summary,
        "details": query.header.details,
        "text": query.text,
        "parameters": Vec::from_iter(query.header.parameters.iter().map(|declared| {
            json!({ "name": declared.name, "default": declared.default, "description": declared.description })
        })),
    })
}

/// What a snapshot lacks, with the sentence that says so.
pub(super) fn gaps(snapshot: &Snapshot) -> Value {
    let heap = snapshot.heap();
    let gap = |facet: Facet| Some(json!({ "facet": facet, "reason": heap.require(facet).err()?.to_string() }));
    let contents = heap.require_contents().err().map(|lack| json!({ "facet": "Contents", "reason": lack.to_string() }));
    Facet::USUAL.into_iter().filter_map(gap).chain(contents).collect()
}
