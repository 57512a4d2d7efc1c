//! The records of a Portable Heap Dump, versions 5 and 6.

use super::BINARY_MAGIC;
use super::transcript::{ClassRecord, Kind, Row, Transcriber};
use crate::error::{Result, SnapshotError};
use crate::format::cursor::Cursor;
use crate::heap::{Address, UNKNOWN_LENGTH, ValueType, modified_utf8, source_name};

const HEADER_START: u8 = 1;
const HEADER_END: u8 = 2;
const DUMP_START: u8 = 2;
const DUMP_END: u8 = 3;
const LONG_OBJECT: u8 = 4;
const OLD_OBJECT_ARRAY: u8 = 5;
const CLASS: u8 = 6;
const LONG_PRIMITIVE_ARRAY: u8 = 7;
const OBJECT_ARRAY: u8 = 8;

/// Distances and sizes count in this many bytes.
const UNIT: u64 = 4;

enum Record {
    Object { kind: Kind, length: u32, size: Option<u64> },
    Class { name: String, super_class: u64, instance_size: u32 },
    End,
    Unknown(u8),
}

struct Reader<'a> {
    cursor: Cursor<'a>,
    word_size: usize,
    always_hashed: bool,
    has_sizes: bool,
    recent_classes: [u64; 4],
    next_recent: usize,
    /// Of the record read last.
    address: u64,
    references: Vec<Address>,
}

pub(super) fn transcribe(bytes: &[u8], out: &mut Transcriber) -> Result<()> {
    let mut reader = Reader::after_header(bytes)?;
    out.notes.id_size = reader.word_size as u8;
    loop {
        let offset = bytes.len() - reader.cursor.rest().len();
        let Some(record) = reader.record() else { return Ok(()) };
        let address = || {
            Address::new(reader.address).ok_or_else(|| SnapshotError::damaged("an object has the address 0", offset))
        };
        match record {
            Record::Object { kind, length, size } => {
                let row = Row { address: address()?, size, kind: out.kind_number(kind, offset)?, length };
                out.object(row, &reader.references, offset)?;
            }
            Record::Class { name, super_class, instance_size } => out.notes.classes.push(ClassRecord {
                address: address()?,
                offset,
                name,
                super_class: Address::new(super_class),
                instance_size: Some(instance_size),
                object_size: None,
                references: reader.references.clone(),
            }),
            Record::End if reader.cursor.rest().iter().all(|&byte| byte == 0) => {
                out.notes.is_finished = true;
                return Ok(());
            }
            Record::End => return Err(SnapshotError::damaged("an end mark before the end of the file", offset)),
            Record::Unknown(tag) => {
                return Err(SnapshotError::damaged(format!("unknown record kind {tag:#04x}"), offset));
            }
        }
    }
}

fn string<'a>(cursor: &mut Cursor<'a>) -> Option<&'a [u8]> {
    let length = cursor.u16()?;
    cursor.take(length.into())
}

fn skip_header_items(cursor: &mut Cursor) -> Option<()> {
    (cursor.u8()? == HEADER_START).then_some(())?;
    loop {
        match cursor.u8()? {
            HEADER_END => return (cursor.u8()? == DUMP_START).then_some(()),
            1 | 3 => cursor.take(8)?,
            4 => string(cursor)?,
            _ => return None,
        };
    }
}

impl<'a> Reader<'a> {
    fn after_header(bytes: &'a [u8]) -> Result<Self> {
        let mut cursor = Cursor::new(&bytes[BINARY_MAGIC.len()..]);
        let (Some(version), Some(flags), Some(())) = (cursor.u32(), cursor.u32(), skip_header_items(&mut cursor))
        else {
            return Err(SnapshotError::damaged(
                "the PHD header is cut off or malformed",
                bytes.len() - cursor.rest().len(),
            ));
        };
        if !matches!(version, 5 | 6) {
            return Err(SnapshotError::unsupported(format!(
                "it is a PHD of version {version}, and only 5 and 6 are known"
            )));
        }
        Ok(Self {
            cursor,
            word_size: if flags & 1 == 0 { 4 } else { 8 },
            always_hashed: flags & 2 != 0,
            has_sizes: version >= 6,
            recent_classes: [0; 4],
            next_recent: 0,
            address: 0,
            references: Vec::new(),
        })
    }

