//! The records of instances and arrays, which are nearly all of a dump.

use std::hint::select_unpredictable as select;

use super::tags::{HeapTag, primitive_type, type_code};
use crate::format::cursor::Cursor;
use crate::heap::{Address, ValueType};

const INSTANCE_TAG: u8 = HeapTag::Instance as u8;
const OBJECT_ARRAY_TAG: u8 = HeapTag::ObjectArray as u8;
const PRIMITIVE_ARRAY_TAG: u8 = HeapTag::PrimitiveArray as u8;
const EMPTIED_ARRAY_TAG: u8 = HeapTag::EmptiedArray as u8;
/// Has room for the header of any object, so that reading one needs no checks.
const HEADER_WINDOW: usize = 32;

/// How an object's record names its class.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ClassKey {
    Instance(u64),
    ObjectArray(u64),
    PrimitiveArray(ValueType),
}

/// A `ClassKey` in a form that takes no branch to make or to compare.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct ClassCode {
    /// The class's id, or the code of the element type.
    word: u64,
    tag: u8,
}

impl ClassCode {
    /// No record has it.
    pub const NONE: Self = Self { word: 0, tag: 0 };

    #[inline(always)]
    pub fn word(self) -> u64 {
        self.word
    }

    #[inline(always)]
    pub fn is_instance(self) -> bool {
        self.tag == INSTANCE_TAG
    }

    /// `None` for an unknown element type.
    pub fn key(self) -> Option<ClassKey> {
        match self.tag {
            INSTANCE_TAG => Some(ClassKey::Instance(self.word)),
            OBJECT_ARRAY_TAG => Some(ClassKey::ObjectArray(self.word)),
            _ => primitive_type(self.word as u8).map(ClassKey::PrimitiveArray),
        }
    }
}

impl From<ClassKey> for ClassCode {
    fn from(key: ClassKey) -> Self {
        match key {
            ClassKey::Instance(word) => Self { word, tag: INSTANCE_TAG },
            ClassKey::ObjectArray(word) => Self { word, tag: OBJECT_ARRAY_TAG },
            ClassKey::PrimitiveArray(element) => Self { word: type_code(element).into(), tag: PRIMITIVE_ARRAY_TAG },
        }
    }
}

pub(super) struct ObjectRecord<'a> {
    pub address: Address,
    pub class: ClassCode,
    /// Elements for an array, bytes for an instance.
    pub length: u32,
    pub data: &'a [u8],
}

pub(super) const fn instance_header_length(id_size: usize) -> usize {
    1 + id_size + 4 + id_size + 4
}

#[inline(always)]
fn has_content(tag: u8) -> bool {
    (INSTANCE_TAG..=PRIMITIVE_ARRAY_TAG).contains(&tag)
}

/// Reads the next record if it is a whole object, with ids of `ID` bytes. Its class may be nonsense.
///
/// The kinds alternate without a pattern, and a scan must wait for each record's size. So the header is read as each
/// kind at once, and the tag only picks the result.
#[inline(always)]
pub(super) fn object<'a, const ID: usize>(position: &mut Cursor<'a>) -> Option<ObjectRecord<'a>> {
    let bytes = position.rest();
    let padded;
    let header: &[u8; HEADER_WINDOW] = match bytes.first_chunk() {
        Some(header) => header,
        None => {
            padded = pad(bytes);
            &padded
        }
    };
    let (tag, body, at) = (header[0], 1 + ID + 4, |offset: usize| Cursor::new(&header[offset..]));
    let (address, elements, element_type) = (Address::new(at(1).word(ID)?)?, at(body).u32()?, header[body + 4]);
    let (long_header, short_header) = (instance_header_length(ID), body + 5);
    if !has_content(tag) {
        (tag == EMPTIED_ARRAY_TAG).then(|| position.take(short_header))??;
        let class = ClassCode { word: element_type.into(), tag: PRIMITIVE_ARRAY_TAG };
        return Some(ObjectRecord { address, class, length: elements, data: &[] });
    }
    let (is_instance, is_primitive, field_bytes) =
        (tag == INSTANCE_TAG, tag == PRIMITIVE_ARRAY_TAG, at(body + ID).u32()?);
    let long_size = long_header + select(is_instance, field_bytes as usize, elements as usize * ID);
    // The low bits of a primitive type's code are the logarithm of its width.
    let short_size = short_header + ((elements as usize) << (element_type & 3));
    let (record, rest) = bytes.split_at_checked(select(is_primitive, short_size, long_size))?;
    let word =
        select(is_primitive, element_type.into(), select(is_instance, at(body).word(ID)?, at(body + 4).word(ID)?));
    *position = Cursor::new(rest);
    Some(ObjectRecord {
        address,
        class: ClassCode { word, tag },
        length: select(is_instance, field_bytes, elements),
        data: record.get(select(is_primitive, short_header, long_header)..)?,
    })
}

/// The id of the next record, if that is an object.
#[inline(always)]
pub(super) fn next_address<const ID: usize>(mut cursor: Cursor) -> Option<u64> {
    let (tag, id) = cursor.u8().zip(cursor.word(ID))?;
    (has_content(tag) || tag == EMPTIED_ARRAY_TAG).then_some(id)
}

#[cold]
fn pad(bytes: &[u8]) -> [u8; HEADER_WINDOW] {
    std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(0))
}
