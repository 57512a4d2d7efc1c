//! The kinds of object that have a table of their content, and the error for an object of another kind.

use datafusion::common::{Result, exec_err};

use crate::heap::{Address, Lookup};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Container {
    Array,
    Map,
    /// A list, set or queue.
    Sequence,
}

impl Container {
    pub fn expect_at(self, lookup: Lookup, address: Address) -> Result<()> {
        let Some(object) = lookup.object(address) else { return exec_err!("there is no object at {address}") };
        let collection =
            lookup.collection(&object).map(|found| if found.is_map() { Self::Map } else { Self::Sequence });
        let hint = match object.length().map(|_| Self::Array).or(collection) {
            Some(found) if found == self => return Ok(()),
            Some(Self::Array) => "the table array_elements has its elements",
            Some(Self::Map) => "the table map_entries has its entries",
            Some(Self::Sequence) => "the table collection_elements has its elements",
            None => "read_object(r) shows its fields, and a description of its class can make it a known collection",
        };
        let wanted = match self {
            Self::Array => "array",
            Self::Map => "known map",
            Self::Sequence => "known list, set or queue",
        };
        exec_err!("the {} at {address} is no {wanted}\nhint: {hint}", lookup.class(object.class).name)
    }
}
