//! Bytes and typed arrays that live in memory maps.

use std::fs::File;
use std::io;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, Range};
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, AtomicU32, AtomicU64};

use bytemuck::Pod;
use memmap2::{MmapOptions, MmapRaw};

use super::Scratch;
use super::budget::Reservation;
use crate::sys::{self, Faults, Watch};

const HUGE_PAGE: usize = 2 << 20;

/// A memory map, with its share of the memory limit if no file backs it.
struct Region {
    /// This field comes first, so that the watch ends before the addresses are given up.
    _watch: Option<Watch>,
    map: MmapRaw,
    reservation: Option<Reservation>,
}

impl Region {
    fn new(map: MmapRaw, reservation: Option<Reservation>) -> Self {
        Self { _watch: None, map, reservation }
    }
}

fn map_read_only(file: &File) -> io::Result<MmapRaw> {
    MmapOptions::new().map_raw_read_only(file).inspect(sys::prefer_huge_pages)
}

/// A shared, read-only part of a memory map.
#[derive(Clone)]
pub(crate) struct Bytes {
    /// The slice lies within the region, and is handed out only for as long as `self` is borrowed.
    view: &'static [u8],
    region: Arc<Region>,
}

impl Bytes {
    /// Maps a file of the cache, or a temporary one. Nobody else is expected to shorten it.
    pub fn map(file: &File) -> io::Result<Self> {
        let map = map_read_only(file)?;
        Ok(Self::new(map.len(), Region::new(map, None)))
    }

    /// Maps a file that another process may change, so all that is read from it must be checked as untrusted.
    /// If the file shrinks or its disk fails, the map reads as zeros and `faults` says so.
    pub fn map_watched(file: &File, faults: &Faults) -> io::Result<Self> {
        let map = map_read_only(file)?;
        // SAFETY: the map is read-only, and a region drops its watch before its map.
        let watch = unsafe { faults.watch(&map) };
        Ok(Self::new(map.len(), Region { _watch: Some(watch), map, reservation: None }))
    }

    fn new(len: usize, region: Region) -> Self {
        // SAFETY: the map has at least `len` bytes, stays in place while `region` lives, and is not written through
        // any other reference. Another process can change a mapped file, as with any use of a file map.
        Self { view: unsafe { std::slice::from_raw_parts(region.map.as_ptr(), len) }, region: Arc::new(region) }
    }

    pub fn slice(&self, range: Range<usize>) -> Option<Self> {
        Some(Self { view: self.view.get(range)?, region: self.region.clone() })
    }
}

impl From<memmap2::Mmap> for Bytes {
    fn from(map: memmap2::Mmap) -> Self {
        Self::new(map.len(), Region::new(map.into(), None))
    }
}

impl Deref for Bytes {
    type Target = [u8];

    #[inline(always)]
    fn deref(&self) -> &[u8] {
        self.view
    }
}

/// A read-only array.
#[derive(Clone)]
pub(crate) struct Flat<T: 'static> {
    /// The slice lies within the region, and is handed out only for as long as `self` is borrowed.
    view: &'static [T],
    region: Arc<Region>,
}

impl<T: Pod> From<Bytes> for Flat<T> {
    fn from(Bytes { view, region }: Bytes) -> Self {
        Self { view: bytemuck::cast_slice(&view[..view.len() / size_of::<T>() * size_of::<T>()]), region }
    }
}

impl<T: Pod> From<FlatMut<T>> for Flat<T> {
    fn from(array: FlatMut<T>) -> Self {
        array.freeze().into()
    }
}

impl<T: Pod> From<Flat<T>> for Bytes {
    fn from(Flat { view, region }: Flat<T>) -> Self {
        Self { view: bytemuck::cast_slice(view), region }
    }
}

impl<T: Pod> Deref for Flat<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        self.view
    }
}

/// An array under construction. It starts as zeros, only the pages that get touched take room,
/// and dropping it returns them at once.
pub(crate) struct FlatMut<T> {
    region: Region,
    len: usize,
    element: PhantomData<T>,
}

