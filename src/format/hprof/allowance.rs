//! Bounds the memory that a dump can claim by using one long name, or one large superclass, again and again.

use std::cell::Cell;

use crate::error::{Result, SnapshotError};

/// Real dumps use about as many bytes as their records of classes have.
const BYTES_PER_BYTE: usize = 16;
const BASE_BYTES: usize = 64 << 20;

/// The bytes that are left; `None` once too many were asked for.
pub(super) struct Allowance(Cell<Option<usize>>);

impl Allowance {
    pub fn for_dump(bytes: usize) -> Self {
        Self(Cell::new(Some(BASE_BYTES + bytes * BYTES_PER_BYTE)))
    }

    pub fn spend(&self, bytes: usize) {
        self.0.update(|left| left?.checked_sub(bytes));
    }

    /// Makes a name only while there is room.
    pub fn name(&self, make: impl FnOnce() -> Option<String>) -> Option<String> {
        self.0.get().and_then(|_| make()).inspect(|name| self.spend(name.len()))
    }

    pub fn check(&self) -> Result<()> {
        self.0.get().map(drop).ok_or_else(|| {
            SnapshotError::limit("its names and fields are repeated far more often than in any JVM's dump")
        })
    }
}
