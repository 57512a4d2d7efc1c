//! The records of instances and arrays, which are nearly all of a dump.

use super::tags::{HeapTag, primitive_type, type_code};
use crate::format::cursor::Cursor;
use crate::heap::{Address, ValueType};

const INSTANCE_TAG: u8 = HeapTag::Instance as u8;
const OBJECT_ARRAY_TAG: u8 = HeapTag::ObjectArray as u8;
const PRIMITIVE_ARRAY_TAG: u8 = HeapTag::PrimitiveArray as u8;
/// Has room for a word at any offset that a byte can hold, so that reading a header needs no checks.
const HEADER_WINDOW: usize = 256 + 8;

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

pub(super) fn instance_header_length(id_size: usize) -> usize {
    1 + id_size + 4 + id_size + 4
}

/// Where the parts of one kind of object's record lie. Instances and arrays alternate without a pattern, so
/// looking this up by the tag is faster than to branch on it.
#[derive(Clone, Copy)]
#[repr(align(8))]
struct Form {
    /// As in a `ClassCode`; 0 if the record is no object.
    tag: u8,
    length_at: u8,
    class_at: u8,
    /// Of the 64 bits at `class_at`.
    bits_after_class: u8,
    data_at: u8,
    /// The logarithm of an element's width is this, plus those bits of the class that `width_bits` picks.
    width_log: u8,
    width_bits: u8,
    /// A mask for the length: -1, or 0 if the record leaves its elements out.
    stored: i8,
}

impl Form {
    const fn by_tag(id_size: usize) -> [Self; 256] {
        let (id, mut forms) = (id_size as u8, [Self::NONE; 256]);
        let (body, bits_after_class) = (1 + id + 4, 64 - 8 * id);
        let base = Self { bits_after_class, data_at: body + id + 4, stored: -1, ..Self::NONE };
        let array = Self { length_at: body, class_at: body + 4, ..base };
        // The low bits of a primitive type's code are the logarithm of its width.
        let primitive =
            Self { tag: PRIMITIVE_ARRAY_TAG, bits_after_class: 56, data_at: body + 5, width_bits: 3, ..array };
        forms[INSTANCE_TAG as usize] = Self { tag: INSTANCE_TAG, class_at: body, length_at: body + id, ..base };
        forms[OBJECT_ARRAY_TAG as usize] = Self { tag: OBJECT_ARRAY_TAG, width_log: id.ilog2() as u8, ..array };
        forms[PRIMITIVE_ARRAY_TAG as usize] = primitive;
        forms[HeapTag::EmptiedArray as usize] = Self { stored: 0, ..primitive };
        forms
    }

    const NONE: Self = Self {
        tag: 0,
        length_at: 0,
        class_at: 0,
        bits_after_class: 0,
        data_at: 0,
        width_log: 0,
        width_bits: 0,
        stored: 0,
    };
}

/// Reads the next record if it is a whole object, with ids of `ID` bytes. Its class may be nonsense.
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
    let at = |offset: u8| Cursor::new(&header[usize::from(offset)..]);
    let forms: &[Form; 256] = const { &Form::by_tag(ID) };
    let form = Some(&forms[usize::from(header[0])]).filter(|form| form.tag != 0)?;
    let (address, length) = (Address::new(at(1).word(ID)?)?, at(form.length_at).u32()?);
    let class = ClassCode { word: at(form.class_at).u64()?.wrapping_shr(form.bits_after_class.into()), tag: form.tag };
    let width_log = form.width_log | class.word as u8 & form.width_bits;
    let size = ((length & form.stored as u32) as usize).wrapping_shl(width_log.into());
    let (record, rest) = bytes.split_at_checked(usize::from(form.data_at) + size)?;
    *position = Cursor::new(rest);
    Some(ObjectRecord { address, class, length, data: &record[usize::from(form.data_at)..] })
}

/// The id of the next record, if that is an object.
#[inline(always)]
pub(super) fn next_address<const ID: usize>(mut cursor: Cursor) -> Option<u64> {
    let (tag, id) = cursor.rest().first().copied().zip(cursor.take(1 + ID))?;
    let forms: &[Form; 256] = const { &Form::by_tag(ID) };
    Cursor::new(&id[1..]).word(ID).filter(|_| forms[usize::from(tag)].tag != 0)
}

#[cold]
fn pad(bytes: &[u8]) -> [u8; HEADER_WINDOW] {
    std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(0))
}
