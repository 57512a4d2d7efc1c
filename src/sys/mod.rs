//! Every call that is particular to an operating system. `tests/layers.rs` keeps them all here.

#[cfg(feature = "cluster")]
mod landlock;
mod memory;
pub(crate) mod process;
#[cfg(feature = "engine")]
pub(crate) mod signals;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(feature = "cluster")]
pub(crate) use self::landlock::confine_to;
pub(crate) use self::memory::available_memory;
#[cfg(feature = "cluster")]
pub(crate) use os::others_have_access;
pub(crate) use os::{
    Faults, FileId, Watch, allocate, change_marks, create_private_directory, free_space, inherited_descriptor, is_own,
    keep_new_files_private, lists_descriptors, lists_own_descriptors, make_private, no_such_file, others_can_write,
    page_size, path_from_bytes, populate, prefer_huge_pages, private_file_options, private_temporary_directory,
    read_exact_at, release, write_all_at,
};
#[cfg(unix)]
use unix as os;
#[cfg(windows)]
use windows as os;
