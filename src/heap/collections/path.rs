//! The ways in which a description names fields and constants.

use std::fmt;

use serde::Deserialize;

use crate::heap::{Address, ClassId, FieldSlot, Heap, Lookup, Object, Value};

/// Field names joined by dots. A step may offer several names, as in `val|value`.
///
/// A step that ends in `?` gives null where the object has no such field. `$$name` is a field of Scala's, with or
/// without the class's name that its compiler may put first.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Path {
    first: Step,
    rest: Vec<Step>,
}

#[derive(Clone, Debug)]
struct Step {
    names: Vec<String>,
    is_optional: bool,
}

impl TryFrom<String> for Path {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let step = |names: &str| Step {
            names: names.trim_end_matches('?').split('|').map(|name| name.trim().to_owned()).collect(),
            is_optional: names.ends_with('?'),
        };
        let mut rest: Vec<Step> = text.split('.').map(step).collect();
        if rest.iter().flat_map(|step| &step.names).any(String::is_empty) {
            return Err(format!("\"{text}\" is not a path: write field names with dots between them"));
        }
        Ok(Self { first: rest.remove(0), rest })
    }
}

impl Step {
    #[inline]
    fn slot(&self, heap: &Heap, class: ClassId) -> Option<FieldSlot> {
        self.names.iter().find_map(|name| match name.strip_prefix("$$") {
            None => heap.find_field(class, name),
            Some(plain) => heap
                .find_field(class, plain)
                .or_else(|| heap.fields_of(class).iter().copied().find(|&slot| heap.field(slot).name.ends_with(name))),
        })
    }

    #[inline]
    fn read(&self, heap: &Heap, object: &Object, class: ClassId) -> Option<Value> {
        match self.slot(heap, class) {
            Some(slot) => heap.read(object, slot),
            None => self.is_optional.then_some(Value::Object(None)),
        }
    }
}

impl Path {
    pub fn starts_in(&self, heap: &Heap, class: ClassId) -> bool {
        self.first.is_optional || self.first.slot(heap, class).is_some()
    }

    /// Starts with a field of `class`, which a subclass's field of that name does not hide.
    /// A null on the way gives null; `None` if the snapshot lacks an object or a field.
    pub fn read_as(&self, lookup: Lookup, object: &Object, class: ClassId) -> Option<Value> {
        let mut value = self.first.read(lookup.heap(), object, class)?;
        for step in &self.rest {
            let Some(address) = reference(value)? else { break };
            let next = lookup.object(address)?;
            value = step.read(lookup.heap(), &next, next.class)?;
        }
        Some(value)
    }

    pub fn read(&self, lookup: Lookup, object: &Object) -> Option<Value> {
        self.read_as(lookup, object, object.class)
    }

    pub fn reference(&self, lookup: Lookup, object: &Object) -> Option<Option<Address>> {
        reference(self.read(lookup, object)?)
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.first.names.join("|"))?;
        self.rest.iter().try_for_each(|step| write!(f, ".{}", step.names.join("|")))
    }
}

/// `None` for a primitive.
#[inline]
pub(super) fn reference(value: Value) -> Option<Option<Address>> {
    if let Value::Object(address) = value { Some(address) } else { None }
}

/// A static field: `NAME` in the described class or a superclass, or `some.Class.NAME`.
#[derive(Clone, Debug, Deserialize)]
#[serde(transparent)]
pub(super) struct Constant(String);

/// One static field, or a list of them.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(from = "OneOrMany")]
pub(super) struct Constants(pub Vec<Constant>);

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected the name of a static field, or a list of them")]
enum OneOrMany {
    One(Constant),
    Many(Vec<Constant>),
}

impl From<OneOrMany> for Constants {
    fn from(given: OneOrMany) -> Self {
        match given {
            OneOrMany::One(one) => Self(vec![one]),
            OneOrMany::Many(many) => Self(many),
        }
    }
}

impl Constant {
    pub fn address(&self, heap: &Heap, described: ClassId) -> Option<Address> {
        let Some((class, name)) = self.0.rsplit_once('.') else {
            return heap.lineage(described).find_map(|class| heap.class(class).static_value(&self.0))?.address();
        };
        let candidates = heap.classes_named(class).iter().map(|&id| heap.class(id));
        candidates.min_by_key(|class| class.loader != heap.class(described).loader)?.static_value(name)?.address()
    }
}
