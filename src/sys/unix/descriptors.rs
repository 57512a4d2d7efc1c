//! The descriptors that this process inherits, and the paths that stand for them.

use std::fs::File;
use std::io;
use std::os::fd::BorrowedFd;
use std::path::Path;

const OWN_DESCRIPTORS: &str = "/dev/fd";

/// Whether the entries of this canonical directory are the open descriptors of some process.
pub(crate) fn lists_descriptors(directory: &Path) -> bool {
    directory == Path::new(OWN_DESCRIPTORS) || directory.starts_with("/proc") && directory.ends_with("fd")
}

/// Whether the entries of this canonical directory are the open descriptors of this process.
pub(crate) fn lists_own_descriptors(directory: &Path) -> bool {
    Path::new(OWN_DESCRIPTORS).canonicalize().is_ok_and(|own| own == directory)
}

/// Duplicates an inherited descriptor. The duplicate shares its position, so neither writes over the other.
pub(crate) fn inherited_descriptor(number: i32) -> io::Result<File> {
    // SAFETY: the call only reads a flag, and fails on a descriptor that is not open.
    let flags = unsafe { libc::fcntl(number, libc::F_GETFD) };
    // The files that this process opens for itself all close on exec.
    if flags < 0 || flags & libc::FD_CLOEXEC != 0 {
        return Err(io::Error::from_raw_os_error(libc::EBADF));
    }
    // SAFETY: the descriptor is open, and nothing in this process closes an inherited one.
    Ok(unsafe { BorrowedFd::borrow_raw(number) }.try_clone_to_owned()?.into())
}
