//! From bytes to a `Heap`. Only this module chooses among formats, and it goes by content.

mod cursor;
mod export;
mod hotspot;
mod hprof;
mod input;
mod phd;
mod stamp;
mod unpack;

pub(crate) use export::{Redaction, write_hprof};
pub(crate) use hotspot::JvmLocation;
pub(crate) use input::Input;
pub(crate) use stamp::Stamp;

use crate::error::{Result, SnapshotError};
use crate::heap::{Heap, LayoutOverrides};
use crate::index::Cache;

/// This many bytes tell any format or container.
pub(crate) const SIGNATURE_BYTES: usize = 512;

#[derive(Clone, Debug)]
pub(crate) struct ReadOptions {
    /// Which dump of a file that holds several, from 1.
    pub dump: Option<usize>,
    pub layout: LayoutOverrides,
    /// The most bytes that a stream or a compressed file may yield.
    pub max_unpacked: u64,
}

impl Default for ReadOptions {
    fn default() -> Self {
        Self { dump: None, layout: LayoutOverrides::default(), max_unpacked: 256 << 30 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Signature {
    Hprof,
    OpenJ9,
    Core,
}

impl Signature {
    fn of(start: &[u8]) -> Option<Self> {
        if hotspot::is_core(start) {
            return Some(Self::Core);
        }
        let signatures =
            [(hprof::MAGIC, Self::Hprof), (phd::BINARY_MAGIC, Self::OpenJ9), (phd::TEXT_MAGIC, Self::OpenJ9)];
        signatures.into_iter().find(|(magic, _)| start.starts_with(magic)).map(|(_, signature)| signature)
    }
}

/// Whether a file that starts so is a snapshot, part of one, or a container that may hold one.
pub(crate) fn may_be_snapshot(start: &[u8]) -> bool {
    Signature::of(start).is_some() || unpack::Container::of(start).is_some() || hprof::is_side_file(start)
}

/// Whether the file is read along with a snapshot beside it, and is none itself.
pub(crate) fn is_companion(path: &std::path::Path) -> bool {
    hprof::is_side_path(path) || path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"javacore."))
}

pub(crate) fn open(input: Input, options: &ReadOptions, cache: &Cache) -> Result<Heap> {
    let jvm = match &input {
        Input::Process(pid) => return hotspot::open_process(*pid, cache),
        Input::WithJvm(_, location) => Some(location.clone()),
        Input::Path(_) | Input::Stream(_) => None,
    };
    let packed = input.load(options, cache)?;
    let length = packed.bytes.len();
    let content = unpack::unpack(packed, options, cache).map_err(|error| if_at_end(error, length))?;
    let length = content.bytes.len();
    let heap = match Signature::of(&content.bytes) {
        Some(Signature::Hprof) => hprof::open(content, options, cache),
        Some(Signature::OpenJ9) => phd::open(content, options, cache),
        Some(Signature::Core) => hotspot::open_core(content, jvm.as_ref(), cache),
        None => Err(foreign(&content.bytes)),
    };
    heap.map_err(|error| if_at_end(error, length))
}

/// Called before one more class is added to so many. It bounds the memory that a forged dump can claim.
fn check_class_count(known: usize, offset: usize) -> Result<()> {
    const MAX_CLASSES: usize = 1 << 20;
    if known < MAX_CLASSES {
        return Ok(());
    }
    Err(SnapshotError::damaged(format!("objects of more than {MAX_CLASSES} classes"), offset))
}

/// Names the likely cause of damage at a file's very end.
fn if_at_end(mut error: SnapshotError, length: usize) -> SnapshotError {
    if let SnapshotError::Damaged { what, offset } = &mut error
        && *offset == length as u64
    {
        what.push_str("; it may be cut off, or still being written");
    }
    error
}

fn foreign(bytes: &[u8]) -> SnapshotError {
    match bytes {
        [] => SnapshotError::Empty,
        _ => SnapshotError::Foreign { start: bytes[..bytes.len().min(24)].escape_ascii().to_string() },
    }
}
