//! The depth-first search that gives each reachable object a rank from 1. Rank 0 is a root above all roots.

use super::links::{NO_ROW, Row};
use super::scratch::{Marks, Stack};
use crate::error::Result;
use crate::index::{FlatMut, Pages, Store, prefetch};

pub(super) const TOP: u32 = 0;
/// In entries of four bytes.
const CACHE_LINE: u32 = 16;
const BATCH: usize = 256;

pub(super) struct Search {
    /// By object; `TOP` for one that is unreachable.
    pub ranks: FlatMut<u32>,
    /// By rank.
    pub parents: FlatMut<u32>,
    /// The references outside the search tree, as the ranks of target and source.
    pub crossings: Stack<[u32; 2]>,
}

/// Each start of a row is read once, so the object's rank takes its place.
pub(super) fn search(store: &Store, mut ranks: FlatMut<u32>, entries: &[u32], roots: &[u32]) -> Result<Search> {
    let count = ranks.len();
    let mut parents = store.zeroed::<u32>(count + 1)?;
    let mut crossings =
        Crossings { list: Stack::new(store, entries.len())?, ranked: 0, under_top: Marks::new(store, count)? };
    // The search keeps just one thread busy, so another gets its memory ready: no more than it is likely to use.
    let likely_crossings = entries.len().saturating_sub(count).min(count / 2);
    let pages = [parents.pages(count), crossings.list.pages(likely_crossings)];
    let (last_rank, ()) = rayon::join(
        || descend(store, &mut ranks, entries, roots, &mut parents, &mut crossings),
        || Pages::populate(&pages),
    );
    parents.truncate(last_rank? as usize + 1);
    Ok(Search { ranks, parents, crossings: crossings.list })
}

/// Returns the last rank.
fn descend(
    store: &Store,
    ranks: &mut [u32],
    entries: &[u32],
    roots: &[u32],
    parents: &mut [u32],
    crossings: &mut Crossings,
) -> Result<u32> {
    let phase = store.monitor().phase("Following references", ranks.len() as u64);
    let (mut unfinished, mut seen) = (Stack::<[u32; 2]>::new(store, ranks.len())?, Marks::new(store, ranks.len())?);
    for &root in roots {
        seen.insert(root);
        crossings.under_top.insert(root);
    }
    let mut last_rank = TOP;
    for &root in roots {
        last_rank += 1;
        phase.pass(last_rank as usize)?;
        let (root_rank, mut rank) = (last_rank, last_rank);
        let mut row = Row { entries, at: std::mem::replace(&mut ranks[root as usize], rank) };
        loop {
            let Some((target, _)) = row.next() else {
                let Some(resumed) = unfinished.pop() else { break };
                [rank, row.at] = resumed;
                row.distant().into_iter().for_each(|target| expect(target, ranks, &seen));
                continue;
            };
            if seen.insert(target) {
                if row.at != NO_ROW {
                    unfinished.push([rank, row.at]);
                }
                last_rank += 1;
                phase.pass(last_rank as usize)?;
                parents[last_rank as usize] = rank;
                rank = last_rank;
                row.at = std::mem::replace(&mut ranks[target as usize], rank);
                // Objects that refer to each other mostly lie close together.
                prefetch(entries, row.at.wrapping_add(CACHE_LINE));
                prefetch(ranks, target + CACHE_LINE);
                row.upcoming().for_each(|target| expect(target, ranks, &seen));
            } else {
                crossings.add(target, rank, ranks, root_rank);
            }
        }
        crossings.rank_targets(ranks, root_rank);
    }
    (0..).zip(ranks).filter(|(object, _)| !seen.contains(*object)).for_each(|(_, rank)| *rank = TOP);
    Ok(last_rank)
}

#[inline(always)]
fn expect(object: u32, ranks: &[u32], seen: &Marks) {
    prefetch(ranks, object);
    seen.prefetch(object);
}

/// Collects references to objects that have been seen. Their ranks are fetched in batches, so the search does not wait.
struct Crossings {
    list: Stack<[u32; 2]>,
    /// From here on, the list has targets as objects.
    ranked: usize,
    /// Once only the top can dominate an object, further references to it change nothing.
    under_top: Marks,
}

impl Crossings {
    #[inline(always)]
    fn add(&mut self, target: u32, source_rank: u32, ranks: &[u32], root_rank: u32) {
        self.list.push([target, source_rank]);
        if self.list.items().len() - self.ranked == BATCH {
            self.rank_targets(ranks, root_rank);
        }
    }

    #[inline(never)]
    fn rank_targets(&mut self, ranks: &[u32], root_rank: u32) {
        let batch = &mut self.list.items_mut()[self.ranked..];
        for &[target, _] in &*batch {
            prefetch(ranks, target);
            self.under_top.prefetch(target);
        }
        let mut kept = 0;
        for at in 0..batch.len() {
            let [target, source_rank] = batch[at];
            let (is_wanted, target_rank) = (!self.under_top.contains(target), ranks[target as usize]);
            let has_two_roots = target_rank < root_rank;
            if is_wanted & has_two_roots {
                self.under_top.insert(target);
            }
            batch[kept] = [target_rank, if has_two_roots { TOP } else { source_rank }];
            kept += usize::from(is_wanted);
        }
        self.ranked += kept;
        self.list.truncate(self.ranked);
    }
}
