//! Takes an image of a running JVM: pauses it, copies its memory and lets it go.

mod copy;
mod maps;

use std::io::{self, ErrorKind};
use std::ops::Range;
use std::time::{Duration, Instant, SystemTime};

use super::collector::Collector;
use super::library::Library;
use super::memory::{Image, Machine, Registers};
use super::vm::Vm;
use super::{barrier, needs};
use crate::error::{Result, SnapshotError};
use crate::index::Cache;
use crate::monitor::Monitor;
use crate::sys;
use copy::ProcessMemory;
use maps::Mapping;

/// After this long, a JVM that never stops collecting is copied as it is.
const COLLECTION_PATIENCE: Duration = Duration::from_secs(5);
const COLLECTION_POLL: Duration = Duration::from_millis(2);
const MACHINE: Machine = if cfg!(target_arch = "aarch64") { Machine::Aarch64 } else { Machine::X86_64 };

pub(super) fn capture(pid: u32, cache: &Cache) -> Result<(Image, Library)> {
    if !sys::process::IS_SUPPORTED {
        return Err(SnapshotError::unsupported("a running process can be read on Linux only"));
    }
    // The memory of one process would be read while another is paused.
    if !sys::process::shares_numbers_with_proc() {
        return Err(SnapshotError::unsupported("the mounted /proc is not that of this pid namespace"));
    }
    let process = ProcessMemory::open(pid).map_err(explain)?;
    let Jvm { library, collecting_flag, zgc_heap } = inspect(pid, &process, cache)?;
    let (file, monitor) = (cache.scratch_file()?, cache.monitor());
    let wanted_mappings = || -> Result<Vec<Mapping>> {
        let is_wanted = |mapping: &Mapping| mapping.may_hold_jvm_data(zgc_heap.as_ref());
        Ok(maps::read(pid).map_err(explain)?.into_iter().filter(is_wanted).collect())
    };
    process.check_room(&wanted_mappings()?, &file)?;
    let deadline = Instant::now() + COLLECTION_PATIENCE;
    let is_collecting = || Instant::now() < deadline && collecting_flag.is_some_and(|flag| process.is_set(flag));
    let mut paused_for = Duration::ZERO;
    let (copy, registers) = loop {
        wait_while(is_collecting, monitor)?;
        let start = Instant::now();
        let copied = sys::process::while_paused(pid, |threads| {
            if is_collecting() {
                return Ok(None);
            }
            let registers = threads.iter().filter_map(|bytes| Registers::parse(MACHINE, bytes)).collect();
            Ok(Some((process.copy(&wanted_mappings()?, &file, monitor)?, registers)))
        });
        paused_for += start.elapsed();
        if let Some(copied) = copied.map_err(explain)?? {
            break copied;
        }
    };
    monitor.warn(format!(
        "process {pid} was paused for {} ms, to copy {} MiB",
        paused_for.as_millis(),
        copy.byte_count >> 20
    ));
    let taken_at = SystemTime::UNIX_EPOCH.elapsed().ok().map(|time| time.as_millis() as i64);
    let memory = copy.into_memory(&file)?;
    Ok((Image { memory, libjvm: None, lists_files: true, registers, taken_at, is_cut: false }, library))
}

struct Jvm {
    library: Library,
    collecting_flag: Option<u64>,
    zgc_heap: Option<Range<u64>>,
}

/// Reads libjvm alone, so that a process that cannot be understood is never paused.
fn inspect(pid: u32, process: &ProcessMemory, cache: &Cache) -> Result<Jvm> {
    let not_hotspot = || {
        let hint = jvm_started_by(pid).map(|jvm| format!(", but it has started one: process {jvm}"));
        SnapshotError::unsupported(format!("the process is not a HotSpot JVM{}", hint.unwrap_or_default()))
    };
    let mappings = maps::of_libjvm(maps::read(pid).map_err(explain)?);
    let base = mappings.first().ok_or_else(not_hotspot)?.range.start;
    let file = cache.scratch_file()?;
    let memory = process.copy(&mappings, &file, cache.monitor())?.into_memory(&file)?;
    let library = Library::read(&memory, base).ok_or_else(not_hotspot)?;
    let vm = Vm::read(&memory, &library)?;
    let collector = Collector::of(&vm)?;
    needs::check(&vm, collector)?;
    let (collecting_flag, zgc_heap) = (collector.collecting_flag(&vm), barrier::zgc_addresses(&vm, collector));
    Ok(Jvm { library, collecting_flag, zgc_heap })
}

/// The first process of a container is often a shell or an init.
fn jvm_started_by(pid: u32) -> Option<u32> {
    const MAX_GENERATIONS: usize = 4;
    let next = |generation: &Vec<u32>| Some(generation.iter().flat_map(|&pid| sys::process::children(pid)).collect());
    let mut descendants = std::iter::successors(Some(vec![pid]), next).skip(1).take(MAX_GENERATIONS).flatten();
    descendants.find(|&pid| maps::read(pid).is_ok_and(|mappings| !maps::of_libjvm(mappings).is_empty()))
}

fn wait_while(condition: impl Fn() -> bool, monitor: &Monitor) -> Result<()> {
    while condition() {
        monitor.check()?;
        std::thread::sleep(COLLECTION_POLL);
    }
    monitor.check()
}

fn explain(error: io::Error) -> SnapshotError {
    match error.kind() {
        ErrorKind::PermissionDenied => SnapshotError::unsupported(
            "no permission to trace the process. Run as root, or as the JVM's user with kernel.yama.ptrace_scope \
             set to 0. In a container, add the SYS_PTRACE capability: `--cap-add SYS_PTRACE` for Docker, or \
             the profile `general` for `kubectl debug`. A process that a debugger holds cannot be traced",
        ),
        _ if sys::process::is_gone(&error) => SnapshotError::unsupported("there is no such process"),
        _ => SnapshotError::Io { action: "read the process".into(), source: error },
    }
}
