//! The `collection_elements` table.

use datafusion::common::Result;

use super::value_columns::as_long;
use crate::heap::{Address, ClassSet, CollectionKind, Facet, Heap, Lookup, Object, Value};
use crate::snapshot::Part;
use crate::sql::container::Container;
use crate::sql::scan::{Column, Fact, Key, Rows, Scan, Table};

pub(super) struct CollectionElements;

pub(super) struct Row<'a> {
    collection: &'a Object<'a>,
    index: i64,
    element: Value,
}

impl Table for CollectionElements {
    type Row<'a> = Row<'a>;

    const ROWS: Rows = Rows::AnyPerObject;
    const NEEDS: Option<Facet> = Some(Facet::FieldValues);
    const PARTS: &[Part] = &[Part::Addresses];

    fn columns(&self) -> Vec<Column<Self>> {
        type C = Column<CollectionElements>;
        vec![
            C::fact("collection", "The list, set or queue.", Fact::Address, |row, _| row.collection),
            C::integer("idx", "The element's place in the order of iteration, from 0.", |row, _| Some(row.index))
                .keyed(Key::Position),
            C::reference("element", "The element.", |row, _| row.element.address()).by_value(),
            C::integer("element_long", "A primitive integer, in place of `element`.", |row, _| as_long(row.element)),
            C::fraction("element_double", "A `float` or `double`.", |row, _| row.element.fraction()),
        ]
    }

    fn classes(&self, heap: &Heap) -> Result<ClassSet> {
        Ok(heap.collection_classes(|kind| kind != CollectionKind::Map))
    }

    fn check_named(&self, lookup: Lookup, address: Address) -> Result<()> {
        Container::Sequence.expect_at(lookup, address)
    }

    fn rows<'a>(&self, scan: &Scan<'a>, rows: &mut Vec<Row<'a>>) -> Result<()> {
        let lookup = scan.heap.lookup()?;
        for object in scan.objects {
            if let Some(collection) = lookup.collection(object).filter(|collection| !collection.is_map()) {
                scan.heap.monitor().check()?;
                let row = |(index, [element, _]): (i64, [Value; 2])| Row { collection: object, index, element };
                let elements = collection.contents_up_to(scan.elements.end as usize).into_values();
                rows.extend((0..).zip(elements).skip(scan.elements.start as usize).map(row));
            }
        }
        Ok(())
    }
}
