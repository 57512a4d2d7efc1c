//! Picks the snapshot among the members of a zip or tar file.

use std::cmp::Reverse;
use std::fmt::Display;
use std::io::{Cursor, Read};

use zip::ZipArchive;

use super::sink::{Ending, Sink};
use crate::error::{Result, SnapshotError};
use crate::format::{SIGNATURE_BYTES, Signature, may_be_snapshot};
use crate::index::Bytes;
use crate::monitor::Monitor;

struct Member {
    name: String,
    /// The index in a zip file, the offset in a tar file.
    position: usize,
    size: u64,
    is_bare: bool,
}

impl Member {
    fn if_snapshot(name: String, position: usize, size: u64, content: impl Read) -> Option<Self> {
        let mut start = Vec::new();
        content.take(SIGNATURE_BYTES as u64).read_to_end(&mut start).ok()?;
        may_be_snapshot(&start).then(|| Self { name, position, size, is_bare: Signature::of(&start).is_some() })
    }
}

/// The largest snapshot, or else the largest container.
fn choose(mut members: Vec<Member>, monitor: &Monitor) -> Result<Member> {
    members.sort_by_key(|member| Reverse((member.is_bare, member.size)));
    let mut members = members.into_iter();
    let chosen =
        members.next().ok_or_else(|| SnapshotError::Unsupported("the archive holds no heap snapshot".into()))?;
    if members.any(|other| other.is_bare == chosen.is_bare) {
        monitor.warn(format!("the archive may hold several snapshots; reading the largest, {}", chosen.name));
    }
    Ok(chosen)
}

pub(super) fn tar_member(packed: &Bytes, monitor: &Monitor) -> Result<(Bytes, Ending)> {
    let mut archive = tar::Archive::new(Cursor::new(&packed[..]));
    let entries =
        archive.entries_with_seek().map_err(|error| SnapshotError::damaged(format!("tar data: {error}"), 0))?;
    let members =
        entries.map_while(Result::ok).filter(|entry| entry.header().entry_type().is_file()).filter_map(|entry| {
            let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
            Member::if_snapshot(name, entry.raw_file_position() as usize, entry.size(), entry)
        });
    let member = choose(members.collect(), monitor)?;
    let end = member.position.saturating_add(member.size as usize);
    let bytes = packed.slice(member.position..end.min(packed.len()));
    let bytes = bytes.ok_or_else(|| SnapshotError::damaged("a tar member starts past the end", member.position))?;
    Ok((bytes, if end > packed.len() { Ending::Cut } else { Ending::Whole }))
}

pub(super) fn zip_member(packed: &[u8], monitor: &Monitor) -> Result<usize> {
    let mut archive = ZipArchive::new(Cursor::new(packed)).map_err(|error| damaged_zip(error, packed.len()))?;
    let mut members = Vec::new();
    for index in 0..archive.len() {
        let file = archive.by_index(index).map_err(|error| damaged_zip(error, 0))?;
        members.extend(Member::if_snapshot(file.name().to_owned(), index, file.size(), file));
    }
    Ok(choose(members, monitor)?.position)
}

pub(super) fn inflate_zip(packed: &[u8], member: usize, sink: &mut Sink) -> Result<Ending> {
    let mut archive = ZipArchive::new(Cursor::new(packed)).map_err(|error| damaged_zip(error, packed.len()))?;
    let file = archive.by_index(member).map_err(|error| damaged_zip(error, 0))?;
    // The zip reader hides its position, so estimate it from the share that has come out.
    let (start, ratio) = (file.data_start(), file.compressed_size() as f64 / file.size().max(1) as f64);
    sink.drain(&mut file.take(u64::MAX), |file| (start as f64 + (u64::MAX - file.limit()) as f64 * ratio) as usize)
}

fn damaged_zip(error: impl Display, offset: usize) -> SnapshotError {
    SnapshotError::damaged(format!("zip directory: {error}"), offset)
}
