//! The characters of strings, in each form that Java has stored them in.

use std::borrow::Cow;
use std::fmt;

use super::{Address, ByteOrder, ClassId, FieldSlot, Heap, Lookup, Object, ValueType};

pub(crate) const STRING_CLASS: &str = "java.lang.String";

/// Characters where they lie in the snapshot.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Text<'a> {
    Latin1(&'a [u8]),
    Utf16(&'a [u8], ByteOrder),
}

impl<'a> Text<'a> {
    /// The length as Java counts it, in UTF-16 units.
    pub fn length(&self) -> usize {
        match self {
            Self::Latin1(bytes) => bytes.len(),
            Self::Utf16(bytes, _) => bytes.len() / 2,
        }
    }

    pub fn slice(&self, start: usize, length: usize) -> Option<Self> {
        let end = start.checked_add(length)?;
        Some(match *self {
            Self::Latin1(bytes) => Self::Latin1(bytes.get(start..end)?),
            Self::Utf16(bytes, order) => Self::Utf16(bytes.get(start.checked_mul(2)?..end.checked_mul(2)?)?, order),
        })
    }

    /// The characters as Java has them, lone surrogates too.
    pub fn units(self) -> impl Iterator<Item = u16> {
        (0..self.length()).map(move |index| match self {
            Self::Latin1(bytes) => bytes[index].into(),
            Self::Utf16(bytes, ByteOrder::Big) => u16::from_be_bytes([bytes[2 * index], bytes[2 * index + 1]]),
            Self::Utf16(bytes, ByteOrder::Little) => u16::from_le_bytes([bytes[2 * index], bytes[2 * index + 1]]),
        })
    }

    /// A lone surrogate becomes U+FFFD.
    #[inline]
    pub fn to_str(self) -> Cow<'a, str> {
        match self {
            Self::Latin1(bytes) => encoding_rs::mem::decode_latin1(bytes),
            Self::Utf16(bytes, ByteOrder::Big) => encoding_rs::UTF_16BE.decode_without_bom_handling(bytes).0,
            Self::Utf16(bytes, ByteOrder::Little) => encoding_rs::UTF_16LE.decode_without_bom_handling(bytes).0,
        }
    }
}

impl fmt::Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.to_str())
    }
}

pub(super) struct StringClasses {
    classes: Vec<StringClass>,
    /// Of UTF-16 in a `byte[]`, which is that of the dumped machine.
    byte_order: ByteOrder,
}

struct StringClass {
    id: ClassId,
    value: FieldSlot,
    coder: Option<FieldSlot>,
    offset: Option<FieldSlot>,
    count: Option<FieldSlot>,
}

impl Heap {
    #[inline]
    fn string_classes(&self) -> &StringClasses {
        self.string_classes.get_or_init(|| {
            let describe = |&id: &ClassId| {
                let field = |name| self.find_field(id, name);
                Some(StringClass {
                    id,
                    value: field("value")?,
                    coder: field("coder"),
                    offset: field("offset"),
                    count: field("count"),
                })
            };
            let high_byte_shift = (self.classes_named("java.lang.StringUTF16").iter())
                .find_map(|&class| self.class(class).static_value("HI_BYTE_SHIFT")?.integer());
            StringClasses {
                classes: self.classes_named(STRING_CLASS).iter().filter_map(describe).collect(),
                byte_order: if high_byte_shift == Some(8) { ByteOrder::Big } else { ByteOrder::Little },
            }
        })
    }

    #[inline]
    fn string_class(&self, class: ClassId) -> Option<&StringClass> {
        self.string_classes().classes.iter().find(|string| string.id == class)
    }

    #[inline]
    pub fn is_string(&self, class: ClassId) -> bool {
        self.string_class(class).is_some()
    }

    /// The array that holds a string's characters.
    #[inline]
    pub fn string_array(&self, string: &Object) -> Option<Address> {
        self.read(string, self.string_class(string.class)?.value)?.address()
    }

    /// All characters of a `char[]`, or of a `byte[]` under a string's or builder's coder.
    #[inline]
    pub fn array_text<'a>(&self, array: &Object<'a>, coder: Option<i64>) -> Option<Text<'a>> {
        let element = self.class(array.class).element?;
        let bytes = array.data.get(..array.length()? as usize * self.model.encoding.width(element))?;
        match (element, coder) {
            (ValueType::Char, _) => Some(Text::Utf16(bytes, self.model.encoding.order)),
            (ValueType::Byte, Some(1)) => Some(Text::Utf16(bytes, self.string_classes().byte_order)),
            (ValueType::Byte, _) => Some(Text::Latin1(bytes)),
            _ => None,
        }
    }

    /// The text of a string whose `string_array` has been looked up.
    #[inline]
    pub fn string_text<'a>(&self, string: &Object, array: &Object<'a>) -> Option<Text<'a>> {
        let class = self.string_class(string.class)?;
        let number = |slot: Option<FieldSlot>| self.read(string, slot?)?.integer();
        let text = self.array_text(array, number(class.coder))?;
        // Only strings that have an offset share arrays; without one, a count may hold flags.
        match number(class.offset).zip(number(class.count)) {
            Some((offset, count)) => text.slice(offset.try_into().ok()?, count.try_into().ok()?),
            None => Some(text),
        }
    }
}

impl<'a> Lookup<'a> {
    /// The text of a string; `None` for any other object, and if its array is missing.
    #[inline]
    pub fn string(&self, string: &Object) -> Option<Text<'a>> {
        self.heap().string_text(string, &self.object(self.heap().string_array(string)?)?)
    }
}
