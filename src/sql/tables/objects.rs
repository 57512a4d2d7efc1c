//! The `objects` table.

use datafusion::common::Result;

use crate::heap::Object;
use crate::sql::scan::{Column, Fact, Rows, Scan, Table};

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
        ]
    }

    fn rows<'a>(&self, scan: &Scan<'a>, rows: &mut Vec<Self::Row<'a>>) -> Result<()> {
        rows.extend(scan.objects);
        Ok(())
    }
}
