//! What would be freed if several objects went at once. Objects are their positions in the dominator tree here.
//!
//! The result is whole subtrees: those of the members, and those of some exits. An exit is a candidate if its
//! shortest path runs through a member. It stays if it has a referrer that stays. So the cost is that of the group
//! and of the shared objects below it, however much the group retains.

use parking_lot::Mutex;

use super::Graph;
use super::exits::Exits;
use super::scratch::{Marks, Stack};
use super::tree::Tree;
use crate::error::Result;
use crate::heap::ObjectIndex;

/// No candidate's subtree has this position.
const OUTSIDE: u32 = 0;
const MAX_DIRECTORY: usize = 1 << 18;

/// Workspaces are reused, since making one for each of many groups would cost more than the work.
#[derive(Default)]
pub(super) struct SpareWorkspaces(Mutex<Vec<Workspace>>);

/// The working memory for one group. All of it is empty between groups.
struct Workspace {
    /// The tops of the subtrees that are freed: in order, and none inside another.
    tops: Stack<u32>,
    candidates: Stack<u32>,
    /// The candidates that are not known to stay.
    doomed: Marks,
    /// Each entry is the start of a stretch of positions, in order, and the innermost candidate whose subtree has it.
    stretches: Stack<[u32; 2]>,
    /// If the first candidate stays, so does the second.
    supports: Stack<[u32; 2]>,
    pending: Stack<u32>,
}

/// Bisects a long list of ascending positions with few cache misses, by first looking up their high bits.
struct Directory {
    /// For each value of the high bits, how many positions have lower ones.
    before: Vec<u32>,
    shift: u32,
}

impl Directory {
    /// All positions are at most `end`.
    fn new(positions: impl ExactSizeIterator<Item = u32>, end: usize) -> Self {
        let shift = (end / (positions.len() / 8).clamp(1, MAX_DIRECTORY) + 1).next_power_of_two().ilog2();
        let mut before = vec![0; (end >> shift) + 2];
        positions.for_each(|position| before[(position as usize >> shift) + 1] += 1);
        (1..before.len()).for_each(|high| before[high] += before[high - 1]);
        Self { before, shift }
    }

    /// The last item of the list that is not after `position`.
    #[inline]
    fn last_up_to<'a, T>(&self, items: &'a [T], position: u32, position_of: impl Fn(&T) -> u32) -> Option<&'a T> {
        let high = position as usize >> self.shift;
        let near = self.before[high] as usize..self.before[high + 1] as usize;
        items[..near.start + items[near].partition_point(|item| position_of(item) <= position)].last()
    }
}

impl Graph<'_> {
    /// The objects that the group retains, in the order of their addresses. Unreachable members count for nothing.
    pub fn retained_set(&self, group: &[ObjectIndex]) -> Result<Vec<ObjectIndex>> {
        let tree = self.tree()?;
        let objects = |tops: &[u32]| -> Vec<ObjectIndex> {
            tops.iter().flat_map(|&top| tree.span_at(top)).map(|position| tree.object_at(position)).collect()
        };
        let mut freed = self.with_freed(positions(tree, group), objects)?;
        freed.sort_unstable();
        Ok(freed)
    }

    pub fn retained_set_size(&self, group: &[ObjectIndex]) -> Result<u64> {
        match group {
            &[object] => Ok(self.retention()?.size(object).unwrap_or(0)),
            _ => self.freed_bytes(positions(self.tree()?, group)),
        }
    }

    /// Once the tree, the retained sizes and the exits are built, rayon workers may call this.
    pub(super) fn freed_bytes(&self, group: impl Iterator<Item = u32>) -> Result<u64> {
        let (retention, tree) = (self.retention()?, self.tree()?);
        self.with_freed(group, |tops| {
            tops.iter().filter_map(|&top| retention.size(tree.object_at(top))).fold(0, u64::saturating_add)
        })
    }

    /// `take` gets the tops of the freed subtrees. The members must be distinct.
    fn with_freed<T>(&self, group: impl Iterator<Item = u32>, take: impl FnOnce(&[u32]) -> T) -> Result<T> {
        let (tree, exits) = (self.tree()?, self.exits()?);
        let spare = || self.parts.spare_workspaces.0.lock();
        let reused = spare().pop();
        let mut work = if let Some(reused) = reused { reused } else { self.workspace(tree, exits)? };
        group.for_each(|member| work.tops.push(member));
        work.keep_outermost(tree);
        // One object frees just its own subtree.
        if work.tops.len() > 1 {
            work.find_candidates(self, tree, exits)?;
            work.lay_out(tree);
            work.rescue(self, tree, exits)?;
            work.free_the_doomed(tree);
        }
        let result = take(work.tops.items());
        work.tops.truncate(0);
        spare().push(work);
        Ok(result)
    }

    fn workspace(&self, tree: &Tree, exits: &Exits) -> Result<Workspace> {
        let store = self.store();
        Ok(Workspace {
            tops: Stack::new(store, tree.end())?,
            candidates: Stack::new(store, exits.count())?,
            doomed: Marks::new(store, tree.end())?,
            stretches: Stack::new(store, 2 * exits.count())?,
            supports: Stack::new(store, exits.referrer_count())?,
            pending: Stack::new(store, exits.count())?,
        })
    }
}

