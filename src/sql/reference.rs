//! A reference as an Arrow value: the snapshot's number, then the address, both big-endian.
//!
//! Each of the two kinds has a type of its own, because metadata on a column does not survive `CASE`, `min` or
//! `unnest`, and an integer would let `sum` use the address silently.

use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray, FixedSizeBinaryArray};
use datafusion::arrow::datatypes::DataType;
use datafusion::common::{Result, ScalarValue};

use super::types::split_nulls;
use super::{SnapshotId, nested};
use crate::heap::Address;

pub(crate) const WIDTH: usize = 10;
/// An address: it is compared by identity, and printed in hex.
pub(crate) const REFERENCE: DataType = DataType::FixedSizeBinary(WIDTH as i32);
/// A Java value: it is compared and printed by its text or box. Its last byte only sets the type apart.
pub(crate) const VALUE: DataType = DataType::FixedSizeBinary(WIDTH as i32 + 1);

/// Whether the type is a reference of either kind.
pub(crate) fn is_reference(of: &DataType) -> bool {
    *of == REFERENCE || is_value(of)
}

pub(crate) fn is_value(of: &DataType) -> bool {
    *of == VALUE
}

/// Whether the type is a value, or a list or struct with one in it.
pub(crate) fn has_values(of: &DataType) -> bool {
    nested::leaf_types(of).into_iter().any(is_value)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Reference {
    pub snapshot: SnapshotId,
    pub address: Address,
}

impl Reference {
    #[inline]
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (snapshot, address) = bytes.split_first_chunk()?;
        let address = Address::new(u64::from_be_bytes(*address.first_chunk()?))?;
        Some(Self { snapshot: SnapshotId(u16::from_be_bytes(*snapshot)), address })
    }

    #[inline]
    pub fn to_bytes(self) -> [u8; WIDTH] {
        let mut bytes = [0; WIDTH];
        bytes[..2].copy_from_slice(&self.snapshot.0.to_be_bytes());
        bytes[2..].copy_from_slice(&self.address.get().to_be_bytes());
        bytes
    }

    pub fn from_scalar(scalar: &ScalarValue) -> Option<Self> {
        match scalar {
            ScalarValue::FixedSizeBinary(_, Some(bytes)) => Self::from_bytes(bytes),
            _ => None,
        }
    }
}

/// The items of an array of references of either kind; all `None` for an array of another type.
#[inline]
pub(crate) fn references(array: &dyn Array) -> impl Iterator<Item = Option<Reference>> {
    let typed = array.as_fixed_size_binary_opt();
    let (bytes, width) = typed.map_or((&[][..], 0), |array| (array.value_data(), array.value_length() as usize));
    let nulls = array.nulls();
    (0..array.len()).map(move |row| {
        let bytes = bytes.get(row * width..(row + 1) * width).filter(|_| nulls.is_none_or(|nulls| nulls.is_valid(row)));
        bytes.and_then(Reference::from_bytes)
    })
}

pub(crate) fn reference_array(snapshot: SnapshotId, addresses: impl IntoIterator<Item = Option<Address>>) -> ArrayRef {
    array_of::<WIDTH>(addresses.into_iter().map(|address| Some(Reference { snapshot, address: address? })))
}

/// An array of `kind`, which is `REFERENCE` or `VALUE`.
pub(crate) fn array_of_kind(kind: &DataType, references: impl Iterator<Item = Option<Reference>>) -> ArrayRef {
    if is_value(kind) { array_of::<{ WIDTH + 1 }>(references) } else { array_of::<WIDTH>(references) }
}

fn array_of<const N: usize>(references: impl Iterator<Item = Option<Reference>>) -> ArrayRef {
    let item = |reference: Reference| {
        let mut item = [0; N];
        item[..WIDTH].copy_from_slice(&reference.to_bytes());
        item
    };
    let (items, nulls) = split_nulls(references.map(|reference| reference.map(item)), [0; N]);
    Arc::new(FixedSizeBinaryArray::new(N as i32, items.into_flattened().into(), nulls))
}

/// Tables and functions make addresses. This turns them into values where the column's type says so.
pub(crate) fn as_declared(array: ArrayRef, declared: &DataType) -> Result<ArrayRef> {
    if array.data_type() == declared || !has_values(declared) {
        return Ok(array);
    }
    with_kind(&array, &VALUE)
}

/// The array with all its references of one kind.
pub(crate) fn with_kind(array: &ArrayRef, kind: &DataType) -> Result<ArrayRef> {
    let is_other_kind = |of: &DataType| is_reference(of) && of != kind;
    nested::map_leaves(array, &is_other_kind, &mut |leaf| Ok(array_of_kind(kind, references(leaf))))
}
