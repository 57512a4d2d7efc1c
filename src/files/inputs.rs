//! The files that are never overwritten: snapshots, and whatever else this process has read.

use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::path::Path;

use parking_lot::Mutex;

use crate::format::{SIGNATURE_BYTES, is_companion, may_be_snapshot};
use crate::sys::{self, FileId};

static INPUTS: Mutex<Vec<FileId>> = Mutex::new(Vec::new());

/// Notes a file that is read, so that no result replaces it.
pub(crate) fn protect(input: &Path) {
    INPUTS.lock().extend(id_of(input.metadata()));
}

pub(crate) fn protect_standard_input() {
    INPUTS.lock().extend(id_of(sys::standard_input_metadata()));
}

pub(super) fn refuse_input(target: &Path) -> io::Result<()> {
    if id_of(target.metadata()).is_some_and(|id| INPUTS.lock().contains(&id)) {
        return Err(io::Error::other("it is an input of this run, and is never overwritten"));
    }
    refuse_snapshot(target)
}

fn id_of(metadata: io::Result<Metadata>) -> Option<FileId> {
    FileId::of(&metadata.ok()?)
}

/// Goes by content, so that it also covers links, and snapshots that are not open.
fn refuse_snapshot(target: &Path) -> io::Result<()> {
    if !target.is_file() {
        return Ok(());
    }
    let mut start = Vec::new();
    let is_read = File::open(target).and_then(|file| file.take(SIGNATURE_BYTES as u64).read_to_end(&mut start)).is_ok();
    if is_companion(target) || is_read && may_be_snapshot(&start) {
        return Err(io::Error::other("it is a snapshot, or an archive that may hold one, and is never overwritten"));
    }
    Ok(())
}
