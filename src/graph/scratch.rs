//! Working memory for traversals. It comes from the store, so it obeys the memory limit.

use bytemuck::Pod;

use crate::error::Result;
use crate::index::{FlatMut, Pages, Store, prefetch};

/// A set of object numbers.
pub(super) struct Marks(FlatMut<u64>);

impl Marks {
    pub fn new(store: &Store, objects: usize) -> Result<Self> {
        store.zeroed(objects.div_ceil(64)).map(Self)
    }

    #[inline(always)]
    pub fn contains(&self, object: u32) -> bool {
        self.0[object as usize / 64] & (1 << (object % 64)) != 0
    }

    #[inline(always)]
    pub fn prefetch(&self, object: u32) {
        prefetch(&self.0, object / 64);
    }

    /// Returns whether the object was new to the set.
    #[inline(always)]
    pub fn insert(&mut self, object: u32) -> bool {
        let (word, bit) = (&mut self.0[object as usize / 64], 1 << (object % 64));
        let is_new = *word & bit == 0;
        *word |= bit;
        is_new
    }

    /// Returns whether the object was in the set.
    #[inline(always)]
    pub fn remove(&mut self, object: u32) -> bool {
        let (word, bit) = (&mut self.0[object as usize / 64], 1 << (object % 64));
        let was_there = *word & bit != 0;
        *word &= !bit;
        was_there
    }
}

/// A list with room for its worst case. Only the part that gets used takes memory.
pub(super) struct Stack<T> {
    items: FlatMut<T>,
    len: usize,
}

impl<T: Pod> Stack<T> {
    pub fn new(store: &Store, capacity: usize) -> Result<Self> {
        Ok(Self { items: store.zeroed(capacity)?, len: 0 })
    }

    #[inline(always)]
    pub fn push(&mut self, item: T) {
        self.items[self.len] = item;
        self.len += 1;
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Option<T> {
        self.len = self.len.checked_sub(1)?;
        Some(self.items[self.len])
    }

    #[inline(always)]
    pub fn items(&self) -> &[T] {
        &self.items[..self.len]
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn retain(&mut self, mut is_kept: impl FnMut(T) -> bool) {
        for at in 0..std::mem::take(&mut self.len) {
            let item = self.items[at];
            if is_kept(item) {
                self.push(item);
            }
        }
    }

    pub fn items_mut(&mut self) -> &mut [T] {
        &mut self.items[..self.len]
    }

    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    pub fn pages(&self, len: usize) -> Pages {
        self.items.pages(len)
    }
}
