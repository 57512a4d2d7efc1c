//! How much more memory the process can take.

use sysinfo::{MemoryRefreshKind, RefreshKind, System};

/// The bytes that the machine, and the container if there is one, can still give. Cached files count as free.
///
/// Only Linux ends a process that takes too much. Other systems swap, and their figure for what is free is too low.
pub(crate) fn available_memory() -> Option<u64> {
    let system =
        System::new_with_specifics(RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram()));
    (system.total_memory() > 0).then(|| {
        let of_machine = if cfg!(target_os = "linux") { system.available_memory() } else { system.total_memory() };
        let of_container = system.cgroup_limits().map(|limits| limits.total_memory.saturating_sub(limits.rss));
        of_container.map_or(of_machine, |bytes| bytes.min(of_machine))
    })
}
