//! The ways in which fields and elements, whose types vary from object to object, become one column.

use std::borrow::Cow;
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, StructArray};
use datafusion::arrow::datatypes::{DataType, Field, Fields};
use datafusion::common::Result;

use super::resolver::{self, java_text};
use crate::heap::{Address, Item, Value, ValueType};
use crate::sql::field_values::value_array;
use crate::sql::functions::Call;
use crate::sql::reference::{REFERENCE, reference_array};
use crate::sql::types::{SqlType, fraction_array, integer_array, text_array};

pub(in crate::oql) const ENTRY_KEY: &str = "key";
pub(in crate::oql) const ENTRY_VALUE: &str = "value";
/// The object that holds the two, or else the map.
pub(in crate::oql) const ENTRY_OBJECT: &str = "object";

/// What a field or a subscript gives.
#[derive(Clone, Copy)]
pub(super) enum Cell {
    Value(Value),
    Entry(Item),
}

/// A reading that names a type gives NULL for values of other types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub(in crate::oql) enum Reading {
    /// NULL for an object that the snapshot lacks.
    Object,
    Entry,
    Boolean,
    Char,
    Int,
    /// Any integer.
    Long,
    Float,
    /// Any number.
    Double,
    /// A reference, whether or not the snapshot has its object.
    Link,

    /// A reference as a number, which for null is 0.
    Address,
    /// Any value, as the result would show it.
    Shown,
    /// Any value, as `toString` gives it.
    Text,
    /// The name of the reading that fits the value.
    Type,
}

impl From<ValueType> for Reading {
    fn from(java: ValueType) -> Self {
        match java {
            ValueType::Object => Self::Object,
            ValueType::Boolean => Self::Boolean,
            ValueType::Char => Self::Char,
            ValueType::Byte | ValueType::Short | ValueType::Int => Self::Int,
            ValueType::Long => Self::Long,
            ValueType::Float => Self::Float,
            ValueType::Double => Self::Double,
        }
    }
}

impl Cell {
    #[inline]
    fn value(self) -> Value {
        match self {
            Self::Value(value) => value,
            Self::Entry(item) => Value::Object(item.node),
        }
    }

    #[inline]
    fn reading(self) -> Reading {
        self.entry().map_or_else(|| self.value().value_type().into(), |_| Reading::Entry)
    }

    #[inline]
    fn address(self) -> Option<Address> {
        self.value().address()
    }

    fn entry(self) -> Option<Item> {
        if let Self::Entry(item) = self { Some(item) } else { None }
    }
}

fn entry_fields() -> Fields {
    [ENTRY_KEY, ENTRY_VALUE, ENTRY_OBJECT].map(|name| Field::new(name, REFERENCE, true)).into_iter().collect()
}

impl Reading {
    /// The reading that a function's last argument names.
    pub(super) fn named(name: Option<&str>) -> Self {
        name.and_then(|name| name.parse().ok()).unwrap_or(Self::Shown)
    }

    pub fn sql_type(self) -> SqlType {
        match self {
            Self::Object | Self::Link | Self::Entry => SqlType::Reference,
            Self::Boolean => SqlType::Boolean,
            Self::Int | Self::Long | Self::Address => SqlType::Integer,
            Self::Float | Self::Double => SqlType::Fraction,
            Self::Char | Self::Shown | Self::Text | Self::Type => SqlType::Text,
        }
    }

    pub(super) fn arrow(self) -> DataType {
        if self == Self::Entry { DataType::Struct(entry_fields()) } else { self.sql_type().arrow() }
    }

    pub(super) fn array(self, call: &Call, mut cells: Vec<Option<Cell>>) -> Result<ArrayRef> {
        if matches!(self, Self::Object | Self::Entry | Self::Shown | Self::Type) {
            drop_absent(call, &mut cells)?;
        }
        let values = cells.iter().map(|cell| cell.map(Cell::value));
        let addresses = cells.iter().map(|cell| (*cell)?.address());
        let integer = |value: Value| value.integer().filter(|_| value.value_type() != ValueType::Char);
        Ok(match self {
            Self::Object | Self::Link => reference_array(call.id, addresses),
            Self::Address => integer_array(addresses.map(|address| Some(address.map_or(0, Address::get) as i64))),
            Self::Int | Self::Long => integer_array(values.map(|value| integer(value?))),
            Self::Float | Self::Double => {
                fraction_array(values.map(|value| value?.fraction().or(integer(value?).map(|whole| whole as f64))))
            }
            Self::Boolean | Self::Char => {
                let own = values.map(|value| value.filter(|value| self == value.value_type().into()));
                value_array(call.id, self.sql_type(), own)
            }

            Self::Entry => entries(call, &cells)?,
            Self::Shown => text_array(values.map(|value| java_text(value?))),
            Self::Text => texts(call, &cells)?,
            Self::Type => text_array(cells.iter().map(|cell| Some(<&str>::from((*cell)?.reading())))),
        })
    }
}

/// Drops null references, and those to objects that the snapshot lacks.
fn drop_absent(call: &Call, cells: &mut [Option<Cell>]) -> Result<()> {
    let lookup = call.heap.lookup()?;
    let present = |address: Option<Address>| address.filter(|&address| lookup.index_of(address).is_some());
    for cell in cells {
        match *cell {
            Some(Cell::Value(Value::Object(address))) if present(address).is_none() => *cell = None,
            Some(Cell::Entry(item)) => {
                *cell = Some(Cell::Entry(Item { key: present(item.key), value: present(item.value), ..item }))
            }
            _ => {}
        }
    }
    Ok(())
}

fn entries(call: &Call, cells: &[Option<Cell>]) -> Result<ArrayRef> {
    let pairs = cells.iter().map(|cell| (*cell)?.entry());
    let keys = reference_array(call.id, pairs.clone().map(|pair| pair?.key));
    let values = reference_array(call.id, pairs.clone().map(|pair| pair?.value));
    let objects = reference_array(call.id, pairs.clone().map(|pair| pair?.node));
    let present = pairs.map(|pair| pair.is_some()).collect();
    Ok(Arc::new(StructArray::try_new(entry_fields(), vec![keys, values, objects], Some(present))?))
}

fn texts(call: &Call, cells: &[Option<Cell>]) -> Result<ArrayRef> {
    let lookup = call.heap.lookup()?;
    let objects = lookup.objects(cells.iter().map(|cell| (*cell)?.address()));
    let rows = cells.iter().zip(&objects).zip(resolver::texts(lookup, &objects));
    Ok(text_array(rows.map(|((cell, object), name)| {
        Some(match *cell {
            Some(Cell::Value(Value::Object(_)) | Cell::Entry(_)) if object.is_some() => name.unwrap_or_default(),
            None | Some(Cell::Value(Value::Object(_))) => Cow::from("null"),
            Some(other) => java_text(other.value())?.into(),
        })
    })))
}