/// An unreachable member has none.
fn positions(tree: &Tree, group: &[ObjectIndex]) -> impl Iterator<Item = u32> {
    group.iter().map(|&member| tree.span(member)).filter(|span| !span.is_empty()).map(|span| span.start)
}

impl Workspace {
    fn keep_outermost(&mut self, tree: &Tree) {
        self.tops.items_mut().sort_unstable();
        let mut covered = 0;
        self.tops.retain(|top| {
            let is_outermost = top >= covered;
            covered = covered.max(tree.span_at(top).end);
            is_outermost
        });
    }

    fn find_candidates(&mut self, graph: &Graph, tree: &Tree, exits: &Exits) -> Result<()> {
        let Self { tops, candidates, doomed, .. } = self;
        // A member is marked, so that it becomes no candidate.
        tops.items().iter().for_each(|&top| _ = doomed.insert(top));
        for next in 0.. {
            graph.heap().monitor().check_at(next)?;
            let source = tops.items().get(next).or_else(|| candidates.items().get(next - tops.len()));
            let Some(&source) = source else { break };
            exits.leaving(tree.span_at(source), |exit| {
                if doomed.insert(exit) {
                    candidates.push(exit);
                }
            });
        }
        tops.items().iter().for_each(|&top| _ = doomed.remove(top));
        candidates.items_mut().sort_unstable();
        Ok(())
    }

    fn lay_out(&mut self, tree: &Tree) {
        let Self { candidates, stretches, pending: open, .. } = self;
        for next in candidates.items().iter().copied().map(Some).chain([None]) {
            while let Some(end) = open.items().last().map(|&inner| tree.span_at(inner).end)
                && next.is_none_or(|next| end <= next)
            {
                open.pop();
                stretches.push([end, open.items().last().copied().unwrap_or(OUTSIDE)]);
            }
            if let Some(candidate) = next {
                stretches.push([candidate, candidate]);
                open.push(candidate);
            }
        }
    }

    /// Unmarks the candidates that can be reached around the members.
    fn rescue(&mut self, graph: &Graph, tree: &Tree, exits: &Exits) -> Result<()> {
        let Self { tops, candidates, doomed, stretches, supports, pending } = self;
        let (tops, stretches) = (tops.items(), stretches.items());
        let of_tops = Directory::new(tops.iter().copied(), tree.end());
        let of_stretches = Directory::new(stretches.iter().map(|&[start, _]| start), tree.end());
        for (nth, &candidate) in candidates.items().iter().enumerate() {
            graph.heap().monitor().check_at(nth)?;
            let mut referrers = exits.referrers(candidate);
            while let Some(&referrer) = referrers.first() {
                let member = of_tops.last_up_to(tops, referrer, |&top| top);
                let stretch = || of_stretches.last_up_to(stretches, referrer, |&[start, _]| start);
                let around = match member.filter(|&&member| tree.span_at(member).contains(&referrer)) {
                    Some(&member) => member,
                    None => {
                        let other = stretch().map_or(OUTSIDE, |&[_, other]| other);
                        if !doomed.contains(other) {
                            doomed.remove(candidate);
                            pending.push(candidate);
                            break;
                        }
                        supports.push([other, candidate]);
                        other
                    }
                };
                // Whatever else is in that subtree goes if its top does.
                let end = tree.span_at(around).end;
                let is_alone = referrers.get(1).is_none_or(|&next| next >= end);
                referrers = &referrers[if is_alone { 1 } else { referrers.partition_point(|&other| other < end) }..];
            }
        }
        supports.items_mut().sort_unstable();
        while let Some(rescued) = pending.pop() {
            let later = &supports.items()[supports.items().partition_point(|&[other, _]| other < rescued)..];
            for &[_, candidate] in later.iter().take_while(|&&[other, _]| other == rescued) {
                if doomed.remove(candidate) {
                    pending.push(candidate);
                }
            }
        }
        Ok(())
    }

    fn free_the_doomed(&mut self, tree: &Tree) {
        let members = self.tops.len();
        while let Some(candidate) = self.candidates.pop() {
            if self.doomed.remove(candidate) {
                self.tops.push(candidate);
            }
        }
        if self.tops.len() > members {
            self.keep_outermost(tree);
        }
        self.stretches.truncate(0);
        self.supports.truncate(0);
    }
}
