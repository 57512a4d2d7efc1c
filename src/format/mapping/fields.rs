//! Matches the fields of one class with those of its entry in a mapping.
//!
//! An obfuscator can give one name to fields of different types. A core has their types. A heap dump tells only
//! references from each kind of primitive, and for the rest there is the order of the fields.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::file::{ClassEntry, FieldEntry, Mapping, descriptor_of};
use crate::heap::{Class, ValueType, is_of_jdk, number_repeated_names};

/// How a snapshot's lists of fields compare with those of class files.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Order {
    Same,
    StaticsReversed,
    Unknown,
}

#[derive(Default)]
pub(super) struct Restored {
    pub has_renamed: bool,
    /// Some fields keep their short names.
    pub is_ambiguous: bool,
}

/// A field as the snapshot has it.
struct Found<'a> {
    name: &'a str,
    is_static: bool,
    value_type: ValueType,
}

impl Order {
    pub fn of(classes: &[Class]) -> Self {
        // Android sorts fields by name, and then by their layout.
        if classes.iter().any(|class| class.loader.is_none() && class.name.starts_with("dalvik.system.")) {
            return Self::Unknown;
        }
        // Every JDK declares the least value before the greatest.
        let statics = classes.iter().filter(|class| class.name == "java.lang.Integer").flat_map(|class| &class.statics);
        match statics.map(|field| field.name.as_str()).find(|name| ["MIN_VALUE", "MAX_VALUE"].contains(name)) {
            Some("MIN_VALUE") => Self::Same,
            Some(_) => Self::StaticsReversed,
            None => Self::Unknown,
        }
    }
}

/// The error says how the class differs from the entry.
pub(super) fn restore(
    mapping: &Mapping,
    entry: &ClassEntry,
    class: &mut Class,
    order: Order,
) -> Result<Restored, String> {
    let mut listed: BTreeMap<&str, Vec<&FieldEntry>> = BTreeMap::new();
    entry.fields.iter().for_each(|field| listed.entry(field.short).or_default().push(field));
    let mut found: HashMap<&str, Vec<Found>> = HashMap::default();
    for field in fields_of(class, order) {
        let unnumbered = field.name.rsplit_once('$').filter(|(_, number)| number.parse::<u32>().is_ok());
        match [field.name].into_iter().chain(unnumbered.map(|(name, _)| name)).find(|name| listed.contains_key(name)) {
            Some(short) => found.entry(short).or_default().push(field),
            None if mapping.lists_all_fields && mapping.field_names.contains(field.name) => {
                return Err(format!("{} ({}) has a field {} that it lacks", class.name, entry.original, field.name));
            }
            None => {}
        }
    }
    let descriptors: HashMap<&str, &str> =
        class.field_declarations.iter().map(|field| (field.name.as_str(), field.descriptor.as_str())).collect();
    let (mut restored, mut names) = (Restored::default(), HashMap::default());
    for (short, listed) in &listed {
        let found = found.get(short).map_or(&[][..], Vec::as_slice);
        let declared = |field: &Found| descriptors.get(field.name).map(|descriptor| mapping.descriptor(descriptor));
        let pairs = pair_up(listed, found, declared, order).ok_or_else(|| {
            format!("{} ({}) has no field {short} that could be {}", class.name, entry.original, listed[0].original)
        })?;
        restored.is_ambiguous |= pairs.len() < found.len();
        restored.has_renamed |= listed.iter().any(|field| field.original != field.short);
        names.extend(
            pairs.into_iter().map(|(found, listed)| ((found.is_static, found.name.to_owned()), listed.original)),
        );
    }
    rename(class, &names);
    Ok(restored)
}

fn fields_of(class: &Class, order: Order) -> Vec<Found<'_>> {
    let statics = class.statics.iter().filter(|field| !field.is_internal());
    let mut all: Vec<Found> = statics
        .map(|field| Found { name: &field.name, is_static: true, value_type: field.value.value_type() })
        .collect();
    if order == Order::StaticsReversed {
        all.reverse();
    }
    all.extend(class.fields.iter().map(|field| Found {
        name: &field.name,
        is_static: false,
        value_type: field.value_type,
    }));
    all
}

/// Pairs the fields that have one short name, as far as that is certain. `None` if the two lists do not fit.
fn pair_up<'a, 'm>(
    listed: &[&'m FieldEntry<'m>],
    found: &'a [Found<'a>],
    declared: impl Fn(&Found) -> Option<String>,
    order: Order,
) -> Option<Vec<(&'a Found<'a>, &'m FieldEntry<'m>)>> {
    let kind = |field: &FieldEntry| ValueType::from_descriptor(descriptor_of(field.type_name).as_bytes()[0]);
    if let ([listed], [found]) = (listed, found) {
        // Optimizers turn the program's own enums into numbers.
        let is_unboxed = kind(listed) == Some(ValueType::Object) && !is_of_jdk(listed.type_name);
        let fits = kind(listed) == Some(found.value_type) || (is_unboxed && found.value_type == ValueType::Int);
        return fits.then(|| vec![(found, *listed)]);
    }
    if found.len() != listed.len() {
        return None;
    }
    let by_type: HashMap<String, &FieldEntry> =
        listed.iter().map(|&field| (descriptor_of(field.type_name), field)).collect();
    let typed: Option<Vec<_>> = found.iter().map(|field| Some((field, *by_type.get(&declared(field)?)?))).collect();
    if typed.is_some() {
        return typed;
    }
    let mut pairs = Vec::new();
    for value_type in found.iter().map(|field| field.value_type).collect::<HashSet<_>>() {
        let found: Vec<&Found> = found.iter().filter(|field| field.value_type == value_type).collect();
        let listed: Vec<&FieldEntry> = listed.iter().copied().filter(|field| kind(field) == Some(value_type)).collect();
        if found.len() != listed.len() {
            return None;
        }
        // A mapping does not say which fields are static, and a snapshot lists those apart.
        let is_one_list = found.iter().all(|field| field.is_static == found[0].is_static);
        if found.len() == 1 || (is_one_list && order != Order::Unknown) {
            pairs.extend(found.into_iter().zip(listed));
        }
    }
    Some(pairs)
}

fn rename(class: &mut Class, names: &HashMap<(bool, String), &str>) {
    let rename = |is_static: bool, name: &mut String| {
        if let Some(original) = names.get(&(is_static, name.clone())) {
            *name = (*original).into();
        }
    };
    class.fields.iter_mut().for_each(|field| rename(false, &mut field.name));
    class.statics.iter_mut().for_each(|field| rename(true, &mut field.name));
    class.field_declarations.iter_mut().for_each(|field| rename(field.modifiers.is_static(), &mut field.name));
    // Classes that R8 has merged can bring fields of one name.
    number_repeated_names(class.fields.iter_mut().map(|field| &mut field.name));
    number_repeated_names(class.statics.iter_mut().filter(|field| !field.is_internal()).map(|field| &mut field.name));
}
