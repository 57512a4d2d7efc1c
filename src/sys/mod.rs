//! Every call that is particular to an operating system. A port starts here, and `tests/layers.rs` keeps it so.

mod descriptors;
mod faults;
mod files;
#[cfg(feature = "cluster")]
mod landlock;
mod memory;
pub(crate) mod process;
#[cfg(feature = "engine")]
pub(crate) mod signals;

#[cfg(feature = "cluster")]
pub(crate) use self::landlock::confine_to;
pub(crate) use descriptors::{inherited_descriptor, lists_descriptors, lists_own_descriptors, standard_input_metadata};
pub(crate) use faults::{Faults, Watch};
#[cfg(feature = "cluster")]
pub(crate) use files::others_have_access;
pub(crate) use files::{
    FileId, allocate, change_marks, create_private_directory, free_space, is_own, keep_new_files_private, no_such_file,
    others_can_write, path_from_bytes, private_directory_permissions, private_file_options, private_file_permissions,
    read_exact_at, write_all_at,
};
pub(crate) use memory::{page_size, populate, prefer_huge_pages, release};
