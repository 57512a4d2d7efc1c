//! The top-level records: names, stack traces, and where the heap data of each dump lies.

use std::ops::Range;

use foldhash::HashMap;

use super::parts::Parts;
use super::tags::Tag;
use super::{MAGIC, REDACTION_MARK};
use crate::error::{Result, SnapshotError};
use crate::format::cursor::Cursor;
use crate::format::foreign::is_text;
use crate::heap::{modified_utf8, source_name};
use crate::monitor::Monitor;

pub(super) const HEADER_SIZE: usize = 9;
const NAME_TAG: u8 = Tag::Name as u8;
const LOAD_CLASS_TAG: u8 = Tag::LoadClass as u8;
const FRAME_TAG: u8 = Tag::Frame as u8;
const TRACE_TAG: u8 = Tag::Trace as u8;
const DUMP_TAG: u8 = Tag::Dump as u8;
pub(super) const SEGMENT_TAG: u8 = Tag::Segment as u8;
pub(super) const END_TAG: u8 = Tag::End as u8;
/// Allocation sites, a heap summary, CPU samples, and the profiler's settings.
const PROFILE_TAGS: [u8; 4] = [0x06, 0x07, 0x0D, 0x0E];

const VERSIONS: [&[u8]; 3] = [b"1.0.1\0", b"1.0.2\0", ANDROID_VERSION];
const ANDROID_VERSION: &[u8] = b"1.0.3\0";
/// The JVM's own limit for a symbol.
const MAX_NAME_BYTES: usize = 65_535;
/// So many of a side file's first bytes identify a copy of it.
const SIDE_FILE_PREFIX: usize = 256;

/// Heap records without a break.
#[derive(Clone, Debug)]
pub(super) struct Stretch {
    pub range: Range<usize>,
    /// The file ends in it, perhaps within a record.
    pub is_cut: bool,
}

#[derive(Default)]
pub(super) struct Dump {
    pub stretches: Vec<Stretch>,
    pub taken_at: Option<i64>,
    pub is_finished: bool,
}

pub(super) struct FrameRecord {
    pub method: u64,
    pub signature: u64,
    pub file: u64,
    pub class_serial: u32,
    pub line: i32,
}

#[derive(Default)]
pub(super) struct Outline<'a> {
    pub id_size: usize,
    pub has_android_version: bool,
    /// There is at least one.
    pub dumps: Vec<Dump>,
    pub frames: HashMap<u64, FrameRecord>,
    /// The frame ids of each stack trace, by its serial number.
    pub traces: HashMap<u32, &'a [u8]>,
    /// Of records that are skipped, since their kind is not known.
    pub unknown_bytes: usize,
    /// It has records that only a profiler writes.
    is_profile: bool,
    started_at: i64,
    names: HashMap<u64, &'a [u8]>,
    class_names: HashMap<u64, u64>,
    class_ids: HashMap<u32, u64>,
}

#[derive(Clone, Copy)]
struct Header {
    tag: u8,
    microseconds: u32,
    length: usize,
}

impl Header {
    fn at(bytes: &[u8], offset: usize) -> Option<Self> {
        let mut cursor = Cursor::new(bytes.get(offset..)?);
        Some(Self { tag: cursor.u8()?, microseconds: cursor.u32()?, length: cursor.u32()? as usize })
    }

    fn is_known(self) -> bool {
        matches!(self.tag, 0x01..=0x07 | 0x0A..=0x0E | SEGMENT_TAG | END_TAG)
    }
}

impl<'a> Outline<'a> {
    pub fn read(parts: &'a Parts, monitor: &Monitor) -> Result<Self> {
        let main = parts.main();
        let mut outline = Self::default();
        let first_record = outline.read_file_header(main)?;
        outline.read_records(main, first_record, 0, monitor)?;
        for (start, side) in parts.sides() {
            outline.drop_copy_of(side, main);
            outline.read_records(side, 0, start, monitor)?;
        }
        match (outline.dumps.is_empty(), outline.is_profile) {
            (false, _) => Ok(outline),
            (true, true) => Err(SnapshotError::unsupported(
                "it is a profile with no heap dump in it; run the profiling agent with heap=dump",
            )),
            (true, false) => Err(SnapshotError::damaged(
                "the file ends before any class or object, and no side file (NAME.p0, …) is beside it",
                main.len(),
            )),
        }
    }

    /// Whether `export --redact` wrote it.
    pub fn is_redacted(&self) -> bool {
        self.names.get(&1) == Some(&REDACTION_MARK.as_bytes())
    }

    pub fn name(&self, id: u64) -> Option<String> {
        self.names.get(&id).map(|bytes| modified_utf8(&bytes[..bytes.len().min(MAX_NAME_BYTES)]))
    }

    pub fn class_name(&self, class: u64) -> Option<String> {
        self.name(*self.class_names.get(&class)?).map(|name| source_name(&name))
    }

    pub fn class_name_by_serial(&self, serial: u32) -> Option<String> {
        self.class_name(*self.class_ids.get(&serial)?)
    }

    fn read_file_header(&mut self, bytes: &[u8]) -> Result<usize> {
        let cut = || SnapshotError::damaged("the file ends within the HPROF header", bytes.len());
        let mut cursor = Cursor::new(&bytes[MAGIC.len()..]);
        let version = cursor.take(VERSIONS[0].len()).ok_or_else(cut)?;
        if !VERSIONS.contains(&version) {
            return Err(SnapshotError::damaged(
                format!("unknown HPROF version \"{}\"", version.escape_ascii()),
                MAGIC.len(),
            ));
        }
        self.has_android_version = version == ANDROID_VERSION;
        self.id_size = cursor.u32().ok_or_else(cut)? as usize;
        if !matches!(self.id_size, 4 | 8) {
            return Err(SnapshotError::damaged(
                format!("ids of {} bytes, not 4 or 8", self.id_size),
                MAGIC.len() + version.len(),
            ));
        }
        self.started_at = cursor.u64().ok_or_else(cut)? as i64;
        Ok(bytes.len() - cursor.rest().len())
    }

