//! Files: their names, owners, permissions and identities, and reading and writing at an offset.

use std::ffi::OsStr;
use std::fs::{self, DirBuilder, File, Metadata, OpenOptions, Permissions};
use std::hash::Hash;
use std::io;
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;
use std::time::SystemTime;

use tempfile::TempDir;

/// Identifies a regular file under any of its names. The time tells a new file from a deleted one whose inode it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct FileId {
    device: u64,
    inode: u64,
    created: Option<SystemTime>,
}

impl FileId {
    pub fn at(path: &Path) -> Option<Self> {
        Self::of_metadata(&path.metadata().ok()?)
    }

    pub fn of(file: &File) -> Option<Self> {
        Self::of_metadata(&file.metadata().ok()?)
    }

    pub fn of_standard_input() -> Option<Self> {
        Self::of(&io::stdin().as_fd().try_clone_to_owned().ok()?.into())
    }

    fn of_metadata(metadata: &Metadata) -> Option<Self> {
        metadata.is_file().then(|| Self {
            device: metadata.dev(),
            inode: metadata.ino(),
            created: metadata.created().ok(),
        })
    }
}

/// Values that any write to the file changes. They include the change time, which no program can set back.
pub(crate) fn change_marks(metadata: &Metadata) -> impl Hash + use<> {
    let times = (metadata.mtime(), metadata.mtime_nsec(), metadata.ctime(), metadata.ctime_nsec());
    (metadata.ino(), metadata.len(), times)
}

/// A path as a core, an archive or a label records it, which need not be UTF-8.
pub(crate) fn path_from_bytes(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

/// The error that the system itself gives for a missing file.
pub(crate) fn no_such_file() -> io::Error {
    io::Error::from_raw_os_error(libc::ENOENT)
}

pub(crate) fn read_exact_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
    file.read_exact_at(buffer, offset)
}

pub(crate) fn write_all_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    file.write_all_at(bytes, offset)
}

/// Sets the length and takes the disk space at once. Writing to a map of a sparse file faults if the disk is full.
pub(crate) fn allocate(file: &File, bytes: u64) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    // SAFETY: the descriptor is open, and the call touches no memory.
    if let code @ 1.. = unsafe { libc::posix_fallocate(file.as_raw_fd(), 0, bytes as libc::off_t) } {
        return Err(io::Error::from_raw_os_error(code));
    }
    file.set_len(bytes)
}

/// The bytes that the file's disk has left.
#[allow(clippy::useless_conversion, reason = "the fields are narrower on some systems")]
pub(crate) fn free_space(file: &File) -> io::Result<u64> {
    let mut disk = std::mem::MaybeUninit::<libc::statvfs>::uninit();
    // SAFETY: the descriptor is open, and the structure is read only after the call has filled it.
    let disk = unsafe { (libc::fstatvfs(file.as_raw_fd(), disk.as_mut_ptr()) == 0).then(|| disk.assume_init()) };
    disk.map(|disk| u64::from(disk.f_bavail).saturating_mul(disk.f_frsize.into())).ok_or_else(io::Error::last_os_error)
}

/// Options that create a file which only its owner can open.
pub(crate) fn private_file_options() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.mode(0o600);
    options
}

/// Admits only the owner to the file or directory.
pub(crate) fn make_private(path: &Path) -> io::Result<()> {
    fs::set_permissions(path, Permissions::from_mode(if path.is_dir() { 0o700 } else { 0o600 }))
}

pub(crate) fn private_temporary_directory(prefix: &str, parent: &Path) -> io::Result<TempDir> {
    tempfile::Builder::new().prefix(prefix).permissions(Permissions::from_mode(0o700)).tempdir_in(parent)
}

/// Creates the directory and its missing parents, so that only their owner can enter them.
pub(crate) fn create_private_directory(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Makes private every file that this process creates from here on, DataFusion's included.
pub(crate) fn keep_new_files_private() {
    // SAFETY: the call only sets a number of this process, and cannot fail.
    unsafe { libc::umask(0o077) };
}

/// Whether the file belongs to the user of this process.
pub(crate) fn is_own(file: &Metadata) -> bool {
    // SAFETY: the call only reads a number of this process, and cannot fail.
    file.uid() == unsafe { libc::geteuid() }
}

pub(crate) fn others_can_write(file: &Metadata) -> bool {
    file.mode() & 0o022 != 0
}

#[cfg(feature = "cluster")]
pub(crate) fn others_have_access(file: &Metadata) -> bool {
    file.mode() & 0o077 != 0
}
