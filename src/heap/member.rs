//! The declarations of methods and fields, as class files state them.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{ValueType, source_name};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Member {
    pub name: String,
    /// Such as `(I[Ljava/lang/String;)V` for a method, or `Ljava/util/Map;` for a field.
    pub descriptor: String,
    pub modifiers: Modifiers,
}

impl Member {
    /// A field's type, or what a method returns, as in Java source.
    pub fn type_name(&self) -> Option<String> {
        let descriptor = self.descriptor.split_once(')').map_or(self.descriptor.as_str(), |(_, result)| result);
        split_type(descriptor).map(|(name, _)| name)
    }

    /// `None` if the descriptor is not that of a method.
    pub fn parameter_types(&self) -> Option<Vec<String>> {
        let (mut rest, mut types) = (self.descriptor.strip_prefix('(')?, Vec::new());
        while !rest.starts_with(')') {
            let (name, after) = split_type(rest)?;
            types.push(name);
            rest = after;
        }
        Some(types)
    }
}

/// The first type in a descriptor, and what follows it.
fn split_type(descriptor: &str) -> Option<(String, &str)> {
    let element = descriptor.trim_start_matches('[');
    let (name, rest) = match element.split_at_checked(1)? {
        ("L", rest) => rest.split_once(';').map(|(name, rest)| (source_name(name), rest))?,
        ("V", rest) => ("void".into(), rest),
        (letter, rest) => (ValueType::from_descriptor(letter.as_bytes()[0])?.name().into(), rest),
    };
    Some((name + &"[]".repeat(descriptor.len() - element.len()), rest))
}

/// The access flags that are keywords in Java source.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Modifiers(u16);

const STATIC: u16 = 0x8;
/// In the order in which Java prints them.
const KEYWORDS: [(u16, &str); 11] = [
    (0x1, "public"),
    (0x4, "protected"),
    (0x2, "private"),
    (0x400, "abstract"),
    (STATIC, "static"),
    (0x10, "final"),
    (0x80, "transient"),
    (0x40, "volatile"),
    (0x20, "synchronized"),
    (0x100, "native"),
    (0x800, "strictfp"),
];

impl Modifiers {
    pub fn of_field(access_flags: u16) -> Self {
        Self(access_flags & 0xdf)
    }

    /// On a method, the bits of `volatile` and `transient` mean bridge and variable arity.
    pub fn of_method(access_flags: u16) -> Self {
        Self(access_flags & 0xd3f)
    }

    pub fn keywords<'a>(access_flags: u16) -> impl Iterator<Item = &'a str> {
        KEYWORDS.into_iter().filter(move |(bit, _)| access_flags & bit != 0).map(|(_, keyword)| keyword)
    }

    pub fn is_static(self) -> bool {
        self.0 & STATIC != 0
    }
}

impl fmt::Display for Modifiers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Self::keywords(self.0).collect::<Vec<_>>().join(" "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn method(descriptor: &str) -> Member {
        Member { name: "run".into(), descriptor: descriptor.into(), modifiers: Modifiers::of_method(0x89) }
    }

    #[test]
    fn descriptors_become_types_of_java_source() {
        let method = method("(I[[JLa/B$C;[LI;)V");
        assert_eq!(method.parameter_types().unwrap(), ["int", "long[][]", "a.B$C", "I[]"]);
        assert_eq!(method.type_name().unwrap(), "void");
        assert_eq!(method.modifiers.to_string(), "public static");
    }

    #[test]
    fn broken_descriptors_have_no_types() {
        for descriptor in ["", "(", "(La/B", "([", "(é)", "(Q)"] {
            assert_eq!((method(descriptor).parameter_types(), method(descriptor).type_name()), (None, None));
        }
    }
}
