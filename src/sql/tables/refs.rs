//! The `refs` table.

use datafusion::common::Result;

use crate::graph::Edge;
use crate::heap::Object;
use crate::snapshot::Part;
use crate::sql::scan::{Column, Fact, Key, Rows, Scan, Table};

pub(super) struct Refs;

pub(super) struct Row<'a> {
    source: &'a Object<'a>,
    edge: Edge<'a>,
}

impl Table for Refs {
    type Row<'a> = Row<'a>;

    const ROWS: Rows = Rows::PerElement;
    const PARTS: &[Part] = &[Part::Edges];

    fn columns(&self) -> Vec<Column<Self>> {
        type C = Column<Refs>;
        vec![
            C::fact("source", "The object that holds the reference.", Fact::Address, |row, _| row.source),
            C::reference("target", "The object that it points to.", |row, _| Some(row.edge.target)).keyed(Key::Target),
            C::text("kind", "Such as `field`, `element`, `static`, `class` or `java_frame`.", |row, _| {
                Some(row.edge.via.kind().into())
            }),
            C::text("name", "The name of a field or static.", |row, scan| Some(row.edge.via.name(scan.heap)?.into())),
            C::integer("idx", "An element's index, or the depth of a local's frame.", |row, _| {
                row.edge.via.index().map(i64::from)
            }),
            C::text("strength", "`strong`, `soft`, `weak`, `final` or `phantom`.", |row, _| {
                Some(<&str>::from(row.edge.strength).into())
            }),
        ]
    }

    fn rows<'a>(&self, scan: &Scan<'a>, rows: &mut Vec<Row<'a>>) -> Result<()> {
        let rules = scan.snapshot.graph()?.rules()?;
        for source in scan.objects {
            rules.visit_window(scan.heap, source, scan.elements.clone(), |edge| {
                if scan.targets.is_none_or(|targets| targets.contains(&edge.target)) {
                    rows.push(Row { source, edge });
                }
            });
        }
        Ok(())
    }
}
