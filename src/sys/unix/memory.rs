//! Advice to the system about memory maps. Advice that it does not take costs only speed or memory.

use std::ops::Range;

use memmap2::{MmapRaw, UncheckedAdvice};

pub(crate) fn page_size() -> u64 {
    // SAFETY: the call has no preconditions.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as u64 }
}

/// Huge pages make random access several times faster. A file that is read from disk under this advice is cached in
/// huge pages, and then costs next to nothing to map.
pub(crate) fn prefer_huge_pages(_map: &MmapRaw) {
    #[cfg(target_os = "linux")]
    _map.advise(memmap2::Advice::HugePage).ok();
}

/// Has the system provide the memory at these addresses now, so that the first writes to it do not wait.
pub(crate) fn populate(_addresses: Range<usize>) {
    #[cfg(target_os = "linux")]
    // SAFETY: this advice changes no content, whatever is mapped there.
    unsafe {
        libc::madvise(std::ptr::without_provenance_mut(_addresses.start), _addresses.len(), libc::MADV_POPULATE_WRITE);
    }
}

/// Gives back the memory of an anonymous map, from `offset` to its end.
///
/// # Safety
/// The content of that part is lost, so nothing may refer to it.
pub(crate) unsafe fn release(map: &MmapRaw, offset: usize) {
    // SAFETY: the caller has no more use for these pages.
    unsafe { map.unchecked_advise_range(UncheckedAdvice::DontNeed, offset, map.len() - offset) }.ok();
}
