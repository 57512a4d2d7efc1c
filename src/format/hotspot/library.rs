//! Finds libjvm and its exported symbols: in memory, with its file standing in for missing pages.

use std::fs::File;
use std::ops::Range;
use std::path::{Component, Path, PathBuf};

use foldhash::HashMap;
use object::LittleEndian as LE;
use object::elf::{self, Dyn64, FileHeader64, ProgramHeader64, Sym64};
use object::read::elf::{FileHeader, ProgramHeader};

use super::memory::{ADDRESS_LIMIT, Image, Memory, Registers, Segment, words};
use crate::error::{IoContext, Result, SnapshotError, SnapshotErrorKind};
use crate::format::{ReadOptions, Remedy};
use crate::index::{Bytes, Cache};
use crate::sys;

const FILE_NAME: &str = "libjvm.so";
const SYMBOL_PREFIX: &str = "gHotSpotVM";
const PAGE: usize = 4096;
/// Far more than any libjvm has.
const MAX_SYMBOLS: u32 = 1 << 18;

/// Where to look for the libjvm of a core that was written elsewhere.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub(crate) enum JvmLocation {
    JavaHome(PathBuf),
    /// The root directory as the process saw it.
    Sysroot(PathBuf),
}

pub(super) struct Library {
    /// The addresses of the `gHotSpotVM…` symbols, by the rest of their names.
    pub symbols: HashMap<String, u64>,
    /// Its variables.
    pub data: Vec<Range<u64>>,
    pub is_for_aarch64: bool,
}

/// The path of a mapped file, if that is libjvm.
pub(super) fn libjvm_path(mapped: &[u8]) -> Option<PathBuf> {
    let path = sys::path_from_bytes(mapped.strip_suffix(b" (deleted)").unwrap_or(mapped));
    path.ends_with(FILE_NAME).then(|| path.into())
}

/// A file is read only if the user names one, or if the image lacks some of libjvm.
pub(super) fn find(
    image: &mut Image,
    location: Option<&JvmLocation>,
    options: &ReadOptions,
    cache: &Cache,
) -> Result<Library> {
    let (base, mapped) = locate(image, location, options, cache)?;
    // Stacks are private, anonymous memory, as the heap and the JVM's own data are.
    let lacks_stack = |thread: &Registers| image.memory.read::<u8>(thread.sp).is_none();
    if !image.is_cut && !image.registers.is_empty() && image.registers.iter().all(lacks_stack) {
        return Err(SnapshotError::unsupported(
            "the core has none of the process's own memory, which its coredump_filter left out; \
             write 0x33 to /proc/PID/coredump_filter, and take another",
        ));
    }
    if location.is_some() || !is_whole(&image.memory, base) {
        let path = file_path(&mapped, location);
        let is_as_told = location.is_some() && !mapped.components().any(|part| part == Component::ParentDir);
        let is_trusted = is_as_told || options.roots.as_ref().is_some_and(|roots| roots.admit_any_jvm);
        if !is_trusted && options.admit(&path).is_err() {
            let message = format!("the JVM's library is needed, but {} is not below the roots", path.display());
            let hint = options.wording.of(Remedy::LocateJvm);
            return Err(SnapshotError::hinted(SnapshotErrorKind::JvmNotFound, &message, hint));
        }
        stand_in(&mut image.memory, base, &path, options, cache)?;
    }
    Library::read(&image.memory, base).ok_or_else(|| {
        SnapshotError::unsupported(match image.is_cut {
            true => "the core is cut short, and libjvm's data is not in what is left".into(),
            false => format!("it is not of a HotSpot JVM: {} does not export HotSpot's tables", mapped.display()),
        })
    })
}

/// Where libjvm starts, and its path as the process saw it.
fn locate(
    image: &Image,
    location: Option<&JvmLocation>,
    options: &ReadOptions,
    cache: &Cache,
) -> Result<(u64, PathBuf)> {
    const MAX_LIBRARIES: usize = 1024;
    let (memory, usual) = (&image.memory, Path::new("lib/server").join(FILE_NAME));
    if let Some(listed) = &image.libjvm {
        return Ok(listed.clone());
    }
    if !image.is_cut && (image.lists_files || image.registers.is_empty()) {
        return Err(SnapshotError::unsupported(format!("it is not of a HotSpot JVM: the process had no {FILE_NAME}")));
    }
    let mut libraries = pages(memory).filter(|&page| memory.read(page) == Some(elf::ELFMAG)).take(MAX_LIBRARIES);
    if let Some(base) = libraries.find(|&base| Library::read(memory, base).is_some()) {
        return Ok((base, usual));
    }
    match location {
        Some(JvmLocation::JavaHome(_)) => {
            let path = file_path(&usual, location);
            let base = find_by_file(memory, &map_file(&path, options, cache)?);
            Ok((base.ok_or_else(|| mismatch(&path, options))?, usual))
        }
        _ if image.is_cut => {
            Err(SnapshotError::unsupported("the core is cut short, and libjvm is not in what is left"))
        }
        _ => {
            Err(not_found("the core does not list its files, so the JDK's home is needed", Remedy::LocateJvm, options))
        }
    }
}

