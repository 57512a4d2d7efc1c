//! The `map_entries` table.

use datafusion::common::Result;

use super::value_columns::as_long;
use crate::heap::{Address, ClassSet, CollectionKind, Facet, Heap, Lookup, Object, Value};
use crate::snapshot::Part;
use crate::sql::container::Container;
use crate::sql::scan::{Column, Fact, Rows, Scan, Table};

pub(super) struct MapEntries;

pub(super) struct Row<'a> {
    map: &'a Object<'a>,
    key: Value,
    value: Value,
}

impl Table for MapEntries {
    type Row<'a> = Row<'a>;

    const ROWS: Rows = Rows::AnyPerObject;
    const NEEDS: Option<Facet> = Some(Facet::FieldValues);
    const PARTS: &[Part] = &[Part::Addresses];

    fn columns(&self) -> Vec<Column<Self>> {
        type C = Column<MapEntries>;
        vec![
            C::fact("map", "The map.", Fact::Address, |row, _| row.map),
            C::reference("key", "NULL also for a weak key that is gone.", |row, _| row.key.address()).by_value(),
            C::reference("value", "The key's value.", |row, _| row.value.address()).by_value(),
            C::integer("key_long", "A key that is a primitive integer, in place of `key`.", |row, _| as_long(row.key)),
            C::fraction("key_double", "A key that is a `float` or `double`.", |row, _| row.key.fraction()),
            C::integer("value_long", "A value that is a primitive integer, in place of `value`.", |row, _| {
                as_long(row.value)
            }),
            C::fraction("value_double", "A value that is a `float` or `double`.", |row, _| row.value.fraction()),
        ]
    }

    fn classes(&self, heap: &Heap) -> Result<ClassSet> {
        Ok(heap.collection_classes(|kind| kind == CollectionKind::Map))
    }

    fn check_named(&self, lookup: Lookup, address: Address) -> Result<()> {
        Container::Map.expect_at(lookup, address)
    }

    fn rows<'a>(&self, scan: &Scan<'a>, rows: &mut Vec<Row<'a>>) -> Result<()> {
        let lookup = scan.heap.lookup()?;
        for map in scan.objects {
            if let Some(collection) = lookup.collection(map).filter(|collection| collection.is_map()) {
                scan.heap.monitor().check()?;
                let entries = collection.contents_up_to(scan.elements.end as usize);
                rows.extend(entries.into_values().map(|[key, value]| Row { map, key, value }));
            }
        }
        Ok(())
    }
}
