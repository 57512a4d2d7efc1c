//! A reference as an Arrow value: the snapshot's number, then the address, both big-endian.
//!
//! It has a type of its own because metadata on an integer does not survive `CASE`, `min` or
//! `unnest`, and would let `sum` use the address silently.

use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray, FixedSizeBinaryArray, NullBufferBuilder};
use datafusion::arrow::datatypes::DataType;
use datafusion::common::ScalarValue;

use super::SnapshotId;
use crate::heap::Address;

const WIDTH: usize = 10;
pub(crate) const REFERENCE: DataType = DataType::FixedSizeBinary(WIDTH as i32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Reference {
    pub snapshot: SnapshotId,
    pub address: Address,
}

impl Reference {
    #[inline]
    fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (snapshot, address) = bytes.split_first_chunk()?;
        let address = Address::new(u64::from_be_bytes(address.try_into().ok()?))?;
        Some(Self { snapshot: SnapshotId(u16::from_be_bytes(*snapshot)), address })
    }

    pub fn from_scalar(scalar: &ScalarValue) -> Option<Self> {
        match scalar {
            ScalarValue::FixedSizeBinary(_, Some(bytes)) => Self::from_bytes(bytes),
            _ => None,
        }
    }
}

/// The values of an array of references; all `None` for an array of another type.
#[inline]
pub(crate) fn references(array: &dyn Array) -> impl Iterator<Item = Option<Reference>> {
    let typed = array.as_fixed_size_binary_opt();
    (0..array.len()).map(move |row| {
        typed.filter(|array| array.is_valid(row)).and_then(|array| Reference::from_bytes(array.value(row)))
    })
}

pub(crate) fn reference_array(snapshot: SnapshotId, addresses: impl IntoIterator<Item = Option<Address>>) -> ArrayRef {
    let addresses = addresses.into_iter();
    let mut values: Vec<u8> = Vec::with_capacity(addresses.size_hint().0 * WIDTH);
    let mut nulls = NullBufferBuilder::new(addresses.size_hint().0);
    let mut value = [0; WIDTH];
    value[..2].copy_from_slice(&snapshot.0.to_be_bytes());
    for address in addresses {
        value[2..].copy_from_slice(&address.map_or(0, Address::get).to_be_bytes());
        values.extend_from_slice(&value);
        nulls.append(address.is_some());
    }
    Arc::new(FixedSizeBinaryArray::new(WIDTH as i32, values.into(), nulls.finish()))
}
