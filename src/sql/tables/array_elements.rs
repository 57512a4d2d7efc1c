//! The `array_elements` table.

use datafusion::common::Result;

use super::value_columns::value_columns;
use crate::heap::{Address, ClassSet, Facet, Heap, Lookup, Object, Value};
use crate::sql::container::Container;
use crate::sql::scan::{Column, Fact, Key, Rows, Scan, Table};

pub(super) struct ArrayElements;

pub(super) struct Row<'a> {
    array: &'a Object<'a>,
    index: u32,
    value: Value,
}

impl Table for ArrayElements {
    type Row<'a> = Row<'a>;

    const ROWS: Rows = Rows::PerElement;
    const NEEDS: Option<Facet> = Some(Facet::FieldValues);

    fn columns(&self) -> Vec<Column<Self>> {
        type C = Column<ArrayElements>;
        let mut columns = vec![
            C::fact("address", "The array.", Fact::Address, |row, _| row.array),
            C::fact("class_name", "The name of its class.", Fact::ClassName, |row, _| row.array),
            C::integer("idx", "The element's index, from 0.", |row, _| Some(row.index.into())).keyed(Key::Position),
        ];
        columns.extend(value_columns::<Self>(|row| row.value));
        columns
    }

    fn classes(&self, heap: &Heap) -> Result<ClassSet> {
        Ok(heap.classes_where(|class| class.element.is_some()))
    }

    fn check_named(&self, lookup: Lookup, address: Address) -> Result<()> {
        Container::Array.expect_at(lookup, address)
    }

    fn rows<'a>(&self, scan: &Scan<'a>, rows: &mut Vec<Row<'a>>) -> Result<()> {
        for array in scan.objects {
            let elements = scan.elements.clone().zip(scan.heap.elements(array, scan.elements.clone()));
            rows.extend(elements.map(|(index, value)| Row { array, index, value }));
        }
        Ok(())
    }
}
