//! A dump's files under one range of offsets.
//!
//! Since JDK 22, dumping threads write segments to `NAME.p0`, `NAME.p1`, …, which the JVM then
//! appends to `NAME`. If it is killed first, they stay beside it.

use std::ops::Range;
use std::path::Path;

use super::outline::{END_TAG, HEADER_SIZE, SEGMENT_TAG};
use crate::error::Result;
use crate::format::input::Content;
use crate::format::place::bare_name;
use crate::format::{ReadOptions, foreign};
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

/// The name of the main file and the number, if this is the name of a side file.
pub(in crate::format) fn split_side_name(name: &str) -> Option<(&str, u32)> {
    let (main, number) = name.rsplit_once(".p")?;
    Some((main, number.parse().ok()?))
}

impl Parts {
    pub fn gather(content: &Content, options: &ReadOptions, cache: &Cache) -> Result<Self> {
        let mut parts = Self { main: content.bytes.clone(), sides: Vec::new() };
        let text_length = content.bytes.iter().rev().take_while(|byte| foreign::is_text_byte(byte)).count();
        if content.bytes[..content.bytes.len() - text_length].ends_with(&[END_TAG, 0, 0, 0, 0, 0, 0, 0, 0]) {
            return Ok(parts);
        }
        let mut end = content.bytes.len();
        for place in content.companions(side_number) {
            let side = place.read(options, cache)?;
            if is_side_file(&side.bytes) {
                // The gap keeps a chunk from running on from one file into the next.
                let start = end + HEADER_SIZE;
                end = start + side.bytes.len();
                parts.sides.push(Side { start, bytes: side.bytes, identity: side.store.seal() });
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
fn side_number(main: &Path, other: &Path) -> Option<u32> {
    let name = bare_name(other);
    let (owner, number) = split_side_name(&name)?;
    (owner == bare_name(main) || owner == main.file_name()?.to_string_lossy()).then_some(number)
}
