//! What an instance, a class object or a collection has in it, under the names that JSON gives it.

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};

use crate::heap::collections::Collection;
use crate::heap::{FieldSlot, Lookup, Object, Slot, Text, Value};

/// A map with one of these keys would be taken for something else, if it were written as an object.
const MARKERS: [&str; 5] = ["$class", "$address", "$ref", "$missing", "$cut"];

pub(super) enum Member<'a> {
    Element(Value),
    Field(Cow<'a, str>, Value),
    Property(Text<'a>, Value),
    Entry([Value; 2]),
}

pub(super) struct Members<'a> {
    pub all: Box<dyn Iterator<Item = Member<'a>> + 'a>,
    pub are_named: bool,
    pub is_damaged: bool,
}

impl<'a> Members<'a> {
    fn new(all: impl Iterator<Item = Member<'a>> + 'a, are_named: bool, is_damaged: bool) -> Self {
        Self { all: Box::new(all), are_named, is_damaged }
    }

    pub fn of_array(lookup: Lookup<'a>, array: &Object<'a>, length: u32) -> Self {
        let is_damaged = lookup.heap().readable_length(array).is_none();
        Self::new(lookup.heap().elements(array, 0..length).map(Member::Element), false, is_damaged)
    }

    pub fn of_entry([key, value]: [Value; 2]) -> Self {
        Self::new([Member::Field("key".into(), key), Member::Field("value".into(), value)].into_iter(), true, false)
    }

    /// A field that another hides is named `Class.field`.
    pub fn of_fields(lookup: Lookup<'a>, object: &Object<'a>) -> Self {
        let (heap, mut fields) = (lookup.heap(), Vec::new());
        // Of two fields with one name, the later is that of the subclass.
        let visible: HashMap<&str, FieldSlot> =
            heap.fields_of(object.class).iter().map(|&slot| (heap.field(slot).name.as_str(), slot)).collect();
        heap.visit(object, |slot, value| match slot {
            Slot::Field(slot) => {
                let name = heap.field(slot).name.as_str();
                let name = match visible[name] == slot {
                    true => name.into(),
                    false => format!("{}.{name}", heap.class(slot.declared_in).name).into(),
                };
                fields.push(Member::Field(name, value));
            }
            Slot::Static(field) if !field.is_internal() => {
                fields.push(Member::Field(field.name.as_str().into(), value))
            }
            _ => {}
        });
        let is_damaged = object.class != heap.class_class() && fields.len() < heap.fields_of(object.class).len();
        Self::new(fields.into_iter(), true, is_damaged)
    }

    pub fn of_collection(lookup: Lookup<'a>, collection: Collection<'a>, limit: usize) -> Self {
        if collection.is_map() {
            return Self::of_map(lookup, collection, limit);
        }
        let contents = collection.first(limit);
        let is_damaged = contents.is_damaged;
        Self::new(contents.into_values().map(|[element, _]| Member::Element(element)), false, is_damaged)
    }

    /// A map is an object if its keys are strings that can all be names in one.
    fn of_map(lookup: Lookup<'a>, map: Collection<'a>, limit: usize) -> Self {
        let (mut entries, mut names) = (Vec::new(), HashSet::default());
        let (mut are_named, mut is_damaged, mut characters) = (true, false, 0);
        'levels: for (level, map) in map.with_defaults().enumerate() {
            let contents = map.first(limit);
            is_damaged |= contents.is_damaged;
            for entry in contents.into_values() {
                let key = entry[0].address().and_then(|key| lookup.string(&lookup.object(key)?));
                // The size limit cuts here at the latest, so the other keys need not be read.
                if characters > 2 * limit {
                    entries.push((key, entry));
                    break 'levels;
                }
                let is_new = key.is_none_or(|key| names.insert(key.units().take(2 * limit + 1).collect::<Vec<_>>()));
                if is_new || level == 0 {
                    are_named &= is_new
                        && key.is_some_and(|key| !MARKERS.iter().any(|marker| key.units().eq(marker.encode_utf16())));
                    characters += key.map_or(0, |key| key.length());
                    entries.push((key, entry));
                }
            }
        }
        let member = move |(key, entry): (Option<Text<'a>>, [Value; 2])| match key.filter(|_| are_named) {
            Some(key) => Member::Property(key, entry[1]),
            None => Member::Entry(entry),
        };
        Self::new(entries.into_iter().map(member), are_named, is_damaged)
    }
}
