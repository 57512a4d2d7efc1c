//! Encodes HPROF's records.

use std::io::{self, Write};

use crate::format::hprof::tags::type_code;
pub(super) use crate::format::hprof::tags::{HeapTag, Tag};
use crate::heap::{Address, Value, ValueType};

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
        self.put(&[type_code(of)])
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
