//! Working memory for traversals. It comes from the store, so it obeys the memory limit.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use bytemuck::Pod;
use rayon::prelude::*;

use crate::error::Result;
use crate::index::{Bytes, FlatMut, Pages, Store, prefetch};

/// Threads take objects in blocks of this many.
pub(super) const BLOCK: usize = 1 << 16;

/// A set of object numbers.
pub(super) struct Marks(FlatMut<u64>);

impl Marks {
    pub fn new(store: &Store, objects: usize) -> Result<Self> {
        store.zeroed(objects.div_ceil(64)).map(Self)
    }

    pub fn of(store: &Store, objects: usize, is_member: impl Fn(u32) -> bool + Sync) -> Result<Self> {
        let mut marks = Self::new(store, objects)?;
        marks.0.par_iter_mut().enumerate().with_min_len(BLOCK / 64).for_each(|(nth, word)| {
            let members = (nth * 64..objects.min(nth * 64 + 64)).rev().map(|object| is_member(object as u32));
            *word = members.fold(0, |word, is_member| word << 1 | u64::from(is_member));
        });
        Ok(marks)
    }

    /// A member may come many times.
    pub fn of_members(store: &Store, objects: usize, members: impl ParallelIterator<Item = u32>) -> Result<Self> {
        let mut marks = Self::new(store, objects)?;
        let words = marks.0.shared();
        members.for_each(|member| {
            let (word, bit) = (&words[member as usize / 64], 1 << (member % 64));
            if word.load(Relaxed) & bit == 0 {
                word.fetch_or(bit, Relaxed);
            }
        });
        Ok(marks)
    }

    pub fn ranked(self, store: &Store) -> Result<Ranked> {
        let mut before = store.zeroed::<u32>(self.0.len() + 1)?;
        self.0.iter().enumerate().for_each(|(nth, word)| before[nth + 1] = before[nth] + word.count_ones());
        Ok(Ranked { marks: self, before })
    }

    pub fn count(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    /// The members among objects that start at a multiple of 64, and end at one or with the last.
    pub fn within(&self, objects: Range<u32>) -> impl Iterator<Item = u32> {
        objects.step_by(64).flat_map(|first| {
            let nonzero = |word: u64| (word != 0).then_some(word);
            let words =
                std::iter::successors(nonzero(self.0[first as usize / 64]), move |word| nonzero(word & (word - 1)));
            words.map(move |word| first + word.trailing_zeros())
        })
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

/// A set that tells each member's position in it.
pub(super) struct Ranked {
    marks: Marks,
    /// For each word of the marks, and for the end: how many members come before.
    before: FlatMut<u32>,
}

impl Ranked {
    #[inline(always)]
    pub fn contains(&self, object: u32) -> bool {
        self.marks.contains(object)
    }

    #[inline(always)]
    pub fn rank(&self, member: u32) -> u32 {
        let word = member as usize / 64;
        self.before[word] + (self.marks.0[word] & ((1 << (member % 64)) - 1)).count_ones()
    }

    pub fn members(&self, store: &Store) -> Result<FlatMut<u32>> {
        let words = self.marks.0.len();
        let mut members = store.zeroed::<u32>(self.before[words] as usize)?;
        let shared = members.shared();
        (0..words).into_par_iter().step_by(BLOCK / 64).for_each(|first| {
            let block = self.marks.within(first as u32 * 64..words.min(first + BLOCK / 64) as u32 * 64);
            block.zip(&shared[self.before[first] as usize..]).for_each(|(member, slot)| slot.store(member, Relaxed));
        });
        Ok(members)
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

    /// For a condition that is too irregular to branch on. There must be room either way.
    #[inline(always)]
    pub fn push_if(&mut self, is_wanted: bool, item: T) {
        self.items[self.len] = item;
        self.len += usize::from(is_wanted);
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

    pub fn extend(&mut self, items: &[T]) {
        self.items[self.len..][..items.len()].copy_from_slice(items);
        self.len += items.len();
    }

    /// All its room, to be recycled.
    pub fn into_array(self) -> FlatMut<T> {
        self.items
    }

    pub fn freeze(mut self) -> Bytes {
        self.items.truncate(self.len);
        self.items.freeze()
    }
}
