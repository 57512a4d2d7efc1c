//! Builds the address index: the keys that number the objects, and each number's locator.
//!
//! A locator's place is known only once all addresses are. But a JVM mostly writes its objects in the order of their
//! addresses, so the pass that marks the addresses also guesses the places. A second pass reads only the chunks whose
//! guess was wrong.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};

use bytemuck::Pod;
use rayon::prelude::*;

use super::{Grid, Numbering, ObjectIndex};
use crate::error::Result;
use crate::heap::{Address, ChunkId, Extent, Heap, Locator};
use crate::index::{Bytes, FlatMut};

type Place = (Address, Locator);

/// The integer that holds a locator.
pub(super) trait Width: Pod {
    type Shared: Sync;

    fn shared(locators: &mut FlatMut<Self>) -> &[Self::Shared];
    fn store(slot: &Self::Shared, locator: Locator);
}

macro_rules! widths {
    ($($plain:ty => $atomic:ty),*) => {$(
        impl Width for $plain {
            type Shared = $atomic;

            fn shared(locators: &mut FlatMut<Self>) -> &[$atomic] {
                locators.shared()
            }

            #[inline(always)]
            fn store(slot: &$atomic, locator: Locator) {
                slot.store(locator.0 as _, Relaxed);
            }
        }
    )*};
}

widths!(u32 => AtomicU32, u64 => AtomicU64);

/// The guess for a chunk is right if its first and its last object have these numbers.
type Guess = [(Address, ObjectIndex); 2];

/// Returns the keys and the locators. Without a grid, the keys are the sorted addresses.
pub(super) fn index<T: Width>(
    heap: &Heap,
    grid: Option<&Grid>,
    numbering: impl Fn(Bytes) -> Numbering,
) -> Result<[Bytes; 2]> {
    let mut locators = heap.store().zeroed::<T>(heap.object_count() as usize)?;
    let (slots, chunks) = (T::shared(&mut locators), Vec::from_iter((0..=heap.class_chunk.0).map(ChunkId)));
    let (keys, guesses) = match grid {
        Some(grid) => mark_and_guess::<T>(heap, &chunks, grid, slots)?,
        None => (sort_addresses(heap, &chunks)?, vec![None; chunks.len()]),
    };
    let numbering = numbering(keys.clone());
    let is_right = |guess: Guess| guess.iter().all(|&(address, number)| numbering.index_of(address) == Some(number));
    let wrong = chunks.iter().zip(guesses).filter(|(_, guess)| !guess.is_some_and(is_right)).map(|(&chunk, _)| chunk);
    heap.par_locate("Indexing objects", &Vec::from_iter(wrong), |_, places| {
        let numbers = numbering.indexes_of_chunk(places, |&(address, _)| address);
        for (number, &(_, locator)) in numbers.into_iter().zip(places) {
            number.and_then(|number| slots.get(number.index())).into_iter().for_each(|slot| T::store(slot, locator));
        }
    })?;
    locators.truncate(numbering.len());
    Ok([keys, locators.freeze()])
}

fn mark_and_guess<T: Width>(
    heap: &Heap,
    chunks: &[ChunkId],
    grid: &Grid,
    slots: &[T::Shared],
) -> Result<(Bytes, Vec<Option<Guess>>)> {
    let mut classes = Vec::from_iter(heap.classes().filter_map(|(id, _)| Some(heap.class_object(id)?.address)));
    classes.sort_unstable();
    let (mut words, berths) = (heap.store().zeroed::<u64>(grid.word_count())?, berths(heap));
    let shared = words.shared();
    let guesses = heap.par_locate("Indexing addresses", chunks, |chunk, places| {
        mark(grid, shared, places);
        guess::<T>(places, berths.get(chunk.0 as usize)?.as_ref()?, &classes, slots)
    })?;
    let mut before = 0;
    for word in words.iter_mut() {
        let marked = u64::from(word.count_ones());
        *word |= before << 32;
        before += marked;
    }
    Ok((words.freeze(), guesses))
}

/// Where a chunk's objects are expected. Berths do not overlap, so no guess stores into another's slots.
#[derive(Clone)]
struct Berth {
    extent: Extent,
    /// How many objects are in the chunks that start lower.
    before: usize,
    /// Where the next higher chunk starts.
    next: Option<Address>,
}

fn berths(heap: &Heap) -> Vec<Option<Berth>> {
    let chunks = heap.model.chunks.iter().enumerate();
    let mut extents = Vec::from_iter(chunks.filter_map(|(nth, chunk)| Some((chunk.extent?, nth))));
    extents.sort_by_key(|(extent, _)| extent.first);
    let (mut berths, mut before) = (vec![None; heap.model.chunks.len()], 0);
    for (at, &(extent, nth)) in extents.iter().enumerate() {
        berths[nth] = Some(Berth { extent, before, next: extents.get(at + 1).map(|(next, _)| next.first) });
        before += extent.count as usize;
    }
    berths
}

/// Neighbours mostly share a word, and an atomic write costs more than the rest. Where a word ends is too irregular
/// to branch on.
fn mark(grid: &Grid, words: &[AtomicU64], places: &[Place]) {
    const BATCH: usize = 512;
    for places in places.chunks(BATCH - 1) {
        let (mut batch, mut last, mut current, mut marks) = ([(0, 0); BATCH], 0, 0, 0);
        for (word, bit) in places.iter().filter_map(|&(address, _)| grid.position(address)) {
            last += usize::from(word != current);
            (current, marks) = (word, std::hint::select_unpredictable(word == current, marks, 0) | bit);
            batch[last % BATCH] = (word as u32, marks);
        }
        for &(word, marks) in batch[..=last].iter().filter(|&&(_, marks)| marks != 0) {
            words[word as usize].fetch_or(marks.into(), Relaxed);
        }
    }
}

/// Stores the locators as if only class objects lay between these objects, if they fit their berth.
fn guess<T: Width>(places: &[Place], berth: &Berth, classes: &[Address], slots: &[T::Shared]) -> Option<Guess> {
    let (&(first, _), &(last, _)) = places.first().zip(places.last())?;
    let Berth { extent, before, next } = *berth;
    let fits = (first, places.len()) == (extent.first, extent.count as usize) && next.is_none_or(|next| last < next);
    (fits && places.is_sorted_by(|one, next| one.0 < next.0)).then_some(())?;
    let below = classes.partition_point(|&class| class < first);
    let (mut rest, mut number) = (places, before + below);
    for &class in classes[below..].iter().take_while(|&&class| class <= last) {
        let (run, later) = rest.split_at(rest.binary_search_by_key(&class, |&(address, _)| address).err()?);
        slots.get(number..)?.iter().zip(run).for_each(|(slot, &(_, locator))| T::store(slot, locator));
        (rest, number) = (later, number + run.len() + 1);
    }
    slots.get(number..)?.iter().zip(rest).for_each(|(slot, &(_, locator))| T::store(slot, locator));
    Some([(first, ObjectIndex((before + below) as u32)), (last, ObjectIndex((number + rest.len() - 1) as u32))])
}

fn sort_addresses(heap: &Heap, chunks: &[ChunkId]) -> Result<Bytes> {
    let by_chunk = heap.par_locate("Indexing addresses", chunks, |_, places| {
        places.iter().map(|(address, _)| address.get()).collect::<Vec<_>>()
    })?;
    let mut addresses: Vec<u64> = by_chunk.into_iter().flatten().collect();
    addresses.par_sort_unstable();
    addresses.dedup();
    Ok(heap.store().copy_of(&addresses)?.freeze())
}
