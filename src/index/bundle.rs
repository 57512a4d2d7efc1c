//! The file format of the cache: a header, then sections that are each checked by a hash.
//!
//! The header is 64-bit words in the machine's byte order: the magic number, the seal, and a
//! length and a hash for each section. Sections start at multiples of 64 bytes.

use std::fs::File;
use std::io;

use super::{Bytes, Identity};
use crate::monitor::Monitor;
use crate::sys;

const MAGIC: u64 = u64::from_le_bytes(*b"oopsqlix");
const ALIGNMENT: usize = 64;
const WRITE_BLOCK: usize = 16 << 20;

/// `seal` stands for all that the content depends on.
pub(super) fn write(file: &File, seal: Identity, sections: &[&[u8]], monitor: &Monitor) -> io::Result<()> {
    let phase = monitor.phase("Saving the index", sections.iter().map(|section| section.len() as u64).sum());
    let describe = |section: &&[u8]| [section.len() as u64, Identity::of_content(section).0];
    let make_header = || Vec::from_iter([[MAGIC, seal.0]].into_iter().chain(sections.iter().map(describe)));
    let write_sections = || {
        let mut end = (sections.len() + 1) * 16;
        for section in sections {
            end = end.next_multiple_of(ALIGNMENT);
            for block in section.chunks(WRITE_BLOCK) {
                sys::write_all_at(file, block, end as u64)?;
                end += block.len();
                phase.advance(block.len() as u64).map_err(io::Error::other)?;
            }
        }
        file.set_len(end as u64)
    };
    let is_small = sections.iter().all(|section| section.len() < WRITE_BLOCK);
    let (written, header) =
        if is_small { (write_sections(), make_header()) } else { rayon::join(write_sections, make_header) };
    written?;
    sys::write_all_at(file, bytemuck::cast_slice(&header), 0)
}

/// Returns `None` unless the file is whole and was written under the same seal.
pub(super) fn read<const N: usize>(file: &Bytes, seal: Identity) -> Option<[Bytes; N]> {
    split(file, seal, |section, hash| Identity::of_content(section).0 == hash)
}

/// Skips the hashes, for a file that this process has just written.
pub(super) fn read_unchecked<const N: usize>(file: &Bytes, seal: Identity) -> Option<[Bytes; N]> {
    split(file, seal, |_, _| true)
}

fn split<const N: usize>(file: &Bytes, seal: Identity, has_hash: fn(&[u8], u64) -> bool) -> Option<[Bytes; N]> {
    let header: &[[u64; 2]] = bytemuck::try_cast_slice(file.get(..(N + 1) * 16)?).ok()?;
    if header[0] != [MAGIC, seal.0] {
        return None;
    }
    let mut end = size_of_val(header);
    let mut sections = Vec::new();
    for &[length, hash] in &header[1..] {
        let start = end.next_multiple_of(ALIGNMENT);
        end = start.checked_add(usize::try_from(length).ok()?)?;
        sections.push(file.slice(start..end).filter(|section| has_hash(section, hash))?);
    }
    sections.try_into().ok()
}
