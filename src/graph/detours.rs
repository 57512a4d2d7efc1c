//! The path to one object that avoids some references.
//!
//! `Graph::paths` searches the whole graph again for each pattern. This is an A* search backwards from the object,
//! guided by the usual paths, and it ends at the first object whose usual path is intact.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use foldhash::HashMap;

use super::levels::Level;
use super::paths::Paths;
use super::{Edge, Graph, Step, Strength};
use crate::error::Result;
use crate::heap::{Object, ObjectIndex};

/// What a path must not use. The elements of one array that lead to one object get one answer.
pub(crate) trait Avoid {
    fn reference(&self, source: &Object, edge: &Edge) -> bool;

    /// Whether a path must not start at this root. It may still pass through it.
    fn root(&self, root: &Object) -> bool;
}

/// A way from an object to the end. The order of the fields is the order of their turns.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    /// The level and length of the whole path, if the usual path to the object is intact.
    level: Level,
    length: u32,
    /// The steps from the object to the end. The way that has come furthest goes first.
    steps: Reverse<u32>,
    object: ObjectIndex,
    next: ObjectIndex,
    /// The weakest reference on the way. That to `next` counts only once it has been read.
    weakest: Strength,
}

struct Search<'s, 'a, A> {
    graph: &'s Graph<'a>,
    paths: &'s Paths,
    avoid: &'s A,
    /// Whether the usual path to an object avoids all that it must.
    intact: HashMap<ObjectIndex, bool>,
    /// The lengths of the usual paths to landmarks.
    depths: HashMap<ObjectIndex, u32>,
}

impl<'a> Graph<'a> {
    /// The objects of the strongest path, and of a shortest among those, from the root down. Returns `None` if no
    /// path is left. It uses `Part::Paths(None)` and `Part::Inbound`.
    pub fn detour(&self, end: ObjectIndex, avoid: &impl Avoid) -> Result<Option<Vec<ObjectIndex>>> {
        let paths = self.paths(None)?;
        if !paths.reaches(end) {
            return Ok(None);
        }
        Search { graph: self, paths: &paths, avoid, intact: HashMap::default(), depths: HashMap::default() }.run(end)
    }

    /// The objects of the usual path, from the root down. Returns `None` if there is none.
    pub fn route(&self, paths: &Paths, end: ObjectIndex) -> Option<Vec<ObjectIndex>> {
        let last = paths.reaches(end).then_some(end)?;
        let mut route: Vec<_> = std::iter::successors(Some(last), |&object| paths.parent(object)).collect();
        route.reverse();
        Some(route)
    }

    /// The steps at these places of a route or detour.
    pub fn detour_steps(
        &self,
        route: &[ObjectIndex],
        places: Range<usize>,
        avoid: &impl Avoid,
    ) -> Result<Vec<Step<'a>>> {
        let (paths, mut steps) = (self.paths(None)?, Vec::new());
        for place in places {
            self.heap().monitor().check_at(place)?;
            let Some(object) = self.lookup.numbered(route[place]) else { continue };
            let root = if place == 0 { Some(self.root_set()?.kind(route[place])) } else { None };
            let onward = match route.get(place + 1).and_then(|&next| self.address_of(next)) {
                Some(next) => self.best_edge(&paths, &object, next, |edge| avoid.reference(&object, edge))?,
                None => None,
            };
            steps.push(Step { object, onward, root });
        }
        Ok(steps)
    }
}

impl<A: Avoid> Search<'_, '_, A> {
    fn run(mut self, end: ObjectIndex) -> Result<Option<Vec<ObjectIndex>>> {
        let (inbound, paths) = (self.graph.inbound()?, self.paths);
        let mut onward: HashMap<ObjectIndex, ObjectIndex> = HashMap::default();
        let mut candidates = BinaryHeap::from([Reverse(self.candidate(end, end, 0, Strength::Strong))]);
        while let Some(Reverse(best)) = candidates.pop() {
            let Candidate { object, next, steps: Reverse(steps), weakest, .. } = best;
            self.graph.heap().monitor().check()?;
            if onward.contains_key(&object) {
                continue;
            }
            match if object == end { Some(Strength::Strong) } else { self.strength(object, next)? } {
                None => continue,
                Some(weaker) if weaker > weakest => {
                    candidates.push(Reverse(self.candidate(object, next, steps, weaker)));
                    continue;
                }
                Some(_) => onward.insert(object, next),
            };
            if self.is_intact(object)? {
                let rest = std::iter::successors(Some(object), |at| (*at != end).then(|| onward[at])).skip(1);
                return Ok(self.graph.route(paths, object).map(|start| start.into_iter().chain(rest).collect()));
            }
            let sources =
                inbound.sources(object).filter(|&source| paths.reaches(source) && !onward.contains_key(&source));
            candidates.extend(sources.map(|source| Reverse(self.candidate(source, object, steps + 1, weakest))));
        }
        Ok(None)
    }

    fn candidate(&mut self, object: ObjectIndex, next: ObjectIndex, steps: u32, weakest: Strength) -> Candidate {
        let (level, length) = (self.paths.level(object).through(weakest), self.depth(object).saturating_add(steps));
        Candidate { level, length, steps: Reverse(steps), object, next, weakest }
    }

    /// That of the strongest reference between the two that is not avoided.
    fn strength(&self, source: ObjectIndex, target: ObjectIndex) -> Result<Option<Strength>> {
        let Some((source, target)) = self.graph.lookup.numbered(source).zip(self.graph.address_of(target)) else {
            return Ok(None);
        };
        let edge = self.graph.best_edge(self.paths, &source, target, |edge| self.avoid.reference(&source, edge))?;
        Ok(edge.map(|edge| edge.strength))
    }

    fn is_intact(&mut self, object: ObjectIndex) -> Result<bool> {
        let paths = self.paths;
        let ancestors = std::iter::successors(Some(object), |&object| paths.parent(object));
        let unknown: Vec<ObjectIndex> = ancestors.take_while(|object| !self.intact.contains_key(object)).collect();
        for (nth, &target) in unknown.iter().rev().enumerate() {
            self.graph.heap().monitor().check_at(nth)?;
            let is_intact = match paths.parent(target) {
                None => self.graph.lookup.numbered(target).is_some_and(|root| !self.avoid.root(&root)),
                Some(parent) => {
                    let keeps_level = |strength| paths.level(parent).through(strength) <= paths.level(target);
                    self.intact[&parent] && self.strength(parent, target)?.is_some_and(keeps_level)
                }
            };
            self.intact.insert(target, is_intact);
        }
        Ok(self.intact[&object])
    }

    /// Only one object in 16 is a landmark. That keeps the walks along a long list short, and the table small.
    fn depth(&mut self, object: ObjectIndex) -> u32 {
        let is_landmark = |object: ObjectIndex| object.0.wrapping_mul(0x9e37_79b9) >> 28 == 0;
        let (mut at, mut depth, mut passed) = (object, 0, Vec::new());
        while let Some(parent) = self.paths.parent(at) {
            if is_landmark(at) {
                if let Some(known) = self.depths.get(&at) {
                    depth += known;
                    break;
                }
                passed.push((at, depth));
            }
            (at, depth) = (parent, depth + 1);
        }
        self.depths.extend(passed.into_iter().map(|(landmark, below)| (landmark, depth - below)));
        depth
    }
}
