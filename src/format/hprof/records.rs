//! The records within heap data: objects, classes and roots.

use strum::VariantArray;

use crate::format::cursor::Cursor;
use crate::heap::{Address, ByteOrder, Encoding, FieldOrigin, ReferenceEncoding, RootKind, Value, ValueType};

const CLASS_TAG: u8 = 0x20;
const INSTANCE_TAG: u8 = 0x21;
const OBJECT_ARRAY_TAG: u8 = 0x22;
const PRIMITIVE_ARRAY_TAG: u8 = 0x23;
const UNREACHABLE_TAG: u8 = 0x90;
const EMPTIED_ARRAY_TAG: u8 = 0xC3;
const REGION_TAG: u8 = 0xFE;

pub(super) fn encoding(id_size: usize) -> Encoding {
    Encoding {
        order: ByteOrder::Big,
        references: if id_size == 8 {
            ReferenceEncoding::Wide
        } else {
            ReferenceEncoding::Narrow { base: 0, shift: 0 }
        },
        field_origin: FieldOrigin::End,
    }
}

/// How an object's record names its class.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ClassKey {
    Instance(u64),
    ObjectArray(u64),
    PrimitiveArray(ValueType),
}

pub(super) struct ObjectRecord<'a> {
    pub address: Address,
    pub class: ClassKey,
    /// Elements for an array, bytes for an instance.
    pub length: u32,
    pub data: &'a [u8],
}

pub(super) fn instance_header_length(id_size: usize) -> usize {
    1 + id_size + 4 + id_size + 4
}

/// Reads the next record if it is a whole and sound object, with ids of `ID` bytes.
#[inline(always)]
pub(super) fn object<'a, const ID: usize>(position: &mut Cursor<'a>) -> Option<ObjectRecord<'a>> {
    let mut cursor = *position;
    let (tag, address, _trace) = (cursor.u8()?, Address::new(cursor.word(ID)?)?, cursor.u32()?);
    let (class, length, width) = match tag {
        INSTANCE_TAG => (ClassKey::Instance(cursor.word(ID)?), cursor.u32()?, 1),
        OBJECT_ARRAY_TAG => {
            let length = cursor.u32()?;
            (ClassKey::ObjectArray(cursor.word(ID)?), length, ID)
        }
        PRIMITIVE_ARRAY_TAG | EMPTIED_ARRAY_TAG => {
            let (length, element) = (cursor.u32()?, primitive_type(cursor.u8()?)?);
            (ClassKey::PrimitiveArray(element), length, if tag == PRIMITIVE_ARRAY_TAG { element.width(ID) } else { 0 })
        }
        _ => return None,
    };
    let data = cursor.take(length as usize * width)?;
    *position = cursor;
    Some(ObjectRecord { address, class, length, data })
}

#[inline(always)]
fn primitive_type(code: u8) -> Option<ValueType> {
    // The codes 4 to 11 are in the order of `ValueType`, which starts with `Object`.
    ValueType::VARIANTS[1..].get(usize::from(code).wrapping_sub(4)).copied()
}

pub(super) struct ClassRecord {
    pub address: Address,
    pub offset: usize,
    pub super_class: Option<Address>,
    pub loader: Option<Address>,
    /// The true size on Android; elsewhere a sum of the widths in the file.
    pub instance_size: u32,
    pub constants: Vec<Address>,
    /// By the ids of their names.
    pub statics: Vec<(u64, Value)>,
    pub fields: Vec<(u64, ValueType)>,
}

pub(super) struct RootRecord {
    pub address: Option<Address>,
    pub kind: RootKind,
    pub thread_serial: Option<u32>,
    /// The frame's depth; for a thread object, the serial number of its stack trace.
    pub detail: Option<u32>,
}

