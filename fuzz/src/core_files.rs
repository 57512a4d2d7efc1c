//! The target for cores. An input is a list of changes to one of some cores, which its first byte picks.
//!
//! Those are the cores of a made-up JVM, or the real ones in the directory that `OOPSQL_FUZZ_CORES` names.

use std::sync::{LazyLock, Mutex};

use memmap2::MmapMut;
use object::LittleEndian as LE;
use object::elf::{FileHeader64, PF_W, PF_X};
use object::read::elf::{FileHeader, ProgramHeader};
use strum::VariantArray;
use tempfile::NamedTempFile;

use crate::index::Cache;
use crate::jvm::{self, Collector};
use crate::tour::{open, tour};

const WORD: usize = 8;

struct Core {
    copy: NamedTempFile,
    bytes: MmapMut,
    /// The offsets of the words that are not zero: of the headers, then of each segment.
    parts: Vec<Vec<usize>>,
}

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Change {
    word: u32,
    part: u16,
    kind: u8,
    operand: i8,
}

static CORES: LazyLock<Mutex<Vec<Core>>> = LazyLock::new(|| {
    let contents: Vec<Vec<u8>> = match std::env::var("OOPSQL_FUZZ_CORES") {
        Ok(directory) => {
            std::fs::read_dir(directory).unwrap().map(|file| std::fs::read(file.unwrap().path()).unwrap()).collect()
        }
        Err(_) => Collector::VARIANTS.iter().copied().map(jvm::core).collect(),
    };
    Mutex::new(contents.into_iter().map(Core::new).collect())
});

pub fn cores(input: &[u8]) {
    let Some((&choice, changes)) = input.split_first() else { return };
    let mut cores = CORES.lock().unwrap();
    let choice = usize::from(choice) % cores.len();
    let core = &mut cores[choice];
    let changes = changes.chunks_exact(size_of::<Change>()).map(bytemuck::pod_read_unaligned);
    let originals: Vec<_> = changes.map(|change| core.apply(change)).collect();
    tour(core.copy.path(), Cache::default()).ok();
    originals.into_iter().rev().for_each(|(offset, word)| core.write(offset, word));
}

impl Core {
    fn new(content: Vec<u8>) -> Self {
        let copy = NamedTempFile::new().unwrap();
        std::fs::write(&copy, content).unwrap();
        // A core that is refused or damaged as it stands would test little.
        let warnings = open(copy.path(), Cache::default()).unwrap().heap().monitor().take_warnings();
        assert!(warnings.is_empty(), "{warnings:?}");
        // SAFETY: the copy is this process's own, and is not read while it is changed.
        let bytes = unsafe { MmapMut::map_mut(copy.as_file()) }.unwrap();
        let header = FileHeader64::<LE>::parse(&bytes[..]).unwrap();
        let segments = header.program_headers(LE, &bytes[..]).unwrap();
        let data = segments.iter().filter(|segment| segment.p_flags(LE) & (PF_W | PF_X) != PF_X);
        let ranges = [(0, (size_of_val(header) + size_of_val(segments)) as u64)].into_iter();
        let parts = ranges.chain(data.map(|segment| segment.file_range(LE))).map(|(start, length)| {
            let offsets = (start as usize..(start + length) as usize - WORD).step_by(WORD);
            offsets.filter(|&offset| bytes[offset..][..WORD] != [0; WORD]).collect::<Vec<_>>()
        });
        // Many small segments belong to other libraries, so a part is listed more often the larger it is.
        let parts = parts.flat_map(|part| {
            let pieces = part.chunks(part.len().isqrt() * 16 + 1);
            pieces.map(<[usize]>::to_vec).collect::<Vec<_>>()
        });
        Self { parts: parts.collect(), copy, bytes }
    }

    /// Returns what it takes to undo the change.
    fn apply(&mut self, Change { word, part, kind, operand }: Change) -> (usize, u64) {
        let part = &self.parts[usize::from(part) % self.parts.len()];
        let offset_of = |word: u32| part[word as usize % part.len()];
        let read = |offset: usize| bytemuck::pod_read_unaligned::<u64>(&self.bytes[offset..][..WORD]);
        let (offset, amount) = (offset_of(word), i64::from(operand));
        let (old, shift) = (read(offset), u32::from(kind / 8 % 8) * 8);
        let new = match kind % 8 {
            0 => 0,
            1 => amount as u64,
            2 => old.wrapping_add_signed(amount * WORD as i64),
            3 => old.wrapping_add_signed(amount << shift),
            4 => old | u64::from(u32::MAX >> (operand & 1)) << (shift & 32),
            5 => u64::MAX >> (operand & 63),
            // A neighbour's pointer makes for loops and shared structures.
            _ => read(offset_of(word.wrapping_add_signed(operand.into()))),
        };
        self.write(offset, new);
        (offset, old)
    }

    fn write(&mut self, offset: usize, word: u64) {
        self.bytes[offset..][..WORD].copy_from_slice(&word.to_le_bytes());
    }
}
