//! Prepares values for leaving the program: references become addresses, and text stays text.

use std::borrow::Cow;
use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray, RecordBatch, UInt64Array, make_array, new_empty_array};
use datafusion::arrow::compute::cast;
use datafusion::arrow::datatypes::{DataType, Field, FieldRef};
use datafusion::common::Result;

use super::reference::{REFERENCE, Reference, references};
use super::types::{SqlType, text_array};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Presentation {
    /// A reference is a UInt64.
    Columnar,
    /// A reference is hex text.
    Textual,
    /// Like `Textual`, and no text starts a formula.
    Spreadsheet,
}

impl Presentation {
    pub fn batch(self, batch: &RecordBatch) -> Result<RecordBatch> {
        let columns = batch.schema_ref().fields().iter().zip(batch.columns());
        let columns = columns.map(|(field, array)| Ok((self.text(field.name()), self.array(array)?, true)));
        Ok(RecordBatch::try_from_iter_with_nullable(columns.collect::<Result<Vec<_>>>()?)?)
    }

    pub fn data_type(self, of: &DataType) -> Result<DataType> {
        Ok(self.array(&new_empty_array(of))?.data_type().clone())
    }

    pub fn array(self, array: &ArrayRef) -> Result<ArrayRef> {
        match SqlType::of_arrow(array.data_type()) {
            Some(SqlType::Text) if self == Self::Spreadsheet => Ok(text_array(
                cast(array, &DataType::Utf8View)?.as_string_view().iter().map(|text| Some(self.text(text?))),
            )),
            _ => self.without_references(array),
        }
    }

    pub fn text(self, text: &str) -> Cow<'_, str> {
        let starts_formula = text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']);
        if self == Self::Spreadsheet && starts_formula { format!("'{text}").into() } else { text.into() }
    }

    fn without_references(self, array: &ArrayRef) -> Result<ArrayRef> {
        if *array.data_type() == REFERENCE {
            let addresses = references(array).map(|reference| reference.map(|Reference { address, .. }| address));
            return Ok(match self {
                Self::Columnar => Arc::new(addresses.map(|address| Some(address?.get())).collect::<UInt64Array>()),
                _ => text_array(addresses.map(|address| Some(address?.to_string()))),
            });
        }
        if !array.data_type().is_nested() {
            return Ok(array.clone());
        }
        let data = array.to_data();
        let children = data.child_data().iter().map(|child| self.without_references(&make_array(child.clone())));
        let children = children.collect::<Result<Vec<_>>>()?;
        let retyped = |field: &FieldRef, child: &ArrayRef| {
            Arc::new(Field::clone(field).with_data_type(child.data_type().clone()))
        };
        let data_type = match array.data_type() {
            DataType::List(item) => DataType::List(retyped(item, &children[0])),
            DataType::LargeList(item) => DataType::LargeList(retyped(item, &children[0])),
            DataType::FixedSizeList(item, size) => DataType::FixedSizeList(retyped(item, &children[0]), *size),
            DataType::Map(entries, sorted) => DataType::Map(retyped(entries, &children[0]), *sorted),
            DataType::Struct(fields) => {
                DataType::Struct(fields.iter().zip(&children).map(|(field, child)| retyped(field, child)).collect())
            }
            _ => return Ok(array.clone()),
        };
        Ok(make_array(
            data.into_builder()
                .data_type(data_type)
                .child_data(children.iter().map(|child| child.to_data()).collect())
                .build()?,
        ))
    }
}
