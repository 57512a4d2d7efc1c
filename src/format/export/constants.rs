//! Finds the objects whose identity tells a value, so that a redacted copy can leave out who refers to them.
//!
//! Zeros do not hide that a field refers to the 122nd cached `Character`, to the static `Plan.GOLD`, or to the very
//! string that a class has as a literal. Nor do they hide which slot of a table a key has gone to.

use foldhash::{HashMap, HashSet};

use crate::error::Result;
use crate::heap::{
    Address, Class, ClassId, ClassSet, Facet, Heap, Lookup, Object, Root, RootKind, Shape, Static, Value,
};

const ENUM_CLASS: &str = "java.lang.Enum";
/// A longer array of values is data, not a table to look them up in.
const MAX_TABLE_LENGTH: u32 = 1 << 16;
/// Their instances are no values, however many of them a class has in its statics.
const NEVER_CONSTANT: [&str; 3] = ["java.lang.Thread", "java.lang.ClassLoader", "java.lang.Class"];
/// Where a snapshot has no fields, only its name tells that a class of `java.lang` is one of values.
const VALUE_CLASSES: [&str; 9] =
    ["String", "Boolean", "Character", "Float", "Double", "Byte", "Short", "Integer", "Long"];
/// In these arrays, the position of an entry gives away bits of its key's hash.
const HASH_TABLES: [&str; 6] = [
    "java.util.HashMap$Node[]",
    "java.util.HashMap$Entry[]",
    "java.util.HashMap$HashMapEntry[]",
    "java.util.Hashtable$Entry[]",
    "java.util.WeakHashMap$Entry[]",
    "java.util.concurrent.ConcurrentHashMap$Node[]",
];
/// These keep such a table in a plain array. Each is a class, its field, and what a slot is.
const PLAIN_TABLES: [(&str, &str, Slots); 3] = [
    ("java.util.EnumMap", "vals", Slots::Single),
    ("java.util.ImmutableCollections$SetN", "elements", Slots::Single),
    ("java.util.ImmutableCollections$MapN", "table", Slots::Pairs),
];

#[derive(Clone, Copy)]
enum Slots {
    Single,
    /// A key, and then its value.
    Pairs,
}

#[derive(Clone, Copy)]
struct Constant {
    /// The one object that may still refer to it: the array of a cache, say.
    keeper: Option<Address>,
    /// The class that declares it as one of a set, and may name it in a static.
    declarer: Option<ClassId>,
    /// What others refer to in its place. A class of an application keeps its loader alive, as the constant did.
    stand_in: Option<Address>,
}

/// Without any, all references stay as they are.
#[derive(Default)]
pub(super) struct Constants {
    by_address: HashMap<Address, Constant>,
    /// The values that each class holds without a name, in place of its statics.
    unnamed: HashMap<ClassId, Vec<Address>>,
    /// The statics in which an enum names one of its constants a second time.
    aliases: HashSet<(ClassId, String)>,
    table_classes: ClassSet,
    /// The arrays of the `PLAIN_TABLES`.
    tables: HashMap<Address, Slots>,
    /// The snapshot lists a class's statics among its constants, without their names.
    lacks_statics: bool,
}

impl Constants {
    pub fn find(heap: &Heap) -> Result<Self> {
        let lookup = heap.lookup()?;
        let table_classes = heap.classes_where(|class| HASH_TABLES.contains(&class.name.as_str()));
        let mut constants = Self { table_classes, ..Self::default() };
        for (class, field, slots) in PLAIN_TABLES {
            let tables = heap.par_scan("Finding constants", &heap.subtypes(class), |owners| {
                owners.iter().filter_map(|owner| Some((heap.get(owner, field)?.address()?, slots))).collect::<Vec<_>>()
            })?;
            constants.tables.extend(tables.into_iter().flatten());
        }
        constants.lacks_statics = !heap.offers(Facet::FieldValues);
        // The first step to find a constant says who keeps it.
        let steps: &[fn(&mut Self, Lookup, ClassId)] = match constants.lacks_statics {
            true => &[Self::add_own_held, Self::add_any_held],
            false => &[Self::add_declared, Self::add_literals, Self::add_static_values, Self::add_table_values],
        };
        for step in steps {
            for (id, _) in heap.classes() {
                heap.monitor().check()?;
                step(&mut constants, lookup, id);
            }
        }
        let interned = heap.roots().iter().filter(|root| root.kind == RootKind::InternedString);
        for string in interned.filter_map(|root| lookup.object(root.address)) {
            constants.add_value(lookup, &string, None);
        }
        Ok(constants)
    }

