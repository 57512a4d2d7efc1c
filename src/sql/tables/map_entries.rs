//! The `map_entries` table.

use datafusion::common::Result;

use crate::heap::{Address, ClassSet, CollectionKind, Facet, Heap, Lookup, Object};
use crate::snapshot::Part;
use crate::sql::container::Container;
use crate::sql::scan::{Column, Fact, Rows, Scan, Table};

pub(super) struct MapEntries;

pub(super) struct Row<'a> {
    map: &'a Object<'a>,
    key: Option<Address>,
    value: Option<Address>,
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
            C::reference("key", "NULL also for a weak key that is gone.", |row, _| row.key).by_value(),
            C::reference("value", "The key's value.", |row, _| row.value).by_value(),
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
                rows.extend(collection.items().iter().map(|entry| Row { map, key: entry.key, value: entry.value }));
            }
        }
        Ok(())
    }
}
