//! Finds all the holders of an object, by a search from it back to where the survey has been.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};

use super::{Place, Survey, VisitId};
use crate::analysis::case::{Case, Found};
use crate::analysis::code::{Role, is_capture};
use crate::error::Result;
use crate::graph::{Strength, Via};
use crate::heap::{Address, Object, ObjectIndex, Root, Shape};

/// A library's class with so many instances may be a wrapper that is made for each entry.
const MANY_INSTANCES: u64 = 64;

/// One reference that keeps an object, and does not depend on the object itself.
pub(in crate::analysis) struct Keeper<'a> {
    pub place: Place<'a>,
    /// The last object on the path that the survey has visited.
    pub visit: VisitId,
    /// The references that lead on from there.
    pub onward: Vec<(Via<'a>, ObjectIndex)>,
}

impl<'c, 'a> Survey<'c, 'a> {
    /// A survey that knows what holds the loaders of these objects, where those can be unloaded.
    pub fn around(case: &'c Case<'a>, objects: impl Iterator<Item = ObjectIndex>) -> Result<Self>
    where
        'c: 'a,
    {
        let loader = |found: Found| match found.object.shape {
            Shape::Class(class) => case.heap.class(class).loader,
            _ => (case.code.role(found.object.class) == Role::Loader).then_some(found.object.address),
        };
        Self::new(case, &objects.filter_map(|object| loader(case.numbered(object)?)).collect())
    }

    /// Each holder's name, with a path through it. `None` if the object is not held strongly.
    pub fn all_paths(&self, object: ObjectIndex) -> Result<Option<Vec<(String, String)>>> {
        let Some(found) = self.case.numbered(object).filter(|_| self.case.is_held(object)) else { return Ok(None) };
        let is_own = |other: &Object| self.case.is_of_loader(other, found.object.address);
        let mut seen = HashSet::default();
        let mut keepers = self.keepers(object, is_own)?;
        keepers.retain(|keeper| seen.insert(keeper.place.name()));
        Ok(Some(keepers.iter().map(|keeper| (keeper.place.name(), self.path_through(keeper))).collect()))
    }

    pub(in crate::analysis) fn path_through(&self, keeper: &Keeper<'a>) -> String {
        self.path_beyond(keeper.visit, &keeper.onward)
    }

