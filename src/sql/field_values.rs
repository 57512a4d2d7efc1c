//! Reads one field of many objects into a column.

use datafusion::arrow::array::ArrayRef;
use foldhash::HashMap;

use super::SnapshotId;
use super::reference::reference_array;
use super::types::{SqlType, boolean_array, fraction_array, integer_array, text_array};
use crate::heap::{ClassId, Value};

/// Remembers something about each class. Neighbouring rows mostly share a class.
pub(crate) struct PerClass<T, F> {
    last: Option<(ClassId, T)>,
    known: HashMap<ClassId, T>,
    compute: F,
}

impl<T: Copy, F: FnMut(ClassId) -> T> PerClass<T, F> {
    pub fn new(compute: F) -> Self {
        Self { last: None, known: HashMap::default(), compute }
    }

    #[inline]
    pub fn get(&mut self, class: ClassId) -> T {
        match self.last {
            Some((last, value)) if last == class => value,
            _ => self.last.insert((class, *self.known.entry(class).or_insert_with(|| (self.compute)(class)))).1,
        }
    }
}

/// The values must all read as `sql_type`.
pub(crate) fn value_array(
    snapshot: SnapshotId,
    sql_type: SqlType,
    values: impl Iterator<Item = Option<Value>>,
) -> ArrayRef {
    let character = |value: Value| Some(String::from_utf16_lossy(&[value.integer()? as u16]));
    match sql_type {
        SqlType::Reference => reference_array(snapshot, values.map(|value| value?.address())),
        SqlType::Text => text_array(values.map(|value| character(value?))),
        SqlType::Integer => integer_array(values.map(|value| value?.integer())),
        SqlType::Fraction => fraction_array(values.map(|value| value?.fraction())),
        SqlType::Boolean => boolean_array(values.map(|value| value?.boolean())),
    }
}
