//! For each object: how strongly it is reachable, and the last step of its shortest such path.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use regex::Regex;
use strum::VariantArray;

use super::breadth_first::{NO_PARENT, Search};
use super::class_fields::ClassField;
use super::levels::Level;
use super::links::LinkView;
use super::long_paths::LongPaths;
use super::rows::Order;
use super::signatures::SharedSignatures;
use super::steps::{LongArrays, holder_class, member_name};
use super::{Graph, Via};
use crate::error::Result;
use crate::heap::{ClassId, FieldSlot, Heap, ObjectIndex, Shape};
use crate::index::{Bytes, Flat};

pub(crate) struct Paths {
    parents: Flat<u32>,
    levels: Flat<u8>,
    pub(super) avoided: Avoided,
    pub(super) long_arrays: LongArrays,
    pub(super) long_paths: LongPaths,
    pub(super) signatures: SharedSignatures,
}

impl Paths {
    #[inline]
    pub fn level(&self, object: ObjectIndex) -> Level {
        Level(self.levels[object.index()])
    }

    #[inline]
    pub(super) fn reaches(&self, object: ObjectIndex) -> bool {
        self.level(object) != Level::UNREACHED
    }

    #[inline]
    pub fn parent(&self, object: ObjectIndex) -> Option<ObjectIndex> {
        let parent = self.parents[object.index()];
        (parent != NO_PARENT && self.reaches(object)).then_some(ObjectIndex(parent))
    }
}

impl Graph<'_> {
    /// The paths that use no `Class.field` that matches `avoid`.
    pub fn paths(&self, avoid: Option<&Regex>) -> Result<Arc<Paths>> {
        self.warn_of_missing_roots()?;
        let (cell, avoid) = (self.parts.paths.cell(avoid.map(Regex::as_str)), avoid.cloned());
        self.part(&cell, move |graph| graph.open_paths(avoid.as_ref()).map(Arc::new)).cloned()
    }

    fn open_paths(&self, avoid: Option<&Regex>) -> Result<Paths> {
        let avoided = avoid.map_or_else(Avoided::default, |pattern| Avoided::new(self, pattern));
        let [parents, levels] = if avoid.is_some() {
            let links = self.collect_links(Order::OfElements, |class, shape, via| {
                !avoided.contains(self.heap(), class, shape, via)
            })?;
            self.find_paths(links.view())?
        } else {
            let [parents, levels] = self.store().arrays("paths", || self.find_paths(self.links()?))?;
            let found = levels.clone();
            self.liveness_from(move |_| Ok(found))?;
            [parents, levels]
        };
        Ok(Paths {
            parents: parents.into(),
            levels: levels.into(),
            avoided,
            long_arrays: LongArrays::default(),
            long_paths: LongPaths::default(),
            signatures: SharedSignatures::default(),
        })
    }

    fn find_paths(&self, links: LinkView) -> Result<[Bytes; 2]> {
        let mut parents = self.store().zeroed(self.lookup.index_end())?;
        let mut search = Search::new(self, links, self.store().zeroed(self.lookup.index_end())?)?;
        search.parents = Some(&mut parents[..]);
        search.run(self.root_set()?.by_level(), "Finding paths")?;
        let levels = search.levels;
        Ok([parents.freeze(), levels.freeze()])
    }
}

/// The references that match a pattern, worked out by class so that no object needs the pattern.
#[derive(Default)]
pub(super) struct Avoided {
    fields: HashSet<(ClassId, FieldSlot)>,
    /// The names of each class's statics and implied references that are avoided.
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
        let class_fields = ClassField::VARIANTS.iter().map(|field| <&str>::from(field).to_owned());
        let implied: Vec<String> = implied.map(|kind| format!("<{kind}>")).chain(class_fields).collect();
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
