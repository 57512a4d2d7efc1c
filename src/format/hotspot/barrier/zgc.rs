//! ZGC's pages and colored pointers. A pointer's color tells which collections have passed since it was stored.

use super::forwarding::Forwardings;
use super::{BROKEN, Pages};
use crate::format::hotspot::collector::ZgcKind;
use crate::format::hotspot::memory::{WORD, is_pointer, words};
use crate::format::hotspot::spaces::join;
use crate::format::hotspot::vm::{STATIC, Vm};

/// Pages are made of granules, and the JVM's tables have an entry for each.
pub(super) const GRANULE_SHIFT: u32 = 21;
const MAX_HEAP_BASE: u64 = 1 << 45;

// With generations, the color is in a pointer's low 16 bits. One of its four top bits differs from the other three,
// and the number of that bit is the epoch. A collection that moves objects flips the epoch's bit of its generation.
const COLOR_BITS: u32 = 16;
const EPOCH_SHIFT: u32 = 12;
const YOUNG: u32 = 0b01;
const OLD: u32 = 0b10;
/// Both are set in a pointer from an old object to an old one.
const REMEMBERED: u64 = 0b11 << 4;

pub(in crate::format::hotspot) struct Zgc {
    kind: ZgcKind,
    /// A power of two. An object's address is this plus its offset.
    base: u64,
    colors: Colors,
}

enum Colors {
    /// The color is above the offset, and the heap is mapped once for each color.
    Single {
        stale_mask: u64,
        forwardings: Forwardings,
    },
    Generational(Generations),
}

struct Generations {
    epoch: u32,
    /// On AArch64 the epoch's bit is the one that is clear, and the address always starts behind the color.
    /// On x86-64 it is the one that is set, and the address starts right behind it.
    is_inverted: bool,
    young: Forwardings,
    old: Forwardings,
}

impl Zgc {
    pub fn read(vm: &Vm, kind: ZgcKind) -> Option<Self> {
        let (base, heap) = (heap_base(vm, kind)?, heap(vm, kind)?);
        vm.constant(&kind.name("ZGranuleSizeShift")).filter(|&shift| shift == i64::from(GRANULE_SHIFT))?;
        let colors = match kind {
            ZgcKind::Generational => Colors::Generational(Generations::read(vm, heap, base)?),
            _ => Colors::Single {
                stale_mask: global(vm, kind, "ZGlobalsForVMStructs::_ZAddressWeakBadMask")?,
                forwardings: Forwardings::read(vm, kind, vm.at(heap, &kind.name("ZHeap::_forwarding_table"))?, base)?,
            },
        };
        Some(Self { kind, base, colors })
    }

    #[inline(always)]
    pub fn load(&self, stored: u64) -> u64 {
        let offset = match &self.colors {
            Colors::Single { .. } if stored == 0 => return 0,
            Colors::Single { stale_mask, forwardings } => {
                let offset = Some(stored & (self.base - 1)).filter(|_| (self.base..16 * self.base).contains(&stored));
                if stored & stale_mask == 0 { offset } else { offset.and_then(|offset| forwardings.follow(offset)) }
            }
            // Null has a color too.
            Colors::Generational(_) if stored >> COLOR_BITS == 0 => return 0,
            Colors::Generational(generations) => generations.epoch_of(stored).and_then(|epoch| {
                let shift = if generations.is_inverted { COLOR_BITS } else { EPOCH_SHIFT + 1 + epoch };
                generations.follow(self.offset_of(stored >> shift)?, epoch, stored)
            }),
        };
        offset.map_or(BROKEN, |offset| self.base + offset)
    }

    /// With generations, frames hold bare addresses, which are as old as `color`. Without it, any age is possible.
    pub fn load_local(&self, word: u64, color: Option<u64>) -> [u64; 3] {
        let (Colors::Generational(generations), Some(offset)) = (&self.colors, self.offset_of(word)) else {
            return [self.load(word), 0, 0];
        };
        let offsets = match color.and_then(|color| Some((color, generations.epoch_of(color)?))) {
            Some((color, epoch)) => [generations.follow(offset, epoch, color), None, None],
            None => {
                let moved = |generation: &Forwardings| generation.follow(offset).filter(|&new| new != offset);
                let (young, old) = (moved(&generations.young), moved(&generations.old));
                let is_left_behind = (young.is_some() && generations.young.is_emptying(offset))
                    || (old.is_some() && generations.old.is_emptying(offset));
                [young, old, (!is_left_behind).then_some(offset)]
            }
        };
        offsets.map(|offset| offset.map_or(0, |offset| self.base + offset))
    }

    pub fn uncolored(&self, address: u64) -> u64 {
        self.base + (address & (self.base - 1))
    }

    #[inline(always)]
    fn offset_of(&self, address: u64) -> Option<u64> {
        Some(address ^ self.base).filter(|&offset| offset < self.base)
    }

