//! The `methods` table.

use std::sync::Arc;

use datafusion::arrow::array::{ListBuilder, StringViewBuilder};
use datafusion::arrow::datatypes::DataType;
use datafusion::common::Result;

use crate::heap::{Class, Facet, Member};
use crate::snapshot::Part;
use crate::sql::scan::{Column, Rows, Scan, Table};
use crate::sql::types::SqlType;

pub(super) struct Methods;

pub(super) struct Row<'a> {
    class: &'a Class,
    method: &'a Member,
}

impl Table for Methods {
    type Row<'a> = Row<'a>;

    const ROWS: Rows = Rows::Listed;
    const NEEDS: Option<Facet> = Some(Facet::Methods);
    const PARTS: &[Part] = &[Part::View, Part::ViewTotals];

    fn columns(&self) -> Vec<Column<Self>> {
        type C = Column<Methods>;
        let names = DataType::new_list(SqlType::Text.arrow(), true);
        vec![
            C::reference("class_address", "The class that declares the method.", |row, _| row.class.address),
            C::text("class_name", "The name of that class.", |row, _| Some(row.class.name.as_str().into())),
            C::text("name", "The method's name; `<init>` for a constructor.", |row, _| {
                Some(row.method.name.as_str().into())
            }),
            C::text("signature", "Its JVM descriptor.", |row, _| Some(row.method.descriptor.as_str().into())),
            C::text("return_type", "As in Java source.", |row, _| Some(row.method.type_name()?.into())),
            C::new("parameter_types", "As in Java source, in order.", names, |_, rows| {
                let mut lists = ListBuilder::new(StringViewBuilder::new());
                lists.extend(rows.iter().map(|row| Some(row.method.parameter_types()?.into_iter().map(Some))));
                Ok(Arc::new(lists.finish()))
            }),
            C::text("modifiers", "Such as `public static`.", |row, _| Some(row.method.modifiers.to_string().into())),
            C::boolean("is_constructor", "Whether it is a constructor.", |row, _| Some(row.method.name == "<init>")),
        ]
    }

    fn rows<'a>(&self, scan: &Scan<'a>, rows: &mut Vec<Row<'a>>) -> Result<()> {
        for (id, class) in scan.heap.classes() {
            if scan.snapshot.shows_class(id)? {
                rows.extend(class.methods.iter().map(|method| Row { class, method }));
            }
        }
        Ok(())
    }
}
