//! The arguments of one call of a function, for a batch of rows in one snapshot.

use datafusion::arrow::array::{ArrayRef, AsArray, Int64Array, StringViewArray};
use datafusion::arrow::compute::cast;
use datafusion::arrow::datatypes::DataType;
use datafusion::common::{Result, exec_datafusion_err, exec_err};
use datafusion::logical_expr::ColumnarValue;

use crate::heap::{Address, Facet, Heap, Lookup, Object};
use crate::snapshot::Snapshot;
use crate::sql::SnapshotId;
use crate::sql::reference::references;

pub(crate) struct Call<'a> {
    pub id: SnapshotId,
    pub snapshot: &'a Snapshot,
    pub heap: &'a Heap,
    pub arguments: &'a [ColumnarValue],
    pub rows: usize,
    pub is_one_of_many: bool,
    pub returns: &'a DataType,
}

impl<'a> Call<'a> {
    pub fn array(&self, position: usize) -> Result<ArrayRef> {
        let argument =
            self.arguments.get(position).ok_or_else(|| exec_datafusion_err!("argument {} is missing", position + 1))?;
        argument.to_array(self.rows)
    }

    /// A reference into another snapshot than the first argument's counts as NULL.
    pub fn addresses(&self, position: usize) -> Result<Vec<Option<Address>>> {
        let own =
            |reference: crate::sql::reference::Reference| (reference.snapshot == self.id).then_some(reference.address);
        Ok(references(&self.array(position)?).map(|reference| own(reference?)).collect())
    }

    /// `None` for NULL, and for an object that the snapshot lacks.
    pub fn objects(&self, position: usize) -> Result<Vec<Option<Object<'a>>>> {
        Ok(self.heap.lookup()?.objects(self.addresses(position)?.into_iter()))
    }

    /// Access to objects, for a function that reads their fields or elements.
    pub fn values(&self) -> Result<Lookup<'a>> {
        self.heap.require(Facet::FieldValues)?;
        Ok(self.heap.lookup()?)
    }

    pub fn integers(&self, position: usize) -> Result<Int64Array> {
        Ok(cast(&self.array(position)?, &DataType::Int64)?.as_primitive().clone())
    }

    /// An optional argument that counts something. Below 0 it is 0.
    pub fn counts(&self, position: usize, if_left_out: usize) -> Result<Vec<Option<usize>>> {
        if position >= self.arguments.len() {
            return Ok(vec![Some(if_left_out); self.rows]);
        }
        Ok(self.integers(position)?.iter().map(|count| Some(count?.max(0) as usize)).collect())
    }

    pub fn texts(&self, position: usize) -> Result<StringViewArray> {
        Ok(cast(&self.array(position)?, &DataType::Utf8View)?.as_string_view().clone())
    }

    /// An optional argument. It is `None` if it is left out or NULL.
    pub fn optional_texts(&self, position: usize) -> Result<Vec<Option<String>>> {
        if position >= self.arguments.len() {
            return Ok(vec![None; self.rows]);
        }
        Ok(self.texts(position)?.iter().map(|text| text.map(str::to_owned)).collect())
    }

    /// Text that must be the same for all rows; `None` if it is left out or NULL.
    pub fn constant_text(&self, position: usize) -> Result<Option<&'a str>> {
        match self.arguments.get(position) {
            None => Ok(None),
            Some(ColumnarValue::Scalar(constant)) => Ok(constant.try_as_str().flatten()),
            Some(ColumnarValue::Array(_)) => exec_err!("argument {} must be constant text", position + 1),
        }
    }
}
