//! What a group of objects frees, found without the index of exits, which costs more than a few groups do.
//!
//! Only an object whose shortest path runs through a member can be freed. It stays if a reference that counts leads to
//! it from one that stays.

use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use super::scratch::{BLOCK, Marks, Stack};
use super::{Graph, Part};
use crate::error::Result;
use crate::heap::ObjectIndex;

/// Costs are in visits of objects. All groups together get so many for each object, which is what the index costs.
const VISITS_PER_OBJECT: usize = 2;
/// Each group, and each pass over all references, costs as much as to visit one object in so many.
const GROUP_SHARE: usize = 256;
const PASS_SHARE: usize = 4;

impl Part {
    /// Those that `Graph::try_retained_set_size` uses.
    pub const OF_FEW_GROUPS: &[Self] = &[Self::Links, Self::Retention, Self::Paths(None)];
}

impl Graph<'_> {
    /// Like `retained_set_size`, or `None` once that would be faster.
    pub fn try_retained_set_size(&self, group: &[ObjectIndex]) -> Result<Option<u64>> {
        let count = self.lookup.index_end();
        let can_spend =
            |cost: usize| self.parts.spent_on_groups.fetch_add(cost, Relaxed) + cost <= VISITS_PER_OBJECT * count;
        match group {
            [_] => self.retained_set_size(group).map(Some),
            _ if self.parts.exits.is_filled() || !can_spend(count.div_ceil(GROUP_SHARE)) => Ok(None),
            _ => self.search_below(group, can_spend),
        }
    }

    fn search_below(&self, group: &[ObjectIndex], can_spend: impl Fn(usize) -> bool) -> Result<Option<u64>> {
        let (store, count, monitor) = (self.store(), self.lookup.index_end(), self.heap().monitor());
        let (retention, links, paths) = (self.retention()?, self.links()?, self.paths(None)?);
        let (mut doomed, mut below) = (Marks::new(store, count)?, Stack::new(store, count)?);
        let live = group.iter().filter(|&&member| retention.is_reachable(member));
        live.filter(|member| doomed.insert(member.0)).for_each(|member| below.push(member.0));
        let (members, mut next) = (below.len(), 0);
        while let Some(&source) = below.items().get(next) {
            monitor.check_at(next)?;
            next += 1;
            let children =
                links.targets(source).filter(|&target| paths.parent(ObjectIndex(target)) == Some(ObjectIndex(source)));
            children.filter(|&child| doomed.insert(child)).for_each(|child| below.push(child));
        }
        let is_top = |doomed: &Marks, object| {
            retention.dominator(ObjectIndex(object)).is_none_or(|above| !doomed.contains(above.0))
        };
        let others = &below.items()[members..];
        let has_exits = others.iter().any(|&object| is_top(&doomed, object));
        if !can_spend(below.len() + if has_exits { count / PASS_SHARE } else { 0 }) {
            return Ok(None);
        }
        if has_exits {
            let mut shared = Marks::new(store, count)?;
            others.iter().for_each(|&object| _ = shared.insert(object));
            self.rescue(&mut doomed, shared)?;
        }
        let tops = below.items().iter().filter(|&&object| doomed.contains(object) && is_top(&doomed, object));
        Ok(Some(tops.filter_map(|&top| retention.size(ObjectIndex(top))).fold(0, u64::saturating_add)))
    }

    /// Unmarks those of `shared`, which are the doomed objects other than members, that stay.
    fn rescue(&self, doomed: &mut Marks, shared: Marks) -> Result<()> {
        let (store, count, monitor) = (self.store(), self.lookup.index_end(), self.heap().monitor());
        let (links, paths, judge) = (self.links()?, self.paths(None)?, self.judge()?);
        let (paths, judge, shared) = (&*paths, &judge, &shared);
        let held_by = |source: u32| {
            let level = |object| paths.level(ObjectIndex(object));
            let row = links.row(source).filter(move |&(target, strength)| {
                shared.contains(target)
                    && paths.reaches(ObjectIndex(source))
                    && judge.counts(level(source), strength, level(target), target)
            });
            row.map(|(target, _)| target)
        };
        let blocks = (0..count).into_par_iter().step_by(BLOCK).filter(|_| monitor.check().is_ok());
        let entrances = blocks.flat_map_iter(|first| {
            let sources = first as u32..count.min(first + BLOCK) as u32;
            sources.filter(|&source| !doomed.contains(source)).flat_map(held_by)
        });
        let entered = store.workers().run(|| Marks::of_members(store, count, entrances))??;
        monitor.check()?;
        let mut pending = Stack::new(store, count)?;
        entered.within(0..count as u32).filter(|&object| doomed.remove(object)).for_each(|object| pending.push(object));
        while let Some(source) = pending.pop() {
            monitor.check()?;
            held_by(source).filter(|&target| doomed.remove(target)).for_each(|target| pending.push(target));
        }
        Ok(())
    }
}
