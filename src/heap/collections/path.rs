//! The ways in which a description names fields and constants.

use std::fmt;

use serde::Deserialize;

use crate::heap::{Address, ClassId, FieldSlot, Heap, Lookup, Object, Value};

/// Field names joined by dots. A step may offer several names, as in `val|value`.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Path {
    first: Step,
    rest: Vec<Step>,
}

#[derive(Clone, Debug)]
struct Step(Vec<String>);

impl TryFrom<String> for Path {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let step = |names: &str| Step(names.split('|').map(|name| name.trim().to_owned()).collect());
        let mut rest: Vec<Step> = text.split('.').map(step).collect();
        if rest.iter().flat_map(|step| &step.0).any(String::is_empty) {
            return Err(format!("\"{text}\" is not a path: write field names with dots between them"));
        }
        Ok(Self { first: rest.remove(0), rest })
    }
}

impl Step {
    #[inline]
    fn slot(&self, heap: &Heap, class: ClassId) -> Option<FieldSlot> {
        self.0.iter().find_map(|name| heap.find_field(class, name))
    }
}

impl Path {
    pub fn starts_in(&self, heap: &Heap, class: ClassId) -> bool {
        self.first.slot(heap, class).is_some()
    }

    /// Starts with a field of `class`, which a subclass's field of that name does not hide.
    /// A null on the way gives null; `None` if the snapshot lacks an object or a field.
    pub fn read_as(&self, lookup: Lookup, object: &Object, class: ClassId) -> Option<Value> {
        let mut value = lookup.heap().read(object, self.first.slot(lookup.heap(), class)?)?;
        for step in &self.rest {
            let Some(address) = reference(value)? else { break };
            let next = lookup.object(address)?;
            value = lookup.heap().read(&next, step.slot(lookup.heap(), next.class)?)?;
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
        f.write_str(&self.first.0.join("|"))?;
        self.rest.iter().try_for_each(|step| write!(f, ".{}", step.0.join("|")))
    }
}

/// `None` for a primitive.
#[inline]
pub(super) fn reference(value: Value) -> Option<Option<Address>> {
    if let Value::Object(address) = value { Some(address) } else { None }
}

/// A static field: `NAME` in the described class, or `some.Class.NAME`.
#[derive(Clone, Debug, Deserialize)]
#[serde(transparent)]
pub(super) struct Constant(String);

impl Constant {
    pub fn address(&self, heap: &Heap, described: ClassId) -> Option<Address> {
        let Some((class, name)) = self.0.rsplit_once('.') else {
            return heap.class(described).static_value(&self.0)?.address();
        };
        let candidates = heap.classes_named(class).iter().map(|&id| heap.class(id));
        candidates.min_by_key(|class| class.loader != heap.class(described).loader)?.static_value(name)?.address()
    }
}
