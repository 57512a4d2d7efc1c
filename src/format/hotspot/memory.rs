//! What a core file and a paused process both come down to: memory by address, mapped files and registers.

use std::ops::Range;
use std::path::PathBuf;

use bytemuck::Pod;

use crate::index::Bytes;

pub(super) const WORD: u64 = 8;
/// No user-space address is this high, so adding an offset to a pointer never overflows.
pub(super) const ADDRESS_LIMIT: u64 = 1 << 56;

/// A process at one moment.
pub(super) struct Image {
    pub memory: Memory,
    /// Where libjvm starts, and its path as the process saw it.
    pub libjvm: Option<(u64, PathBuf)>,
    /// Emulators write cores without the names of the mapped files, and gcore writes them last.
    pub lists_files: bool,
    pub registers: Vec<Registers>,
    /// Milliseconds since 1970.
    pub taken_at: Option<i64>,
    pub is_cut: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Machine {
    X86_64,
    Aarch64,
}

/// The general registers of one thread.
#[derive(Clone, Debug)]
pub(super) struct Registers {
    pub all: Vec<u64>,
    pub pc: u64,
    pub sp: u64,
    pub fp: u64,
}

impl Registers {
    /// From the kernel's `user_regs_struct`.
    pub fn parse(machine: Machine, bytes: &[u8]) -> Option<Self> {
        let (count, pc, sp, fp) = match machine {
            Machine::X86_64 => (20, 16, 19, 4),
            Machine::Aarch64 => (33, 32, 31, 29),
        };
        let all: Vec<u64> = words(bytes.get(..count * WORD as usize)?).collect();
        Some(Self { pc: all[pc], sp: all[sp], fp: all[fp], all })
    }
}

pub(super) fn words(bytes: &[u8]) -> impl Iterator<Item = u64> {
    bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes)
}

/// Where in a file the memory at an address is stored.
#[derive(Clone, Copy, Debug)]
pub(super) struct Extent {
    pub address: u64,
    pub offset: u64,
    pub length: u64,
}

#[derive(Clone)]
pub(super) struct Segment {
    pub address: u64,
    pub bytes: Bytes,
}

impl Segment {
    pub fn end(&self) -> u64 {
        self.address + self.bytes.len() as u64
    }

    /// The bytes from `address` on.
    #[inline]
    pub fn tail(&self, address: u64) -> Option<&[u8]> {
        self.bytes.get(usize::try_from(address.checked_sub(self.address)?).ok()?..)
    }
}

/// Every read is `None` where memory is missing.
#[derive(Clone)]
pub(super) struct Memory {
    /// Ascending and disjoint.
    segments: Vec<Segment>,
    /// Parts of libjvm's file, for pages that a core leaves out.
    stand_ins: Vec<Segment>,
}

impl Memory {
    /// Keeps what the file really holds, and each of its bytes once.
    pub fn new(file: &Bytes, mut extents: Vec<Extent>) -> Self {
        extents.sort_by_key(|extent| extent.address);
        let mut joined: Vec<Extent> = Vec::new();
        let mut unclaimed = file.len() as u64;
        for mut extent in extents.into_iter().filter(|extent| extent.address < ADDRESS_LIMIT) {
            extent.length = extent.length.min((file.len() as u64).saturating_sub(extent.offset)).min(unclaimed);
            unclaimed -= extent.length;
            match joined.last_mut() {
                _ if extent.length == 0 => {}
                Some(last) if extent.address < last.address + last.length => {}
                Some(last)
                    if (extent.address, extent.offset) == (last.address + last.length, last.offset + last.length) =>
                {
                    last.length += extent.length;
                }
                _ => joined.push(extent),
            }
        }
        let segment = |extent: Extent| {
            let bytes = file.slice(extent.offset as usize..(extent.offset + extent.length) as usize)?;
            Some(Segment { address: extent.address, bytes })
        };
        Self { segments: joined.into_iter().filter_map(segment).collect(), stand_ins: Vec::new() }
    }

    pub fn add_stand_in(&mut self, segment: Segment) {
        self.stand_ins.push(segment);
    }

    pub fn byte_count(&self) -> u64 {
        self.segments.iter().map(|segment| segment.bytes.len() as u64).sum()
    }

    /// The parts of `range` that are there.
    pub fn within(&self, range: Range<u64>) -> impl Iterator<Item = Segment> {
        let first = self.segments.partition_point(|segment| segment.end() <= range.start);
        self.segments[first..].iter().map_while(move |segment| {
            let (start, end) = (range.start.max(segment.address), range.end.min(segment.end()));
            let inside = (start < end).then(|| (start - segment.address) as usize..(end - segment.address) as usize)?;
            Some(Segment { address: start, bytes: segment.bytes.slice(inside)? })
        })
    }

    /// What `parse` makes of the bytes from `address` to the next hole.
    pub fn parse<'a, T>(&'a self, address: u64, parse: impl Fn(&'a [u8]) -> Option<T>) -> Option<T> {
        let own = self.segments.get(self.segments.partition_point(|segment| segment.end() <= address));
        own.into_iter().chain(&self.stand_ins).find_map(|segment| parse(segment.tail(address)?))
    }

    pub fn bytes(&self, address: u64, length: u64) -> Option<&[u8]> {
        self.parse(address, |bytes| bytes.get(..usize::try_from(length).ok()?))
    }

    pub fn read<T: Pod>(&self, address: u64) -> Option<T> {
        self.bytes(address, size_of::<T>() as u64).map(bytemuck::pod_read_unaligned)
    }

    /// The pointer stored at `address`, unless it is null or wild.
    pub fn pointer(&self, address: u64) -> Option<u64> {
        self.read(address).filter(is_pointer)
    }

    /// The C string that the pointer at `address` leads to.
    pub fn text_at(&self, address: u64) -> Option<&str> {
        self.text(self.pointer(address)?)
    }

    pub fn text(&self, address: u64) -> Option<&str> {
        const MAX_LENGTH: usize = 512;
        let end = |bytes: &[u8]| memchr::memchr(0, &bytes[..bytes.len().min(MAX_LENGTH)]);
        str::from_utf8(self.parse(address, |bytes| Some(&bytes[..end(bytes)?]))?).ok()
    }
}

pub(super) fn is_pointer(word: &u64) -> bool {
    (1..ADDRESS_LIMIT).contains(word)
}
