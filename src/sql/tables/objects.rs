//! The `objects` table.

use datafusion::arrow::array::new_null_array;
use datafusion::common::Result;

use crate::heap::Object;
use crate::snapshot::Part;
use crate::sql::Meaning;
use crate::sql::functions::graph::{are_reachable, dominators, reachabilities, retained_sizes};
use crate::sql::scan::{Column, Fact, Rows, Scan, Table};
use crate::sql::types::{SqlType, text_array};

pub(super) struct Objects;

impl Table for Objects {
    type Row<'a> = &'a Object<'a>;

    const ROWS: Rows = Rows::OnePerObject;

    fn columns(&self) -> Vec<Column<Self>> {
        let fact = |name, description, fact| Column::<Self>::fact(name, description, fact, |row, _| row);
        vec![
            fact("address", "The object.", Fact::Address),
            fact("class_name", "The name of its class.", Fact::ClassName),
            fact("class_address", "Its class.", Fact::ClassAddress),
            fact("kind", "`instance`, `array` or `class`.", Fact::Kind),
            fact("length", "The number of an array's elements.", Fact::Length),
            fact("shallow_size", "Its own bytes in the JVM.", Fact::ShallowSize),
            Column::<Self>::new(
                "retained_size",
                "The bytes that would be freed if it went; NULL if it is unreachable.",
                SqlType::Integer.arrow(),
                |scan, rows| retained_sizes(scan.snapshot, &scan.heap.lookup()?.indexes_of_chunk(rows)),
            )
            .meaning(Meaning::RetainedSize)
            .using(&[Part::Retention]),
            Column::<Self>::new(
                "dominator",
                "The nearest object on every path to it; NULL at the top of the tree.",
                SqlType::Reference.arrow(),
                |scan, rows| dominators(scan.id, scan.snapshot, &scan.heap.lookup()?.indexes_of_chunk(rows)),
            )
            .meaning(Meaning::Dominator)
            .using(&[Part::Retention]),
            Column::<Self>::new(
                "reachable",
                "False only for garbage, to which no GC root leads.",
                SqlType::Boolean.arrow(),
                |scan, rows| are_reachable(scan.snapshot, &scan.heap.lookup()?.indexes_of_chunk(rows)),
            )
            .meaning(Meaning::Reachable)
            .using(&[Part::Liveness]),
            Column::<Self>::new(
                "reachability",
                "`strong`, `soft`, `weak`, `final`, `phantom`, `unknown` or `none`.",
                SqlType::Text.arrow(),
                |scan, rows| reachabilities(scan.snapshot, &scan.heap.lookup()?.indexes_of_chunk(rows)),
            )
            .using(&[Part::Liveness]),
            Column::<Self>::new(
                "heap",
                "On Android: `app`, `image` or `zygote`.",
                SqlType::Text.arrow(),
                |scan, rows| {
                    Ok(match scan.heap.has_regions() {
                        true => text_array(rows.iter().map(|row| scan.heap.region(row))),
                        false => new_null_array(&SqlType::Text.arrow(), rows.len()),
                    })
                },
            ),
        ]
    }

    fn rows<'a>(&self, scan: &Scan<'a>, rows: &mut Vec<Self::Row<'a>>) -> Result<()> {
        rows.extend(scan.objects);
        Ok(())
    }
}
