//! The table of one class: `this`, and a typed column for each field.

use datafusion::common::Result;
use serde::{Deserialize, Serialize};

use crate::heap::{ClassId, ClassSet, Facet, FieldSlot, Heap, Object};
use crate::sql::field_values::{PerClass, value_array};
use crate::sql::scan::{Column, Fact, HeapTable, Rows, Scan, Table};
use crate::sql::types::SqlType;
use crate::sql::{Snapshots, class_names};

pub(crate) const THIS: &str = "this";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Extent {
    Exact,
    WithSubclasses,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ClassInstances {
    name: String,
    extent: Extent,
    fields: Vec<(String, FieldKey)>,
}

/// Identifies a field by names, so that it holds for each loader's class.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct FieldKey {
    declared_in: String,
    name: String,
    sql_type: SqlType,
}

pub(crate) fn open(written: &str, extent: Extent, snapshots: &Snapshots) -> Result<HeapTable> {
    let table = snapshots.find(|snapshot| describe(snapshot.heap(), written, extent))?;
    Ok(HeapTable::new(&table.name.clone(), table, snapshots))
}

fn describe(heap: &Heap, written: &str, extent: Extent) -> Result<ClassInstances> {
    let name = match extent {
        Extent::Exact => class_names::resolve(heap, written)?,
        Extent::WithSubclasses => class_names::resolve_supertype(heap, written)?,
    };
    let mut fields = Vec::new();
    for &class in heap.classes_named(name) {
        add_fields(heap, class, &mut fields);
    }
    Ok(ClassInstances { name: name.into(), extent, fields })
}

/// A hidden field is named `Class.field`; one whose name another type has taken, `field:type`.
fn add_fields(heap: &Heap, class: ClassId, fields: &mut Vec<(String, FieldKey)>) {
    for &slot in heap.fields_of(class) {
        let (declared_in, name) = (heap.class(slot.declared_in).name.clone(), heap.field(slot).name.clone());
        let key = FieldKey { declared_in, name, sql_type: slot.value_type.into() };
        if fields.iter().any(|(_, known)| *known == key) {
            continue;
        }
        let is_hidden = key.name == THIS
            || heap.find_field(class, &key.name).is_some_and(|seen| seen.declared_in != slot.declared_in);
        let plain = if is_hidden { format!("{}.{}", key.declared_in, key.name) } else { key.name.clone() };
        let (typed, full) =
            (format!("{plain}:{}", key.sql_type), format!("{}.{}:{}", key.declared_in, key.name, key.sql_type));
        let column = [plain, typed, full].into_iter().find(|name| fields.iter().all(|(taken, _)| taken != name));
        fields.extend(column.map(|column| (column, key)));
    }
}

impl FieldKey {
    fn slot_in(&self, heap: &Heap, class: ClassId) -> Option<FieldSlot> {
        heap.fields_of(class).iter().copied().find(|&slot| {
            self.sql_type == slot.value_type.into()
                && heap.field(slot).name == self.name
                && heap.class(slot.declared_in).name == self.declared_in
        })
    }
}

impl Table for ClassInstances {
    type Row<'a> = &'a Object<'a>;

    const ROWS: Rows = Rows::OnePerObject;

    fn columns(&self) -> Vec<Column<Self>> {
        let mut columns = vec![Column::<Self>::fact(THIS, "The object.", Fact::Address, |row, _| row)];
        if self.name.ends_with("[]") {
            columns.push(Column::<Self>::fact("length", "The number of elements.", Fact::Length, |row, _| row));
        }
        columns.extend(self.fields.iter().cloned().map(|(name, key)| {
            Column::<Self>::new(
                &name,
                &format!("Declared in {}.", key.declared_in),
                key.sql_type.of_java_value(),
                move |scan, rows| {
                    let mut slots = PerClass::new(|class| key.slot_in(scan.heap, class));
                    Ok(value_array(
                        scan.id,
                        key.sql_type,
                        rows.iter().map(|object| scan.heap.read(object, slots.get(object.class)?)),
                    ))
                },
            )
            .needing(Facet::FieldValues)
        }));
        columns
    }

    fn classes(&self, heap: &Heap) -> Result<ClassSet> {
        Ok(match self.extent {
            Extent::Exact => heap.classes_named(&self.name).iter().copied().collect(),
            Extent::WithSubclasses => heap.require(Facet::Superclasses).map(|()| heap.assignable_to(&self.name))?,
        })
    }

    fn rows<'a>(&self, scan: &Scan<'a>, rows: &mut Vec<Self::Row<'a>>) -> Result<()> {
        rows.extend(scan.objects);
        Ok(())
    }
}
