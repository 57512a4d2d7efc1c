//! Tier 1 of the index: from an address to the object's number, and from that to its locator.
//!
//! Objects are numbered in the order of their addresses. One bit marks each address where an object
//! starts, and a count of the bits before it gives the number.

mod build;

use std::borrow::Borrow;

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::{Address, Heap, Locator, Object};
use crate::error::{Result, SnapshotError};
use crate::index::{Bytes, Flat, prefetch};

/// Object numbers are 32 bits, with a few values to spare as marks.
const MAX_NUMBERED: u64 = 4_000_000_000;
/// About what building the graph takes for each object. Every such build starts here.
const GRAPH_BYTES: u64 = 30;
const PAGE_SHIFT: u32 = 20;
const MAX_TABLE_PAGES: u64 = 1 << 20;
/// A word has a bit for each of 32 addresses in its low half, and the count in its high half.
const WORD_SHIFT: u32 = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ObjectIndex(pub u32);

impl ObjectIndex {
    /// No object has this number.
    pub const MISSING: u32 = u32::MAX;

    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Which megabytes of the address space hold objects, and how those are aligned.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct AddressSpace {
    pages: HashSet<u64>,
    /// One more than the page noted last.
    recent: u64,
    bits: u64,
}

impl AddressSpace {
    #[inline(always)]
    pub fn note(&mut self, address: Address) {
        self.bits |= address.get();
        let page = address.get() >> PAGE_SHIFT;
        if page + 1 != self.recent {
            self.recent = page + 1;
            self.pages.insert(page);
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.pages.extend(other.pages);
        self.bits |= other.bits;
    }

    /// The largest power of two, up to 256, that divides every address.
    pub fn alignment(&self) -> u16 {
        1 << self.bits.trailing_zeros().min(8)
    }
}

enum Numbering {
    Bitmap {
        grid: Grid,
        words: Flat<u64>,
    },
    /// For ids so scattered that a bitmap would dwarf the snapshot.
    Sorted(Flat<u64>),
}

/// Maps the occupied pages onto one run of bits.
#[derive(Clone)]
struct Grid {
    places: PagePlaces,
    page_count: usize,
    shift: u32,
}

/// For each occupied page, how many come before it.
#[derive(Clone)]
enum PagePlaces {
    /// For pages that lie close together, as in one JVM heap. `u32::MAX` marks a gap.
    Table {
        first_page: u64,
        places: Vec<u32>,
    },
    Scattered(HashMap<u64, usize>),
}

impl PagePlaces {
    fn new(sorted: &[u64]) -> Self {
        let (first_page, last_page) = (sorted.first().copied().unwrap_or(0), sorted.last().copied().unwrap_or(0));
        if last_page - first_page >= MAX_TABLE_PAGES {
            return Self::Scattered(sorted.iter().copied().zip(0..).collect());
        }
        let mut places = vec![u32::MAX; (last_page - first_page) as usize + 1];
        sorted.iter().zip(0..).for_each(|(page, place)| places[(page - first_page) as usize] = place);
        Self::Table { first_page, places }
    }

    #[inline(always)]
    fn get(&self, page: u64) -> Option<usize> {
        match self {
            Self::Table { first_page, places } => places
                .get(page.wrapping_sub(*first_page) as usize)
                .filter(|&&place| place != u32::MAX)
                .map(|&place| place as usize),
            Self::Scattered(places) => places.get(&page).copied(),
        }
    }
}

impl Grid {
    fn new(space: &AddressSpace) -> Self {
        let shift = space.alignment().trailing_zeros();
        let mut pages: Vec<u64> = space.pages.iter().copied().collect();
        pages.sort_unstable();
        Self { places: PagePlaces::new(&pages), page_count: pages.len(), shift }
    }

    fn word_count(&self) -> usize {
        self.page_count << (PAGE_SHIFT - self.shift - WORD_SHIFT)
    }

