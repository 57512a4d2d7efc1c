//! Reads and pauses another process, through `/proc` and `ptrace`.

#[cfg(target_os = "linux")]
mod pause;

use std::fs::File;
use std::io;

#[cfg(target_os = "linux")]
pub(crate) use pause::while_paused;

pub(crate) const IS_SUPPORTED: bool = cfg!(target_os = "linux");

/// Opens the process's memory for reading. An offset in the file is an address.
pub(crate) fn open_memory(pid: u32) -> io::Result<File> {
    File::open(format!("/proc/{pid}/mem"))
}

/// Opens the file that has a 64-bit entry for each page of the process.
pub(crate) fn open_page_map(pid: u32) -> io::Result<File> {
    File::open(format!("/proc/{pid}/pagemap"))
}

/// The text that has a line for each mapping of the process.
pub(crate) fn read_mappings(pid: u32) -> io::Result<Vec<u8>> {
    std::fs::read(format!("/proc/{pid}/maps"))
}

/// The processes that this one has started, or none if the kernel does not tell.
pub(crate) fn children(pid: u32) -> Vec<u32> {
    let threads = std::fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
    let lists = threads.filter_map(|thread| std::fs::read_to_string(thread.path().join("children")).ok());
    lists.flat_map(|list| list.split_whitespace().filter_map(|pid| pid.parse().ok()).collect::<Vec<_>>()).collect()
}

/// Whether `/proc` numbers processes as our system calls do. It does not if it is that of another pid namespace.
pub(crate) fn shares_numbers_with_proc() -> bool {
    std::fs::read_link("/proc/self").is_ok_and(|own| own.as_os_str() == std::process::id().to_string().as_str())
}

/// Whether the error says that there is no such process.
pub(crate) fn is_gone(error: &io::Error) -> bool {
    matches!(error.raw_os_error(), Some(libc::ENOENT | libc::ESRCH))
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn while_paused<T: Send>(_pid: u32, _work: impl FnOnce(Vec<Vec<u8>>) -> T + Send) -> io::Result<T> {
    Err(io::ErrorKind::Unsupported.into())
}
