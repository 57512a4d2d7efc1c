//! The transcript: one row for each object, and notes on everything else.
//!
//! A row is big-endian: the address, the stated size or 0, the kind's number, the length, the
//! number of references, and those.

use std::fs::File;
use std::io::{BufWriter, Write};

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::error::{IoContext, Result};
use crate::format::cursor::Cursor;
use crate::format::input::check_size;
use crate::format::{ReadOptions, check_class_count};
use crate::heap::{Address, Chunk, ValueType};
use crate::monitor::{Monitor, Phase};

const ROW_HEADER: u64 = 28;
const CHUNK_BYTES: u64 = 256 << 10;
const MAX_SAMPLES: usize = 32;

/// How a dump names an object's class.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) enum Kind {
    InstanceOf(u64),
    /// By the address of the elements' class.
    ArrayOf(u64),
    PrimitiveArray(ValueType),
    Named(String),
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct KindNotes {
    pub kind: Kind,
    pub max_references: u32,
    /// The least stated size, or else the least distance to the next object.
    pub min_extent: Option<u64>,
    /// Lengths, each with such an extent.
    pub samples: Vec<(u32, u64)>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct ClassRecord {
    pub address: Address,
    pub offset: usize,
    pub name: String,
    pub super_class: Option<Address>,
    pub instance_size: Option<u32>,
    pub object_size: Option<u64>,
    pub references: Vec<Address>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Notes {
    pub id_size: u8,
    pub kinds: Vec<KindNotes>,
    pub classes: Vec<ClassRecord>,
    pub chunks: Vec<Chunk>,
    pub is_finished: bool,
    pub warnings: Vec<String>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Row {
    pub address: Address,
    pub size: Option<u64>,
    /// A position in `Notes::kinds`.
    pub kind: u32,
    pub length: u32,
}

impl Row {
    /// Also gives the bytes of the references.
    #[inline]
    pub fn read<'a>(cursor: &mut Cursor<'a>) -> Option<(Self, &'a [u8])> {
        let (address, size) = (Address::new(cursor.u64()?)?, Some(cursor.u64()?).filter(|&size| size > 0));
        let (kind, length, count) = (cursor.u32()?, cursor.u32()?, cursor.u32()?);
        Some((Self { address, size, kind, length }, cursor.take(count as usize * 8)?))
    }
}

pub(super) struct Transcriber<'a> {
    pub notes: Notes,
    out: BufWriter<&'a File>,
    options: &'a ReadOptions,
    phase: Phase<'a>,
    kind_numbers: HashMap<Kind, u32>,
    previous: Option<Row>,
    written: u64,
    reported: usize,
}

impl<'a> Transcriber<'a> {
    pub fn new(file: &'a File, input_length: usize, options: &'a ReadOptions, monitor: &'a Monitor) -> Self {
        Self {
            notes: Notes::default(),
            out: BufWriter::with_capacity(1 << 20, file),
            options,
            phase: monitor.phase("Scanning", input_length as u64),
            kind_numbers: HashMap::default(),
            previous: None,
            written: 0,
            reported: 0,
        }
    }

    /// `offset` is that of the record in the dump, here and below.
    pub fn kind_number(&mut self, kind: Kind, offset: usize) -> Result<u32> {
        if let Some(&number) = self.kind_numbers.get(&kind) {
            return Ok(number);
        }
        check_class_count(self.notes.kinds.len(), offset)?;
        let number = self.notes.kinds.len() as u32;
        self.kind_numbers.insert(kind.clone(), number);
        self.notes.kinds.push(KindNotes { kind, max_references: 0, min_extent: None, samples: Vec::new() });
        Ok(number)
    }

    pub fn object(&mut self, row: Row, references: &[Address], offset: usize) -> Result<()> {
        self.note_extent(row);
        let count = references.len() as u32;
        let kind = &mut self.notes.kinds[row.kind as usize];
        kind.max_references = kind.max_references.max(count);

        let start = self.written;
        self.written += ROW_HEADER + 8 * u64::from(count);
        match self.notes.chunks.last_mut().filter(|chunk| start - chunk.span.start < CHUNK_BYTES) {
            Some(chunk) => chunk.span.end = self.written,
            None => {
                self.notes.chunks.push(Chunk::new(start..self.written));
                check_size(self.written, self.options)?;
                self.phase.advance((offset - std::mem::replace(&mut self.reported, offset)) as u64)?;
            }
        }
        let words = [row.address.get(), row.size.unwrap_or(0)].map(u64::to_be_bytes);
        let numbers = [row.kind, row.length, count].map(u32::to_be_bytes);
        let written = (self.out.write_all(words.as_flattened()))
            .and_then(|()| self.out.write_all(numbers.as_flattened()))
            .and_then(|()| references.iter().try_for_each(|target| self.out.write_all(&target.get().to_be_bytes())));
        written.trying_to("write the dump's transcript")
    }

    fn note_extent(&mut self, row: Row) {
        let gap = |previous: Row| Some((previous, row.address.get().checked_sub(previous.address.get())?));
        let of_previous = self.previous.replace(row).filter(|previous| previous.size.is_none()).and_then(gap);
        for (row, extent) in [of_previous, row.size.map(|size| (row, size))].into_iter().flatten() {
            let kind = &mut self.notes.kinds[row.kind as usize];
            kind.min_extent = Some(kind.min_extent.map_or(extent, |least| least.min(extent)));
            if kind.samples.len() < MAX_SAMPLES {
                kind.samples.push((row.length, extent));
            }
        }
    }

    pub fn finish(mut self) -> Result<Notes> {
        self.out.flush().trying_to("write the dump's transcript")?;
        Ok(self.notes)
    }
}
