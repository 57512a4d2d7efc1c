//! The files that are never overwritten: snapshots, and whatever else this process has read.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use parking_lot::Mutex;

use crate::format::{SIGNATURE_BYTES, is_companion, may_be_snapshot};
use crate::sys::FileId;

static INPUTS: Mutex<Vec<FileId>> = Mutex::new(Vec::new());

/// Notes a file that is read, so that no result replaces it.
pub(crate) fn protect(input: &Path) {
    INPUTS.lock().extend(FileId::at(input));
}

pub(crate) fn protect_standard_input() {
    INPUTS.lock().extend(FileId::of_standard_input());
}

pub(super) fn refuse_input(target: &Path) -> io::Result<()> {
    if FileId::at(target).is_some_and(|id| INPUTS.lock().contains(&id)) {
        return Err(io::Error::other("it is an input of this run, and is never overwritten"));
    }
    refuse_snapshot(target)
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
