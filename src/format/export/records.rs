//! Encodes HPROF's records.

use std::io::{self, Write};

use crate::heap::{Address, Value, ValueType};

#[derive(Clone, Copy)]
pub(super) enum Tag {
    Name = 0x01,
    LoadClass = 0x02,
    Frame = 0x04,
    Trace = 0x05,
    Segment = 0x1C,
    End = 0x2C,
}

/// The records within a segment.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum HeapTag {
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
    UnknownRoot = 0xFF,
}

/// The serial number of the empty stack trace, which stands for every place of allocation.
pub(super) const NO_TRACE: u32 = 1;

/// The body of a record.
pub(super) struct Body {
    pub bytes: Vec<u8>,
    id_size: usize,
}

impl Body {
    pub fn new(id_size: u8) -> Self {
        Self { bytes: Vec::new(), id_size: id_size.into() }
    }

    pub fn width(&self, of: ValueType) -> usize {
        of.width(self.id_size)
    }

    #[inline]
    pub fn put(&mut self, bytes: &[u8]) -> &mut Self {
        self.bytes.extend_from_slice(bytes);
        self
    }

    pub fn zeros(&mut self, count: usize) -> &mut Self {
        self.bytes.resize(self.bytes.len() + count, 0);
        self
    }

    pub fn tag(&mut self, tag: HeapTag) -> &mut Self {
        self.put(&[tag as u8])
    }

    pub fn u16(&mut self, number: u16) -> &mut Self {
        self.put(&number.to_be_bytes())
    }

    pub fn u32(&mut self, number: u32) -> &mut Self {
        self.put(&number.to_be_bytes())
    }

    #[inline]
    pub fn id(&mut self, id: u64) -> &mut Self {
        if self.id_size == 4 { self.u32(id as u32) } else { self.put(&id.to_be_bytes()) }
    }

    #[inline]
    pub fn reference(&mut self, target: Option<Address>) -> &mut Self {
        self.id(target.map_or(0, Address::get))
    }

    pub fn value_type(&mut self, of: ValueType) -> &mut Self {
        // The primitive types have the codes 4 to 11, in the order of `ValueType`.
        self.put(&[if of == ValueType::Object { 2 } else { of as u8 + 3 }])
    }

    #[inline]
    pub fn value(&mut self, value: Value) -> &mut Self {
        match value {
            Value::Object(target) => self.reference(target),
            Value::Boolean(value) => self.put(&[value.into()]),
            Value::Char(value) => self.u16(value),
            Value::Float(value) => self.put(&value.to_be_bytes()),
            Value::Double(value) => self.put(&value.to_be_bytes()),
            Value::Byte(value) => self.put(&value.to_be_bytes()),
            Value::Short(value) => self.put(&value.to_be_bytes()),
            Value::Int(value) => self.put(&value.to_be_bytes()),
            Value::Long(value) => self.put(&value.to_be_bytes()),
        }
    }

    /// Writes the record, and empties the body.
    pub fn write(&mut self, tag: Tag, out: &mut dyn Write) -> io::Result<()> {
        let length = u32::try_from(self.bytes.len()).map_err(|_| too_large())?;
        out.write_all(&[tag as u8, 0, 0, 0, 0])?;
        out.write_all(&length.to_be_bytes())?;
        out.write_all(&self.bytes)?;
        self.bytes.clear();
        Ok(())
    }
}

pub(super) fn too_large() -> io::Error {
    io::Error::other("an array is larger than the 4 GiB that an HPROF record can hold")
}
