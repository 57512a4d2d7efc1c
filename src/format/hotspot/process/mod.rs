//! Takes an image of a running JVM: pauses it, copies its memory and lets it go.

mod copy;
mod maps;

use std::io::{self, ErrorKind};
use std::time::{Duration, Instant, SystemTime};

use super::library::Library;
use super::memory::{Image, Machine, Registers};
use super::spaces::{self, Collector};
use super::vm::Vm;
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
    let process = ProcessMemory::open(pid).map_err(explain)?;
    let (library, collecting_flag) = inspect(pid, &process, cache)?;
    let (file, monitor) = (cache.scratch_file()?, cache.monitor());
    let wanted_mappings = || -> Result<Vec<Mapping>> {
        Ok(maps::read(pid).map_err(explain)?.into_iter().filter(Mapping::may_hold_jvm_data).collect())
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
    Ok((Image { memory: copy.into_memory(&file)?, libjvm: None, registers, taken_at, is_cut: false }, library))
}

/// Reads libjvm alone, so that a process that cannot be understood is never paused.
fn inspect(pid: u32, process: &ProcessMemory, cache: &Cache) -> Result<(Library, Option<u64>)> {
    let not_hotspot = || SnapshotError::unsupported("the process is not a HotSpot JVM");
    let mappings = maps::of_libjvm(maps::read(pid).map_err(explain)?);
    let base = mappings.first().ok_or_else(not_hotspot)?.range.start;
    let file = cache.scratch_file()?;
    let memory = process.copy(&mappings, &file, cache.monitor())?.into_memory(&file)?;
    let library = Library::read(&memory, base).ok_or_else(not_hotspot)?;
    let vm = Vm::read(&memory, &library)?;
    Collector::of(&vm)?;
    let collecting_flag = spaces::collecting_flag(&vm);
    Ok((library, collecting_flag))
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
             set to 0; a container needs the SYS_PTRACE capability. A process that a debugger holds cannot be traced",
        ),
        _ if sys::process::is_gone(&error) => SnapshotError::unsupported("there is no such process"),
        _ => SnapshotError::Io { action: "read the process".into(), source: error },
    }
}
