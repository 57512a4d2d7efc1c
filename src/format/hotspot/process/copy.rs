//! Copies a process's memory into a sparse file. In our own memory, a large copy could get the JVM killed.

use std::fs::File;
use std::io;
use std::ops::Range;

use rayon::prelude::*;

use super::maps::Mapping;
use crate::error::{IoContext, Result};
use crate::format::hotspot::memory::{Extent, Memory, WORD, words};
use crate::format::hotspot::spaces::join;
use crate::index::{Bytes, Scratch};
use crate::monitor::Monitor;
use crate::sys;

const BLOCK: u64 = 1 << 20;
const KEEPING: &str = "keep a copy of the process";
/// In an entry of `pagemap`: the page is in memory, or in swap.
const PAGE_IN_USE: u64 = 0b11 << 62;

/// Both files are open for reading only.
pub(super) struct ProcessMemory {
    memory: File,
    pages: File,
    page_size: u64,
}

pub(super) struct MemoryCopy {
    extents: Vec<Extent>,
    length: u64,
    pub byte_count: u64,
}

impl MemoryCopy {
    pub fn into_memory(self, scratch: &Scratch) -> Result<Memory> {
        let bytes =
            scratch.write(|file| file.set_len(self.length).and_then(|()| Bytes::map(file)).trying_to(KEEPING))?;
        Ok(Memory::new(&bytes, self.extents))
    }
}

impl ProcessMemory {
    pub fn open(pid: u32) -> io::Result<Self> {
        let (memory, pages) = (sys::process::open_memory(pid)?, sys::process::open_page_map(pid)?);
        Ok(Self { memory, pages, page_size: sys::page_size() })
    }

    pub fn is_set(&self, address: u64) -> bool {
        let mut byte = [0];
        sys::read_exact_at(&self.memory, &mut byte, address).is_ok() && byte != [0]
    }

    /// Fails if a copy of the mappings, as they are now, would not fit in the file or on its disk.
    pub fn check_room(&self, mappings: &[Mapping], scratch: &Scratch) -> Result<()> {
        let (blocks, length) = blocks(mappings);
        let parts = blocks.par_iter().flat_map_iter(|&(block, is_anonymous)| self.parts(block, is_anonymous));
        let needed: u64 = parts.map(|part| part.end - part.start).sum();
        let check = |file: &File| match sys::free_space(file)? {
            room if room >= needed => file.set_len(length),
            room => Err(io::Error::other(format!(
                "it takes {} MiB, and the disk has {} MiB left",
                needed >> 20,
                room >> 20
            ))),
        };
        scratch.write(|file| check(file).trying_to(KEEPING))
    }

    /// A block that cannot be read, such as the end of a mapping past its file's end, is left out.
    pub fn copy(&self, mappings: &[Mapping], scratch: &Scratch, monitor: &Monitor) -> Result<MemoryCopy> {
        let (blocks, length) = blocks(mappings);
        let copy_block = |buffer: &mut Vec<u8>, &(block, is_anonymous): &(Extent, bool)| {
            monitor.check()?;
            let copied = scratch.write(|file| self.copy_block(block, is_anonymous, buffer, file).trying_to(KEEPING))?;
            Ok(copied.map(|byte_count| (block, byte_count)))
        };
        let copied: Vec<_> =
            blocks.par_iter().map_init(|| vec![0; BLOCK as usize], copy_block).collect::<Result<_>>()?;
        let (extents, byte_counts): (Vec<Extent>, Vec<u64>) = copied.into_iter().flatten().unzip();
        Ok(MemoryCopy { extents, length, byte_count: byte_counts.iter().sum() })
    }

    fn copy_block(&self, block: Extent, is_anonymous: bool, buffer: &mut [u8], file: &File) -> io::Result<Option<u64>> {
        let mut byte_count = 0;
        for part in self.parts(block, is_anonymous) {
            let bytes = &mut buffer[..(part.end - part.start) as usize];
            if sys::read_exact_at(&self.memory, bytes, block.address + part.start).is_err() {
                return Ok(None);
            }
            sys::write_all_at(file, bytes, block.offset + part.start)?;
            byte_count += bytes.len() as u64;
        }
        Ok(Some(byte_count))
    }

    /// What is copied of a block.
    fn parts(&self, block: Extent, is_anonymous: bool) -> Vec<Range<u64>> {
        let used = is_anonymous.then(|| self.used_parts(block)).flatten();
        used.unwrap_or_else(|| Vec::from_iter(Some(0..block.length)))
    }

    /// The runs of pages that were ever touched, as offsets into the block. Most of a JVM's never are.
    fn used_parts(&self, block: Extent) -> Option<Vec<Range<u64>>> {
        let mut entries = vec![0; (block.length / self.page_size * WORD) as usize];
        sys::read_exact_at(&self.pages, &mut entries, block.address / self.page_size * WORD).ok()?;
        let used = (0..).zip(words(&entries)).filter(|(_, entry)| entry & PAGE_IN_USE != 0);
        Some(join(used.map(|(page, _)| page * self.page_size..(page + 1) * self.page_size).collect()))
    }
}

/// The blocks of the mappings, each with whether it is anonymous, and the length of a file of them all.
fn blocks(mappings: &[Mapping]) -> (Vec<(Extent, bool)>, u64) {
    let (mut blocks, mut length) = (Vec::new(), 0);
    for mapping in mappings {
        for address in mapping.range.clone().step_by(BLOCK as usize) {
            let block = Extent { address, offset: length, length: BLOCK.min(mapping.range.end - address) };
            length += block.length;
            blocks.push((block, mapping.is_anonymous()));
        }
    }
    (blocks, length)
}
