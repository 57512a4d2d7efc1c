//! The `class_fields` table.

use datafusion::common::Result;

use crate::heap::{Class, Facet, ValueType};
use crate::sql::scan::{Column, Rows, Scan, Table};

pub(super) struct ClassFields;

pub(super) struct Row<'a> {
    class: &'a Class,
    name: &'a str,
    value_type: ValueType,
    is_static: bool,
}

impl Table for ClassFields {
    type Row<'a> = Row<'a>;

    const ROWS: Rows = Rows::Listed;
    const NEEDS: Option<Facet> = Some(Facet::FieldValues);

    fn columns(&self) -> Vec<Column<Self>> {
        type C = Column<ClassFields>;
        vec![
            C::reference("class_address", "The class that declares the field.", |row, _| row.class.address),
            C::text("class_name", "The name of that class.", |row, _| Some(row.class.name.as_str().into())),
            C::text("name", "The field's name.", |row, _| Some(row.name.into())),
            C::text("type", "A primitive type, or `object`.", |row, _| Some(row.value_type.name().into())),
            C::boolean("is_static", "Whether it is static.", |row, _| Some(row.is_static)),
            C::text("declared_type", "The type in its declaration; only cores and processes record it.", |row, _| {
                Some(row.class.declared_type(row.name)?.into())
            }),
        ]
    }

    fn rows<'a>(&self, scan: &Scan<'a>, rows: &mut Vec<Row<'a>>) -> Result<()> {
        for (_, class) in scan.heap.classes() {
            rows.extend(class.fields.iter().map(|field| Row {
                class,
                name: &field.name,
                value_type: field.value_type,
                is_static: false,
            }));
            let statics = class.statics.iter().filter(|field| !field.is_internal());
            rows.extend(statics.map(|field| Row {
                class,
                name: &field.name,
                value_type: field.value.value_type(),
                is_static: true,
            }));
        }
        Ok(())
    }
}
