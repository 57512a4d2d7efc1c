//! Lists as results.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, LargeListArray};
use datafusion::arrow::buffer::OffsetBuffer;
use datafusion::arrow::datatypes::{DataType, Field};
use datafusion::common::Result;

use crate::graph::Graph;
use crate::heap::{Address, ObjectIndex};
use crate::sql::SnapshotId;
use crate::sql::functions::Returns;
use crate::sql::reference::{REFERENCE, reference_array};

/// So many objects are read between checks for cancellation.
const CHECK_EVERY: usize = 1 << 16;

pub(super) const RETURNS_REFERENCES: Returns = Returns::Computed(|_, _| Ok(list_of(REFERENCE)));

pub(super) fn list_of(item: DataType) -> DataType {
    DataType::new_large_list(item, true)
}

/// Cuts `items` into lists of these lengths. `None` is NULL.
pub(super) fn list_array(items: ArrayRef, lengths: &[Option<usize>]) -> Result<ArrayRef> {
    let field = Arc::new(Field::new_list_field(items.data_type().clone(), true));
    let offsets = OffsetBuffer::from_lengths(lengths.iter().map(|length| length.unwrap_or(0)));
    let present = lengths.iter().map(Option::is_some).collect();
    Ok(Arc::new(LargeListArray::try_new(field, offsets, items, Some(present))?))
}

pub(super) fn reference_lists(
    id: SnapshotId,
    lists: impl Iterator<Item = Result<Option<Vec<Address>>>>,
) -> Result<ArrayRef> {
    let (mut items, mut lengths) = (Vec::new(), Vec::new());
    for list in lists {
        let list = list?;
        lengths.push(list.as_ref().map(Vec::len));
        items.extend(list.into_iter().flatten());
    }
    list_array(reference_array(id, items.into_iter().map(Some)), &lengths)
}

pub(super) fn addresses(graph: &Graph, objects: impl IntoIterator<Item = ObjectIndex>) -> Result<Vec<Address>> {
    let mut addresses = Vec::new();
    for (nth, object) in objects.into_iter().enumerate() {
        if nth.is_multiple_of(CHECK_EVERY) {
            graph.monitor().check()?;
        }
        addresses.extend(graph.address_of(object));
    }
    Ok(addresses)
}
