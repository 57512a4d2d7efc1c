//! The records within heap data: classes and roots, and what is wrong with any record.

use super::tags::{HeapTag, OBJECT_TYPE, primitive_type};
use crate::format::cursor::Cursor;
use crate::heap::{Address, ByteOrder, Encoding, FieldOrigin, ReferenceEncoding, RootKind, Value, ValueType};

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

pub(super) struct ClassRecord {
    pub address: Address,
    pub offset: usize,
    pub super_class: Option<Address>,
    pub loader: Option<Address>,
    pub signers: Option<Address>,
    pub protection_domain: Option<Address>,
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

/// Reads a record that is no sound object, or says what is wrong with it.
#[cold]
pub(super) fn other(cursor: &mut Cursor, offset: usize, id_size: usize) -> Result<Record, Fault> {
    let tag = cursor.u8().ok_or(Fault::Short)?;
    // The ids and the 32-bit numbers that follow a root's own id.
    let (kind, ids, numbers) = match HeapTag::from_repr(tag).ok_or(Fault::UnknownTag(tag))? {
        HeapTag::UnknownRoot => (RootKind::Unknown, 0, 0),
        HeapTag::JniGlobal => (RootKind::JniGlobal, 1, 0),
        HeapTag::JniLocal => (RootKind::JniLocal, 0, 2),
        HeapTag::JavaFrame => (RootKind::JavaFrame, 0, 2),
        HeapTag::NativeStack => (RootKind::NativeStack, 0, 1),
        HeapTag::StickyClass => (RootKind::StickyClass, 0, 0),
        HeapTag::ThreadBlock => (RootKind::ThreadBlock, 0, 1),
        HeapTag::MonitorUsed => (RootKind::MonitorUsed, 0, 0),
        HeapTag::ThreadObject => (RootKind::ThreadObject, 0, 2),
        HeapTag::InternedString => (RootKind::InternedString, 0, 0),
        HeapTag::Finalizing => (RootKind::Finalizing, 0, 0),
        HeapTag::Debugger => (RootKind::Debugger, 0, 0),
        HeapTag::ReferenceCleanup => (RootKind::ReferenceCleanup, 0, 0),
        HeapTag::VmInternal => (RootKind::VmInternal, 0, 0),
        HeapTag::JniMonitor => (RootKind::JniMonitor, 0, 2),
        HeapTag::Unreachable => return cursor.word(id_size).map(|_| Record::Remark).ok_or(Fault::Short),
        HeapTag::Region => {
            return cursor.u32().and_then(|_| cursor.word(id_size)).map(Record::Region).ok_or(Fault::Short);
        }
        HeapTag::Class => return class(cursor, offset, id_size).map(Record::Class),
        HeapTag::Instance | HeapTag::ObjectArray | HeapTag::PrimitiveArray | HeapTag::EmptiedArray => {
            return Err(object_fault(tag, cursor, id_size).unwrap_or(Fault::Short));
        }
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
    (tag >= HeapTag::PrimitiveArray as u8 && primitive_type(code).is_none()).then_some(Fault::UnknownType(code))
}

fn class(cursor: &mut Cursor, offset: usize, id_size: usize) -> Result<ClassRecord, Fault> {
    let id = |cursor: &mut Cursor| cursor.word(id_size).ok_or(Fault::Short);
    let count = |cursor: &mut Cursor| cursor.u16().ok_or(Fault::Short);
    let value_type = |cursor: &mut Cursor| match cursor.u8().ok_or(Fault::Short)? {
        OBJECT_TYPE => Ok(ValueType::Object),
        code => primitive_type(code).ok_or(Fault::UnknownType(code)),
    };
    let value = |cursor: &mut Cursor| {
        let of = value_type(cursor)?;
        cursor.take(of.width(id_size)).and_then(|bytes| encoding(id_size).read(of, bytes)).ok_or(Fault::Short)
    };

    let address = Address::new(id(cursor)?).ok_or(Fault::NullId)?;
    let _trace = cursor.u32().ok_or(Fault::Short)?;
    let (super_class, loader) = (Address::new(id(cursor)?), Address::new(id(cursor)?));
    let (signers, protection_domain) = (Address::new(id(cursor)?), Address::new(id(cursor)?));
    // Two ids are reserved.
    let instance_size = cursor.take(2 * id_size).and_then(|_| cursor.u32()).ok_or(Fault::Short)?;
    let mut constants = Vec::new();
    for _ in 0..count(cursor)? {
        let _pool_index = count(cursor)?;
        constants.extend(value(cursor)?.address());
    }
    let statics = (0..count(cursor)?).map(|_| Ok((id(cursor)?, value(cursor)?))).collect::<Result<_, _>>()?;
    let fields = (0..count(cursor)?).map(|_| Ok((id(cursor)?, value_type(cursor)?))).collect::<Result<_, _>>()?;
    Ok(ClassRecord {
        address,
        offset,
        super_class,
        loader,
        signers,
        protection_domain,
        instance_size,
        constants,
        statics,
        fields,
    })
}
