//! Where the references are in the objects of each class.

use crate::format::hotspot::header::Header;
use crate::heap::{Class, ClassId, Shape, ValueType};

const REFERENCE_CLASS: &str = "java.lang.ref.Reference";
/// A collection that is under way may have given up what these lead to, and not cleared them yet.
const WEAK_FIELDS: [&str; 2] = ["referent", "discovered"];

pub(super) struct Slots(Vec<Declared>);

#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub offset: u32,
    pub is_weak: bool,
}

struct Declared {
    slots: Vec<Slot>,
    /// The nearest superclass that declares any.
    parent: Option<ClassId>,
    holds_references: bool,
}

impl Slots {
    pub fn new(classes: &[Class]) -> Self {
        let own = |class: &Class| {
            let fields = class.fields.iter().filter(|field| field.value_type == ValueType::Object);
            let is_weak = |name: &str| class.name == REFERENCE_CLASS && WEAK_FIELDS.contains(&name);
            fields.map(|field| Slot { offset: field.offset, is_weak: is_weak(&field.name) }).collect()
        };
        let own: Vec<Vec<Slot>> = classes.iter().map(own).collect();
        let declared = |(class, slots): (&Class, &Vec<Slot>)| {
            let mut ancestors = std::iter::successors(class.super_class, |parent| classes[parent.index()].super_class);
            let parent = ancestors.find(|parent| !own[parent.index()].is_empty());
            let holds_references = class.element == Some(ValueType::Object) || parent.is_some() || !slots.is_empty();
            Declared { slots: slots.clone(), parent, holds_references }
        };
        Self(classes.iter().zip(&own).map(declared).collect())
    }

    #[inline(always)]
    pub fn has_any(&self, class: ClassId) -> bool {
        self.0[class.index()].holds_references
    }

    #[inline(always)]
    pub fn is_array_of_references(&self, header: &Header) -> bool {
        header.shape != Shape::Instance && self.has_any(header.class)
    }

    #[inline(always)]
    pub fn visit_fields(&self, class: ClassId, mut visitor: impl FnMut(Slot)) {
        let mut next = Some(class);
        while let Some(class) = next {
            let declared = &self.0[class.index()];
            declared.slots.iter().copied().for_each(&mut visitor);
            next = declared.parent;
        }
    }
}
