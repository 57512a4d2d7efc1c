//! A map from 64-bit words, for the lookups that run once for each object.
//!
//! It takes one multiplication and mostly one load. A general map's longer chain of steps doubles
//! the time of a scan, as the branches that depend on its answer are hard to predict.

use std::hash::BuildHasher;

/// At most one slot in so many is used, which keeps collisions rare.
const SPARSENESS: usize = 4;
const MIN_SLOTS: usize = 256;

#[derive(Clone, Debug)]
pub(crate) struct WordMap<V> {
    slots: Vec<Option<(u64, V)>>,
    len: usize,
    /// Random, so that a snapshot cannot be forged to collide.
    multiplier: u64,
    shift: u32,
}

impl<V: Copy> Default for WordMap<V> {
    fn default() -> Self {
        Self::with_slots(MIN_SLOTS)
    }
}

impl<V: Copy> WordMap<V> {
    fn with_slots(count: usize) -> Self {
        let multiplier = foldhash::quality::RandomState::default().hash_one(count) | 1;
        Self { slots: vec![None; count], len: 0, multiplier, shift: u64::BITS - count.ilog2() }
    }

    /// The slot that has the key, or else the free one where it belongs.
    #[inline(always)]
    fn slot(&self, key: u64) -> usize {
        // Under a bare multiplication, evenly spaced keys sometimes cluster.
        let mut slot = ((key ^ key.rotate_left(29)).wrapping_mul(self.multiplier) >> self.shift) as usize;
        while self.slots[slot].as_ref().is_some_and(|(other, _)| *other != key) {
            slot = (slot + 1) & (self.slots.len() - 1);
        }
        slot
    }

    #[inline(always)]
    pub fn get(&self, key: u64) -> Option<&V> {
        self.slots[self.slot(key)].as_ref().map(|(_, value)| value)
    }

    pub fn insert(&mut self, key: u64, value: V) {
        if self.len * SPARSENESS >= self.slots.len() {
            let smaller = std::mem::replace(self, Self::with_slots(2 * self.slots.len()));
            smaller.slots.into_iter().flatten().for_each(|(key, value)| self.insert(key, value));
        }
        let slot = self.slot(key);
        self.len += usize::from(self.slots[slot].replace((key, value)).is_none());
    }
}

impl<V: Copy> FromIterator<(u64, V)> for WordMap<V> {
    fn from_iter<I: IntoIterator<Item = (u64, V)>>(entries: I) -> Self {
        let mut map = Self::default();
        entries.into_iter().for_each(|(key, value)| map.insert(key, value));
        map
    }
}
