//! The `strings` table.

use datafusion::common::Result;

use crate::heap::{ClassSet, Facet, Heap, Object, STRING_CLASS, Text};
use crate::snapshot::Part;
use crate::sql::Content;
use crate::sql::scan::{Column, Fact, Rows, Scan, Table};

pub(super) struct Strings;

pub(super) struct Row<'a> {
    string: &'a Object<'a>,
    text: Option<Text<'a>>,
    array_size: Option<u64>,
}

impl Table for Strings {
    type Row<'a> = Row<'a>;

    const ROWS: Rows = Rows::OnePerObject;

    fn columns(&self) -> Vec<Column<Self>> {
        type C = Column<Strings>;
        vec![
            C::fact("address", "The string.", Fact::Address, |row, _| row.string),
            C::text("value", "Its text. A lone surrogate reads as U+FFFD.", |row, _| Some(row.text?.to_str()))
                .using(&[Part::Addresses])
                .holding(Content::Text)
                .needing(Facet::FieldValues),
            C::integer("length", "As Java counts it, in UTF-16 units.", |row, _| Some(row.text?.length() as i64))
                .using(&[Part::Addresses])
                .needing(Facet::FieldValues),
            C::fact("shallow_size", "Its own bytes, without its array.", Fact::ShallowSize, |row, _| row.string),
            C::integer("array_size", "The bytes of its array, which strings may share.", |row, _| {
                Some(row.array_size? as i64)
            })
            .using(&[Part::Addresses])
            .needing(Facet::FieldValues),
        ]
    }

    fn content_bytes(row: &Row) -> usize {
        row.text.map_or(0, |text| text.length())
    }

    fn classes(&self, heap: &Heap) -> Result<ClassSet> {
        Ok(heap.classes_named(STRING_CLASS).iter().copied().collect())
    }

    fn rows<'a>(&self, scan: &Scan<'a>, rows: &mut Vec<Row<'a>>) -> Result<()> {
        let arrays = match scan.only_facts {
            true => vec![None; scan.objects.len()],
            false => scan.heap.lookup()?.objects(scan.objects.iter().map(|string| scan.heap.string_array(string))),
        };
        rows.extend(scan.objects.iter().zip(arrays).map(|(string, array)| Row {
            string,
            text: array.and_then(|array| scan.heap.string_text(string, &array)),
            array_size: array.map(|array| array.size),
        }));
        Ok(())
    }
}
