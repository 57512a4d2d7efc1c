//! A bitmap with a bit for each locator, which is set where an object starts.

use std::ops::Range;

use crate::heap::Locator;

/// The locators in a chunk: a megabyte of the heap.
pub(super) const CHUNK_WORDS: u64 = 1 << 17;

#[inline(always)]
pub(super) fn bit_of(at: Locator) -> (usize, u64) {
    (at.0 as usize / 64, 1 << (at.0 % 64))
}

/// The set bits in a range that starts at a multiple of 64.
#[inline(always)]
pub(super) fn visit(bitmap: &[u64], range: &Range<u64>, mut visitor: impl FnMut(Locator)) {
    let words = bitmap.iter().take(range.end.div_ceil(64) as usize).skip(range.start as usize / 64);
    for (first, &word) in (range.start..).step_by(64).zip(words) {
        let mut rest = word;
        while rest != 0 {
            visitor(Locator(first + u64::from(rest.trailing_zeros())));
            rest &= rest - 1;
        }
    }
}
