//! The `fields` table.

use datafusion::common::Result;

use super::value_columns::value_columns;
use crate::heap::{ClassSet, Facet, FieldSlot, Heap, Object, Slot, Value};
use crate::sql::class_names::name_array;
use crate::sql::scan::{Column, Fact, Rows, Scan, Table};
use crate::sql::types::SqlType;

pub(super) struct Fields;

pub(super) struct Row<'a> {
    object: &'a Object<'a>,
    slot: FieldSlot,
    value: Value,
}

impl Table for Fields {
    type Row<'a> = Row<'a>;

    const ROWS: Rows = Rows::AnyPerObject;
    const NEEDS: Option<Facet> = Some(Facet::FieldValues);

    fn columns(&self) -> Vec<Column<Self>> {
        type C = Column<Fields>;
        let mut columns = vec![
            C::fact("address", "The instance.", Fact::Address, |row, _| row.object),
            C::fact("class_name", "The name of its class.", Fact::ClassName, |row, _| row.object),
            C::new("declared_in", "The class that declares the field.", SqlType::Text.arrow(), |scan, rows| {
                name_array(scan.heap, rows.iter().map(|row| Some(row.slot.declared_in)))
            }),
            C::text("name", "The field's name.", |row, scan| Some(scan.heap.field(row.slot).name.as_str().into())),
        ];
        columns.extend(value_columns::<Self>(|row| row.value));
        columns
    }

    fn classes(&self, heap: &Heap) -> Result<ClassSet> {
        Ok(heap.classes_where(|class| class.element.is_none()))
    }

    fn rows<'a>(&self, scan: &Scan<'a>, rows: &mut Vec<Row<'a>>) -> Result<()> {
        for object in scan.objects {
            scan.heap.visit(object, |slot, value| {
                if let Slot::Field(slot) = slot {
                    rows.push(Row { object, slot, value });
                }
            });
        }
        Ok(())
    }
}
