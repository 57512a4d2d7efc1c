//! For each object: how strongly it is reachable, and the last step of its shortest such path.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use regex::Regex;
use strum::VariantArray;

use super::links::Links;
use super::scratch::Stack;
use super::steps::{LongArrays, holder_class, member_name};
use super::{Graph, Strength, Via};
use crate::error::Result;
use crate::heap::{ClassId, FieldSlot, Heap, ObjectIndex, Shape};
use crate::index::{Bytes, Flat, FlatMut};
use crate::monitor::Phase;

const NO_PARENT: u32 = u32::MAX;
const UNREACHED: u8 = 0;

pub(crate) struct Paths {
    parents: Flat<u32>,
    /// One more than the `Strength`, or `UNREACHED`.
    strengths: Flat<u8>,
    pub(super) avoided: Avoided,
    pub(super) long_arrays: LongArrays,
}

impl Paths {
    /// That of the weakest reference on the best path. `None` if there is no path.
    #[inline]
    pub fn strength(&self, object: ObjectIndex) -> Option<Strength> {
        Strength::VARIANTS.get(usize::from(self.strengths[object.index()].checked_sub(1)?)).copied()
    }

    #[inline]
    pub(super) fn parent(&self, object: ObjectIndex) -> Option<ObjectIndex> {
        let parent = self.parents[object.index()];
        (parent != NO_PARENT && self.strengths[object.index()] != UNREACHED).then_some(ObjectIndex(parent))
    }
}

impl Graph<'_> {
    /// The paths that use no `Class.field` that matches `avoid`.
    pub fn paths(&self, avoid: Option<&Regex>) -> Result<Arc<Paths>> {
        self.parts.paths.get_or_build(avoid.map(Regex::as_str), || {
            self.warn_of_missing_roots()?;
            let avoided = avoid.map_or_else(Avoided::default, |pattern| Avoided::new(self, pattern));
            let [parents, strengths] = if avoid.is_some() {
                let links =
                    self.collect_links(|class, shape, via| !avoided.contains(self.heap(), class, shape, via))?;
                self.search_breadth_first(&Links::new(links.freeze()))?
            } else {
                self.store().arrays("paths", || self.search_breadth_first(self.links()?))?
            };
            Ok(Paths {
                parents: parents.into(),
                strengths: strengths.into(),
                avoided,
                long_arrays: LongArrays::default(),
            })
        })
    }

    fn search_breadth_first(&self, links: &Links) -> Result<[Bytes; 2]> {
        let (roots, count, store) = (self.root_set()?, self.index_end(), self.store());
        let mut search = Search {
            links,
            parents: store.zeroed(count)?,
            strengths: store.zeroed(count)?,
            queue: Stack::new(store, count)?,
            entrances: Default::default(),
        };
        search.entrances[0].extend(roots.iter().map(|target| Entrance { depth: 0, source: NO_PARENT, target }));
        let phase = self.monitor().phase("Finding paths", count as u64);
        Strength::VARIANTS.iter().try_for_each(|&strength| search.spread(strength, &phase))?;
        Ok([search.parents.freeze(), search.strengths.freeze()])
    }
}

/// A reference that was too weak to follow when it was met.
#[derive(Clone, Copy)]
struct Entrance {
    depth: u32,
    source: u32,
    target: u32,
}

struct Search<'a> {
    links: &'a Links,
    parents: FlatMut<u32>,
    strengths: FlatMut<u8>,
    queue: Stack<u32>,
    /// By strength.
    entrances: [Vec<Entrance>; Strength::VARIANTS.len()],
}

impl Search<'_> {
    /// Reaches, level by level, all that needs a reference of this strength and none that is weaker.
    fn spread(&mut self, strength: Strength, phase: &Phase) -> Result<()> {
        let mut entrances = std::mem::take(&mut self.entrances[strength as usize]);
        entrances.sort_by_key(|entrance| entrance.depth);
        let mut entrances = entrances.into_iter().peekable();
        let (mut next, mut depth) = (self.queue.items().len(), 0);
        loop {
            if next == self.queue.items().len() {
                let Some(entrance) = entrances.peek() else { return Ok(()) };
                depth = entrance.depth;
            }
            while let Some(entrance) = entrances.next_if(|entrance| entrance.depth == depth) {
                self.reach(entrance.source, entrance.target, strength);
            }
            depth += 1;
            let level = next..self.queue.items().len();
            next = level.end;
            for at in level {
                phase.pass(at)?;
                let source = self.queue.items()[at];
                self.links.prefetch(&self.queue.items()[at..]);
                for (target, own) in self.links.row(source) {
                    if own <= strength {
                        self.reach(source, target, strength);
                    } else if self.strengths[target as usize] == UNREACHED {
                        self.entrances[own as usize].push(Entrance { depth, source, target });
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn reach(&mut self, source: u32, target: u32, strength: Strength) {
        if self.strengths[target as usize] == UNREACHED {
            self.strengths[target as usize] = strength as u8 + 1;
            self.parents[target as usize] = source;
            self.queue.push(target);
        }
    }
}

/// The references that match a pattern, worked out by class so that no object needs the pattern.
#[derive(Default)]
pub(super) struct Avoided {
    fields: HashSet<(ClassId, FieldSlot)>,
    /// Statics and implied references.
    others: HashMap<ClassId, HashSet<String>>,
}

impl Avoided {
    fn new(graph: &Graph, pattern: &Regex) -> Self {
        let heap = graph.heap();
        let matches = |class: ClassId, name: &str| pattern.is_match(&format!("{}.{name}", heap.class(class).name));
        let mut avoided = Self::default();
        let kinds: HashSet<_> = heap.roots().iter().map(|root| root.kind).collect();
        let implied = [Via::Class, Via::Super, Via::Loader, Via::Constant, Via::Unnamed].map(Via::kind);
        let implied = implied.into_iter().chain(kinds.into_iter().map(<&str>::from));
        let implied: Vec<String> = implied.map(|kind| format!("<{kind}>")).collect();
        for (id, class) in heap.classes() {
            let fields = if class.instances.count > 0 { heap.fields_of(id) } else { &[] };
            for &slot in fields {
                if [id, slot.declared_in].into_iter().any(|class| matches(class, &heap.field(slot).name)) {
                    avoided.fields.insert((id, slot));
                }
            }
            let names = class.statics.iter().map(|field| &field.name).chain(&implied);
            for name in names.filter(|name| matches(id, name)) {
                avoided.others.entry(id).or_default().insert(name.clone());
            }
        }
        avoided
    }

    #[inline]
    pub fn contains(&self, heap: &Heap, class: ClassId, shape: Shape, via: Via) -> bool {
        match via {
            Via::Field(slot) => self.fields.contains(&(class, slot)),
            via => self
                .others
                .get(&holder_class(class, shape))
                .is_some_and(|names| member_name(heap, via).is_some_and(|name| names.contains(&*name))),
        }
    }
}