pub(super) enum Record {
    Class(ClassRecord),
    Root(RootRecord),
    /// The objects that follow are in the heap with this name.
    Region(u64),
    /// Says that an object is unreachable, which the graph finds out anyway.
    Remark,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum Fault {
    #[error("a heap record runs past the end of its segment")]
    Short,
    #[error("unknown heap record kind {0:#04x}")]
    UnknownTag(u8),
    #[error("unknown value type {0} in a heap record")]
    UnknownType(u8),
    #[error("an object has the id 0")]
    NullId,
}

/// Reads a record that `object` declined, or says what is wrong with it.
#[cold]
pub(super) fn other(cursor: &mut Cursor, offset: usize, id_size: usize) -> Result<Record, Fault> {
    let tag = cursor.u8().ok_or(Fault::Short)?;
    // The ids and the 32-bit numbers that follow a root's own id.
    let (kind, ids, numbers) = match tag {
        0xFF => (RootKind::Unknown, 0, 0),
        0x01 => (RootKind::JniGlobal, 1, 0),
        0x02 => (RootKind::JniLocal, 0, 2),
        0x03 => (RootKind::JavaFrame, 0, 2),
        0x04 => (RootKind::NativeStack, 0, 1),
        0x05 => (RootKind::StickyClass, 0, 0),
        0x06 => (RootKind::ThreadBlock, 0, 1),
        0x07 => (RootKind::MonitorUsed, 0, 0),
        0x08 => (RootKind::ThreadObject, 0, 2),
        0x89 => (RootKind::InternedString, 0, 0),
        0x8A => (RootKind::Finalizing, 0, 0),
        0x8B => (RootKind::Debugger, 0, 0),
        0x8C => (RootKind::ReferenceCleanup, 0, 0),
        0x8D => (RootKind::VmInternal, 0, 0),
        0x8E => (RootKind::JniMonitor, 0, 2),
        UNREACHABLE_TAG => return cursor.word(id_size).map(|_| Record::Remark).ok_or(Fault::Short),
        REGION_TAG => return cursor.u32().and_then(|_| cursor.word(id_size)).map(Record::Region).ok_or(Fault::Short),
        CLASS_TAG => return class(cursor, offset, id_size).map(Record::Class),
        INSTANCE_TAG..=PRIMITIVE_ARRAY_TAG | EMPTIED_ARRAY_TAG => {
            return Err(object_fault(tag, cursor, id_size).unwrap_or(Fault::Short));
        }
        _ => return Err(Fault::UnknownTag(tag)),
    };
    let mut body = Cursor::new(cursor.take((1 + ids) * id_size + numbers * 4).ok_or(Fault::Short)?);
    let address = body.word(id_size).and_then(Address::new);
    body.take(ids * id_size);
    Ok(Record::Root(RootRecord { address, kind, thread_serial: body.u32(), detail: body.u32() }))
}

fn object_fault(tag: u8, cursor: &mut Cursor, id_size: usize) -> Option<Fault> {
    if cursor.word(id_size)? == 0 {
        return Some(Fault::NullId);
    }
    cursor.take(8)?;
    let code = cursor.u8()?;
    (tag >= PRIMITIVE_ARRAY_TAG && primitive_type(code).is_none()).then_some(Fault::UnknownType(code))
}

fn class(cursor: &mut Cursor, offset: usize, id_size: usize) -> Result<ClassRecord, Fault> {
    let id = |cursor: &mut Cursor| cursor.word(id_size).ok_or(Fault::Short);
    let count = |cursor: &mut Cursor| cursor.u16().ok_or(Fault::Short);
    let value_type = |cursor: &mut Cursor| match cursor.u8().ok_or(Fault::Short)? {
        2 => Ok(ValueType::Object),
        code => primitive_type(code).ok_or(Fault::UnknownType(code)),
    };
    let value = |cursor: &mut Cursor| {
        let of = value_type(cursor)?;
        cursor.take(of.width(id_size)).and_then(|bytes| encoding(id_size).read(of, bytes)).ok_or(Fault::Short)
    };

    let address = Address::new(id(cursor)?).ok_or(Fault::NullId)?;
    let _trace = cursor.u32().ok_or(Fault::Short)?;
    let (super_class, loader) = (Address::new(id(cursor)?), Address::new(id(cursor)?));
    // Signers, protection domain, and two reserved ids.
    let instance_size = cursor.take(4 * id_size).and_then(|_| cursor.u32()).ok_or(Fault::Short)?;
    let mut constants = Vec::new();
    for _ in 0..count(cursor)? {
        let _pool_index = count(cursor)?;
        constants.extend(value(cursor)?.address());
    }
    let statics = (0..count(cursor)?).map(|_| Ok((id(cursor)?, value(cursor)?))).collect::<Result<_, _>>()?;
    let fields = (0..count(cursor)?).map(|_| Ok((id(cursor)?, value_type(cursor)?))).collect::<Result<_, _>>()?;
    Ok(ClassRecord { address, offset, super_class, loader, instance_size, constants, statics, fields })
}
