//! The SQL types that tables and functions use, and arrays of them.

use std::sync::Arc;

use datafusion::arrow::array::{
    ArrayRef, BooleanArray, Float64Array, Int64Array, LargeListArray, NullBufferBuilder, StringViewArray,
    StringViewBuilder, UInt32Array,
};
use datafusion::arrow::buffer::{BooleanBuffer, NullBuffer, OffsetBuffer};
use datafusion::arrow::compute::take;
use datafusion::arrow::datatypes::{DataType, Field};
use datafusion::common::Result;

use super::reference::{REFERENCE, VALUE, is_reference};
use crate::heap::ValueType;

/// The SQL type that a Java type reads as.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    strum::IntoStaticStr,
    strum::EnumString,
    strum::Display,
    serde::Serialize,
    serde::Deserialize,
)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub(crate) enum SqlType {
    #[strum(to_string = "ref", serialize = "reference", serialize = "object")]
    Reference,
    #[strum(to_string = "char")]
    Text,
    #[strum(to_string = "long", serialize = "int", serialize = "short", serialize = "byte")]
    Integer,
    #[strum(to_string = "double", serialize = "float")]
    Fraction,
    Boolean,
}

impl SqlType {
    pub fn arrow(self) -> DataType {
        match self {
            Self::Reference => REFERENCE,
            Self::Text => DataType::Utf8View,
            Self::Integer => DataType::Int64,
            Self::Fraction => DataType::Float64,
            Self::Boolean => DataType::Boolean,
        }
    }

    /// The type of a Java field or element that reads as this.
    pub fn of_java_value(self) -> DataType {
        if self == Self::Reference { VALUE } else { self.arrow() }
    }

    pub fn of_arrow(data_type: &DataType) -> Option<Self> {
        match data_type {
            DataType::Dictionary(_, values) => Self::of_arrow(values),
            DataType::Boolean => Some(Self::Boolean),
            _ if is_reference(data_type) => Some(Self::Reference),
            _ if data_type.is_string() => Some(Self::Text),
            _ if data_type.is_integer() => Some(Self::Integer),
            _ => data_type.is_numeric().then_some(Self::Fraction),
        }
    }
}

impl From<ValueType> for SqlType {
    #[inline]
    fn from(java: ValueType) -> Self {
        match java {
            ValueType::Object => Self::Reference,
            ValueType::Boolean => Self::Boolean,
            ValueType::Char => Self::Text,
            ValueType::Float | ValueType::Double => Self::Fraction,
            ValueType::Byte | ValueType::Short | ValueType::Int | ValueType::Long => Self::Integer,
        }
    }
}

/// A type as `describe` and the manual name it.
pub(crate) fn type_name(data_type: &DataType) -> String {
    match data_type {
        DataType::List(item) | DataType::LargeList(item) => format!("list of {}", type_name(item.data_type())),
        DataType::Struct(fields) => {
            let members: Vec<_> =
                fields.iter().map(|field| format!("{} {}", field.name(), type_name(field.data_type()))).collect();
            format!("({})", members.join(", "))
        }
        DataType::Timestamp(..) => "timestamp".into(),
        DataType::Binary | DataType::LargeBinary | DataType::BinaryView => "binary".into(),
        _ if *data_type == REFERENCE => "reference".into(),
        _ if *data_type == VALUE => "value".into(),
        _ if data_type.is_string() => "text".into(),
        _ => data_type.to_string().to_lowercase(),
    }
}

pub(crate) fn text_array(texts: impl IntoIterator<Item = Option<impl AsRef<str>>>) -> ArrayRef {
    let texts = texts.into_iter();
    let mut builder = StringViewBuilder::with_capacity(texts.size_hint().0);
    texts.for_each(|text| builder.append_option(text));
    Arc::new(builder.finish())
}

/// For rows that share a few texts. Each row has the position of its text.
pub(crate) fn shared_text_array(texts: &[&str], rows: (Vec<u32>, Option<NullBuffer>)) -> Result<ArrayRef> {
    // Taking from an empty array fails, even for rows that are all NULL.
    let texts = StringViewArray::from_iter_values(texts.iter().chain(&[""]));
    Ok(take(&texts, &UInt32Array::new(rows.0.into(), rows.1), None)?)
}

pub(crate) fn integer_array(values: impl IntoIterator<Item = Option<i64>>) -> ArrayRef {
    let (values, nulls) = split_nulls(values, 0);
    Arc::new(Int64Array::new(values.into(), nulls))
}

pub(crate) fn fraction_array(values: impl IntoIterator<Item = Option<f64>>) -> ArrayRef {
    Arc::new(Float64Array::from_iter(values))
}

pub(crate) fn boolean_array(values: impl IntoIterator<Item = Option<bool>>) -> ArrayRef {
    let (values, nulls) = split_nulls(values, false);
    Arc::new(BooleanArray::new(BooleanBuffer::collect_bool(values.len(), |row| values[row]), nulls))
}

/// The values, with `filler` for each NULL, and where those are. A column without any then costs no bitmap.
#[inline]
pub(crate) fn split_nulls<T: Copy>(
    values: impl IntoIterator<Item = Option<T>>,
    filler: T,
) -> (Vec<T>, Option<NullBuffer>) {
    let values = values.into_iter();
    let mut nulls = NullBufferBuilder::new(values.size_hint().0);
    let values = values.inspect(|value| nulls.append(value.is_some())).map(|value| value.unwrap_or(filler)).collect();
    (values, nulls.finish())
}

pub(crate) fn list_of(item: DataType) -> DataType {
    DataType::new_large_list(item, true)
}

/// Cuts `items` into lists of these lengths. `None` is NULL.
pub(crate) fn list_array(items: ArrayRef, lengths: &[Option<usize>]) -> Result<ArrayRef> {
    let field = Arc::new(Field::new_list_field(items.data_type().clone(), true));
    let offsets = OffsetBuffer::from_lengths(lengths.iter().map(|length| length.unwrap_or(0)));
    let present = lengths.iter().map(Option::is_some).collect();
    Ok(Arc::new(LargeListArray::try_new(field, offsets, items, Some(present))?))
}
