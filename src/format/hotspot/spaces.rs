//! Which address ranges each collector has filled with objects.

use std::ops::Range;

use super::barrier::Pages;
use super::collector::Collector;
use super::memory::WORD;
use super::vm::{STATIC, Vm};
use crate::heap::{Layout, ValueType};

/// With the collectors that stop the program, one object follows another in all that is used and not vacant.
pub(super) fn pages(vm: &Vm, collector: Collector, threads: &[u64], layout: &Layout) -> Option<Pages> {
    let heap = vm.pointer(STATIC, "Universe::_collectedHeap")?;
    let filled = |spaces: Vec<u64>, kind: &str| {
        let (bottom, top) = (format!("{kind}::_bottom"), format!("{kind}::_top"));
        let used = spaces.into_iter().map(|space| Some(vm.pointer(space, &bottom)?..vm.pointer(space, &top)?));
        // Joining regions also puts the parts of a humongous object together.
        Some(Pages { used: join(used.collect::<Option<_>>()?), vacant: Vec::new() })
    };
    let Pages { used, mut vacant } = match collector {
        Collector::G1 => filled(g1_regions(vm, heap)?, "G1HeapRegion"),
        Collector::Parallel => filled(parallel_spaces(vm)?, "MutableSpace"),
        Collector::Serial => filled(serial_spaces(vm, heap)?, "ContiguousSpace"),
        Collector::Shenandoah | Collector::Zgc(_) => Pages::read(vm),
    }?;
    vacant.extend(threads.iter().filter_map(|&thread| unused_buffer(vm, thread, layout)));
    let is_aligned = |range: &Range<u64>| (range.start | range.end).is_multiple_of(WORD);
    used.iter().chain(&vacant).all(is_aligned).then(|| Pages { used, vacant: join(vacant) })
}

fn g1_regions(vm: &Vm, heap: u64) -> Option<Vec<u64>> {
    let table = vm.at(vm.at(heap, "G1CollectedHeap::_hrm")?, "G1HeapRegionManager::_regions")?;
    Some(
        vm.pointers(vm.pointer(table, "G1HeapRegionTable::_base")?, vm.get(table, "G1HeapRegionTable::_length")?)?
            .collect(),
    )
}

fn parallel_spaces(vm: &Vm) -> Option<Vec<u64>> {
    let young = vm.pointer(STATIC, "ParallelScavengeHeap::_young_gen")?;
    Some(vec![
        vm.pointer(vm.pointer(STATIC, "ParallelScavengeHeap::_old_gen")?, "PSOldGen::_object_space")?,
        vm.pointer(young, "PSYoungGen::_eden_space")?,
        vm.pointer(young, "PSYoungGen::_from_space")?,
        vm.pointer(young, "PSYoungGen::_to_space")?,
    ])
}

fn serial_spaces(vm: &Vm, heap: u64) -> Option<Vec<u64>> {
    let (young, old) = match vm.at(heap, "GenCollectedHeap::_gens") {
        Some(both) => (vm.memory.pointer(both)?, vm.memory.pointer(both + WORD)?),
        None => (vm.pointer(heap, "SerialHeap::_young_gen")?, vm.pointer(heap, "SerialHeap::_old_gen")?),
    };
    Some(vec![
        vm.pointer(old, "TenuredGeneration::_the_space")?,
        vm.pointer(young, "DefNewGeneration::_eden_space")?,
        vm.pointer(young, "DefNewGeneration::_from_space")?,
        vm.pointer(young, "DefNewGeneration::_to_space")?,
    ])
}

/// What a thread has not yet used of its allocation buffer (TLAB), with the reserve behind it.
fn unused_buffer(vm: &Vm, thread: u64, layout: &Layout) -> Option<Range<u64>> {
    const MAX_BUFFER: u64 = 1 << 32;
    let buffer = vm.at(thread, "Thread::_tlab")?;
    let end = vm.pointer(buffer, "ThreadLocalAllocBuffer::_end")?;
    // Allocation sampling lowers the end. The true one is in the next word, where JDK 8 has a small size instead.
    let true_end = (vm.memory.pointer(vm.at(buffer, "ThreadLocalAllocBuffer::_end")? + WORD))
        .filter(|true_end| (end..end + MAX_BUFFER).contains(true_end));
    let for_filler = (vm.count(STATIC, "CollectedHeap::_lab_alignment_reserve"))
        .map_or(layout.array_size(ValueType::Int, 0), |words| words * WORD);
    // JDK 27 reserves nothing for prefetching.
    let for_prefetch = vm.count(STATIC, "ThreadLocalAllocBuffer::_reserve_for_allocation_prefetch").unwrap_or(0) * WORD;
    let reserve = layout.align(for_filler.max(for_prefetch));
    let top = vm.pointer(buffer, "ThreadLocalAllocBuffer::_top")?;
    Some(vm.barrier.uncolored(top)..vm.barrier.uncolored(true_end.unwrap_or(end)) + reserve)
}

/// Sorts ranges, and makes one of those that touch.
pub(super) fn join(mut ranges: Vec<Range<u64>>) -> Vec<Range<u64>> {
    ranges.retain(|range| !range.is_empty());
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, kept| {
        let touches = next.start <= kept.end;
        if touches {
            kept.end = kept.end.max(next.end);
        }
        touches
    });
    ranges
}

/// Both lists must be ascending and disjoint.
pub(super) fn subtract(ranges: &[Range<u64>], holes: &[Range<u64>]) -> Vec<Range<u64>> {
    let mut rest = Vec::new();
    for range in ranges {
        let mut start = range.start;
        let later = &holes[holes.partition_point(|hole| hole.end <= start)..];
        for hole in later.iter().take_while(|hole| hole.start < range.end) {
            rest.push(start..hole.start);
            start = hole.end;
        }
        rest.push(start..range.end);
    }
    rest.retain(|range| !range.is_empty());
    rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn subtracting_ranges_agrees_with_sets() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..500 {
            let mut some = || (0..4).map(|_| random.u64(..40)..random.u64(..40)).collect::<Vec<_>>();
            let (ranges, holes) = (some(), some());
            let is_in = |ranges: &[Range<u64>], point: &u64| ranges.iter().any(|range| range.contains(point));
            let wanted: Vec<u64> = (0..40).filter(|point| is_in(&ranges, point) && !is_in(&holes, point)).collect();
            assert_eq!(subtract(&join(ranges), &join(holes)).into_iter().flatten().collect::<Vec<_>>(), wanted);
        }
    }
}
