//! The depth-first search that gives each reachable object a rank from 1. Rank 0 is a root above all roots.

use super::Strength;
use super::levels::Level;
use super::links::{NO_ROW, Row};
use super::scratch::{Marks, Stack};
use crate::error::Result;
use crate::index::{FlatMut, Pages, Store, prefetch};

pub(super) const TOP: u32 = 0;
/// In entries of four bytes.
const CACHE_LINE: u32 = 16;
const BATCH: usize = 256;

/// Where the search starts, and what it follows.
pub(super) struct Start<'a> {
    /// They must be distinct, also from `class_held`.
    pub roots: &'a [u32],
    /// Further roots. What only they lead to takes nothing from the objects in `parts_of_classes`.
    pub class_held: &'a [u32],
    pub parts_of_classes: Option<Marks>,
    /// `Some` if only strong references are followed: how many others there can be.
    pub most_referents: Option<usize>,
}

impl<'a> Start<'a> {
    pub fn plain(roots: &'a [u32]) -> Self {
        Self { roots, class_held: &[], parts_of_classes: None, most_referents: None }
    }
}

pub(super) struct Search {
    /// By object. One that was not seen still has the start of its row.
    pub ranks: FlatMut<u32>,
    pub seen: Marks,
    /// By rank.
    pub parents: FlatMut<u32>,
    /// The references outside the search tree, as the ranks of target and source.
    pub crossings: Stack<[u32; 2]>,
    /// The references that were too weak to follow, unless their target had been seen.
    pub referents: Stack<Referent>,
}

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct Referent {
    pub source_rank: u32,
    pub target: u32,
    level: u32,
}

impl Referent {
    /// That of the paths that end with it.
    pub fn level(&self) -> Level {
        Level(self.level as u8)
    }
}

/// Each start of a row is read once, so the object's rank takes its place.
pub(super) fn search(store: &Store, mut ranks: FlatMut<u32>, entries: &[u32], start: &Start) -> Result<Search> {
    let count = ranks.len();
    let mut parents = store.zeroed::<u32>(count + 1)?;
    let mut referents = Stack::new(store, start.most_referents.unwrap_or(0))?;
    let mut crossings = Crossings {
        list: Stack::new(store, entries.len())?,
        ranked: 0,
        under_top: Marks::new(store, count)?,
        spared: None,
    };
    // The search keeps just one thread busy, so another gets its memory ready: no more than it is likely to use.
    let likely_crossings = entries.len().saturating_sub(count).min(count / 2);
    let pages = [parents.pages(count), crossings.list.pages(likely_crossings)];
    let (outcome, ()) = rayon::join(
        || descend(store, &mut ranks, entries, start, &mut parents, &mut crossings, &mut referents),
        || Pages::populate(&pages),
    );
    let (last_rank, seen) = outcome?;
    parents.truncate(last_rank as usize + 1);
    Ok(Search { ranks, seen, parents, crossings: crossings.list, referents })
}

/// Returns the last rank, and the objects that have one.
fn descend<'a>(
    store: &Store,
    ranks: &mut [u32],
    entries: &[u32],
    start: &'a Start,
    parents: &mut [u32],
    crossings: &mut Crossings<'a>,
    referents: &mut Stack<Referent>,
) -> Result<(u32, Marks)> {
    let phase = store.monitor().phase("Following references", ranks.len() as u64);
    let (mut unfinished, mut seen) = (Stack::<[u32; 2]>::new(store, ranks.len())?, Marks::new(store, ranks.len())?);
    let (roots, defers) = (start.roots.iter().chain(start.class_held), start.most_referents.is_some());
    for &root in roots.clone() {
        seen.insert(root);
        crossings.under_top.insert(root);
    }
    let mut last_rank = TOP;
    for (nth, &root) in roots.enumerate() {
        last_rank += 1;
        if nth == start.roots.len() {
            crossings.spared = start.parts_of_classes.as_ref().map(|parts| (parts, last_rank));
        }
        phase.pass(last_rank as usize)?;
        let (root_rank, mut rank) = (last_rank, last_rank);
        let mut row = Row { entries, at: std::mem::replace(&mut ranks[root as usize], rank) };
        loop {
            let Some((target, strength)) = row.next() else {
                let Some(resumed) = unfinished.pop() else { break };
                [rank, row.at] = resumed;
                row.distant().into_iter().for_each(|target| expect(target, ranks, &seen));
                continue;
            };
            if strength != Strength::Strong && defers {
                if !seen.contains(target) {
                    let level = Level::STRONG.through(strength).0.into();
                    referents.push(Referent { source_rank: rank, target, level });
                }
            } else if seen.insert(target) {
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
    Ok((last_rank, seen))
}

#[inline(always)]
fn expect(object: u32, ranks: &[u32], seen: &Marks) {
    prefetch(ranks, object);
    seen.prefetch(object);
}

/// Collects references to objects that have been seen. Their ranks are fetched in batches, so the search does not wait.
struct Crossings<'a> {
    list: Stack<[u32; 2]>,
    /// From here on, the list has targets as objects.
    ranked: usize,
    /// Once only the top can dominate an object, further references to it change nothing.
    under_top: Marks,
    /// References to these objects do not count, if they were ranked before this rank.
    spared: Option<(&'a Marks, u32)>,
}

impl Crossings<'_> {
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
            let target_rank = ranks[target as usize];
            let is_spared = self.spared.is_some_and(|(spared, end)| target_rank < end && spared.contains(target));
            let is_wanted = !self.under_top.contains(target) & !is_spared;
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
