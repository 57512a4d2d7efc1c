//! The file format of the cache: a header, then sections that are each checked by a hash.
//!
//! The header is 64-bit words in the machine's byte order: the magic number, the seal, and a
//! length and a hash for each section. Sections start at multiples of 64 bytes.

use std::io::{self, Write};

use super::{Bytes, Identity};
use crate::monitor::Monitor;

const MAGIC: u64 = u64::from_le_bytes(*b"oopsqlix");
const ALIGNMENT: usize = 64;
const WRITE_BLOCK: usize = 16 << 20;

/// `seal` stands for all that the content depends on.
pub(super) fn write(out: &mut impl Write, seal: Identity, sections: &[&[u8]], monitor: &Monitor) -> io::Result<()> {
    let mut header = vec![MAGIC, seal.0];
    for section in sections {
        header.extend([section.len() as u64, Identity::of_content(section).0]);
    }
    let phase = monitor.phase("Saving the index", sections.iter().map(|section| section.len() as u64).sum());
    for part in [bytemuck::cast_slice(&header)].iter().chain(sections) {
        for block in part.chunks(WRITE_BLOCK) {
            out.write_all(block)?;
            phase.advance(block.len() as u64).map_err(io::Error::other)?;
        }
        out.write_all(&[0; ALIGNMENT][..part.len().next_multiple_of(ALIGNMENT) - part.len()])?;
    }
    Ok(())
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