    /// Enum constants, cached boxes, and the likes of `BigDecimal.ONE`, `Locale.US` and `Level.INFO`.
    fn add_declared(&mut self, lookup: Lookup, id: ClassId) {
        let class = lookup.heap().class(id);
        let closed = closed_classes(lookup, class);
        let outer = class.name.rsplit_once('$').map(|(outer, _)| outer);
        let is_own = |object: &Object| {
            let is_cached =
                lookup.heap().is_value(object.class) && Some(lookup.heap().class(object.class).name.as_str()) == outer;
            (is_cached
                || closed.contains(&object.class)
                || lookup.heap().lineage(object.class).any(|ancestor| ancestor == id))
                && !NEVER_CONSTANT.iter().any(|name| lookup.heap().descends_from(object.class, name))
        };
        let is_enum = lookup.heap().descends_from(id, ENUM_CLASS);
        let mut found: HashMap<Address, (Object, Option<Address>)> = HashMap::default();
        for (_, held) in named_statics(lookup, class) {
            if is_own(&held) {
                found.entry(held.address).or_insert((held, None));
            } else if elements(lookup, &held).next().is_some_and(|first| is_own(&first))
                && (!is_enum || is_in_order(lookup, &held))
            {
                for element in elements(lookup, &held).filter(is_own) {
                    found.entry(element.address).or_insert((element, None)).1.get_or_insert(held.address);
                }
            }
        }
        // A singleton tells no more than its class does.
        if found.len() < 2 && !is_enum {
            return;
        }
        let stand_in = class.address.filter(|_| class.loader.is_some());
        for (address, (object, keeper)) in found {
            self.by_address.entry(address).or_insert(Constant { keeper, declarer: Some(id), stand_in });
            if let Some(name) = inherited(lookup, &object, "name").and_then(|name| lookup.object(name.address()?)) {
                self.add_value(lookup, &name, Some(address));
            }
        }
        if is_enum {
            self.add_aliases(lookup, id);
        }
    }

    fn add_aliases(&mut self, lookup: Lookup, id: ClassId) {
        let mut names: HashMap<Address, Vec<&str>> = HashMap::default();
        for (field, held) in named_statics(lookup, lookup.heap().class(id)) {
            names.entry(held.address).or_default().push(&field.name);
        }
        for (address, names) in names.into_iter().filter(|(_, names)| names.len() > 1) {
            let own = lookup.object(address).and_then(|constant| lookup.text(&constant));
            let others = names.into_iter().filter(|&name| own.as_deref() != Some(name));
            self.aliases.extend(others.map(|name| (id, name.to_owned())));
        }
    }

    /// The JVM keeps the literals of a class in an array of its own.
    fn add_literals(&mut self, lookup: Lookup, id: ClassId) {
        let class = lookup.heap().class(id);
        for array in class.statics.iter().filter(|field| field.is_internal()).filter_map(|field| held_by(lookup, field))
        {
            elements(lookup, &array).for_each(|element| _ = self.add_value(lookup, &element, Some(array.address)));
        }
        for pooled in class.constants.iter().filter_map(|&address| lookup.object(address)) {
            self.add_value(lookup, &pooled, None);
        }
    }