impl<T: Pod> FlatMut<T> {
    /// An empty array takes the room of one item, since a map cannot be empty.
    pub(super) fn byte_count(len: usize) -> usize {
        len.max(1).saturating_mul(size_of::<T>())
    }

    pub(super) fn in_memory(len: usize, reservation: Reservation) -> io::Result<Self> {
        let map = MmapOptions::new().len(Self::byte_count(len)).no_reserve_swap().map_anon()?.into();
        sys::prefer_huge_pages(&map);
        Ok(Self { region: Region::new(map, Some(reservation)), len, element: PhantomData })
    }

    /// The file must be empty.
    pub(super) fn in_file(len: usize, scratch: &Scratch) -> io::Result<Self> {
        sys::allocate(&scratch.file, Self::byte_count(len) as u64)?;
        Ok(Self { region: Region::new(MmapRaw::map_raw(&scratch.file)?, None), len, element: PhantomData })
    }

    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    /// Like `truncate`, but the memory beyond is given back.
    pub fn shrink(&mut self, len: usize) {
        self.truncate(len);
        self.keep(Self::byte_count(self.len));
    }

    fn keep(&mut self, bytes: usize) {
        let Region { map, reservation: Some(reservation), .. } = &mut self.region else { return };
        reservation.shrink_to(bytes);
        let spare = bytes.next_multiple_of(HUGE_PAGE);
        if spare < map.len() {
            // SAFETY: the borrow is exclusive, and the array is about to end before the pages that are given back.
            unsafe { sys::release(map, spare) };
        }
    }

    /// Reuses the memory for another array, without clearing it. Returns `None` if it is too small, or is a file.
    pub(super) fn recast<U: Pod>(mut self, len: usize) -> Option<FlatMut<U>> {
        let bytes = FlatMut::<U>::byte_count(len);
        self.region.reservation.as_ref().filter(|reservation| reservation.bytes() >= bytes)?;
        self.keep(bytes);
        Some(FlatMut { region: self.region, len, element: PhantomData })
    }

    /// The pages that hold the first `len` items. An array in a file has none to populate.
    pub fn pages(&self, len: usize) -> Pages {
        let bytes = if self.region.reservation.is_some() { len.min(self.len) * size_of::<T>() } else { 0 };
        Pages { start: self.region.map.as_ptr().addr(), bytes }
    }

    pub fn freeze(self) -> Bytes {
        Bytes::new(self.len * size_of::<T>(), self.region)
    }
}

/// Memory that an array is going to use.
pub(crate) struct Pages {
    start: usize,
    bytes: usize,
}

impl Pages {
    /// Has the system provide the memory now, a huge page of each array in turn. Other threads may be using it.
    pub fn populate(all: &[Self]) {
        let most = all.iter().map(|pages| pages.bytes).max().unwrap_or(0);
        for offset in (0..most).step_by(HUGE_PAGE) {
            for pages in all.iter().filter(|pages| offset < pages.bytes) {
                sys::populate(pages.start + offset..pages.start + pages.bytes.min(offset + HUGE_PAGE));
            }
        }
    }
}

macro_rules! shareable {
    ($($plain:ty => $atomic:ty),*) => {$(
        impl FlatMut<$plain> {
            /// A view that several threads may write.
            pub fn shared(&mut self) -> &[$atomic] {
                // SAFETY: the map is page-aligned, the types have one size, and the borrow is exclusive.
                unsafe { std::slice::from_raw_parts(self.region.map.as_mut_ptr().cast(), self.len) }
            }
        }
    )*};
}

shareable!(u8 => AtomicU8, u32 => AtomicU32, u64 => AtomicU64);

impl<T: Pod> Deref for FlatMut<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        // SAFETY: the map is page-aligned and has room for `len` values, and any bytes are a valid `T`.
        unsafe { std::slice::from_raw_parts(self.region.map.as_ptr().cast(), self.len) }
    }
}

impl<T: Pod> DerefMut for FlatMut<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as for `deref`, and the borrow is exclusive.
        unsafe { std::slice::from_raw_parts_mut(self.region.map.as_mut_ptr().cast(), self.len) }
    }
}
