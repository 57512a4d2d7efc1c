//! Files: their names, access lists and identities, and reading and writing at an offset.

use std::fs::{self, File, Metadata, OpenOptions};
use std::hash::Hash;
use std::io::{self, ErrorKind};
use std::os::windows::fs::{FileExt, MetadataExt};
use std::path::Path;

use tempfile::TempDir;
use winapi_util::{AsHandleRef, HandleRef};
use windows_permissions::constants::{SeObjectType, SecurityInformation};
use windows_permissions::utilities::current_process_sid;
use windows_permissions::wrappers::SetNamedSecurityInfo;
use windows_permissions::{LocalBox, SecurityDescriptor};

/// Identifies a regular file under any of its names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct FileId {
    volume: u64,
    index: u64,
    created: Option<u64>,
}

impl FileId {
    pub fn at(path: &Path) -> Option<Self> {
        Self::of(&File::open(path.is_file().then_some(path)?).ok()?)
    }

    pub fn of(file: &File) -> Option<Self> {
        Self::of_handle(&file.as_handle_ref())
    }

    pub fn of_standard_input() -> Option<Self> {
        Self::of_handle(&HandleRef::stdin())
    }

    fn of_handle(handle: &HandleRef) -> Option<Self> {
        winapi_util::file::typ(handle).ok().filter(|kind| kind.is_disk())?;
        let file = winapi_util::file::information(handle).ok()?;
        Some(Self { volume: file.volume_serial_number(), index: file.file_index(), created: file.creation_time() })
    }
}

/// Values that a write to the file changes.
pub(crate) fn change_marks(metadata: &Metadata) -> impl Hash + use<> {
    (metadata.len(), metadata.creation_time(), metadata.last_write_time())
}

/// A path as a core, an archive or a label records it. One that is not UTF-8 names no file here.
pub(crate) fn path_from_bytes(bytes: &[u8]) -> &Path {
    Path::new(str::from_utf8(bytes).unwrap_or("?"))
}

pub(crate) fn no_such_file() -> io::Error {
    ErrorKind::NotFound.into()
}

pub(crate) fn read_exact_at(file: &File, mut buffer: &mut [u8], mut offset: u64) -> io::Result<()> {
    while !buffer.is_empty() {
        let count = Some(file.seek_read(buffer, offset)?).filter(|&count| count > 0).ok_or(ErrorKind::UnexpectedEof)?;
        (buffer, offset) = (&mut buffer[count..], offset + count as u64);
    }
    Ok(())
}

pub(crate) fn write_all_at(file: &File, mut bytes: &[u8], mut offset: u64) -> io::Result<()> {
    while !bytes.is_empty() {
        let count = Some(file.seek_write(bytes, offset)?).filter(|&count| count > 0).ok_or(ErrorKind::WriteZero)?;
        (bytes, offset) = (&bytes[count..], offset + count as u64);
    }
    Ok(())
}

/// A file is not sparse unless it is asked to be, so its length takes the disk space.
pub(crate) fn allocate(file: &File, bytes: u64) -> io::Result<()> {
    file.set_len(bytes)
}

/// Only the copy of a process asks, and there is none here.
pub(crate) fn free_space(_file: &File) -> io::Result<u64> {
    Err(ErrorKind::Unsupported.into())
}

/// The file takes over the access list of its directory, which must be private.
pub(crate) fn private_file_options() -> OpenOptions {
    OpenOptions::new()
}

/// Admits only the user to the file or directory, and to what is made in it.
pub(crate) fn make_private(path: &Path) -> io::Result<()> {
    let inheritance = if path.is_dir() { "OICI" } else { "" };
    let access: LocalBox<SecurityDescriptor> =
        format!("D:P(A;{inheritance};FA;;;{})", current_process_sid()?).parse()?;
    let parts = SecurityInformation::Dacl | SecurityInformation::ProtectedDacl;
    SetNamedSecurityInfo(path, SeObjectType::SE_FILE_OBJECT, parts, None, None, access.dacl(), None)
}

/// Creates the directory and its missing parents. One that exists keeps its access list.
pub(crate) fn create_private_directory(path: &Path) -> io::Result<()> {
    if !path.is_dir() {
        fs::create_dir_all(path)?;
        // A file system without access lists, such as FAT, refuses the change.
        make_private(path).ok();
    }
    Ok(())
}

pub(crate) fn private_temporary_directory(prefix: &str, parent: &Path) -> io::Result<TempDir> {
    TempDir::with_prefix_in(prefix, parent).inspect(|directory| drop(make_private(directory.path())))
}

/// There is no such setting. Whatever DataFusion writes is in a private temporary directory.
pub(crate) fn keep_new_files_private() {}

/// A file's metadata does not have its owner or its access list, so these three raise no doubt.
pub(crate) fn is_own(_file: &Metadata) -> bool {
    true
}

pub(crate) fn others_can_write(_file: &Metadata) -> bool {
    false
}

#[cfg(feature = "cluster")]
pub(crate) fn others_have_access(_file: &Metadata) -> bool {
    false
}