    fn add_static_values(&mut self, lookup: Lookup, id: ClassId) {
        for (_, held) in named_statics(lookup, lookup.heap().class(id)) {
            if self.add_value(lookup, &held, None) {
                self.unnamed.entry(id).or_default().push(held.address);
            }
        }
    }

    fn add_table_values(&mut self, lookup: Lookup, id: ClassId) {
        for (_, table) in
            named_statics(lookup, lookup.heap().class(id)).filter(|(_, held)| held.length() <= Some(MAX_TABLE_LENGTH))
        {
            elements(lookup, &table).for_each(|element| _ = self.add_value(lookup, &element, Some(table.address)));
        }
    }

    /// An enum's constants, and the boxes in the cache of their class.
    fn add_own_held(&mut self, lookup: Lookup, id: ClassId) {
        let heap = lookup.heap();
        let outer = heap.class(id).name.rsplit_once('$').map(|(outer, _)| outer);
        self.add_held(lookup, id, |class| {
            Some(heap.class(class).name.as_str()) == outer || heap.lineage(class).any(|ancestor| ancestor == id)
        });
    }

    fn add_any_held(&mut self, lookup: Lookup, id: ClassId) {
        self.add_held(lookup, id, |_| true);
    }

    /// The strings, boxes and enum constants that a class without named statics refers to, itself or in an array.
    fn add_held(&mut self, lookup: Lookup, id: ClassId, is_wanted: impl Fn(ClassId) -> bool) {
        let (heap, class) = (lookup.heap(), lookup.heap().class(id));
        let mut found: HashMap<Address, Option<Address>> = HashMap::default();
        let is_constant = |object: &Object| {
            let name = heap.class(object.class).name.strip_prefix("java.lang.");
            (name.is_some_and(|name| VALUE_CLASSES.contains(&name)) || heap.descends_from(object.class, ENUM_CLASS))
                && is_wanted(object.class)
        };
        for held in class.constants.iter().filter_map(|&address| lookup.object(address)) {
            if is_constant(&held) {
                found.entry(held.address).or_default();
            } else if heap.class(held.class).element.is_some() && held.length() <= Some(MAX_TABLE_LENGTH) {
                heap.visit_references(&held, |_, element| {
                    if lookup.object(element).is_some_and(|element| is_constant(&element)) {
                        found.entry(element).or_default().get_or_insert(held.address);
                    }
                });
            }
        }
        let stand_in = class.address.filter(|_| class.loader.is_some() && heap.descends_from(id, ENUM_CLASS));
        for (address, keeper) in found {
            self.by_address.entry(address).or_insert(Constant { keeper, declarer: Some(id), stand_in });
        }
    }

    /// Returns whether the object is a string, a box or the like that was not known yet.
    fn add_value(&mut self, lookup: Lookup, object: &Object, keeper: Option<Address>) -> bool {
        let is_new = lookup.heap().is_value(object.class) && !self.by_address.contains_key(&object.address);
        if is_new {
            let kept_by = |keeper| Constant { keeper, declarer: None, stand_in: None };
            self.by_address.insert(object.address, kept_by(keeper));
            // A copy of a string shares its array.
            if let Some(array) = lookup.heap().string_array(object) {
                self.by_address.entry(array).or_insert(kept_by(Some(object.address)));
            }
        }
        is_new
    }

    /// What a field or an element of `holder` has in the copy.
    #[inline]
    pub fn in_object(&self, holder: Address, value: Value) -> Value {
        match value.address().and_then(|target| self.by_address.get(&target)) {
            Some(constant) if constant.keeper != Some(holder) => Value::Object(constant.stand_in),
            _ => value,
        }
    }

    pub fn in_static(&self, class: ClassId, field: &Static) -> Value {
        match field.value.address().and_then(|target| self.by_address.get(&target)) {
            Some(constant)
                if constant.declarer != Some(class) || self.aliases.contains(&(class, field.name.clone())) =>
            {
                Value::Object(constant.stand_in)
            }
            _ => field.value,
        }
    }

