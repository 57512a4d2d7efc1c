//! The table behind `FROM`: the instances of some classes, with the fields that the query names.

use datafusion::common::Result;

use super::functions::Reading;
use super::functions::steps::find_field;
use crate::heap::{ClassSet, Heap, Object};
use crate::snapshot::Part;
use crate::sql::field_values::{PerClass, value_array};
use crate::sql::functions::graph::retained_sizes;
use crate::sql::scan::{Column, Fact, Rows, Scan, Table};
use crate::sql::types::{SqlType, text_array};
use crate::sql::{Content, Meaning};

// Columns are named as in `objects`, so that the optimizer's rules for that table serve here too.
pub(super) const ADDRESS: &str = "address";
pub(super) const CLASS_NAME: &str = "class_name";
pub(super) const CLASS: &str = "class_address";
pub(super) const LENGTH: &str = "length";
pub(super) const SIZE: &str = "shallow_size";
pub(super) const FACTS: [&str; 5] = [ADDRESS, CLASS_NAME, CLASS, LENGTH, SIZE];
pub(super) const RETAINED_SIZE: &str = "retained_size";
/// The text of a string, which saves looking the string itself up.
pub(super) const TEXT: &str = "text";

pub(super) struct Subjects {
    pub classes: ClassSet,
    /// Each has the same type in all classes that have it.
    pub fields: Vec<(String, Reading)>,
}

pub(super) fn field_column(name: &str) -> String {
    format!("field:{name}")
}

impl Table for Subjects {
    type Row<'a> = &'a Object<'a>;

    const ROWS: Rows = Rows::OnePerObject;

    fn columns(&self) -> Vec<Column<Self>> {
        let facts = [Fact::Address, Fact::ClassName, Fact::ClassAddress, Fact::Length, Fact::ShallowSize];
        let facts = FACTS.into_iter().zip(facts).map(|(name, fact)| Column::<Self>::fact(name, "", fact, |row, _| row));
        let fields = self.fields.iter().map(|(name, reading)| field(name.clone(), reading.sql_type()));
        facts.chain([retained_size(), text()]).chain(fields).collect()
    }

    fn classes(&self, _: &Heap) -> Result<ClassSet> {
        Ok(self.classes.clone())
    }

    fn rows<'a>(&self, scan: &Scan<'a>, rows: &mut Vec<Self::Row<'a>>) -> Result<()> {
        rows.extend(scan.objects);
        Ok(())
    }
}

fn field(name: String, sql_type: SqlType) -> Column<Subjects> {
    Column::<Subjects>::new(&field_column(&name), "", sql_type.arrow(), move |scan, rows| {
        let mut slots = PerClass::new(|class| find_field(scan.heap, class, &name));
        Ok(value_array(scan.id, sql_type, rows.iter().map(|object| scan.heap.read(object, slots.get(object.class)?))))
    })
}

fn retained_size() -> Column<Subjects> {
    Column::<Subjects>::new(RETAINED_SIZE, "", SqlType::Integer.arrow(), |scan, rows| {
        retained_sizes(scan.snapshot, &scan.heap.lookup()?.indexes_of(rows.iter().map(|object| Some(object.address))))
    })
    .meaning(Meaning::RetainedSize)
    .using(&[Part::Retention])
}

fn text() -> Column<Subjects> {
    Column::<Subjects>::new(TEXT, "", SqlType::Text.arrow(), |scan, rows| {
        let arrays = scan.heap.lookup()?.objects(rows.iter().map(|string| scan.heap.string_array(string)));
        let texts = rows.iter().zip(&arrays).map(|(string, array)| scan.heap.string_text(string, array.as_ref()?));
        Ok(text_array(texts.map(|text| Some(text.map(|text| text.to_str()).unwrap_or_default()))))
    })
    .using(&[Part::Addresses])
    .holding(Content::Text)
}
