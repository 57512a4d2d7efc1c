//! The `findings` table.

use std::sync::Arc;

use datafusion::arrow::array::StructArray;
use datafusion::arrow::datatypes::{DataType, Field, Fields};
use datafusion::common::Result;

use crate::analysis::Finding;
use crate::snapshot::Part;
use crate::sql::off_workers;
use crate::sql::scan::{Column, Rows, Scan, Table};
use crate::sql::types::{SqlType, list_array, list_of, text_array};

pub(super) struct Findings;

type C = Column<Findings>;

impl Table for Findings {
    type Row<'a> = &'a Finding;

    const ROWS: Rows = Rows::Listed;
    const PARTS: &[Part] = &[Part::Retention];

    fn columns(&self) -> Vec<Column<Self>> {
        vec![
            C::text("verdict", "`leak` if there is evidence; `suspect` if it is large and has no bound.", |row, _| {
                Some(<&str>::from(row.verdict).into())
            }),
            C::text("kind", "Such as `collection`, `listener`, `queue`, `class_loader` or `threads`.", |row, _| {
                Some(<&str>::from(row.kind).into())
            }),
            C::text("culprit", "The one place to change, usually `Class.field`.", |row, _| {
                Some(row.culprit.as_str().into())
            }),
            C::text("summary", "What is kept, by whom, and why that is wrong.", |row, _| {
                Some(row.summary.as_str().into())
            }),
            C::integer("heap_bytes", "What the fix would free in the heap.", |row, _| row.size.heap.try_into().ok()),
            C::integer(
                "native_bytes",
                "What it would free outside the heap. A stack counts as 64 KiB.",
                |row, scan| row.size.native.try_into().ok().filter(|&bytes| bytes > 0 || scan.heap.has_primitives()),
            ),
            texts("holders", "Each `Class.field` that must let go.", |row| &row.holders),
            evidence(),
            C::reference("address", "The object to look at first.", |row, _| row.address),
            texts("paths", "A path to each holder.", |row| &row.paths),
            C::text("fix", "The usual fix.", |row, _| Some(row.fix.as_str().into())),
        ]
    }

    fn rows<'a>(&self, scan: &Scan<'a>, rows: &mut Vec<&'a Finding>) -> Result<()> {
        // What it finds decides which further parts of the index it needs.
        rows.extend(&off_workers(|| scan.snapshot.diagnosis())?.findings);
        Ok(())
    }
}

fn texts(name: &str, description: &str, cell: fn(&Finding) -> &Vec<String>) -> C {
    C::new(name, description, list_of(SqlType::Text.arrow()), move |_, rows| {
        let lengths: Vec<_> = rows.iter().map(|row| Some(cell(row).len())).collect();
        list_array(text_array(rows.iter().flat_map(|row| cell(row)).map(Some)), &lengths)
    })
}

fn evidence() -> C {
    let members: Fields =
        ["fact", "query"].into_iter().map(|name| Field::new(name, SqlType::Text.arrow(), true)).collect();
    let description = "Short facts, each with a query that shows it.";
    C::new("evidence", description, list_of(DataType::Struct(members.clone())), move |_, rows| {
        let all = || rows.iter().flat_map(|row| &row.evidence);
        let columns =
            vec![text_array(all().map(|each| Some(&each.fact))), text_array(all().map(|each| Some(&each.query)))];
        let lengths: Vec<_> = rows.iter().map(|row| Some(row.evidence.len())).collect();
        list_array(Arc::new(StructArray::try_new(members.clone(), columns, None)?), &lengths)
    })
}
