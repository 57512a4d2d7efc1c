//! The result of a function that `Returns::Rows`: a list of structs for each row of its arguments.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, StructArray};
use datafusion::arrow::datatypes::{DataType, Field};
use datafusion::common::{Result, exec_err, internal_err};

use super::Call;
use crate::sql::types::{SqlType, list_array, list_of};

/// The paths of all the nodes of a long list, for one, have steps in the square of its length.
const MAX_BATCH_ROWS: usize = 1 << 24;

/// The names and types of a struct's members.
pub(crate) type Members = &'static [(&'static str, SqlType)];

pub(super) fn data_type(members: Members) -> DataType {
    list_of(DataType::Struct(members.iter().map(|&(name, of)| Field::new(name, of.arrow(), true)).collect()))
}

pub(crate) struct RowLists<T> {
    /// Those of all lists, one list after the other.
    pub rows: Vec<T>,
    lengths: Vec<Option<usize>>,
}

impl<T> Default for RowLists<T> {
    fn default() -> Self {
        Self { rows: Vec::new(), lengths: Vec::new() }
    }
}

impl<T> RowLists<T> {
    /// `None` is NULL.
    pub fn push(&mut self, list: Option<impl IntoIterator<Item = T>>) -> Result<()> {
        let before = self.rows.len();
        if before > MAX_BATCH_ROWS {
            return exec_err!("the lists are too long to make for so many objects: use fewer rows");
        }
        self.lengths.push(list.map(|list| self.rows.extend(list)).map(|()| self.rows.len() - before));
        Ok(())
    }

    /// There is an array for each member, with a value for each of `rows`.
    pub fn finish(&self, call: &Call, members: Vec<ArrayRef>) -> Result<ArrayRef> {
        if let DataType::LargeList(item) = call.returns
            && let DataType::Struct(fields) = item.data_type()
        {
            return list_array(Arc::new(StructArray::try_new(fields.clone(), members, None)?), &self.lengths);
        }
        internal_err!("a {} is no list of rows", call.returns)
    }
}
