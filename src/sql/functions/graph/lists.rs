//! Lists as results.

use datafusion::arrow::array::ArrayRef;
use datafusion::common::Result;

use crate::graph::Graph;
use crate::heap::{Address, ObjectIndex};
use crate::sql::SnapshotId;
use crate::sql::functions::Returns;
use crate::sql::reference::{REFERENCE, reference_array};
use crate::sql::types::{list_array, list_of};

pub(super) const RETURNS_REFERENCES: Returns = Returns::Computed(|_, _| Ok(list_of(REFERENCE)));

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
        graph.heap().monitor().check_at(nth)?;
        addresses.extend(graph.address_of(object));
    }
    Ok(addresses)
}
