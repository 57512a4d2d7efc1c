//! Notices that a mapped file was changed, after which its bytes no longer fit the index.

use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::time::SystemTime;

use super::Input;
use crate::error::{IoContext, Result, SnapshotError};
use crate::sys::{self, FileId};

/// Another snapshot differs within these, by its time or its segments.
const START_BYTES: u64 = 4096;

/// A file as it was when it was opened.
pub(crate) struct Stamp {
    file: File,
    /// The path has no links, so that pointing a link at another dump leaves this one open.
    path: Option<PathBuf>,
    length: u64,
    modified: SystemTime,
    start: Vec<u8>,
}

impl Stamp {
    /// `None` for an input that is copied, or that cannot be opened.
    pub fn of(input: &Input) -> Option<Self> {
        let (file, path) = match input {
            Input::Path(path) if path.is_file() => (File::open(path).ok()?, path.canonicalize().ok()),
            Input::WithJvm(input, _) => return Self::of(input),
            _ => return None,
        };
        let metadata = file.metadata().ok()?;
        let start = read_start(&file, metadata.len()).ok()?;
        Some(Self { file, path, length: metadata.len(), modified: metadata.modified().ok()?, start })
    }

    /// A file may grow, as a dump does while it is written. It may also be deleted or moved, as its map stays whole.
    pub fn check(&self) -> Result<()> {
        match self.change().trying_to("look at it")? {
            None => Ok(()),
            Some(change) => Err(SnapshotError::changed(change)),
        }
    }

    fn change(&self) -> io::Result<Option<&'static str>> {
        let now = self.file.metadata()?;
        if self.path.as_ref().is_some_and(|path| path.exists() && FileId::at(path) != FileId::of(&self.file)) {
            return Ok(Some("was replaced"));
        }
        let is_overwritten = match now.len() {
            length if length < self.length => return Ok(Some("shrank")),
            length if length == self.length => now.modified()? != self.modified,
            _ => read_start(&self.file, self.length)? != self.start,
        };
        Ok(is_overwritten.then_some("was overwritten"))
    }
}

fn read_start(file: &File, length: u64) -> io::Result<Vec<u8>> {
    let mut start = vec![0; length.min(START_BYTES) as usize];
    sys::read_exact_at(file, &mut start, 0).map(|()| start)
}
