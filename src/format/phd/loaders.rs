//! Finds each class's loader: from the javacore, or else among the class's unlabelled references.

use foldhash::HashSet;

use super::javacore::Javacore;
use crate::heap::{Address, Class, ClassId, ClassSet, Model, Source};

/// Returns whether the loaders are known.
pub(super) fn assign(model: &mut Model, source: &dyn Source, javacore: Option<&Javacore>) -> bool {
    let by_javacore = javacore.filter(|javacore| !javacore.loaders.is_empty());
    let instances = loader_instances(model, source);
    // From Java 7 on, every class lists its loader first.
    let first_reference = |class: &Class| class.constants.first().copied().filter(|first| instances.contains(first));
    let is_listed_first =
        model.classes.iter().all(|class| class.object_size.is_none() || first_reference(class).is_some());
    let loader = |class: &Class| {
        let named = by_javacore.and_then(|javacore| javacore.loaders.get(&class.name)).map_or(&[][..], Vec::as_slice);
        match named {
            _ if is_listed_first => first_reference(class),
            &[only] => Some(only),
            _ => class.constants.iter().copied().find(|target| named.contains(target)),
        }
    };
    let boot = model.classes.iter().find(|class| class.name == "java.lang.Object").and_then(loader);
    for class in &mut model.classes {
        class.loader = loader(class).filter(|&loader| Some(loader) != boot);
    }
    boot.is_some()
}

fn loader_instances(model: &Model, source: &dyn Source) -> HashSet<Address> {
    let is_loader = |&class: &ClassId| {
        let mut lineage = std::iter::successors(Some(class), |class| model.classes[class.index()].super_class);
        lineage.any(|class| model.classes[class.index()].name == "java.lang.ClassLoader")
    };
    let classes: ClassSet = (0..model.classes.len() as u32).map(ClassId).filter(is_loader).collect();
    let chunks: HashSet<u32> =
        classes.iter().flat_map(|class| &model.classes[class.index()].chunks).map(|chunk| chunk.0).collect();
    let mut objects = Vec::new();
    chunks.into_iter().for_each(|chunk| source.scan(&model.chunks[chunk as usize], &classes, &mut objects));
    objects.iter().map(|object| object.address).collect()
}
