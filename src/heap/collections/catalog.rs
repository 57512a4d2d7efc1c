//! Which description applies to which class of one heap.

use std::sync::LazyLock;

use foldhash::HashMap;

use super::description::{Description, Descriptions};
use super::names::Names;
use super::path::Constant;
use super::shapes::Storage;
use super::tails::Tails;
use crate::heap::{Address, ClassId, Heap};

static BUILT_IN: LazyLock<Vec<Descriptions>> = LazyLock::new(|| {
    let files = [
        include_str!("../../../collections/jdk.toml"),
        include_str!("../../../collections/guava.toml"),
        include_str!("../../../collections/caffeine.toml"),
        include_str!("../../../collections/scala.toml"),
        include_str!("../../../collections/kotlin.toml"),
        include_str!("../../../collections/clojure.toml"),
        include_str!("../../../collections/primitive.toml"),
        include_str!("../../../collections/jctools.toml"),
        include_str!("../../../collections/others.toml"),
    ];
    files.map(|text| Descriptions::parse(text).expect("tests parse the built-in descriptions")).into()
});

pub(in crate::heap) struct Catalog {
    bindings: Vec<Binding>,
    /// For each class, its position in `bindings`.
    by_class: Vec<Option<u32>>,
    /// A warning for each class that none of the user's descriptions of it fits.
    pub(super) misfits: Vec<String>,
    pub(super) tails: Tails,
}

/// A description, and the class that it was found to fit.
pub(super) struct Binding {
    pub description: Description,
    pub class: ClassId,
    pub null: Option<Address>,
    pub absent: Vec<Address>,
    /// What ends a chain, or one array of a ring.
    pub end: Option<Address>,
    pub branches: Rules,
    pub unwraps: Rules,
}

/// The classes that each of a description's branches, or each of its ways to unwrap, applies to.
pub(super) struct Rules(Vec<Vec<ClassId>>);

impl Rules {
    /// The positions of those that apply to the class or to a superclass.
    pub fn positions(&self, heap: &Heap, class: ClassId) -> impl Iterator<Item = usize> {
        (0..self.0.len()).filter(move |&rule| heap.lineage(class).any(|ancestor| self.0[rule].contains(&ancestor)))
    }
}

impl Catalog {
    pub(super) fn new(heap: &Heap, added: &Descriptions) -> Self {
        let (names, mut bindings) = (Names::new(heap), Vec::new());
        let mut described: HashMap<ClassId, Option<u32>> = HashMap::default();
        for description in added.all.iter().chain(BUILT_IN.iter().flat_map(|file| &file.all)) {
            for class in names.classes(&description.classes) {
                let position = described.entry(class).or_default();
                if position.is_none() && description.own_paths().all(|path| path.starts_in(heap, class)) {
                    *position = Some(bindings.len() as u32);
                    bindings.push(Binding::new(heap, &names, description, class));
                }
            }
        }
        let mut misfits = Vec::new();
        for description in &added.all {
            let unread = names.classes(&description.classes).into_iter().filter(|class| described[class].is_none());
            misfits.extend(unread.filter_map(|class| misfit(heap, description, class)));
        }
        // A class that has descriptions, none of which fits, is not read as its superclass.
        let nearest = |class| *heap.lineage(class).find_map(|ancestor| described.get(&ancestor))?;
        Self {
            bindings,
            by_class: heap.classes().map(|(class, _)| nearest(class)).collect(),
            misfits,
            tails: Tails::default(),
        }
    }

    #[inline]
    pub(super) fn binding(&self, class: ClassId) -> Option<&Binding> {
        Some(&self.bindings[self.by_class[class.index()]? as usize])
    }
}

impl Binding {
    fn new(heap: &Heap, names: &Names, description: &Description, class: ClassId) -> Self {
        let address = |constant: &Constant| constant.address(heap, class);
        let (end, branches) = match &description.shape {
            Storage::Counters(counters) => (counters.jump.as_ref(), &[][..]),
            Storage::Chain(chain) => (chain.end.as_ref(), &[][..]),
            Storage::Trie(branches) => (None, &branches[..]),
            _ => (None, &[][..]),
        };
        Self {
            description: description.clone(),
            class,
            null: description.null.as_ref().and_then(address),
            absent: description.absent.0.iter().filter_map(address).collect(),
            end: end.and_then(address),
            branches: Rules(branches.iter().map(|branch| names.classes(&branch.of)).collect()),
            unwraps: Rules(description.unwrap.iter().map(|unwrap| names.classes(&unwrap.of)).collect()),
        }
    }
}

fn misfit(heap: &Heap, description: &Description, class: ClassId) -> Option<String> {
    let path = description.own_paths().find(|path| !path.starts_in(heap, class))?;
    let name = &heap.class(class).name;
    Some(format!("{name} is not read as a collection: it has no field for the path \"{path}\""))
}
