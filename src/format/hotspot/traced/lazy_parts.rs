//! One large buffer whose parts are each filled on first use, by whichever thread comes first.

use std::ptr::NonNull;
use std::sync::Once;

use crate::error::Result;
use crate::index::{FlatMut, Store};

pub(super) struct LazyParts {
    /// It is reached through `start` alone.
    _memory: FlatMut<u8>,
    start: NonNull<u8>,
    /// Where each part starts, and the last one ends. They ascend, so the parts are disjoint.
    boundaries: Vec<usize>,
    filled: Vec<Once>,
}

// SAFETY: the pointer is into memory that this owns.
unsafe impl Send for LazyParts {}
// SAFETY: each part is written under its `Once`, and read only after that.
unsafe impl Sync for LazyParts {}

impl LazyParts {
    pub fn new(store: &Store, boundaries: Vec<usize>) -> Result<Self> {
        assert!(boundaries.is_sorted());
        let mut memory: FlatMut<u8> = store.zeroed(boundaries.last().copied().unwrap_or(0))?;
        let (start, filled) = (NonNull::from(&mut memory[..]).cast(), boundaries.iter().map(|_| Once::new()).collect());
        Ok(Self { _memory: memory, start, boundaries, filled })
    }

    /// The part's offset in the buffer, and its bytes. `fill` gets the same two.
    #[inline(always)]
    pub fn get(&self, part: usize, fill: impl FnOnce(usize, &mut [u8])) -> Option<(usize, &[u8])> {
        let (offset, end) = (*self.boundaries.get(part)?, *self.boundaries.get(part + 1)?);
        // SAFETY: the part is within the map, which stays in place. Nothing else refers to it until it is filled.
        let bytes = unsafe {
            let mut bytes = NonNull::slice_from_raw_parts(self.start.add(offset), end - offset);
            self.filled[part].call_once(|| fill(offset, bytes.as_mut()));
            bytes.as_ref()
        };
        Some((offset, bytes))
    }
}