/// The highest come first, since libraries lie above the heap, which is large.
fn pages(memory: &Memory) -> impl Iterator<Item = u64> {
    let (segments, page): (Vec<Segment>, _) = (memory.within(0..ADDRESS_LIMIT).collect(), PAGE as u64);
    let numbers = segments.into_iter().flat_map(move |segment| segment.address / page..segment.end().div_ceil(page));
    numbers.rev().map(move |nth| nth * page)
}

/// Finds the library by its dynamic section, which is writable and so in every core. That section has the size and
/// place of several parts of the library, which tell one build from another.
fn find_by_file(memory: &Memory, file: &[u8]) -> Option<u64> {
    let dynamic = program_headers(file)?.iter().find(|header| header.p_type(LE) == elf::PT_DYNAMIC)?;
    let (place, entries) = (dynamic.p_vaddr(LE), dynamic.data(LE, file).ok().filter(|entries| !entries.is_empty())?);
    let is_at = |base: &u64| {
        memory.bytes(base + place, entries.len() as u64).is_some_and(|loaded| {
            words(loaded).zip(words(entries)).all(|(loaded, own)| loaded == own || loaded == own.wrapping_add(*base))
        })
    };
    pages(memory).filter_map(|page| page.checked_sub(place / PAGE as u64 * PAGE as u64)).find(is_at)
}

fn file_path(mapped: &Path, location: Option<&JvmLocation>) -> PathBuf {
    match location {
        None => mapped.into(),
        Some(JvmLocation::Sysroot(root)) => root.join(mapped.strip_prefix("/").unwrap_or(mapped)),
        Some(JvmLocation::JavaHome(home)) => {
            let variant = mapped.parent().and_then(Path::file_name).unwrap_or_default();
            let paths = ["lib", "jre/lib/amd64", "lib/amd64", "jre/lib/aarch64", "lib/aarch64"]
                .map(|directory| home.join(directory).join(variant).join(FILE_NAME));
            paths.iter().find(|path| path.exists()).unwrap_or(&paths[0]).clone()
        }
    }
}

fn program_headers(start: &[u8]) -> Option<&[ProgramHeader64<LE>]> {
    let headers = FileHeader64::<LE>::parse(start).ok()?.program_headers(LE, start).ok()?;
    let is_sane = |header: &ProgramHeader64<LE>| header.p_vaddr(LE).max(header.p_memsz(LE)) < ADDRESS_LIMIT;
    (headers.len() <= 64 && headers.iter().all(is_sane)).then_some(headers)
}

fn loads(headers: &[ProgramHeader64<LE>]) -> impl Iterator<Item = &ProgramHeader64<LE>> {
    headers.iter().filter(|header| header.p_type(LE) == elf::PT_LOAD)
}

fn is_whole(memory: &Memory, base: u64) -> bool {
    memory.parse(base, program_headers).is_some_and(|headers| {
        loads(headers).all(|load| memory.bytes(base + load.p_vaddr(LE), load.p_filesz(LE)).is_some())
    })
}

fn stand_in(memory: &mut Memory, base: u64, path: &Path, options: &ReadOptions, cache: &Cache) -> Result<()> {
    let file = map_file(path, options, cache)?;
    let segments = matching_segments(memory, base, &file).ok_or_else(|| mismatch(path, options))?;
    segments.into_iter().for_each(|segment| memory.add_stand_in(segment));
    Ok(())
}

fn map_file(path: &Path, options: &ReadOptions, cache: &Cache) -> Result<Bytes> {
    // The core chose the path, and opening a pipe or a device could block.
    if !path.is_file() {
        let message = format!("the JVM's library is needed, but there is no {}", path.display());
        return Err(not_found(&message, Remedy::LocateJvm, options));
    }
    File::open(path).and_then(|file| cache.map_input(&file)).trying_to(format!("read {}", path.display()))
}

fn mismatch(path: &Path, options: &ReadOptions) -> SnapshotError {
    not_found(&format!("{} does not match the libjvm in the core", path.display()), Remedy::MatchJvm, options)
}

