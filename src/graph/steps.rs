//! A path as its objects, each with the reference that leads on.

use std::borrow::Cow;
use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;

use super::paths::Paths;
use super::{Edge, Graph, Strength, Via};
use crate::error::Result;
use crate::heap::{Address, ClassId, Heap, Object, ObjectIndex, RootKind, Shape};

/// Searching a longer array anew for each of its elements would take quadratic time.
const SHORT_ARRAY: u32 = 256;

#[derive(Clone, Copy)]
pub(crate) struct Step<'a> {
    pub object: Object<'a>,
    /// `None` for the last step.
    pub onward: Option<Edge<'a>>,
    /// `Some` for the first step.
    pub root: Option<RootKind>,
}

impl<'a> Step<'a> {
    /// The object's class, or for a class object the class that it stands for.
    pub fn class_name(&self, heap: &'a Heap) -> &'a str {
        &heap.class(holder_class(self.object.class, self.object.shape)).name
    }

    pub fn field(&self, heap: &'a Heap) -> Option<Cow<'a, str>> {
        member_name(heap, self.onward?.via)
    }
}

pub(super) fn holder_class(class: ClassId, shape: Shape) -> ClassId {
    if let Shape::Class(described) = shape { described } else { class }
}

/// A field's name, or an implied reference's kind in angle brackets. An element has neither.
pub(super) fn member_name<'a>(heap: &'a Heap, via: Via<'a>) -> Option<Cow<'a, str>> {
    match via {
        Via::Element(_) => None,
        _ => Some(via.name(heap).map_or_else(|| format!("<{}>", via.kind()).into(), Cow::from)),
    }
}

/// An array's targets in order, with their indexes where the snapshot has those.
type SortedElements = Arc<[(Address, Option<u32>)]>;

/// The long arrays that paths have passed through.
#[derive(Default)]
pub(super) struct LongArrays(Mutex<HashMap<Address, SortedElements>>);

impl<'a> Graph<'a> {
    /// From the root down. `None` if no path leads to the object.
    pub fn steps(&self, paths: &Paths, end: ObjectIndex) -> Result<Option<Vec<Step<'a>>>> {
        let Some(mut target) = paths.strength(end).and_then(|_| self.numbered(end)) else { return Ok(None) };
        let mut steps = vec![self.step(paths, end, target, None)?];
        for number in std::iter::successors(paths.parent(end), |&object| paths.parent(object)) {
            self.monitor().check_at(steps.len() - 1)?;
            let Some(object) = self.numbered(number) else { return Ok(None) };
            steps.push(self.step(paths, number, object, Some(target.address))?);
            target = object;
        }
        steps.reverse();
        Ok(Some(steps))
    }

    pub(super) fn step(
        &self,
        paths: &Paths,
        number: ObjectIndex,
        object: Object<'a>,
        target: Option<Address>,
    ) -> Result<Step<'a>> {
        let root = if paths.parent(number).is_none() { Some(self.root_set()?.kind(number)) } else { None };
        let onward = target.map(|target| self.edge_between(paths, &object, target)).transpose()?;
        Ok(Step { object, onward, root })
    }

    /// The first of the strongest references from one object to another.
    fn edge_between(&self, paths: &Paths, source: &Object, target: Address) -> Result<Edge<'a>> {
        let strong = |via| Edge { via, target, strength: Strength::Strong };
        if source.length() > Some(SHORT_ARRAY) {
            let elements = self.sorted_elements(paths, source)?;
            let found = elements.get(elements.partition_point(|&(element, _)| element < target));
            let found = found.filter(|&&(element, _)| element == target);
            return Ok(strong(found.map_or(Via::Class, |&(_, index)| index.map_or(Via::Unnamed, Via::Element))));
        }
        let mut best: Option<Edge> = None;
        self.rules()?.visit(self.heap(), source, |edge| {
            if edge.target == target
                && best.is_none_or(|best| edge.strength < best.strength)
                && !paths.avoided.contains(self, source.class, source.shape, edge.via)
            {
                best = Some(edge);
            }
        });
        Ok(best.unwrap_or(strong(Via::Unnamed)))
    }

    fn sorted_elements(&self, paths: &Paths, array: &Object) -> Result<SortedElements> {
        let rules = self.rules()?;
        let sort = || {
            let mut elements = Vec::new();
            rules.visit(self.heap(), array, |edge| {
                if !matches!(edge.via, Via::Class) {
                    elements.push((edge.target, edge.via.index()));
                }
            });
            elements.sort_unstable();
            elements.into()
        };
        let mut known = paths.long_arrays.0.lock();
        Ok(known.entry(array.address).or_insert_with(sort).clone())
    }
}
