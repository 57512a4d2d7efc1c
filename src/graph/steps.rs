//! A path as its objects, each with the reference that leads on.

use std::borrow::Cow;
use std::ops::Range;

use foldhash::HashMap;
use parking_lot::Mutex;

use super::links::most_entries;
use super::paths::Paths;
use super::scratch::Stack;
use super::{Edge, Graph, Strength, Via};
use crate::error::Result;
use crate::heap::{Address, ClassId, Heap, Object, ObjectIndex, RootKind, Shape};
use crate::index::Lazy;

/// Searching a longer array anew for each of its elements would take quadratic time.
const SHORT_ARRAY: u32 = 256;
/// Sorting the elements of an array costs about as much as searching it so often.
const SEARCHES_BEFORE_SORTING: u32 = 16;

#[derive(Clone, Copy)]
pub(crate) struct Step<'a> {
    pub object: Object<'a>,
    /// The reference to the next step. The last step has none.
    pub onward: Option<Edge<'a>>,
    /// The kind of the root. Only the first step has one.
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

pub(crate) fn holder_class(class: ClassId, shape: Shape) -> ClassId {
    if let Shape::Class(described) = shape { described } else { class }
}

/// A field's name, or an implied reference's kind in angle brackets. An element has neither.
pub(crate) fn member_name<'a>(heap: &'a Heap, via: Via<'a>) -> Option<Cow<'a, str>> {
    match via {
        Via::Element(_) => None,
        _ => Some(via.name(heap).map_or_else(|| format!("<{}>", via.kind()).into(), Cow::from)),
    }
}

/// This stands for an element's index where the snapshot has none. No array is that long.
const NO_INDEX: u32 = u32::MAX;

/// The long arrays that paths have passed through.
#[derive(Default)]
pub(super) struct LongArrays {
    searches: Mutex<HashMap<Address, u32>>,
    sorted: Lazy<Mutex<SortedElements>>,
}

impl LongArrays {
    /// Counts one more search of the array.
    fn is_worth_sorting(&self, array: &Object) -> bool {
        let mut searches = self.searches.lock();
        let count = searches.entry(array.address).or_default();
        *count = count.saturating_add(1);
        *count > SEARCHES_BEFORE_SORTING
    }
}

struct SortedElements {
    /// The number of each element's target, and its index. The elements of one array are adjacent and in order.
    elements: Stack<[u32; 2]>,
    of_array: HashMap<Address, Range<usize>>,
}

impl<'a> Graph<'a> {
    /// The steps from the root down. Returns `None` if no path leads to the object.
    pub fn steps(&self, paths: &Paths, end: ObjectIndex) -> Result<Option<Vec<Step<'a>>>> {
        self.last_steps(paths, end, usize::MAX)
    }

    /// The last steps of the path: at least one, and at most `count`.
    pub(super) fn last_steps(&self, paths: &Paths, end: ObjectIndex, count: usize) -> Result<Option<Vec<Step<'a>>>> {
        let Some(mut target) = self.lookup.numbered(end).filter(|_| paths.reaches(end)) else { return Ok(None) };
        let mut steps = vec![self.step(paths, end, target, None)?];
        for number in std::iter::successors(paths.parent(end), |&object| paths.parent(object)).take(count - 1) {
            self.heap().monitor().check_at(steps.len() - 1)?;
            let Some(object) = self.lookup.numbered(number) else { return Ok(None) };
            steps.push(self.step(paths, number, object, Some(target.address))?);
            target = object;
        }
        steps.reverse();
        Ok(Some(steps))
    }

    pub fn step(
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

    fn edge_between(&self, paths: &Paths, source: &Object, target: Address) -> Result<Edge<'a>> {
        let is_avoided = |edge: &Edge| paths.avoided.contains(self.heap(), source.class, source.shape, edge.via);
        let best = self.best_edge(paths, source, target, is_avoided)?;
        Ok(best.unwrap_or(Edge { via: Via::Unnamed, target, strength: Strength::Strong }))
    }

    /// The first of the strongest references from one object to another, apart from those that are avoided.
    /// There must be some reference between the two.
    pub(super) fn best_edge(
        &self,
        paths: &Paths,
        source: &Object,
        target: Address,
        is_avoided: impl Fn(&Edge) -> bool,
    ) -> Result<Option<Edge<'a>>> {
        if source.length() > Some(SHORT_ARRAY) && paths.long_arrays.is_worth_sorting(source) {
            let edge = Edge { via: self.place_in_array(paths, source, target)?, target, strength: Strength::Strong };
            return Ok(Some(edge).filter(|edge| !is_avoided(edge)));
        }
        let mut best: Option<Edge> = None;
        self.rules()?.visit_leading_to(self.heap(), source, target, |edge| {
            if best.is_none_or(|best| edge.strength < best.strength) && !is_avoided(&edge) {
                best = Some(edge);
            }
        });
        Ok(best)
    }

    fn place_in_array(&self, paths: &Paths, array: &Object, target: Address) -> Result<Via<'a>> {
        let rules = self.rules()?;
        let known = paths.long_arrays.sorted.get_or_build(|| {
            let elements = Stack::new(self.store(), most_entries(self.heap()))?;
            Ok(Mutex::new(SortedElements { elements, of_array: HashMap::default() }))
        })?;
        let SortedElements { elements, of_array } = &mut *known.lock();
        let range = of_array.entry(array.address).or_insert_with(|| {
            let start = elements.len();
            rules.visit(self.heap(), array, |edge| {
                if let Some(target) = self.lookup.index_of(edge.target).filter(|_| !matches!(edge.via, Via::Class)) {
                    elements.push([target.0, edge.via.index().unwrap_or(NO_INDEX)]);
                }
            });
            elements.items_mut()[start..].sort_unstable();
            start..elements.len()
        });
        let (elements, target) =
            (&elements.items()[range.clone()], self.lookup.index_of(target).map(|target| target.0));
        let found = elements.get(elements.partition_point(|&[element, _]| Some(element) < target));
        Ok(match found.filter(|&&[element, _]| Some(element) == target) {
            Some(&[_, NO_INDEX]) => Via::Unnamed,
            Some(&[_, index]) => Via::Element(index),
            None => Via::Class,
        })
    }
}
