//! What a snapshot says about one class.

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::{Address, ChunkId, Member, Value, ValueType};

/// A class's position in its snapshot's list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct ClassId(pub u32);

impl ClassId {
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Class {
    pub address: Option<Address>,
    /// As in Java source, with `$` kept.
    pub name: String,
    /// Following these always ends: a format must cut cycles.
    pub super_class: Option<ClassId>,
    /// `None` is the boot loader.
    pub loader: Option<Address>,
    /// The class object holds these two, though they are none of its statics.
    pub signers: Option<Address>,
    pub protection_domain: Option<Address>,
    /// `Some` for an array class.
    pub element: Option<ValueType>,
    /// The instance fields that this class itself declares, in declaration order.
    pub fields: Vec<Field>,
    pub statics: Vec<Static>,
    /// With `Facet::Interfaces`: all that it implements or extends, inherited ones too.
    pub interfaces: Vec<ClassId>,
    /// With `Facet::Methods`: the methods and constructors that this class itself declares.
    pub methods: Vec<Member>,
    /// With `Facet::Methods`: its own fields, static or not, with their declared types.
    pub field_declarations: Vec<Member>,
    /// What the class object holds apart from its statics, such as constants.
    pub constants: Vec<Address>,
    /// `None` for an array class, and where the snapshot does not tell.
    pub instance_size: Option<u64>,
    /// What an HPROF record states. Only Android and native images state the true size of an instance.
    pub stated_size: Option<u32>,
    /// Its own primitive fields and statics, or the elements of its arrays, were overwritten, and read as absent.
    pub is_blanked: bool,
    /// The size of the class object; `None` if the snapshot only names the class.
    pub object_size: Option<u64>,
    /// Where fields are not recorded, the most references that an instance was seen to hold.
    pub seen_references: Option<u32>,
    /// The named part of the heap that the class object is in.
    pub region: Option<String>,
    pub instances: Totals,
    /// The chunks that hold instances, in ascending order.
    pub chunks: Vec<ChunkId>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Totals {
    pub count: u64,
    pub bytes: u64,
}

impl Totals {
    #[inline]
    pub fn add(&mut self, size: u64) {
        self.count += 1;
        self.bytes = self.bytes.saturating_add(size);
    }

    pub fn with(self, more: Self) -> Self {
        Self { count: self.count + more.count, bytes: self.bytes.saturating_add(more.bytes) }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Field {
    pub name: String,
    pub value_type: ValueType,
    /// Counted from the snapshot's `FieldOrigin`.
    pub offset: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Static {
    pub name: String,
    pub value: Value,
}

impl Static {
    /// The JVM lists some of its own references as statics: real edges, but not the user's fields.
    pub fn is_internal(&self) -> bool {
        ["<", "$staticOverhead", "$classOverhead", "$class$"].iter().any(|start| self.name.starts_with(start))
    }
}

impl Class {
    /// The type that one of its own fields was declared with, if the snapshot records that.
    pub fn declared_type(&self, field: &str) -> Option<String> {
        self.field_declarations.iter().find(|declaration| declaration.name == field)?.type_name()
    }

    /// A class of which only the name is known so far.
    pub fn named(address: Option<Address>, name: String) -> Self {
        let element = name.strip_suffix("[]").map(|element| element.parse().unwrap_or(ValueType::Object));
        Self { address, name, element, ..Self::default() }
    }

    pub fn static_value(&self, name: &str) -> Option<Value> {
        self.readable_statics().find(|field| field.name == name).map(|field| field.value)
    }

    pub fn readable_statics(&self) -> impl Iterator<Item = &Static> {
        self.statics.iter().filter(|field| self.has_values_of(field.value.value_type()))
    }

    /// Whether the snapshot has the values of the class's own fields of this type.
    pub fn has_values_of(&self, value_type: ValueType) -> bool {
        !self.is_blanked || value_type == ValueType::Object
    }

    /// For an array class, the name of its elements' type.
    pub fn element_name(&self) -> Option<&str> {
        self.element.and(self.name.strip_suffix("[]"))
    }
}

/// The number of superclasses of each class, or else a class whose superclasses do not end.
pub(crate) fn class_depths(classes: &[Class]) -> Result<Vec<usize>, ClassId> {
    /// Real hierarchies are a few dozen classes deep.
    const MAX_DEPTH: usize = 512;
    let depth = |(id, class): (u32, &Class)| {
        let ancestors = std::iter::successors(class.super_class, |parent| classes[parent.index()].super_class);
        Some(ancestors.take(MAX_DEPTH).count()).filter(|&depth| depth < MAX_DEPTH).ok_or(ClassId(id))
    };
    (0..).zip(classes).map(depth).collect()
}

/// An obfuscator may give one name to several fields of a class. The second `a` becomes `a$2`, and so on.
pub(crate) fn number_repeated_names<'a>(names: impl Iterator<Item = &'a mut String>) {
    let names: Vec<&mut String> = names.collect();
    let taken: HashSet<&str> = names.iter().map(|name| name.as_str()).collect();
    if taken.len() == names.len() {
        return;
    }
    let taken: HashSet<String> = taken.into_iter().map(str::to_owned).collect();
    let mut uses: HashMap<String, usize> = HashMap::default();
    for name in names {
        let number = uses.entry(name.clone()).or_default();
        *number += 1;
        if *number > 1 {
            while taken.contains(&format!("{name}${number}")) {
                *number += 1;
            }
            *name = format!("{name}${number}");
        }
    }
}

pub(crate) fn is_of_jdk(class_name: &str) -> bool {
    ["java.", "javax.", "jdk.", "sun.", "com.sun.", "com.ibm.oti."]
        .iter()
        .any(|package| class_name.starts_with(package))
}

/// Turns `java/lang/String` or `[[I` into the name in Java source. Such a name is left as it is.
pub(crate) fn source_name(internal: &str) -> String {
    let element = internal.trim_start_matches('[');
    let rank = internal.len() - element.len();
    let element = match element.as_bytes() {
        _ if rank == 0 => element,
        [b'L', .., b';'] => &element[1..element.len() - 1],
        &[letter] => ValueType::from_descriptor(letter).map_or(element, |primitive| primitive.name()),
        _ => element,
    };
    element.replace('/', ".") + &"[]".repeat(rank)
}

/// Decodes a name as class files and the JVM's symbols store it.
pub(crate) fn modified_utf8(bytes: &[u8]) -> String {
    simd_cesu8::mutf8::decode_lossy(bytes).into_owned()
}

#[cfg(test)]
mod tests {
    use super::source_name;

    #[test]
    fn names_become_those_of_java_source() {
        assert_eq!(source_name("java/util/HashMap$Node"), "java.util.HashMap$Node");
        assert_eq!(source_name("[[I"), "int[][]");
        assert_eq!(source_name("[Ljava/lang/String;"), "java.lang.String[]");
        assert_eq!(source_name("[LI;"), "I[]");
        assert_eq!(source_name("java.lang.String[]"), "java.lang.String[]");
        assert_eq!(source_name("I"), "I");
    }
}
