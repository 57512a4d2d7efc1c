//! Finds the classes that a description names.

use foldhash::HashMap;

use crate::heap::{ClassId, Heap, is_of_jdk};

pub(super) struct Names<'a> {
    heap: &'a Heap,
    /// The classes outside the JDK, by their names without the package.
    by_simple_name: HashMap<&'a str, Vec<ClassId>>,
}

impl<'a> Names<'a> {
    pub fn new(heap: &'a Heap) -> Self {
        let mut by_simple_name: HashMap<_, Vec<_>> = HashMap::default();
        for (id, class) in heap.classes().filter(|(_, class)| !is_of_jdk(&class.name)) {
            by_simple_name.entry(simple_name(&class.name)).or_default().push(id);
        }
        Self { heap, by_simple_name }
    }

    pub fn classes(&self, names: &[String]) -> Vec<ClassId> {
        names.iter().flat_map(|name| self.matching(name)).collect()
    }

    fn matching(&self, name: &str) -> Vec<ClassId> {
        if let Some((start, end)) = name.split_once('*') {
            let fits = |class: &str| {
                let Some(rest) = class.strip_suffix(end) else { return false };
                let copy = |at: usize| is_shaded_copy(&rest[..at + start.len()], start);
                rest.starts_with(start) || rest.find(start).is_some_and(copy)
            };
            return self.heap.classes().filter(|(_, class)| fits(&class.name)).map(|(id, _)| id).collect();
        }
        let alike = self.by_simple_name.get(simple_name(name)).into_iter().flatten();
        let shaded = alike.filter(|&&id| is_shaded_copy(&self.heap.class(id).name, name));
        self.heap.classes_named(name).iter().chain(shaded).copied().collect()
    }
}

/// Whether the class is the named one, moved under another package by a build tool.
pub(in crate::heap) fn is_shaded_copy(class: &str, name: &str) -> bool {
    // A shorter name could be the end of an unrelated one.
    class.strip_suffix(name).is_some_and(|prefix| prefix.ends_with('.') && name.matches('.').count() >= 3)
}

fn simple_name(name: &str) -> &str {
    name.rsplit_once('.').map_or(name, |(_, simple)| simple)
}
