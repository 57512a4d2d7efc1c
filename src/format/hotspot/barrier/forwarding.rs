//! ZGC's forwarding tables, which say where the objects of a page have gone. Offsets count from the heap's base.

use std::sync::OnceLock;

use super::zgc::{GRANULE_SHIFT, granules};
use crate::format::hotspot::collector::ZgcKind;
use crate::format::hotspot::memory::{WORD, words};
use crate::format::hotspot::vm::Vm;
use crate::index::Bytes;

// An entry has a bit that says it is in use, then the new offset, then the number of the old place in the page.
const IN_USE: u64 = 1;
const NEW_OFFSET_BITS: u32 = 45;
const PLACE_SHIFT: u32 = NEW_OFFSET_BITS + 1;

/// The pages of one generation that its last collection chose to empty.
pub(super) struct Forwardings {
    /// For each granule from `first_granule` on, one more than its page's position, or 0.
    by_granule: Vec<u32>,
    first_granule: u64,
    pages: Vec<Forwarding>,
}

struct Forwarding {
    start: u64,
    alignment_shift: u32,
    /// All its live objects have been moved.
    is_done: bool,
    entries: Bytes,
    moves: OnceLock<Moves>,
}

/// The JVM's entries are in the order of a hash that it does not export. These are in the order of their places.
struct Moves {
    /// A word has a bit for each of 32 places in its low half, and the count of earlier bits in its high half.
    places: Vec<u64>,
    new_offsets: Vec<u64>,
}

impl Forwardings {
    /// `table` is the address of a `ZForwardingTable`.
    pub fn read(vm: &Vm, kind: ZgcKind, table: u64, heap_base: u64) -> Option<Self> {
        let map = vm.at(table, &kind.name("ZForwardingTable::_map"))?;
        let listed = granules(vm, map, &kind.name("ZGranuleMapForForwarding::_map"), heap_base)?;
        let first_granule = listed.first().map_or(0, |&(granule, _)| granule);
        let (mut by_granule, mut pages, mut previous) = (Vec::new(), Vec::new(), None);
        for (granule, address) in listed {
            if previous.replace(address) != Some(address) {
                pages.push(Forwarding::read(vm, kind, address)?);
            }
            by_granule.resize((granule - first_granule) as usize, 0);
            by_granule.push(pages.len() as u32);
        }
        Some(Self { by_granule, first_granule, pages })
    }

    #[inline(always)]
    fn page(&self, offset: u64) -> Option<&Forwarding> {
        let number = self.by_granule.get((offset >> GRANULE_SHIFT).wrapping_sub(self.first_granule) as usize)?;
        self.pages.get(number.checked_sub(1)? as usize)
    }

    pub fn covers(&self, offset: u64) -> bool {
        self.page(offset).is_some()
    }

    pub fn is_emptying(&self, offset: u64) -> bool {
        self.page(offset).is_some_and(|page| !page.is_done)
    }

    /// Where the object that was at `offset` before the collection is. `None` if the collection found none there.
    #[inline(always)]
    pub fn follow(&self, offset: u64) -> Option<u64> {
        let Some(page) = self.page(offset) else { return Some(offset) };
        let place = offset.checked_sub(page.start)? >> page.alignment_shift;
        let moved = page.moves.get_or_init(|| Moves::sort(&page.entries)).new_offset(place);
        moved.or((!page.is_done).then_some(offset))
    }
}

impl Forwarding {
    fn read(vm: &Vm, kind: ZgcKind, address: u64) -> Option<Self> {
        let at = |base: u64, field: &str| vm.at(base, &kind.name(field));
        let number = |base: u64, field: &str| vm.memory.read::<u64>(at(base, field)?);
        let count = number(at(address, "ZForwarding::_entries")?, "ZAttachedArrayForForwarding::_length")?;
        let first = address + vm.size(&kind.name("ZForwarding"))?.next_multiple_of(WORD);
        let length = vm.bytes(first, count.checked_mul(WORD)?)?.len() as u64;
        Some(Self {
            start: number(at(address, "ZForwarding::_virtual")?, "ZVirtualMemory::_start")?,
            alignment_shift: number(address, "ZForwarding::_object_alignment_shift").filter(|&shift| shift < 32)?
                as u32,
            is_done: vm.memory.read::<i32>(at(address, "ZForwarding::_ref_count")?)? == 0,
            entries: vm.memory.within(first..first + length).next()?.bytes,
            moves: OnceLock::new(),
        })
    }
}

impl Moves {
    fn sort(entries: &[u8]) -> Self {
        let in_use = || words(entries).filter(|entry| entry & IN_USE != 0);
        let mut places = vec![0u64; 1 << (u64::BITS - PLACE_SHIFT - 5)];
        for place in in_use().map(|entry| entry >> PLACE_SHIFT) {
            places[place as usize / 32] |= 1 << (place % 32);
        }
        places.truncate(places.iter().rposition(|&word| word != 0).map_or(0, |last| last + 1));
        let mut count = 0;
        for word in &mut places {
            (*word, count) = (*word | count << 32, count + u64::from(word.count_ones()));
        }
        let mut moves = Self { places, new_offsets: vec![0; count as usize] };
        for entry in in_use() {
            if let Some(position) = moves.position(entry >> PLACE_SHIFT) {
                moves.new_offsets[position] = entry >> 1 & ((1 << NEW_OFFSET_BITS) - 1);
            }
        }
        moves
    }

    #[inline(always)]
    fn position(&self, place: u64) -> Option<usize> {
        let (word, bit) = (self.places.get(place as usize / 32)?, 1 << (place % 32));
        (word & bit != 0).then(|| (word >> 32) as usize + (word & (bit - 1)).count_ones() as usize)
    }

    #[inline(always)]
    fn new_offset(&self, place: u64) -> Option<u64> {
        self.new_offsets.get(self.position(place)?).copied()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;

    #[test]
    fn sorted_entries_agree_with_a_map() {
        let mut random = fastrand::Rng::with_seed(7);
        let places = (0..3000).map(|_| random.u64(..5000)).chain([0, (1 << 18) - 1]);
        let wanted: HashMap<u64, u64> = places.map(|place| (place, (place * 8) ^ (1 << 44))).collect();
        let entries = wanted.iter().flat_map(|(place, offset)| [place << 46 | offset << 1 | 1, 0]);
        let moves = Moves::sort(&entries.flat_map(u64::to_le_bytes).collect::<Vec<_>>());
        for place in 0..=1 << 18 {
            assert_eq!(moves.new_offset(place), wanted.get(&place).copied());
        }
    }
}
