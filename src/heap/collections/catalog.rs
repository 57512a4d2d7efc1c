//! Which description applies to which class of one heap.

use std::sync::LazyLock;

use foldhash::HashMap;

use super::description::{Description, Descriptions};
use crate::heap::{Address, ClassId, Heap};

static BUILT_IN: LazyLock<[Descriptions; 2]> = LazyLock::new(|| {
    [include_str!("../../../collections/jdk.toml"), include_str!("../../../collections/guava.toml")]
        .map(|text| Descriptions::parse(text).expect("tests parse the built-in descriptions"))
});

pub(in crate::heap) struct Catalog {
    bindings: Vec<Binding>,
    /// For each class, its position in `bindings`.
    by_class: Vec<Option<u32>>,
    /// A warning for each class that none of the user's descriptions of it fits.
    pub(super) misfits: Vec<String>,
}

/// A description, and the class that it was found to fit.
pub(super) struct Binding {
    pub description: Description,
    pub class: ClassId,
    pub null: Option<Address>,
    pub absent: Option<Address>,
}

impl Catalog {
    pub(super) fn new(heap: &Heap, added: &Descriptions) -> Self {
        let mut bindings = Vec::new();
        let mut described: HashMap<ClassId, Option<u32>> = HashMap::default();
        for description in added.all.iter().chain(BUILT_IN.iter().flat_map(|file| &file.all)) {
            for class in named_classes(heap, description) {
                let position = described.entry(class).or_default();
                if position.is_none() && description.own_paths().all(|path| path.starts_in(heap, class)) {
                    *position = Some(bindings.len() as u32);
                    bindings.push(Binding::new(heap, description, class));
                }
            }
        }
        let mut misfits = Vec::new();
        for description in &added.all {
            let unread = named_classes(heap, description).filter(|class| described[class].is_none());
            misfits.extend(unread.filter_map(|class| misfit(heap, description, class)));
        }
        // A class that has descriptions, none of which fits, is not read as its superclass.
        let nearest = |class| *heap.lineage(class).find_map(|ancestor| described.get(&ancestor))?;
        Self { bindings, by_class: heap.classes().map(|(class, _)| nearest(class)).collect(), misfits }
    }

    #[inline]
    pub(super) fn binding(&self, class: ClassId) -> Option<&Binding> {
        Some(&self.bindings[self.by_class[class.index()]? as usize])
    }
}

impl Binding {
    fn new(heap: &Heap, description: &Description, class: ClassId) -> Self {
        let [null, absent] = [&description.null, &description.absent].map(|name| name.as_ref()?.address(heap, class));
        Self { description: description.clone(), class, null, absent }
    }
}

fn named_classes(heap: &Heap, description: &Description) -> impl Iterator<Item = ClassId> {
    description.classes.iter().flat_map(|name| heap.classes_named(name)).copied()
}

fn misfit(heap: &Heap, description: &Description, class: ClassId) -> Option<String> {
    let path = description.own_paths().find(|path| !path.starts_in(heap, class))?;
    let name = &heap.class(class).name;
    Some(format!("{name} is not read as a collection: it has no field for the path \"{path}\""))
}
