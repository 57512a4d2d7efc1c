//! The file that a container is unpacked into, with the limit on its size.

use std::fs::File;
use std::io::{ErrorKind, Read};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::error::{IoContext, Result, SnapshotError};
use crate::format::input::check_size;
use crate::format::{ReadOptions, foreign, may_be_snapshot};
use crate::monitor::{Monitor, Phase};
use crate::sys;

const BLOCK: u64 = 1 << 20;
const WRITING: &str = "write the unpacked snapshot";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Ending {
    Whole,
    Cut,
}

pub(super) struct Sink<'a> {
    file: &'a File,
    /// The name of the container's format.
    container: &'static str,
    options: &'a ReadOptions,
    phase: Phase<'a>,
    consumed: usize,
    written: u64,
}

impl<'a> Sink<'a> {
    pub fn new(
        file: &'a File,
        container: &'static str,
        packed: usize,
        options: &'a ReadOptions,
        monitor: &'a Monitor,
    ) -> Self {
        Self { file, container, options, phase: monitor.phase("Unpacking", packed as u64), consumed: 0, written: 0 }
    }

    /// Writes blocks that were made from the packed bytes up to `consumed`.
    pub fn append(&mut self, blocks: &[&[u8]], consumed: usize) -> Result<()> {
        let mut placed = Vec::new();
        for &block in blocks {
            if self.written == 0 && block.len() as u64 >= BLOCK && !may_be_snapshot(block) {
                return Err(foreign::refusal(block));
            }
            placed.push((block, self.written));
            self.written += block.len() as u64;
        }
        check_size(self.written, self.options)?;
        placed
            .par_iter()
            // Most of a core is zeros, which take no room as a hole.
            .filter(|(block, _)| block.iter().any(|&byte| byte != 0))
            .try_for_each(|&(block, at)| sys::write_all_at(self.file, block, at))
            .trying_to(WRITING)?;
        self.phase.advance(consumed.saturating_sub(std::mem::replace(&mut self.consumed, consumed)) as u64)
    }

    /// Gives the file its length, as it may end in a hole.
    pub fn finish(self) -> Result<()> {
        self.file.set_len(self.written).trying_to(WRITING)
    }

    /// Writes all that a decoder yields. `position` says how far into the packed bytes it is.
    pub fn drain<R: Read>(&mut self, decoder: &mut R, position: impl Fn(&R) -> usize) -> Result<Ending> {
        let (mut block, mut earlier) = (Vec::with_capacity(BLOCK as usize), Vec::with_capacity(BLOCK as usize));
        loop {
            block.clear();
            // Another thread writes each block while the next is unpacked.
            let (mut written, consumed) = (Ok(()), position(decoder));
            let read = rayon::in_place_scope(|scope| {
                scope.spawn(|_| written = self.append(&[&earlier], consumed));
                decoder.take(BLOCK).read_to_end(&mut block)
            });
            written?;
            if !matches!(read, Ok(1..)) {
                self.append(&[&block], position(decoder))?;
            }
            match read {
                Ok(0) => return Ok(Ending::Whole),
                Ok(_) => std::mem::swap(&mut block, &mut earlier),
                Err(error) if error.kind() == ErrorKind::UnexpectedEof && self.written > 0 => return Ok(Ending::Cut),
                Err(error) => {
                    return Err(SnapshotError::damaged(format!("{} data: {error}", self.container), position(decoder)));
                }
            }
        }
    }
}
