//! From bytes to a `Heap`. Only this module chooses among formats, and it goes by content.

mod cursor;
mod export;
mod foreign;
mod hotspot;
mod hprof;
mod input;
mod mapping;
mod phd;
mod place;
mod remedy;
mod roots;
mod stamp;
mod unpack;

pub(crate) use export::{Redaction, withhold_values, write_hprof};
pub(crate) use hotspot::JvmLocation;
pub(crate) use input::Input;
pub(crate) use mapping::{Mapping, Mappings};
pub(crate) use remedy::{Remedy, Wording};
pub(crate) use roots::Roots;
pub(crate) use stamp::Stamp;

use crate::error::{Result, SnapshotError};
use crate::heap::{Heap, LayoutOverrides};
use crate::index::Cache;
use input::Content;

/// This many bytes tell any format or container.
pub(crate) const SIGNATURE_BYTES: usize = 512;

#[derive(Clone, Debug)]
pub(crate) struct ReadOptions {
    /// Which dump of a file or archive that holds several, from 1.
    pub dump: Option<usize>,
    pub layout: LayoutOverrides,
    /// The most bytes that a stream or a compressed file may yield.
    pub max_unpacked: u64,
    pub mappings: Mappings,
    /// The words of the hints in errors and warnings.
    pub wording: Wording,
    /// With these, no other file is read: neither through a link, nor as one that belongs to a snapshot.
    pub roots: Option<Roots>,
}

impl Default for ReadOptions {
    fn default() -> Self {
        Self {
            dump: None,
            layout: LayoutOverrides::default(),
            max_unpacked: 256 << 30,
            mappings: Mappings::default(),
            wording: Wording::default(),
            roots: None,
        }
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
        if start.starts_with(hprof::TEXT_MAGIC) {
            return None;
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
    let name = place::bare_name(path);
    hprof::split_side_name(&name).is_some() || name.starts_with("javacore.")
}

pub(crate) fn open(input: Input, options: &ReadOptions, cache: &Cache) -> Result<Heap> {
    let cache = cache.for_one_snapshot();
    let heap = read(input, options, &cache);
    // Zeros in place of the file would otherwise pass for damage.
    cache.check_reads().and(heap)
}

fn read(input: Input, options: &ReadOptions, cache: &Cache) -> Result<Heap> {
    let jvm = match &input {
        Input::Process(pid) => return hotspot::open_process(*pid, cache),
        Input::WithJvm(_, location) => Some(location.clone()),
        Input::Path(_) | Input::Stream(_) => None,
    };
    let packed = input.load(options, cache)?;
    let content = with_cause(&packed, |packed| unpack::unpack(packed, options))?;
    with_cause(&content, |content| match Signature::of(&content.bytes) {
        Some(Signature::Hprof) => hprof::open(content, options, cache),
        Some(Signature::OpenJ9) => content.wanted_dump(1).and_then(|_| phd::open(content, options, cache)),
        Some(Signature::Core) => {
            content.wanted_dump(1).and_then(|_| hotspot::open_core(content, jvm.as_ref(), options, cache))
        }
        None => Err(foreign::refusal(&content.bytes)),
    })
}

/// Called before one more class is added to so many. It bounds the memory that a forged dump can claim.
fn check_class_count(known: usize, offset: usize) -> Result<()> {
    const MAX_CLASSES: usize = 1 << 20;
    if known < MAX_CLASSES {
        return Ok(());
    }
    Err(SnapshotError::damaged(format!("objects of more than {MAX_CLASSES} classes"), offset))
}

/// Reads the content, and names the likely cause of any damage.
fn with_cause<T>(content: &Content, read: impl FnOnce(Content) -> Result<T>) -> Result<T> {
    read(content.clone()).map_err(|error| match error {
        SnapshotError::Damaged { mut what, offset } => {
            foreign::changed_line_ends(&content.bytes).unwrap_or_else(|| {
                if offset == content.bytes.len() as u64 {
                    what.push_str("; it may be cut off, or still being written");
                }
                SnapshotError::Damaged { what, offset }
            })
        }
        other => other,
    })
}
