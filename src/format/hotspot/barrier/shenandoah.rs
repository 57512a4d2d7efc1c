//! Shenandoah's regions. An object that it has copied keeps the address of the copy in its mark word.

use std::ops::Range;

use super::Pages;
use crate::format::hotspot::header::forwardee;
use crate::format::hotspot::memory::Segment;
use crate::format::hotspot::spaces::join;
use crate::format::hotspot::vm::{STATIC, Vm};

pub(in crate::format::hotspot) struct Shenandoah {
    /// The memory of the regions that are being emptied, ascending.
    collection_set: Vec<Segment>,
}

impl Shenandoah {
    /// The inner `None` says that no object is being moved.
    pub fn read(vm: &Vm) -> Option<Option<Self>> {
        let moving = regions_in(vm, &["_cset", "_pinned_cset"])?;
        let collection_set: Vec<Segment> = moving.into_iter().flat_map(|range| vm.memory.within(range)).collect();
        Some((!collection_set.is_empty()).then_some(Self { collection_set }))
    }

    #[inline]
    pub fn load(&self, address: u64) -> u64 {
        let regions = &self.collection_set;
        let region = regions.get(regions.partition_point(|region| region.end() <= address));
        region.and_then(|region| forwardee(region.tail(address)?)).unwrap_or(address)
    }
}

pub(super) fn pages(vm: &Vm) -> Option<Pages> {
    const ACTIVE: [&str; 7] = [
        "_regular",
        "_humongous_start",
        "_humongous_cont",
        "_pinned_humongous_start",
        "_cset",
        "_pinned",
        "_pinned_cset",
    ];
    Some(Pages { used: regions_in(vm, &ACTIVE)?, vacant: Vec::new() })
}

/// The filled parts of the regions that are in one of these states.
fn regions_in(vm: &Vm, states: &[&str]) -> Option<Vec<Range<u64>>> {
    let states = states.iter().map(|state| vm.constant(&format!("ShenandoahHeapRegion::{state}")));
    let states: Vec<i64> = states.collect::<Option<_>>()?;
    let heap = vm.pointer(STATIC, "Universe::_collectedHeap")?;
    let mut ranges = Vec::new();
    for region in
        vm.pointers(vm.pointer(heap, "ShenandoahHeap::_regions")?, vm.get(heap, "ShenandoahHeap::_num_regions")?)?
    {
        if states.contains(&vm.get::<i32>(region, "ShenandoahHeapRegion::_state")?.into()) {
            let bottom = vm.pointer(region, "ShenandoahHeapRegion::_bottom")?;
            ranges.push(bottom..vm.pointer(region, "ShenandoahHeapRegion::_top")?);
        }
    }
    Some(join(ranges))
}
