//! The nine tables of arrays, one for each type of element.

use datafusion::common::Result;

use crate::heap::{ClassSet, Facet, Heap, Object, ValueType};
use crate::sql::Content;
use crate::sql::functions::elements::{item_type, lists};
use crate::sql::scan::{Column, Fact, Rows, Scan, Table};
use crate::sql::types::list_of;

pub(super) struct Arrays(pub ValueType);

impl Table for Arrays {
    type Row<'a> = &'a Object<'a>;

    const ROWS: Rows = Rows::OnePerObject;

    fn columns(&self) -> Vec<Column<Self>> {
        let element = self.0;
        let fact = |name, description, fact| Column::<Self>::fact(name, description, fact, |row, _| row);
        vec![
            fact("address", "The array.", Fact::Address),
            fact("class_name", "The name of its class.", Fact::ClassName),
            fact("length", "The number of elements.", Fact::Length),
            fact("shallow_size", "Its own bytes in the JVM.", Fact::ShallowSize),
            Column::<Self>::new(
                "elements",
                "`elements[1]` is the first.",
                list_of(item_type(element)),
                move |scan, rows| {
                    let whole = rows.iter().map(|&array| Some((array, 0..scan.heap.readable_length(array)?)));
                    lists(scan.id, scan.heap, element, &whole.collect::<Vec<_>>())
                },
            )
            .holding(Content::Array)
            .needing(Facet::FieldValues),
        ]
    }

    fn content_bytes(array: &Self::Row<'_>) -> usize {
        array.data.len()
    }

    fn classes(&self, heap: &Heap) -> Result<ClassSet> {
        Ok(heap.classes_where(|class| class.element == Some(self.0)))
    }

    fn rows<'a>(&self, scan: &Scan<'a>, rows: &mut Vec<Self::Row<'a>>) -> Result<()> {
        rows.extend(scan.objects);
        Ok(())
    }
}