    pub fn pages(&self, vm: &Vm) -> Option<Pages> {
        let name = |name| self.kind.name(name);
        let map = vm.at(vm.at(heap(vm, self.kind)?, &name("ZHeap::_page_table"))?, &name("ZPageTable::_map"))?;
        let top = name("ZPage::_top");
        let (mut used, mut vacant) = (Vec::new(), Vec::new());
        for (granule, page) in granules(vm, map, &name("ZGranuleMapForPageTable::_map"), self.base)? {
            let (start, end) = (granule << GRANULE_SHIFT, (granule + 1) << GRANULE_SHIFT);
            used.push(self.base + start..self.base + end);
            // A page that is compacted in place has objects beyond its top.
            if !self.is_emptying(start) {
                vacant.push(self.base + vm.get::<u64>(page, &top)?.clamp(start, end)..self.base + end);
            }
        }
        Some(Pages { used: join(used), vacant: join(vacant) })
    }

    fn is_emptying(&self, offset: u64) -> bool {
        match &self.colors {
            Colors::Single { forwardings, .. } => forwardings.is_emptying(offset),
            Colors::Generational(Generations { young, old, .. }) => {
                young.is_emptying(offset) || old.is_emptying(offset)
            }
        }
    }
}

impl Generations {
    fn read(vm: &Vm, heap: u64, base: u64) -> Option<Self> {
        let good = global(vm, ZgcKind::Generational, "ZGlobalsForVMStructs::_ZPointerLoadGoodMask")?;
        let is_inverted = good.count_ones() == 3;
        // The generations are not exported. Each has its number, young being 0, then these two addresses, then its table.
        let signature = [vm.at(heap, "ZHeap::_page_allocator")?, vm.at(heap, "ZHeap::_page_table")?];
        let members: Vec<u64> = words(vm.bytes(heap, vm.size("ZHeap")?)?).collect();
        let generation = |number: u8| {
            let at = members.windows(3).position(|words| words[0] as u8 == number && words[1..] == signature)?;
            Forwardings::read(vm, ZgcKind::Generational, heap + (at as u64 + 3) * WORD, base)
        };
        Some(Self { epoch: epoch_of(good, is_inverted)?, is_inverted, young: generation(0)?, old: generation(1)? })
    }

    #[inline(always)]
    fn epoch_of(&self, color: u64) -> Option<u32> {
        epoch_of(color, self.is_inverted)
    }

    /// An address can be in the tables of both generations, so the color decides which of them applies.
    #[inline(always)]
    fn follow(&self, offset: u64, epoch: u32, color: u64) -> Option<u64> {
        match epoch ^ self.epoch {
            0 => Some(offset),
            YOUNG => self.young.follow(offset),
            OLD => self.old.follow(offset),
            _ if color & REMEMBERED != REMEMBERED && self.young.covers(offset) => self.young.follow(offset),
            _ => self.old.follow(offset),
        }
    }
}

#[inline(always)]
fn epoch_of(color: u64, is_inverted: bool) -> Option<u32> {
    let bits = (if is_inverted { !color } else { color }) >> EPOCH_SHIFT & 0b1111;
    bits.is_power_of_two().then(|| bits.trailing_zeros())
}

fn heap(vm: &Vm, kind: ZgcKind) -> Option<u64> {
    vm.at(vm.pointer(STATIC, "Universe::_collectedHeap")?, &kind.name("ZCollectedHeap::_heap"))
}

fn global(vm: &Vm, kind: ZgcKind, field: &str) -> Option<u64> {
    let globals = vm.pointer(STATIC, &kind.name("ZGlobalsForVMStructs::_instance_p"))?;
    vm.memory.read(vm.pointer(globals, &kind.name(field))?)
}

pub(super) fn heap_base(vm: &Vm, kind: ZgcKind) -> Option<u64> {
    let base = global(vm, kind, "ZGlobalsForVMStructs::_ZAddressOffsetMask")?.checked_add(1)?;
    (base.is_power_of_two() && base <= MAX_HEAP_BASE).then_some(base)
}

/// The granules for which a `ZGranuleMap` has a pointer, ascending. `field` is its table, which follows its length.
pub(super) fn granules(vm: &Vm, map: u64, field: &str, heap_base: u64) -> Option<Vec<(u64, u64)>> {
    const BLOCK: usize = 4096;
    let (table, length) = (vm.pointer(map, field)?, vm.memory.read(vm.at(map, field)?.checked_sub(WORD)?)?);
    let length: u64 = Some(length).filter(|length| (1..=heap_base >> GRANULE_SHIFT).contains(length))?;
    // A core leaves out a table that was never written.
    let mut found = Vec::new();
    for part in vm.memory.within(table..table + length * WORD) {
        let blocks = ((part.address - table) / WORD..).step_by(BLOCK / WORD as usize).zip(part.bytes.chunks(BLOCK));
        for (first, block) in blocks.filter(|(_, block)| **block != [0; BLOCK]) {
            found.extend((first..).zip(words(block)).filter(|&(_, pointer)| pointer != 0));
        }
    }
    found.iter().all(|(_, pointer)| is_pointer(pointer)).then_some(found)
}
