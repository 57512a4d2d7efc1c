//! The numbers by which HPROF tells kinds of records and of values.

use crate::heap::ValueType;

pub(super) const OBJECT_TYPE: u8 = 2;
const FIRST_PRIMITIVE: u8 = 4;

#[derive(Clone, Copy)]
pub(in crate::format) enum Tag {
    Name = 0x01,
    LoadClass = 0x02,
    Frame = 0x04,
    Trace = 0x05,
    Dump = 0x0C,
    Segment = 0x1C,
    End = 0x2C,
}

/// The records within a segment.
#[derive(Clone, Copy, PartialEq, Eq, strum::FromRepr)]
#[repr(u8)]
pub(in crate::format) enum HeapTag {
    JniGlobal = 0x01,
    JniLocal = 0x02,
    JavaFrame = 0x03,
    NativeStack = 0x04,
    StickyClass = 0x05,
    ThreadBlock = 0x06,
    MonitorUsed = 0x07,
    ThreadObject = 0x08,
    Class = 0x20,
    Instance = 0x21,
    ObjectArray = 0x22,
    PrimitiveArray = 0x23,
    // From here to `Region`, only Android writes them.
    InternedString = 0x89,
    Finalizing = 0x8A,
    Debugger = 0x8B,
    ReferenceCleanup = 0x8C,
    VmInternal = 0x8D,
    JniMonitor = 0x8E,
    Unreachable = 0x90,
    EmptiedArray = 0xC3,
    Region = 0xFE,
    UnknownRoot = 0xFF,
}

#[inline(always)]
pub(super) fn primitive_type(code: u8) -> Option<ValueType> {
    ValueType::PRIMITIVES.get(usize::from(code.wrapping_sub(FIRST_PRIMITIVE))).copied()
}

/// `ValueType` has `Object`, then the primitives in the order of their codes.
pub(in crate::format) fn type_code(of: ValueType) -> u8 {
    if of == ValueType::Object { OBJECT_TYPE } else { FIRST_PRIMITIVE + of as u8 - 1 }
}
