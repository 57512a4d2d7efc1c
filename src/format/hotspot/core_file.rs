//! Linux core files, as the kernel and gcore write them.

use std::path::PathBuf;

use object::LittleEndian as LE;
use object::elf::{self, FileHeader64};
use object::read::elf::{FileHeader, ProgramHeader};

use super::library;
use super::memory::{Extent, Image, Machine, Memory, Registers, is_pointer, words};
use crate::error::{Result, SnapshotError};
use crate::index::Bytes;

/// Where the registers are in `elf_prstatus`.
const REGISTERS_OFFSET: usize = 112;

/// Whether a file that starts so is an ELF core, of any machine.
pub(in crate::format) fn is_core(start: &[u8]) -> bool {
    start.starts_with(&elf::ELFMAG) && matches!(start.get(16..18), Some([4, 0] | [0, 4]))
}

pub(super) fn read(file: &Bytes) -> Result<Image> {
    let (header, machine) = header(file)?;
    let segments = (header.program_headers(LE, &file[..])).map_err(|_| {
        SnapshotError::damaged("the core's list of segments is cut off or invalid", header.e_phoff(LE) as usize)
    })?;
    let loads = segments.iter().filter(|segment| segment.p_type(LE) == elf::PT_LOAD);
    let extents =
        loads.map(|load| Extent { address: load.p_vaddr(LE), offset: load.p_offset(LE), length: load.p_filesz(LE) });
    let mut image = Image {
        memory: Memory::new(file, extents.collect()),
        libjvm: None,
        lists_files: false,
        registers: Vec::new(),
        taken_at: None,
        is_cut: segments.iter().any(|segment| segment.p_filesz(LE) > 0 && segment.data(LE, &file[..]).is_err()),
    };
    let mut notes = segments.iter().find_map(|segment| segment.notes(LE, &file[..]).ok()?);
    while let Some(note) = notes.as_mut().and_then(|notes| notes.next().ok()?) {
        match (note.name(), note.n_type(LE)) {
            (elf::ELF_NOTE_CORE, elf::NT_FILE) => (image.libjvm, image.lists_files) = (find_libjvm(note.desc()), true),
            (elf::ELF_NOTE_CORE, elf::NT_PRSTATUS) => {
                let registers = note.desc().get(REGISTERS_OFFSET..);
                image.registers.extend(registers.and_then(|bytes| Registers::parse(machine, bytes)));
            }
            _ => {}
        }
    }
    Ok(image)
}

fn header(file: &[u8]) -> Result<(&FileHeader64<LE>, Machine)> {
    if file.len() < size_of::<FileHeader64<LE>>() {
        return Err(SnapshotError::damaged("the core's header is cut off", file.len()));
    }
    let header = FileHeader64::<LE>::parse(file).ok().filter(|header| header.is_little_endian());
    match header.map(|header| (header, header.e_machine(LE))) {
        Some((header, elf::EM_X86_64)) => Ok((header, Machine::X86_64)),
        Some((header, elf::EM_AARCH64)) => Ok((header, Machine::Aarch64)),
        _ => Err(SnapshotError::unsupported("only cores of x86-64 and AArch64 can be read")),
    }
}

/// The note has a count and a page size, then a start, end and offset for each mapping, then their paths.
fn find_libjvm(note: &[u8]) -> Option<(u64, PathBuf)> {
    const ENTRY: usize = 24;
    let count = usize::try_from(words(note).next()?).ok()?;
    let (entries, paths) = note.get(16..)?.split_at_checked(count.checked_mul(ENTRY)?)?;
    entries.chunks(ENTRY).zip(paths.split(|&byte| byte == 0)).find_map(|(entry, path)| {
        let path = library::libjvm_path(path)?;
        Some((words(entry).next().filter(is_pointer)?, path))
    })
}
