//! The `collections` table.

use datafusion::common::Result;

use crate::heap::{ClassSet, Collection, Facet, Heap, Object};
use crate::snapshot::Part;
use crate::sql::scan::{Column, Fact, Rows, Scan, Table};

pub(super) struct Collections;

pub(super) struct Row<'a> {
    object: &'a Object<'a>,
    collection: Collection<'a>,
}

impl Table for Collections {
    type Row<'a> = Row<'a>;

    const ROWS: Rows = Rows::AnyPerObject;
    const NEEDS: Option<Facet> = Some(Facet::FieldValues);
    const PARTS: &[Part] = &[Part::Addresses];

    fn columns(&self) -> Vec<Column<Self>> {
        type C = Column<Collections>;
        vec![
            C::fact("address", "The collection.", Fact::Address, |row, _| row.object),
            C::fact("class_name", "The name of its class.", Fact::ClassName, |row, _| row.object),
            C::text("kind", "`list`, `set`, `map` or `queue`.", |row, _| {
                Some(<&str>::from(row.collection.kind()).into())
            }),
            C::integer("size", "The number of elements or entries.", |row, _| Some(row.collection.size()? as i64)),
            C::integer("capacity", "The places in its array or hash table; NULL if it has neither.", |row, _| {
                Some(row.collection.capacity()? as i64)
            }),
            C::reference("wraps", "The collection that holds its content, such as the map of a set.", |row, _| {
                row.collection.wraps()
            }),
            C::integer("place_size", "The bytes that each place of its capacity takes.", |row, _| {
                Some(row.collection.place_size()? as i64)
            }),
        ]
    }

    fn classes(&self, heap: &Heap) -> Result<ClassSet> {
        Ok(heap.collection_classes(|_| true))
    }

    fn rows<'a>(&self, scan: &Scan<'a>, rows: &mut Vec<Row<'a>>) -> Result<()> {
        let lookup = scan.heap.lookup()?;
        rows.extend(
            scan.objects.iter().filter_map(|object| Some(Row { object, collection: lookup.collection(object)? })),
        );
        Ok(())
    }
}