    /// The word and the bit in it.
    #[inline(always)]
    fn position(&self, address: Address) -> Option<(usize, u32)> {
        if address.get().trailing_zeros() < self.shift {
            return None;
        }
        let slot = (address.get() & ((1 << PAGE_SHIFT) - 1)) as usize >> self.shift;
        let first = self.places.get(address.get() >> PAGE_SHIFT)? << (PAGE_SHIFT - self.shift - WORD_SHIFT);
        Some((first + (slot >> WORD_SHIFT), 1 << (slot % 32)))
    }
}

impl Numbering {
    #[inline(always)]
    fn index_of(&self, address: Address) -> Option<ObjectIndex> {
        match self {
            Self::Bitmap { grid, words } => number_at(words, grid.position(address)?),
            Self::Sorted(addresses) => addresses.binary_search(&address.get()).ok().map(|at| ObjectIndex(at as u32)),
        }
    }

    /// Asks for all the words before it reads the first, so that the cache misses overlap.
    fn indexes_of(&self, addresses: impl Iterator<Item = Option<Address>>) -> Vec<Option<ObjectIndex>> {
        let Self::Bitmap { grid, words } = self else {
            return addresses.map(|address| self.index_of(address?)).collect();
        };
        let words = &words[..];
        let position = |address: Option<Address>| {
            let (word, bit) = address.and_then(|address| grid.position(address)).unwrap_or_default();
            prefetch(words, word as u32);
            (word as u32, bit)
        };
        let positions: Vec<(u32, u32)> = addresses.map(position).collect();
        positions.into_iter().map(|(word, bit)| number_at(words, (word as usize, bit))).collect()
    }

    /// Like `indexes_of`, for hot loops. It appends `MISSING` for an address that has no object.
    #[inline(always)]
    fn number_all(&self, addresses: &mut [u64], numbers: &mut Vec<u32>) {
        let Self::Bitmap { grid: Grid { places: PagePlaces::Table { first_page, places }, shift, .. }, words } = self
        else {
            let found = self.indexes_of(addresses.iter().map(|&address| Address::new(address)));
            numbers.extend(found.iter().map(|number| number.map_or(ObjectIndex::MISSING, |number| number.0)));
            return;
        };
        let (words, first_page, places, shift) = (&words[..], *first_page, &places[..], *shift);
        // Each address gives way to the number of its bit. A gap's place puts that beyond the words.
        for address in &mut *addresses {
            let page = (*address >> PAGE_SHIFT).wrapping_sub(first_page) as usize;
            let packed = u64::from(places.get(page).copied().unwrap_or(u32::MAX)) << PAGE_SHIFT;
            // So does the rotation, for an address that is not aligned.
            *address = (packed | *address & ((1 << PAGE_SHIFT) - 1)).rotate_right(shift);
            prefetch(words, (*address >> WORD_SHIFT) as u32);
        }
        let number = |&bit: &u64| number_at(words, ((bit >> WORD_SHIFT) as usize, 1 << (bit % 32)));
        let first = numbers.len();
        numbers.resize(first + addresses.len(), 0);
        for (slot, bit) in numbers[first..].iter_mut().zip(&*addresses) {
            *slot = number(bit).map_or(ObjectIndex::MISSING, |number| number.0);
        }
    }

    /// Like `indexes_of`, for a chunk's objects. Mostly those are in order with no other between them.
    fn indexes_of_chunk<T>(&self, items: &[T], address: impl Fn(&T) -> Address) -> Vec<Option<ObjectIndex>> {
        let number = |item: Option<&T>| Some(self.index_of(address(item?))?.0);
        match number(items.first()).zip(number(items.last())) {
            Some((first, last))
                if last.wrapping_sub(first) as usize == items.len() - 1
                    && items.is_sorted_by(|one, next| address(one) < address(next)) =>
            {
                (0..items.len() as u32).map(|nth| Some(ObjectIndex(first + nth))).collect()
            }
            _ => self.indexes_of(items.iter().map(|item| Some(address(item)))),
        }
    }