    /// `base` is the offset of `bytes` among the parts.
    fn read_records(&mut self, bytes: &'a [u8], mut at: usize, base: usize, monitor: &Monitor) -> Result<()> {
        let phase = monitor.phase("Reading names", bytes.len() as u64);
        while let Some(header) = Header::at(bytes, at) {
            let start = at + HEADER_SIZE;
            let mut end = start + header.length;
            match header.tag {
                _ if is_text(&bytes[at..]) => break,
                DUMP_TAG | SEGMENT_TAG => {
                    end = heap_record_end(bytes, start, header.length);
                    let stretch =
                        Stretch { range: base + start..base + end.min(bytes.len()), is_cut: end > bytes.len() };
                    let dump = self.open_dump(header.microseconds);
                    dump.is_finished = header.tag == DUMP_TAG && !stretch.is_cut;
                    dump.stretches.push(stretch);
                    phase.advance((end.min(bytes.len()) - at) as u64)?;
                }
                END_TAG => self.dumps.last_mut().into_iter().for_each(|dump| dump.is_finished = true),
                // A crashed machine can leave zeros where the rest was to be written.
                0 if bytes[at..].iter().all(|&byte| byte == 0) => break,
                tag if !header.is_known() && (tag == 0 || end > bytes.len()) => {
                    return Err(SnapshotError::damaged(format!("unknown record kind {tag:#04x}"), base + at));
                }
                tag => {
                    let Some(body) = bytes.get(start..end) else { break };
                    self.unknown_bytes += if header.is_known() { 0 } else { end - at };
                    self.read_body(tag, Cursor::new(body)).ok_or_else(|| {
                        SnapshotError::damaged(format!("a record of kind {tag:#04x} is too short"), base + at)
                    })?;
                }
            }
            at = end;
        }
        Ok(())
    }

    fn open_dump(&mut self, microseconds: u32) -> &mut Dump {
        if self.dumps.last().is_none_or(|dump| dump.is_finished) {
            let taken_at = self.started_at.checked_add(i64::from(microseconds / 1000)).filter(|_| self.started_at > 0);
            self.dumps.push(Dump { taken_at, ..Dump::default() });
        }
        let last = self.dumps.len() - 1;
        &mut self.dumps[last]
    }

    fn read_body(&mut self, tag: u8, mut body: Cursor<'a>) -> Option<()> {
        let id_size = self.id_size;
        match tag {
            NAME_TAG => {
                self.names.insert(body.word(id_size)?, body.rest());
            }
            LOAD_CLASS_TAG => {
                let (serial, class, _trace, name) =
                    (body.u32()?, body.word(id_size)?, body.u32()?, body.word(id_size)?);
                self.class_ids.insert(serial, class);
                self.class_names.insert(class, name);
            }
            FRAME_TAG => {
                let [id, method, signature, file] = [(); 4].map(|()| body.word(id_size));
                let (class_serial, line) = (body.u32()?, body.u32()? as i32);
                self.frames.insert(
                    id?,
                    FrameRecord { method: method?, signature: signature?, file: file?, class_serial, line },
                );
            }
            TRACE_TAG => {
                let (serial, _thread, count) = (body.u32()?, body.u32()?, body.u32()?);
                self.traces.insert(serial, body.take(count as usize * id_size)?);
            }
            _ => self.is_profile |= PROFILE_TAGS.contains(&tag),
        }
        Some(())
    }

    /// After a kill during the merge, the main file ends with the start of a side file.
    fn drop_copy_of(&mut self, side: &[u8], main: &[u8]) {
        let Some(dump) = self.dumps.last_mut() else { return };
        let is_in_main = |stretch: &Stretch| stretch.range.start <= main.len();
        let copy = dump.stretches.iter().filter(|stretch| is_in_main(stretch)).map(|stretch| stretch.range.start).find(
            |&start| {
                let rest = &main[start - HEADER_SIZE..];
                side.starts_with(&rest[..rest.len().min(side.len()).min(SIDE_FILE_PREFIX)])
            },
        );
        if let Some(copy) = copy {
            dump.stretches.retain(|stretch| !is_in_main(stretch) || stretch.range.start < copy);
        }
    }
}

/// Where heap data really ends; past the end of `bytes` if it is cut off.
fn heap_record_end(bytes: &[u8], start: usize, length: usize) -> usize {
    // Old JVMs let the length wrap at 4 GiB.
    let mut candidates = (start + length..=bytes.len()).step_by(1 << 32);
    match candidates.find(|&end| records_start_at(bytes, end)) {
        Some(end) => end,
        // Up to JDK 8, the length is filled in once the record is complete.
        None if length == 0 => usize::MAX,
        None => start + length,
    }
}

fn records_start_at(bytes: &[u8], mut at: usize) -> bool {
    const ENOUGH: usize = 4;
    for _ in 0..ENOUGH {
        match Header::at(bytes, at) {
            _ if bytes.get(at..).is_some_and(is_text) => return true,
            Some(header) if matches!(header.tag, SEGMENT_TAG | END_TAG) && header.microseconds == 0 => return true,
            Some(header) if header.is_known() => at += HEADER_SIZE + header.length,
            _ => return false,
        }
    }
    true
}
