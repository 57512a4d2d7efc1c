//! A dump's files under one range of offsets.
//!
//! Since JDK 22, dumping threads write segments to `NAME.p0`, `NAME.p1`, …, which the JVM then
//! appends to `NAME`. If it is killed first, they stay beside it.

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::outline::{END_TAG, HEADER_SIZE, SEGMENT_TAG};
use crate::error::Result;
use crate::format::input::{Content, Input};
use crate::format::{ReadOptions, unpack};
use crate::index::{Bytes, Cache, Identity};

#[derive(Clone)]
pub(super) struct Parts {
    main: Bytes,
    sides: Vec<Side>,
}

#[derive(Clone)]
struct Side {
    start: usize,
    bytes: Bytes,
    identity: Identity,
}

pub(in crate::format) fn is_side_file(start: &[u8]) -> bool {
    start.starts_with(&[SEGMENT_TAG, 0, 0, 0, 0])
}

pub(in crate::format) fn is_side_path(path: &Path) -> bool {
    path.extension().and_then(|end| end.to_str()?.strip_prefix('p')?.parse::<u32>().ok()).is_some()
}

impl Parts {
    pub fn gather(content: &Content, options: &ReadOptions, cache: &Cache) -> Result<Self> {
        let mut parts = Self { main: content.bytes.clone(), sides: Vec::new() };
        let is_finished = content.bytes.ends_with(&[END_TAG, 0, 0, 0, 0, 0, 0, 0, 0]);
        let mut end = content.bytes.len();
        for path in content.path.iter().filter(|_| !is_finished).flat_map(|path| side_paths(path)) {
            let side = unpack::unpack(Input::Path(path).load(options, cache)?, options, cache)?;
            if is_side_file(&side.bytes) {
                // The gap keeps a chunk from running on from one file into the next.
                let start = end + HEADER_SIZE;
                end = start + side.bytes.len();
                parts.sides.push(Side { start, bytes: side.bytes, identity: side.identity });
            }
        }
        Ok(parts)
    }

    pub fn identity(&self) -> Vec<Identity> {
        self.sides.iter().map(|side| side.identity).collect()
    }

    pub fn byte_count(&self) -> usize {
        self.main.len() + self.sides().map(|(_, bytes)| bytes.len()).sum::<usize>()
    }

    pub fn main(&self) -> &[u8] {
        &self.main
    }

    /// Each side file, with the offset that it starts at.
    pub fn sides(&self) -> impl Iterator<Item = (usize, &[u8])> {
        self.sides.iter().map(|side| (side.start, &side.bytes[..]))
    }

    /// From `offset` to the end of the file that it is in.
    #[inline]
    pub fn from(&self, offset: usize) -> &[u8] {
        self.main.get(offset..).unwrap_or_else(|| {
            let side = self.sides.iter().rfind(|side| side.start <= offset);
            side.and_then(|side| side.bytes.get(offset - side.start..)).unwrap_or(&[])
        })
    }

    pub fn get(&self, range: &Range<usize>) -> &[u8] {
        self.from(range.start).get(..range.len()).unwrap_or(&[])
    }
}

/// Those that were already appended are gone, so the numbers need not start at 0.
fn side_paths(main: &Path) -> Vec<PathBuf> {
    let pattern = format!("{}.p[0-9]*", glob::Pattern::escape(&main.to_string_lossy()));
    glob::glob(&pattern).into_iter().flatten().flatten().filter(|path| is_side_path(path)).collect()
}
