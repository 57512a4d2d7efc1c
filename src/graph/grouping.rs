//! A counting sort of pairs into compressed sparse rows, shared among threads.
//!
//! Each thread owns stripes of keys, and passes over all the pairs to pick its own. That costs less than atomic
//! counters, over which threads would fight where millions of pairs have one key. Each row keeps the pairs' order.

use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use super::scratch::BLOCK;
use crate::error::Result;
use crate::index::{FlatMut, Store, prefetch};

/// Beyond this, the passes would cost more than the threads save. It is a power of two.
const MAX_SHARES: usize = 8;
const STRIPE_BITS: u32 = 10;
const BATCH: usize = 1024;
/// Memory is prefetched for the pair that is this far ahead.
const LOOKAHEAD: usize = 24;
/// Each thread lists the pairs of so many blocks before all are sorted in.
const BLOCKS_AT_ONCE: usize = 4;

/// A key and a value.
pub(super) type Pair = [u32; 2];

/// Returns the values in the order of their keys, and fills `ends` with the end of each key's row.
pub(super) fn group_pairs(store: &Store, pairs: &[Pair], ends: &mut FlatMut<u32>, phase: &str) -> Result<FlatMut<u32>> {
    let phase = store.monitor().phase(phase, 2 * pairs.len() as u64);
    ends.par_chunks_mut(BLOCK).for_each(|ends| ends.fill(0));
    group(store, ends.shared(), |take| {
        pairs.chunks(16 * BLOCK).try_for_each(|pairs| {
            take(&[pairs]);
            phase.advance(pairs.len() as u64)
        })
    })
}

/// Like `group_pairs`, for pairs that are too many to keep. `list` gives those of a range of sources, and is asked twice.
///
/// Returns the start of each key's row and then the end of the last, and the values.
pub(super) fn group_listed(
    store: &Store,
    (sources, keys): (Range<u32>, usize),
    phase: &str,
    list: impl Fn(Range<u32>, &mut Vec<Pair>) + Sync,
) -> Result<(FlatMut<u32>, FlatMut<u32>)> {
    let phase = store.monitor().phase(phase, 2 * sources.len() as u64);
    let blocks = sources.clone().step_by(BLOCK / 4).map(|first| first..sources.end.min(first + BLOCK as u32 / 4));
    let blocks = Vec::from_iter(blocks);
    let mut lists = vec![Vec::new(); BLOCKS_AT_ONCE * rayon::current_num_threads()];
    let mut starts = store.zeroed::<u32>(keys + 1)?;
    let values = group(store, &starts.shared()[1..], |take| {
        blocks.chunks(lists.len()).try_for_each(|blocks| {
            lists.par_iter_mut().zip(blocks).for_each(|(pairs, block)| {
                pairs.clear();
                list(block.clone(), pairs);
            });
            take(&Vec::from_iter(lists[..blocks.len()].iter().map(Vec::as_slice)));
            phase.advance(blocks.iter().map(|block| block.len() as u64).sum())
        })
    })?;
    Ok((starts, values))
}

/// `ends` starts as zeros. `for_each_list` must hand over the same pairs both times.
fn group(
    store: &Store,
    ends: &[AtomicU32],
    mut for_each_list: impl FnMut(&dyn Fn(&[&[Pair]])) -> Result<()>,
) -> Result<FlatMut<u32>> {
    let key_at = |batch: &[Pair], at: usize| batch.get(at).map_or(0, |&[key, _]| key);
    let next_place = |key: u32| {
        let place = ends[key as usize].load(Relaxed);
        ends[key as usize].store(place + 1, Relaxed);
        place as usize
    };
    for_each_list(&|lists| {
        share_out(lists, |batch| {
            for (at, &[key, _]) in batch.iter().enumerate() {
                prefetch(ends, key_at(batch, at + LOOKAHEAD));
                next_place(key);
            }
        });
    })?;
    let total = ends.iter().fold(0, |start, end| {
        let length = end.load(Relaxed);
        end.store(start, Relaxed);
        start + length
    });
    let mut values = store.zeroed::<u32>(total as usize)?;
    let shared = values.shared();
    for_each_list(&|lists| {
        share_out(lists, |batch| {
            for (at, &[key, value]) in batch.iter().enumerate() {
                prefetch(ends, key_at(batch, at + 2 * LOOKAHEAD));
                prefetch(shared, ends[key_at(batch, at + LOOKAHEAD) as usize].load(Relaxed));
                shared[next_place(key)].store(value, Relaxed);
            }
        });
    })?;
    Ok(values)
}

/// All pairs with one key go to one thread, in order.
#[inline(always)]
fn share_out(lists: &[&[Pair]], take: impl Fn(&[Pair]) + Sync) {
    let shares = 1 << rayon::current_num_threads().min(MAX_SHARES).ilog2();
    (0..shares).into_par_iter().for_each(|share: u32| {
        let mut batch = [[0; 2]; BATCH];
        for pairs in lists.iter().flat_map(|pairs| pairs.chunks(BATCH)) {
            let mut count = 0;
            for &pair in pairs {
                batch[count % BATCH] = pair;
                count += usize::from((pair[0] >> STRIPE_BITS) & (shares - 1) == share);
            }
            take(&batch[..count]);
        }
    });
}
