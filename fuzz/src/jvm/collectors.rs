//! The made-up JVM's collectors. The concurrent ones have moved an object, and have updated no reference to it.

use super::image::{Image, bytes_of};

pub const HEAP: u64 = 1 << 32;
const GRANULE: usize = 2 << 20;
/// The words of the first object.
const MOVED: usize = 2;
/// The first epoch's color on x86-64. The JVM is in the second.
const STALE_COLOR: u64 = 1 << 12 | 1 << 4;

#[derive(Clone, Copy, Debug, strum::VariantArray)]
pub enum Collector {
    G1,
    Shenandoah,
    Zgc,
}

impl Collector {
    /// How a field holds this address.
    pub fn stored(self, address: u64) -> u64 {
        if matches!(self, Self::Zgc) { address << 13 | STALE_COLOR } else { address }
    }

    pub fn stack_color(self) -> u64 {
        self.stored(0)
    }

    /// Returns the core.
    pub(super) fn write(self, mut image: Image, mut objects: Vec<u64>) -> Vec<u8> {
        let copy = objects.len() as u64 * 8;
        objects.extend_from_within(..MOVED);
        let (top, mut bytes) = (objects.len() as u64 * 8, bytes_of(&objects));
        let heap = match self {
            Self::G1 => g1(&mut image, top),
            Self::Shenandoah => {
                bytes[..8].copy_from_slice(&((HEAP + copy) | 0b11).to_le_bytes());
                shenandoah(&mut image, copy, top)
            }
            Self::Zgc => {
                bytes.resize(GRANULE, 0);
                zgc(&mut image, copy, top)
            }
        };
        image.variable("Universe::_collectedHeap", heap);
        image.into_core((HEAP, &bytes))
    }
}

fn g1(image: &mut Image, top: u64) -> u64 {
    image.flag("UseG1GC", 1);
    let region = image.structure(&[("G1HeapRegion::_bottom", HEAP), ("G1HeapRegion::_top", HEAP + top)], &[]);
    let regions = image.add_words(&[region, 0]);
    image.structure(&[("G1HeapRegionTable::_base", regions), ("G1HeapRegionTable::_length", 2)], &[])
}

fn shenandoah(image: &mut Image, copy: u64, top: u64) -> u64 {
    image.flag("UseShenandoahGC", 1);
    let states = "cset regular pinned pinned_cset humongous_start humongous_cont pinned_humongous_start";
    (1..).zip(states.split(' ')).for_each(|(nth, name)| image.constant(&format!("ShenandoahHeapRegion::_{name}"), nth));
    let regions = [(1, 0, copy), (2, copy, top)].map(|(state, bottom, top)| {
        let names = ["ShenandoahHeapRegion::_state", "ShenandoahHeapRegion::_bottom", "ShenandoahHeapRegion::_top"];
        image.structure(&Vec::from_iter(names.into_iter().zip([state, HEAP + bottom, HEAP + top])), &[])
    });
    let regions = image.add_words(&regions);
    image.structure(&[("ShenandoahHeap::_regions", regions), ("ShenandoahHeap::_num_regions", 2)], &[])
}

fn zgc(image: &mut Image, copy: u64, top: u64) -> u64 {
    image.flag("UseZGC", 1);
    image.constant("ZGranuleSizeShift", 21);
    let globals = [
        ("ZGlobalsForVMStructs::_ZAddressOffsetMask", image.add_words(&[HEAP - 1])),
        ("ZGlobalsForVMStructs::_ZPointerLoadGoodMask", image.add_words(&[1 << 13])),
    ];
    let globals = image.structure(&globals, &[]);
    image.variable("ZGlobalsForVMStructs::_instance_p", globals);
    let forwarding = [
        ("ZForwarding::_object_alignment_shift", 3),
        ("ZForwarding::_ref_count", 1),
        ("ZAttachedArrayForForwarding::_length", 2),
    ];
    let forwarding = image.structure(&forwarding, &bytes_of(&[0, copy << 1 | 1]));
    let page = image.structure(&[("ZPage::_top", top)], &[]);
    let [young, old, pages] = [forwarding, 0, page].map(|first| image.add_words(&[first, 0]));

    let heap = image.structure(&[], &[]);
    let [allocator, table] = ["ZHeap::_page_allocator", "ZHeap::_page_table"].map(|name| heap + image.offset(name));
    image.put(table, &[2, pages]);
    image.put(heap + 1400, &[1, allocator, table, 2, old, 0, allocator, table, 2, young]);
    heap
}
