//! The `static_fields` table.

use datafusion::common::Result;

use super::value_columns::value_columns;
use crate::heap::{Class, ClassSet, Facet, Heap, Object, Shape, Slot, Static};
use crate::sql::scan::{Column, Fact, Rows, Scan, Table};

pub(super) struct StaticFields;

impl Table for StaticFields {
    type Row<'a> = (&'a Class, &'a Static, &'a Object<'a>);

    const ROWS: Rows = Rows::AnyPerObject;
    const NEEDS: Option<Facet> = Some(Facet::FieldValues);

    fn columns(&self) -> Vec<Column<Self>> {
        type C = Column<StaticFields>;
        let mut columns = vec![
            C::fact("class_address", "The class that declares the field.", Fact::Address, |row, _| row.2),
            C::text("class_name", "The name of that class.", |row, _| Some(row.0.name.as_str().into())),
            C::text("name", "The field's name.", |row, _| Some(row.1.name.as_str().into())),
        ];
        columns.extend(value_columns::<Self>(|row| row.1.value));
        columns
    }

    fn classes(&self, heap: &Heap) -> Result<ClassSet> {
        Ok([heap.class_class()].into_iter().collect())
    }

    fn rows<'a>(&self, scan: &Scan<'a>, rows: &mut Vec<Self::Row<'a>>) -> Result<()> {
        for object in scan.objects {
            scan.heap.visit(object, |slot, _| match (object.shape, slot) {
                (Shape::Class(class), Slot::Static(field)) if !field.is_internal() => {
                    rows.push((scan.heap.class(class), field, object))
                }
                _ => {}
            });
        }
        Ok(())
    }
}