    /// A local variable tells a value as a field does.
    pub fn in_root(&self, root: &Root) -> Option<Address> {
        let is_variable = matches!(
            root.kind,
            RootKind::JavaFrame
                | RootKind::ConservativeStack
                | RootKind::JniLocal
                | RootKind::JniGlobal
                | RootKind::MonitorUsed
        );
        self.by_address
            .get(&root.address)
            .filter(|_| is_variable)
            .map_or(Some(root.address), |constant| constant.stand_in)
    }

    /// What the class holds in the copy, apart from its statics.
    pub fn pool(&self, id: ClassId, class: &Class) -> Vec<Address> {
        let mut unnamed = self.unnamed.get(&id).cloned().unwrap_or_default();
        unnamed.sort_unstable();
        let is_kept = |address: &Address| {
            !self.lacks_statics || self.by_address.get(address).is_none_or(|constant| constant.declarer == Some(id))
        };
        class.constants.iter().copied().filter(is_kept).chain(unnamed).collect()
    }

    /// Turns all the references of an object into those of the copy.
    pub fn hide(&self, holder: &Object, references: &mut [Option<Address>]) {
        for reference in &mut *references {
            *reference = self.in_object(holder.address, Value::Object(*reference)).address();
        }
        // The positions of a table's entries tell of their keys.
        if !matches!(holder.shape, Shape::Array { .. }) {
            return;
        }
        let by_class = self.table_classes.contains(holder.class).then_some(Slots::Single);
        match by_class.or_else(|| self.tables.get(&holder.address).copied()) {
            Some(Slots::Single) => references.sort_unstable_by_key(|&entry| (entry.is_none(), entry)),
            Some(Slots::Pairs) => references.as_chunks_mut().0.sort_unstable_by_key(|&pair| (pair == [None; 2], pair)),
            None => {}
        }
    }
}

fn held_by<'a>(lookup: Lookup<'a>, field: &Static) -> Option<Object<'a>> {
    lookup.object(field.value.address()?)
}

fn named_statics<'a>(lookup: Lookup<'a>, class: &'a Class) -> impl Iterator<Item = (&'a Static, Object<'a>)> {
    class
        .statics
        .iter()
        .filter(|field| !field.is_internal())
        .filter_map(move |field| Some((field, held_by(lookup, field)?)))
}

/// The classes that have several instances, and none but those in the statics of `holder`.
fn closed_classes(lookup: Lookup, holder: &Class) -> HashSet<ClassId> {
    let mut instances: HashMap<ClassId, HashSet<Address>> = HashMap::default();
    for (_, held) in named_statics(lookup, holder).filter(|(_, held)| held.length().is_none()) {
        instances.entry(held.class).or_default().insert(held.address);
    }
    instances.retain(|&class, held| held.len() > 1 && held.len() as u64 == lookup.heap().class(class).instances.count);
    instances.into_keys().collect()
}

/// The objects in an array of references; none for any other object.
fn elements<'a>(lookup: Lookup<'a>, array: &Object<'a>) -> impl Iterator<Item = Object<'a>> + use<'a> {
    let values = lookup.heap().elements(array, 0..u32::MAX).take_while(|value| matches!(value, Value::Object(_)));
    values.filter_map(move |value| lookup.object(value.address()?))
}

/// A field that an enum constant has from `Enum`.
fn inherited(lookup: Lookup, constant: &Object, name: &str) -> Option<Value> {
    let base = lookup.heap().lineage(constant.class).find(|&class| lookup.heap().class(class).name == ENUM_CLASS)?;
    lookup.heap().read(constant, lookup.heap().find_field(base, name)?)
}

/// Whether the array starts as that of an enum's `values()` does.
fn is_in_order<'a>(lookup: Lookup<'a>, array: &Object<'a>) -> bool {
    let ordinal = |constant: &Object| inherited(lookup, constant, "ordinal")?.integer();
    (0..).zip(elements(lookup, array)).all(|(position, constant)| ordinal(&constant).is_none_or(|own| own == position))
}
