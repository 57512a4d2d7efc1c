//! Finds classes by number, by name and by descent.

use foldhash::HashMap;

use super::{Class, ClassId, ClassSet, Facet, Heap, ValueType};

const ARRAY_INTERFACES: [&str; 2] = ["java.lang.Cloneable", "java.io.Serializable"];

impl Heap {
    #[inline]
    pub fn class(&self, id: ClassId) -> &Class {
        &self.model.classes[id.index()]
    }

    pub fn classes(&self) -> impl ExactSizeIterator<Item = (ClassId, &Class)> {
        self.model.classes.iter().enumerate().map(|(id, class)| (ClassId(id as u32), class))
    }

    pub fn all_classes(&self) -> ClassSet {
        self.classes_where(|_| true)
    }

    pub fn classes_where(&self, test: impl Fn(&Class) -> bool) -> ClassSet {
        self.classes().filter(|(_, class)| test(class)).map(|(id, _)| id).collect()
    }

    /// One class for each loader that defined the name.
    pub fn classes_named(&self, name: &str) -> &[ClassId] {
        let by_name = self.by_name.get_or_init(|| {
            let mut by_name: HashMap<String, Vec<ClassId>> = HashMap::default();
            for (id, class) in self.classes() {
                by_name.entry(class.name.clone()).or_default().push(id);
            }
            by_name
        });
        by_name.get(name).map_or(&[], Vec::as_slice)
    }

    /// The class itself, then its superclasses.
    pub fn lineage(&self, class: ClassId) -> impl Iterator<Item = ClassId> {
        std::iter::successors(Some(class), |&class| self.class(class).super_class)
    }

    /// Whether the class, or one of its superclasses, has this name.
    pub fn descends_from(&self, class: ClassId, name: &str) -> bool {
        self.lineage(class).any(|ancestor| self.class(ancestor).name == name)
    }

    /// The classes of this name, and all their subclasses.
    pub fn subtypes(&self, name: &str) -> ClassSet {
        self.classes().map(|(id, _)| id).filter(|&id| self.descends_from(id, name)).collect()
    }

    /// The classes whose instances pass Java's `instanceof`, under which a `String[]` is an `Object[]`.
    pub fn assignable_to(&self, name: &str) -> ClassSet {
        self.classes().map(|(id, _)| id).filter(|&id| self.is_assignable(id, name)).collect()
    }

    pub fn is_assignable(&self, class: ClassId, name: &str) -> bool {
        let (mut own, mut wanted) = (self.class(class).name.as_str(), name);
        if !wanted.ends_with("[]") {
            return self.descends_from(class, name) || self.implements(class, name);
        }
        while let Some(elements) = own.strip_suffix("[]").zip(wanted.strip_suffix("[]")) {
            (own, wanted) = elements;
        }
        let is_primitive = own.parse().is_ok_and(|of: ValueType| of != ValueType::Object);
        own == wanted
            || (own.ends_with("[]") && ARRAY_INTERFACES.contains(&wanted))
            || (wanted == "java.lang.Object" && !is_primitive)
            || self
                .classes_named(own)
                .iter()
                .any(|&element| self.descends_from(element, wanted) || self.implements(element, wanted))
    }

    fn implements(&self, class: ClassId, interface: &str) -> bool {
        let class = self.class(class);
        class.interfaces.iter().any(|&own| self.class(own).name == interface)
            || (class.element.is_some() && ARRAY_INTERFACES.contains(&interface))
    }

    /// Whether the class could be an interface, whose implementors the snapshot does not record.
    pub fn may_be_interface(&self, id: ClassId) -> bool {
        let class = self.class(id);
        !self.offers(Facet::Interfaces)
            && class.element.is_none()
            && class.instances.count == 0
            && self.fields_of(id).is_empty()
            && !self.classes().any(|(_, other)| other.super_class == Some(id))
    }
}
