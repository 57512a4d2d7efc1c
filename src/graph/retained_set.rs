//! What would be freed if several objects went at once.
//!
//! Only objects whose shortest path runs through the group can be freed. Of those, any with a live
//! referrer elsewhere stays, and so does all that it leads to. So a small group costs little.

use parking_lot::Mutex;

use super::Graph;
use super::links::shallow_size;
use super::scratch::Marks;
use crate::error::Result;
use crate::heap::ObjectIndex;

/// Empty sets, kept since making new ones for each of many groups would cost more than the work.
#[derive(Default)]
pub(super) struct SpareMarks(Mutex<Vec<[Marks; 2]>>);

impl Graph<'_> {
    /// In the order of their addresses. Unreachable members count for nothing.
    pub fn retained_set(&self, group: &[ObjectIndex]) -> Result<Vec<ObjectIndex>> {
        let mut freed = self.freed_with(group)?;
        freed.sort_unstable();
        Ok(freed.into_iter().map(ObjectIndex).collect())
    }

    pub fn retained_set_size(&self, group: &[ObjectIndex]) -> Result<u64> {
        if let &[object] = group {
            return Ok(self.retention()?.size(object).unwrap_or(0));
        }
        let sizes = &self.links()?.sizes;
        Ok(self
            .freed_with(group)?
            .into_iter()
            .map(|object| shallow_size(self, sizes, object))
            .fold(0, u64::saturating_add))
    }

    fn freed_with(&self, group: &[ObjectIndex]) -> Result<Vec<u32>> {
        let spare = || self.parts.spare_marks.0.lock();
        let reused = spare().pop();
        let new = || Marks::new(self.store(), self.index_end());
        let [mut members, mut doomed] = if let Some(reused) = reused { reused } else { [new()?, new()?] };

        let paths = self.paths(None)?;
        let reachable = group.iter().filter(|&&member| paths.strength(member).is_some());
        let mut candidates: Vec<u32> =
            reachable.map(|member| member.0).filter(|&member| members.insert(member)).collect();
        let member_count = candidates.len();
        self.add_descendants(&mut candidates, &mut doomed)?;
        self.rescue(&candidates[member_count..], &members, &mut doomed)?;

        candidates[..member_count].iter().for_each(|&member| _ = members.remove(member));
        candidates.retain(|&candidate| doomed.remove(candidate));
        spare().push([members, doomed]);
        Ok(candidates)
    }

    /// Adds all that lies below the candidates in the tree of shortest paths, and marks them all.
    fn add_descendants(&self, candidates: &mut Vec<u32>, doomed: &mut Marks) -> Result<()> {
        let (links, paths) = (self.links()?, self.paths(None)?);
        candidates.iter().for_each(|&member| _ = doomed.insert(member));
        let mut next = 0;
        while let Some(&object) = candidates.get(next) {
            self.monitor().check_at(next)?;
            let is_child = |&target: &u32| paths.parent(ObjectIndex(target)) == Some(ObjectIndex(object));
            candidates.extend(links.targets(object).filter(is_child).filter(|&child| doomed.insert(child)));
            next += 1;
        }
        Ok(())
    }

    /// Unmarks the candidates that can be reached around the members.
    fn rescue(&self, candidates: &[u32], members: &Marks, doomed: &mut Marks) -> Result<()> {
        let (links, paths, inbound) = (self.links()?, self.paths(None)?, self.inbound()?);
        let (mut rescued, mut steps) = (Vec::new(), 0);
        for &candidate in candidates {
            let is_alive = |source: ObjectIndex| !doomed.contains(source.0) && paths.strength(source).is_some();
            if doomed.contains(candidate) && inbound.sources(ObjectIndex(candidate)).any(is_alive) {
                doomed.remove(candidate);
                rescued.push(candidate);
            }
            loop {
                steps += 1;
                self.monitor().check_at(steps)?;
                let Some(object) = rescued.pop() else { break };
                rescued
                    .extend(links.targets(object).filter(|&target| !members.contains(target) && doomed.remove(target)));
            }
        }
        Ok(())
    }
}
