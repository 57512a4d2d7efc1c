//! A hint to the processor, for loops whose next reads are known before they are due.

/// Starts to fetch an item into the cache. The position may be out of range.
#[inline(always)]
pub(crate) fn prefetch<T>(items: &[T], position: u32) {
    let _address = items.as_ptr().wrapping_add(position as usize);
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch is only a hint, and cannot fault at any address.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_address.cast());
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: as above.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) _address, options(nostack, readonly, preserves_flags));
    }
}
