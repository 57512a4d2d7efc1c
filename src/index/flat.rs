//! Bytes and typed arrays that live in memory maps.

use std::fs::File;
use std::io;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, Range};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicU64};

use bytemuck::Pod;
use memmap2::{Advice, Mmap, MmapMut};

/// A shared, read-only part of a memory map.
#[derive(Clone)]
pub(crate) struct Bytes {
    map: Arc<Mmap>,
    range: Range<usize>,
}

impl Bytes {
    pub fn map(file: &File) -> io::Result<Self> {
        // SAFETY: another process may change the file. All that is read from it is checked as
        // untrusted, and the command line turns the signal for a shrunken file into an error.
        Ok(unsafe { Mmap::map(file) }?.into())
    }

    pub fn slice(&self, range: Range<usize>) -> Option<Self> {
        self.get(range.clone())?;
        let range = self.range.start + range.start..self.range.start + range.end;
        Some(Self { map: self.map.clone(), range })
    }
}

impl From<Mmap> for Bytes {
    fn from(map: Mmap) -> Self {
        Self { range: 0..map.len(), map: Arc::new(map) }
    }
}

impl Deref for Bytes {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.map[self.range.clone()]
    }
}

/// A read-only array. In a hot loop, take the slice once.
#[derive(Clone)]
pub(crate) struct Flat<T>(Bytes, PhantomData<T>);

impl<T: Pod> From<Bytes> for Flat<T> {
    fn from(bytes: Bytes) -> Self {
        Self(bytes, PhantomData)
    }
}

impl<T: Pod> Deref for Flat<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        bytemuck::cast_slice(&self.0[..self.0.len() / size_of::<T>() * size_of::<T>()])
    }
}

/// An array under construction. It starts as zeros, and dropping it returns its memory at once.
pub(crate) struct FlatMut<T> {
    map: MmapMut,
    len: usize,
    element: PhantomData<T>,
}

impl<T: Pod> FlatMut<T> {
    pub(super) fn in_memory(len: usize) -> io::Result<Self> {
        // An empty anonymous map could not be made read-only.
        let map = MmapMut::map_anon(len.max(1).saturating_mul(size_of::<T>()))?;
        // Random access is several times faster on huge pages; without them it only costs time.
        #[cfg(target_os = "linux")]
        map.advise(Advice::HugePage).ok();
        Ok(Self { map, len, element: PhantomData })
    }

    pub fn freeze(self) -> io::Result<Bytes> {
        let range = 0..self.len * size_of::<T>();
        Ok(Bytes { map: Arc::new(self.map.make_read_only()?), range })
    }
}

impl FlatMut<u32> {
    /// A view that several threads may write.
    pub fn shared(&mut self) -> &[AtomicU32] {
        // SAFETY: the map is page-aligned, the types have one size, and the borrow is exclusive.
        unsafe { std::slice::from_raw_parts(self.map.as_mut_ptr().cast(), self.len) }
    }
}

impl FlatMut<u64> {
    /// A view that several threads may write.
    pub fn shared(&mut self) -> &[AtomicU64] {
        // SAFETY: the map is page-aligned, the types have one size, and the borrow is exclusive.
        unsafe { std::slice::from_raw_parts(self.map.as_mut_ptr().cast(), self.len) }
    }
}

impl<T: Pod> Deref for FlatMut<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        bytemuck::cast_slice(&self.map[..self.len * size_of::<T>()])
    }
}

impl<T: Pod> DerefMut for FlatMut<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(&mut self.map[..self.len * size_of::<T>()])
    }
}
