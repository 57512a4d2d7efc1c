//! Copies a process's memory into a sparse file. In our own memory, a large copy could get the JVM killed.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;

use rayon::prelude::*;

use super::maps::Mapping;
use crate::error::{IoContext, Result};
use crate::format::hotspot::memory::{Extent, Memory, WORD, words};
use crate::format::hotspot::spaces::join;
use crate::index::Bytes;
use crate::monitor::Monitor;

const BLOCK: u64 = 1 << 20;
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
    pub fn into_memory(self, file: &File) -> Result<Memory> {
        let bytes = file.set_len(self.length).and_then(|()| Bytes::map(file)).trying_to("map a temporary file")?;
        Ok(Memory::new(&bytes, self.extents))
    }
}

impl ProcessMemory {
    pub fn open(pid: u32) -> io::Result<Self> {
        let open = |name: &str| File::open(format!("/proc/{pid}/{name}"));
        // SAFETY: the call has no preconditions.
        let page_size = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as u64;
        Ok(Self { memory: open("mem")?, pages: open("pagemap")?, page_size })
    }

    pub fn is_set(&self, address: u64) -> bool {
        let mut byte = [0];
        self.memory.read_exact_at(&mut byte, address).is_ok() && byte != [0]
    }

    /// A block that cannot be read, such as the end of a mapping past its file's end, is left out.
    pub fn copy(&self, mappings: &[Mapping], file: &File, monitor: &Monitor) -> Result<MemoryCopy> {
        let (mut blocks, mut length) = (Vec::new(), 0);
        for mapping in mappings {
            for address in mapping.range.clone().step_by(BLOCK as usize) {
                let block = Extent { address, offset: length, length: BLOCK.min(mapping.range.end - address) };
                length += block.length;
                blocks.push((block, mapping.is_anonymous()));
            }
        }
        let copy_block = |buffer: &mut Vec<u8>, &(block, is_anonymous): &(Extent, bool)| {
            monitor.check()?;
            let copied =
                self.copy_block(block, is_anonymous, buffer, file).trying_to("keep the copy in a temporary file")?;
            Ok(copied.map(|byte_count| (block, byte_count)))
        };
        let copied: Vec<_> =
            blocks.par_iter().map_init(|| vec![0; BLOCK as usize], copy_block).collect::<Result<_>>()?;
        let (extents, byte_counts): (Vec<Extent>, Vec<u64>) = copied.into_iter().flatten().unzip();
        Ok(MemoryCopy { extents, length, byte_count: byte_counts.iter().sum() })
    }

    fn copy_block(&self, block: Extent, is_anonymous: bool, buffer: &mut [u8], file: &File) -> io::Result<Option<u64>> {
        let used = is_anonymous.then(|| self.used_parts(block)).flatten();
        let mut byte_count = 0;
        for part in used.unwrap_or_else(|| Vec::from_iter(Some(0..block.length))) {
            let bytes = &mut buffer[..(part.end - part.start) as usize];
            if self.memory.read_exact_at(bytes, block.address + part.start).is_err() {
                return Ok(None);
            }
            file.write_all_at(bytes, block.offset + part.start)?;
            byte_count += bytes.len() as u64;
        }
        Ok(Some(byte_count))
    }

    /// The runs of pages that were ever touched, as offsets into the block. Most of a JVM's never are.
    fn used_parts(&self, block: Extent) -> Option<Vec<Range<u64>>> {
        let mut entries = vec![0; (block.length / self.page_size * WORD) as usize];
        self.pages.read_exact_at(&mut entries, block.address / self.page_size * WORD).ok()?;
        let used = (0..).zip(words(&entries)).filter(|(_, entry)| entry & PAGE_IN_USE != 0);
        Some(join(used.map(|(page, _)| page * self.page_size..(page + 1) * self.page_size).collect()))
    }
}
