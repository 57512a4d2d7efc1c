//! Turns addresses into objects, one or a batch at a time.

use std::borrow::Borrow;

use super::{Address, AddressIndex, Heap, Locator, Object, ObjectIndex};

/// A heap whose address index is ready.
#[derive(Clone, Copy)]
pub(crate) struct Lookup<'a> {
    heap: &'a Heap,
    index: &'a AddressIndex,
}

impl<'a> Lookup<'a> {
    pub(super) fn new(heap: &'a Heap, index: &'a AddressIndex) -> Self {
        Self { heap, index }
    }

    #[inline]
    pub fn heap(&self) -> &'a Heap {
        self.heap
    }

    /// Object numbers run from 0 up to this.
    pub fn index_end(&self) -> usize {
        self.index.len()
    }

    #[inline(always)]
    pub fn index_of(&self, address: Address) -> Option<ObjectIndex> {
        self.index.index_of(address)
    }

    /// One result for each address. For many addresses this is faster than `index_of`.
    pub fn indexes_of(&self, addresses: impl Iterator<Item = Option<Address>>) -> Vec<Option<ObjectIndex>> {
        self.index.indexes_of(addresses)
    }

    /// Appends a number for each address, which it overwrites, or `ObjectIndex::MISSING`.
    pub fn number_all(&self, addresses: &mut [u64], numbers: &mut Vec<u32>) {
        self.index.number_all(addresses, numbers);
    }

    /// One result for each object of a scanned chunk.
    pub fn indexes_of_chunk<'o>(&self, objects: &[impl Borrow<Object<'o>>]) -> Vec<Option<ObjectIndex>> {
        self.index.indexes_of_chunk(objects)
    }

    #[inline]
    pub fn numbered(&self, index: ObjectIndex) -> Option<Object<'a>> {
        self.heap.object_at(self.index.locator(index)?)
    }

    /// `None` if the snapshot lacks the object.
    #[inline]
    pub fn object(&self, address: Address) -> Option<Object<'a>> {
        self.numbered(self.index_of(address)?)
    }

    /// The object that the named field refers to.
    pub fn follow(&self, object: &Object, field: &str) -> Option<Object<'a>> {
        self.object(self.heap.get(object, field)?.address()?)
    }

    /// One result for each address. For scattered addresses this is several times faster than `object`.
    pub fn objects(&self, addresses: impl Iterator<Item = Option<Address>>) -> Vec<Option<Object<'a>>> {
        self.all_numbered(self.indexes_of(addresses).into_iter())
    }

    /// One result for each number. For scattered objects this is several times faster than `numbered`.
    pub fn all_numbered(&self, numbers: impl Iterator<Item = Option<ObjectIndex>>) -> Vec<Option<Object<'a>>> {
        let locators: Vec<_> = numbers.map(|number| self.index.locator(number?)).collect();
        let first_class = Locator(self.heap.first_class_locator);
        let mut objects = self.heap.source.objects(&locators, first_class);
        for (object, at) in objects.iter_mut().zip(locators).filter(|&(_, at)| at >= Some(first_class)) {
            *object = at.and_then(|at| self.heap.object_at(at));
        }
        objects
    }
}
