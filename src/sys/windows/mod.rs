//! Windows. It has no descriptors behind paths, takes no advice on memory, and lets no mapped file shrink.

mod files;
#[cfg(feature = "engine")]
pub(super) mod signals;

use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::Path;

use memmap2::MmapRaw;

pub(crate) use files::*;

#[derive(Clone, Debug, Default)]
pub(crate) struct Faults(());

pub(crate) struct Watch;

impl Faults {
    pub fn have_occurred(&self) -> bool {
        false
    }

    /// # Safety
    /// It asks nothing here.
    pub unsafe fn watch(&self, _map: &MmapRaw) -> Watch {
        Watch
    }
}

pub(crate) fn lists_descriptors(_directory: &Path) -> bool {
    false
}

pub(crate) fn lists_own_descriptors(_directory: &Path) -> bool {
    false
}

pub(crate) fn inherited_descriptor(_number: i32) -> io::Result<File> {
    Err(io::ErrorKind::Unsupported.into())
}

pub(crate) fn page_size() -> u64 {
    4096
}

pub(crate) fn prefer_huge_pages(_map: &MmapRaw) {}

pub(crate) fn populate(_addresses: Range<usize>) {}

/// # Safety
/// It asks nothing here.
pub(crate) unsafe fn release(_map: &MmapRaw, _offset: usize) {}
