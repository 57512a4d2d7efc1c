//! The columns by which a table's rows can be found without a scan, and the objects that a query wants of one.

use std::collections::{BTreeMap, BTreeSet};

use datafusion::arrow::array::{Array, AsArray};
use datafusion::arrow::datatypes::Int64Type;

use crate::heap::Address;
use crate::sql::SnapshotId;
use crate::sql::reference::references;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Key {
    /// The object that the row comes from.
    Address,
    /// An object that the row's object refers to.
    Target,
    /// The row's place among its object's elements. The table must keep to `Scan::elements`.
    Position,
}

/// Only rows that have one of these objects in some column are of use to the query. A scan may still give others.
#[derive(Debug, Default)]
pub(crate) struct Wanted {
    /// A number names an address in every snapshot, and is under `None`.
    addresses: BTreeMap<Option<SnapshotId>, BTreeSet<Address>>,
}

impl Wanted {
    /// Takes references, or the numbers that `address_of` gives.
    pub fn add(&mut self, keys: &dyn Array) {
        let numbers = keys.as_primitive_opt::<Int64Type>().into_iter().flatten().flatten();
        let numbered = numbers.filter_map(|number| Some((None, Address::new(number as u64)?)));
        let referred = references(keys).flatten().map(|reference| (Some(reference.snapshot), reference.address));
        for (snapshot, address) in numbered.chain(referred) {
            self.addresses.entry(snapshot).or_default().insert(address);
        }
    }

    pub fn count(&self) -> usize {
        self.addresses.values().map(BTreeSet::len).sum()
    }

    pub(super) fn within(&self, id: SnapshotId) -> BTreeSet<Address> {
        [None, Some(id)].iter().filter_map(|snapshot| self.addresses.get(snapshot)).flatten().copied().collect()
    }
}
