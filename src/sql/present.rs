//! Prepares results for leaving the program: references become addresses or values, and text stays text.

use std::borrow::Cow;
use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray, RecordBatch, UInt64Array, new_empty_array};
use datafusion::arrow::compute::cast;
use datafusion::arrow::datatypes::DataType;
use datafusion::common::Result;

use super::functions::values::is_shown;
use super::nested::map_leaves;
use super::reference::{is_reference, references};
use super::types::{SqlType, split_nulls, text_array};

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
            _ if is_shown(array.data_type()) => merged(array, |part| self.array(part)),
            _ => {
                let as_text = &mut |shown: &ArrayRef| merged(shown, |part| Self::Textual.array(part));
                self.addresses(&map_leaves(array, &is_shown, as_text)?)
            }
        }
    }

    pub fn text(self, text: &str) -> Cow<'_, str> {
        let starts_formula = text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']);
        if self == Self::Spreadsheet && starts_formula { format!("'{text}").into() } else { text.into() }
    }

    /// Turns references into addresses, and leaves all else.
    fn addresses(self, array: &ArrayRef) -> Result<ArrayRef> {
        map_leaves(array, &is_reference, &mut |leaf| {
            let addresses = references(leaf).map(|reference| Some(reference?.address));
            Ok(match self {
                Self::Columnar => {
                    let (numbers, nulls) = split_nulls(addresses.map(|address| Some(address?.get())), 0);
                    Arc::new(UInt64Array::new(numbers.into(), nulls))
                }
                _ => text_array(addresses.map(|address| Some(address?.to_string()))),
            })
        })
    }
}

/// Shown values as one column of text. Each row has its value in one of the parts.
pub(crate) fn merged(shown: &ArrayRef, present: impl Fn(&ArrayRef) -> Result<ArrayRef>) -> Result<ArrayRef> {
    let used = shown.as_struct().columns().iter().filter(|part| part.null_count() < part.len());
    let parts = used.map(|part| Ok(cast(&present(part)?, &DataType::Utf8View)?)).collect::<Result<Vec<_>>>()?;
    let cell = |row| parts.iter().find(|part| part.is_valid(row)).map(|part| part.as_string_view().value(row));
    Ok(match &parts[..] {
        [only] if only.null_count() == shown.null_count() => only.clone(),
        _ => text_array((0..shown.len()).map(|row| cell(row).filter(|_| shown.is_valid(row)))),
    })
}