    /// What `is_own` accepts lives and dies with the object, and so is no holder of it.
    pub(in crate::analysis) fn keepers(
        &self,
        end: ObjectIndex,
        is_own: impl Fn(&Object) -> bool,
    ) -> Result<Vec<Keeper<'a>>> {
        let (case, inbound, roots) = (self.case, self.case.graph.inbound()?, self.case.graph.root_set()?);
        let is_own = |found: &Found| found.number == end || is_own(&found.object);
        let (mut keepers, mut clean) = (Vec::new(), HashMap::default());
        let (mut pending, mut onward) = (VecDeque::from_iter(case.numbered(end)), HashMap::default());
        while let Some(target) = pending.pop_front() {
            case.heap.monitor().check()?;
            let is_root = roots.strong.binary_search(&target.number.0).is_ok();
            if let Some(visit) = self.visit_of(target.number).filter(|_| is_root) {
                let onward = self.trail(target.number, &onward);
                keepers.push(Keeper { place: Place::root(roots.kind(target.number)), visit, onward });
            }
            for source in inbound.sources(target.number).filter(|&source| source != end && case.is_held(source)) {
                let Some(source) = case.numbered(source).filter(|source| !onward.contains_key(&source.number)) else {
                    continue;
                };
                let Some(via) = self.reference(&source.object, &target.object) else { continue };
                let visit = self.visit_of(source.number).filter(|&visit| self.is_clean(visit, &is_own, &mut clean));
                match visit.filter(|&visit| self.is_sole_way(visit, &source.object, via)) {
                    Some(visit) => {
                        let onward = [(via, target.number)].into_iter().chain(self.trail(target.number, &onward));
                        keepers.push(self.keeper(visit, onward.collect(), &is_own));
                    }
                    None => {
                        onward.insert(source.number, (via, target.number));
                        pending.push_back(source);
                    }
                }
            }
        }
        if let Some(visit) = self.visit_of(end).filter(|_| keepers.is_empty()) {
            keepers.push(Keeper { place: *self.place(visit), visit, onward: Vec::new() });
        }
        Ok(keepers)
    }

    fn trail(
        &self,
        start: ObjectIndex,
        onward: &HashMap<ObjectIndex, (Via<'a>, ObjectIndex)>,
    ) -> Vec<(Via<'a>, ObjectIndex)> {
        std::iter::successors(onward.get(&start), |(_, next)| onward.get(next)).copied().collect()
    }

    fn keeper(
        &self,
        visit: VisitId,
        onward: Vec<(Via<'a>, ObjectIndex)>,
        is_own: &impl Fn(&Found) -> bool,
    ) -> Keeper<'a> {
        let objects = [self.visit(visit).object].into_iter().chain(onward.iter().map(|&(_, object)| object));
        let sources = objects.filter_map(|object| self.case.numbered(object)).take_while(|source| !is_own(source));
        let step =
            |place, (source, &(via, _)): (Found<'a>, _)| self.guide.next(&place, &source.object, via).unwrap_or(place);
        Keeper { place: sources.zip(&onward).fold(*self.place(visit), step), visit, onward }
    }

    /// A strong reference that lasts. To find an index in a long array would take too long.
    fn reference(&self, source: &Object<'a>, target: &Object) -> Option<Via<'a>> {
        if source.length() > Some(MANY_INSTANCES as u32) && !matches!(target.shape, Shape::Class(_)) {
            return Some(Via::Unnamed);
        }
        let mut found = None;
        self.case.rules.visit(self.case.heap, source, |edge| {
            let is_passing = || matches!(edge.via, Via::Local(local) if self.case.is_inside_collection(local, target));
            if found.is_none() && edge.target == target.address && edge.strength == Strength::Strong && !is_passing() {
                found = Some(edge.via);
            }
        });
        found
    }

    /// Whether the survey came to the visit through nothing that dies with the object.
    fn is_clean(&self, visit: VisitId, is_own: &impl Fn(&Found) -> bool, known: &mut HashMap<VisitId, bool>) -> bool {
        let mut passed = Vec::new();
        let verdict = [visit].into_iter().chain(self.above(visit)).find_map(|id| {
            passed.push(id);
            let is_dirty = || self.case.numbered(self.visit(id).object).is_none_or(|found| is_own(&found));
            known.get(&id).copied().or_else(|| (id.0 as usize >= self.first_class_held || is_dirty()).then_some(false))
        });
        known.extend(passed.into_iter().map(|id| (id, verdict.unwrap_or(true))));
        verdict.unwrap_or(true)
    }

    /// A wrapper, such as a lambda, may itself have several holders.
    fn is_sole_way(&self, visit: VisitId, source: &Object, via: Via) -> bool {
        let case = self.case;
        let is_wrapper = via.name(case.heap).is_some_and(is_capture)
            || (case.code.role(source.class) == Role::Plain
                && source.shape == Shape::Instance
                && !case.code.is_application(source.class)
                && case.heap.class(source.class).instances.count >= MANY_INSTANCES);
        let parent = self.visit(visit).parent.map(|parent| self.visit(parent).object);
        !is_wrapper || parent.is_none() || case.retention.dominator(self.visit(visit).object) == parent
    }
}

impl Case<'_> {
    /// Whether the object is one of the loader's classes, or an instance of one.
    pub(in crate::analysis) fn is_of_loader(&self, object: &Object, loader: Address) -> bool {
        self.heap.class(crate::graph::holder_class(object.class, object.shape)).loader == Some(loader)
    }

    /// A thread that runs out of memory is often inside the leaking collection, with locals that point into it.
    pub(in crate::analysis) fn is_inside_collection(&self, local: &Root, target: &Object) -> bool {
        let frame = self.graph.frames_from(local).and_then(|mut frames| frames.next()?.class_name.as_deref());
        let classes = frame.map_or(&[][..], |name| self.heap.classes_named(name));
        self.code.is_carrier(target)
            && classes.iter().any(|&class| self.code.role(class) == Role::Carrier && !self.name(class).contains("Task"))
    }
}