fn not_found(message: &str, remedy: Remedy, options: &ReadOptions) -> SnapshotError {
    SnapshotError::hinted(SnapshotErrorKind::JvmNotFound, message, options.wording.of(remedy))
}

/// The file's segments, if its first page and its constants equal what the core has of them.
/// The first page holds the build id, if any, and the size of every segment.
fn matching_segments(memory: &Memory, base: u64, file: &Bytes) -> Option<Vec<Segment>> {
    if memory.bytes(base, PAGE as u64).is_some_and(|first| Some(first) != file.get(..PAGE)) {
        return None;
    }
    let segment = |load: &ProgramHeader64<LE>| {
        let start = usize::try_from(load.p_offset(LE)).ok()?;
        let bytes = file.slice(start..start.checked_add(load.p_filesz(LE) as usize)?)?;
        let segment = Segment { address: base + load.p_vaddr(LE), bytes };
        let is_constant = load.p_flags(LE) == elf::PF_R;
        let is_same = |part: Segment| segment.tail(part.address).is_some_and(|own| own.starts_with(&part.bytes));
        (!is_constant || memory.within(segment.address..segment.end()).all(is_same)).then_some(segment)
    };
    loads(program_headers(file)?).map(segment).collect()
}

impl Library {
    pub fn has_data_at(&self, address: u64) -> bool {
        self.data.iter().any(|range| range.contains(&address))
    }

    pub fn read(memory: &Memory, base: u64) -> Option<Self> {
        let headers = memory.parse(base, program_headers)?;
        let dynamic = headers.iter().find(|header| header.p_type(LE) == elf::PT_DYNAMIC)?;
        let dynamic = memory.bytes(base + dynamic.p_vaddr(LE), dynamic.p_memsz(LE))?;
        let dynamic: &[Dyn64<LE>] = object::slice_from_all_bytes(dynamic).ok()?;
        // glibc turns these offsets into addresses, and musl does not.
        let table = |tag: u32| {
            let value = dynamic.iter().find(|entry| entry.d_tag.get(LE) == u64::from(tag))?.d_val.get(LE);
            (value < ADDRESS_LIMIT).then(|| if value < base { base + value } else { value })
        };
        let count = match table(elf::DT_HASH) {
            Some(hash) => memory.read(hash + 4)?,
            None => gnu_symbol_count(memory, table(elf::DT_GNU_HASH)?)?,
        };
        let length = u64::from(count.min(MAX_SYMBOLS)) * size_of::<Sym64<LE>>() as u64;
        let entries: &[Sym64<LE>] = object::slice_from_all_bytes(memory.bytes(table(elf::DT_SYMTAB)?, length)?).ok()?;
        let names = table(elf::DT_STRTAB)?;
        let symbol = |entry: &Sym64<LE>| {
            let name = memory.text(names + u64::from(entry.st_name.get(LE)))?.strip_prefix(SYMBOL_PREFIX)?;
            Some((name.to_owned(), base.checked_add(entry.st_value.get(LE))?))
        };
        let symbols: HashMap<String, u64> = entries.iter().filter_map(symbol).collect();
        let writable = loads(headers).filter(|load| load.p_flags(LE) & elf::PF_W != 0);
        let data = writable.map(|load| base + load.p_vaddr(LE)..base + load.p_vaddr(LE) + load.p_memsz(LE)).collect();
        let machine = memory.parse(base, |start| FileHeader64::<LE>::parse(start).ok())?.e_machine(LE);
        symbols.contains_key("Structs").then_some(Self { symbols, data, is_for_aarch64: machine == elf::EM_AARCH64 })
    }
}

/// The last symbol ends the chain of the last bucket in use.
fn gnu_symbol_count(memory: &Memory, table: u64) -> Option<u32> {
    let [bucket_count, first, filter_words, _]: [u32; 4] = memory.read(table)?;
    let buckets = table + 16 + u64::from(filter_words) * 8;
    let chains = buckets + u64::from(bucket_count) * 4;
    let starts = memory.bytes(buckets, u64::from(bucket_count.min(MAX_SYMBOLS)) * 4)?;
    let last_start = starts.as_chunks().0.iter().copied().map(u32::from_le_bytes).max()?.max(first);
    let ends_chain =
        |&symbol: &u32| memory.read(chains + u64::from(symbol - first) * 4).is_none_or(|hash: u32| hash & 1 == 1);
    Some((last_start..MAX_SYMBOLS).find(ends_chain)? + 1)
}
