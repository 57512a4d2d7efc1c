//! A counting sort of pairs into compressed sparse rows, shared among threads.
//!
//! Each thread owns stripes of keys, and passes over all the pairs to pick its own. That costs less than atomic
//! counters, over which threads would fight where millions of pairs have one key. Each row keeps the pairs' order.

use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use super::scratch::{BLOCK, Stack};
use crate::error::Result;
use crate::index::{FlatMut, Store, prefetch};
use crate::monitor::Phase;

/// Beyond this, the passes would cost more than the threads save. It is a power of two.
const MAX_SHARES: usize = 8;
const STRIPE_BITS: u32 = 10;
const BATCH: usize = 1024;
/// Memory is prefetched for the pair that is this far ahead.
const LOOKAHEAD: usize = 24;
/// Each thread lists the pairs of so many blocks before all are gathered.
const BLOCKS_AT_ONCE: usize = 4;

/// A key and a value.
pub(super) type Pair = [u32; 2];

/// Groups the pairs that `list` gives for each range of sources. There may be no more than `most`.
///
/// Returns the start of each key's row and then the end of the last, and the values.
pub(super) fn group_listed(
    store: &Store,
    (sources, keys, most): (usize, usize, usize),
    phase: &str,
    list: impl Fn(Range<u32>, &mut Vec<Pair>) + Sync,
) -> Result<(FlatMut<u32>, FlatMut<u32>)> {
    let (listing, mut pairs) = (store.monitor().phase(phase, sources as u64), Stack::new(store, most)?);
    let blocks = (0..sources).step_by(BLOCK / 4).map(|first| first as u32..sources.min(first + BLOCK / 4) as u32);
    let mut lists = vec![Vec::new(); BLOCKS_AT_ONCE * rayon::current_num_threads()];
    for blocks in Vec::from_iter(blocks).chunks(lists.len()) {
        lists.par_iter_mut().zip(blocks).try_for_each(|(pairs, block)| {
            pairs.clear();
            list(block.clone(), pairs);
            listing.advance(block.len() as u64)
        })?;
        lists[..blocks.len()].iter().for_each(|list| pairs.extend(list));
    }
    drop(listing);
    let (mut starts, mut values) = (store.zeroed::<u32>(keys + 1)?, store.zeroed::<u32>(pairs.len())?);
    group_pairs(store, pairs.items(), &starts.shared()[1..], values.shared(), phase)?;
    Ok((starts, values))
}

/// `starts` has the start of each row and then the end of the last, and `values` just those rows.
pub(super) fn sort_rows(starts: &[u32], values: &mut [u32]) {
    if starts.len() > BLOCK {
        let middle = starts.len() / 2;
        let (low, high) = values.split_at_mut((starts[middle] - starts[0]) as usize);
        rayon::join(|| sort_rows(&starts[..=middle], low), || sort_rows(&starts[middle..], high));
    } else {
        for row in starts.windows(2).filter(|row| row[1] - row[0] > 1) {
            values[(row[0] - starts[0]) as usize..(row[1] - starts[0]) as usize].sort_unstable();
        }
    }
}

/// Fills `values` with the values in the order of their keys, and `ends`, which are zeros, with the end of each key's row.
pub(super) fn group_pairs(
    store: &Store,
    pairs: &[Pair],
    ends: &[AtomicU32],
    values: &[AtomicU32],
    phase: &str,
) -> Result<()> {
    let phase = store.monitor().phase(phase, 2 * pairs.len() as u64);
    let key_at = |batch: &[Pair], at: usize| batch.get(at).map_or(0, |&[key, _]| key);
    let next_place = |key: u32| {
        let place = ends[key as usize].load(Relaxed);
        ends[key as usize].store(place + 1, Relaxed);
        place as usize
    };
    share_out(pairs, &phase, |batch| {
        for (at, &[key, _]) in batch.iter().enumerate() {
            prefetch(ends, key_at(batch, at + LOOKAHEAD));
            next_place(key);
        }
    })?;
    ends.iter().fold(0, |start, end| {
        let length = end.load(Relaxed);
        end.store(start, Relaxed);
        start + length
    });
    share_out(pairs, &phase, |batch| {
        for (at, &[key, value]) in batch.iter().enumerate() {
            prefetch(ends, key_at(batch, at + 2 * LOOKAHEAD));
            prefetch(values, ends[key_at(batch, at + LOOKAHEAD) as usize].load(Relaxed));
            values[next_place(key)].store(value, Relaxed);
        }
    })
}

/// All pairs with one key go to one thread, in order.
#[inline(always)]
fn share_out(pairs: &[Pair], phase: &Phase, take: impl Fn(&[Pair]) + Sync) -> Result<()> {
    let shares = 1 << rayon::current_num_threads().min(MAX_SHARES).ilog2();
    pairs.chunks(16 * BLOCK).try_for_each(|pairs| {
        (0..shares).into_par_iter().for_each(|share: u32| {
            let mut batch = [[0; 2]; BATCH];
            for pairs in pairs.chunks(BATCH) {
                let mut count = 0;
                for &pair in pairs {
                    batch[count % BATCH] = pair;
                    count += usize::from((pair[0] >> STRIPE_BITS) & (shares - 1) == share);
                }
                take(&batch[..count]);
            }
        });
        phase.advance(pairs.len() as u64)
    })
}