    fn len(&self) -> usize {
        match self {
            Self::Bitmap { words, .. } => {
                words.last().map_or(0, |&word| (word >> 32) as usize + (word as u32).count_ones() as usize)
            }
            Self::Sorted(addresses) => addresses.len(),
        }
    }
}

#[inline(always)]
fn number_at(words: &[u64], (word, bit): (usize, u32)) -> Option<ObjectIndex> {
    let word = *words.get(word)?;
    let marks = word as u32;
    (marks & bit != 0).then(|| ObjectIndex(((word >> 32) as u32).wrapping_add((marks & (bit - 1)).count_ones())))
}

/// Counting bits takes one instruction, but not in code that is built for any x86-64 processor.
#[inline(always)]
fn with_bit_counts(work: impl FnOnce()) {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("popcnt") && is_x86_feature_detected!("bmi2") {
        #[target_feature(enable = "popcnt,bmi2")]
        fn run(work: impl FnOnce()) {
            work();
        }
        // SAFETY: the processor has just been seen to have these instructions.
        return unsafe { run(work) };
    }
    work();
}

enum Locators {
    Narrow(Flat<u32>),
    Wide(Flat<u64>),
}

pub(crate) struct AddressIndex {
    numbering: Numbering,
    locators: Locators,
}

impl AddressIndex {
    pub(super) fn open(heap: &Heap) -> Result<Self> {
        let count = heap.object_count();
        if count > MAX_NUMBERED {
            return Err(SnapshotError::limit(format!(
                "the snapshot has {count} objects, and references can be followed among at most {MAX_NUMBERED}"
            )));
        }
        heap.store().expect_memory(count * GRAPH_BYTES);
        let grid = Grid::new(&heap.model.addresses);
        let is_dense = grid.word_count() as u64 <= (heap.locator_end() / 16 + (1 << 19)).min(u32::MAX.into());
        let numbering = |keys: Bytes| match is_dense {
            true => Numbering::Bitmap { grid: grid.clone(), words: keys.into() },
            false => Numbering::Sorted(keys.into()),
        };
        let is_narrow = u32::try_from(heap.locator_end()).is_ok();
        let [keys, locators] = heap.store().arrays("addresses", || {
            let grid = is_dense.then_some(&grid);
            if is_narrow {
                build::index::<u32>(heap, grid, numbering)
            } else {
                build::index::<u64>(heap, grid, numbering)
            }
        })?;
        let locators = if is_narrow { Locators::Narrow(locators.into()) } else { Locators::Wide(locators.into()) };
        Ok(Self { numbering: numbering(keys), locators })
    }

    /// The number of distinct addresses.
    pub fn len(&self) -> usize {
        self.numbering.len()
    }

    #[inline(always)]
    pub fn index_of(&self, address: Address) -> Option<ObjectIndex> {
        self.numbering.index_of(address)
    }

    pub fn indexes_of(&self, addresses: impl Iterator<Item = Option<Address>>) -> Vec<Option<ObjectIndex>> {
        self.numbering.indexes_of(addresses)
    }

    pub fn number_all(&self, addresses: &mut [u64], numbers: &mut Vec<u32>) {
        with_bit_counts(
            #[inline(always)]
            || self.numbering.number_all(addresses, numbers),
        );
    }

    pub fn indexes_of_chunk<'o>(&self, objects: &[impl Borrow<Object<'o>>]) -> Vec<Option<ObjectIndex>> {
        self.numbering.indexes_of_chunk(objects, |object| object.borrow().address)
    }

    #[inline(always)]
    pub fn locator(&self, object: ObjectIndex) -> Option<Locator> {
        match &self.locators {
            Locators::Narrow(locators) => locators.get(object.index()).map(|&at| Locator(at.into())),
            Locators::Wide(locators) => locators.get(object.index()).map(|&at| Locator(at)),
        }
    }
}