    /// `None` if the file ends within it. A width is a code: 0 to 3 for 1, 2, 4 or 8 bytes.
    fn record(&mut self) -> Option<Record> {
        let tag = self.cursor.u8()?;
        let instance = |class| Some(Record::Object { kind: Kind::InstanceOf(class), length: 0, size: None });
        self.references.clear();
        match tag {
            0x80.. => {
                self.advance(tag >> 2 & 1)?;
                self.skip_hash(false)?;
                self.read_references(u32::from(tag >> 3 & 3), tag & 3)?;
                instance(self.recent_classes[usize::from(tag >> 5 & 3)])
            }
            0x40.. => {
                self.advance(tag >> 2 & 1)?;
                let class = self.remembered_class()?;
                self.skip_hash(false)?;
                self.read_references(u32::from(tag >> 3 & 7), tag & 3)?;
                instance(class)
            }
            0x20.. => self.primitive_array(tag >> 2 & 7, tag & 3, false),
            LONG_PRIMITIVE_ARRAY => {
                let flags = self.cursor.u8()?;
                let width = if flags & 0x10 == 0 { 0 } else { self.word_size.ilog2() as u8 };
                self.primitive_array(flags >> 5, width, flags & 2 != 0)
            }
            LONG_OBJECT => {
                let flags = self.flags_and_address()?;
                let class = self.remembered_class()?;
                self.skip_hash(flags & 2 != 0)?;
                self.read_counted_references(flags)?;
                instance(class)
            }
            OBJECT_ARRAY | OLD_OBJECT_ARRAY => {
                let flags = self.flags_and_address()?;
                let element_class = self.cursor.word(self.word_size)?;
                self.skip_hash(flags & 2 != 0)?;
                self.read_counted_references(flags)?;
                self.references.reverse();
                let length = if tag == OBJECT_ARRAY { self.cursor.u32()? } else { UNKNOWN_LENGTH };
                Some(Record::Object { kind: Kind::ArrayOf(element_class), length, size: self.size()? })
            }
            CLASS => {
                let (flags, instance_size) = (self.flags_and_address()?, self.cursor.u32()?);
                self.skip_hash(flags & 8 != 0)?;
                let super_class = self.cursor.word(self.word_size)?;
                let name = source_name(&modified_utf8(string(&mut self.cursor)?));
                self.read_counted_references(flags)?;
                Some(Record::Class { name, super_class, instance_size })
            }
            DUMP_END => Some(Record::End),
            _ => Some(Record::Unknown(tag)),
        }
    }

    fn primitive_array(&mut self, element: u8, width: u8, is_hashed: bool) -> Option<Record> {
        self.advance(width)?;
        let length = self.unsigned(width)? as u32;
        self.skip_hash(is_hashed)?;
        Some(Record::Object {
            kind: Kind::PrimitiveArray(ValueType::PRIMITIVES[usize::from(element)]),
            length,
            size: self.size()?,
        })
    }

    fn unsigned(&mut self, width: u8) -> Option<u64> {
        Some(self.cursor.take(1 << width)?.iter().fold(0, |number, &byte| number << 8 | u64::from(byte)))
    }

    fn relative_address(&mut self, width: u8) -> Option<u64> {
        let unused_bits = 64 - (8 << width);
        let distance = (self.unsigned(width)? << unused_bits) as i64 >> unused_bits;
        Some(self.address.wrapping_add((distance as u64).wrapping_mul(UNIT)) & u64::MAX >> (64 - 8 * self.word_size))
    }

    fn advance(&mut self, width: u8) -> Option<()> {
        self.address = self.relative_address(width)?;
        Some(())
    }

    fn flags_and_address(&mut self) -> Option<u8> {
        let flags = self.cursor.u8()?;
        self.advance(flags >> 6).map(|()| flags)
    }

    fn remembered_class(&mut self) -> Option<u64> {
        let class = self.cursor.word(self.word_size)?;
        self.recent_classes[self.next_recent] = class;
        self.next_recent = (self.next_recent + 1) % self.recent_classes.len();
        Some(class)
    }

    fn skip_hash(&mut self, is_flagged: bool) -> Option<()> {
        self.cursor.take(if self.always_hashed { 2 } else { 4 * usize::from(is_flagged) }).map(drop)
    }

    fn size(&mut self) -> Option<Option<u64>> {
        if self.has_sizes { self.cursor.u32().map(|units| Some(u64::from(units) * UNIT)) } else { Some(None) }
    }

    fn read_counted_references(&mut self, flags: u8) -> Option<()> {
        let count = self.cursor.u32()?;
        self.read_references(count, flags >> 4 & 3)
    }

    fn read_references(&mut self, count: u32, width: u8) -> Option<()> {
        for _ in 0..count {
            let target = self.relative_address(width)?;
            self.references.extend(Address::new(target));
        }
        Some(())
    }
}
