//! Says what could not be read, and how much of it.

use std::ops::Range;

use super::collector::Collector;
use super::memory::Memory;
use super::source::HeapMap;
use crate::error::SnapshotError;
use crate::heap::Loss;

pub(super) struct Damage {
    pub is_cut: bool,
    pub is_collecting: bool,
    pub missing_bytes: u64,
    pub unreadable: Vec<Range<u64>>,
    pub abandoned: usize,
    pub classes: usize,
    pub stacks: usize,
    pub lack_for_frames: Option<String>,
    pub lacks_globals: bool,
}

/// In a pause, Shenandoah may be sliding objects over each other.
pub(super) fn caught_in_pause() -> SnapshotError {
    SnapshotError::unsupported(
        "Shenandoah had stopped the program for a collection, and its heap cannot be read in that state; \
         take another snapshot",
    )
}

/// What the walk skipped, but for the dead instances of unloaded classes that G1 leaves in a healthy heap.
pub(super) fn unreadable_stretches(memory: &Memory, map: &HeapMap, collector: Collector) -> Vec<Range<u64>> {
    let is_dead = |stretch: &Range<u64>| {
        let bytes = memory.bytes(stretch.start, stretch.end - stretch.start);
        collector == Collector::G1 && bytes.is_some_and(|bytes| map.headers.has_unknown_class(bytes))
    };
    map.skipped.iter().filter(|stretch| !is_dead(stretch)).cloned().collect()
}

impl Damage {
    pub fn loss(&self) -> Option<Loss> {
        let lacks_memory = self.missing_bytes > 0 || !self.unreadable.is_empty() || self.classes > 0;
        self.is_collecting.then_some(Loss::CollectionUnderWay).or(lacks_memory.then_some(Loss::UnreadableMemory))
    }

    pub fn warnings(&self, object_count: u64) -> Vec<String> {
        let Self { missing_bytes, abandoned, classes, stacks, .. } = self;
        let places = self.unreadable.len();
        let unreadable_bytes: u64 = self.unreadable.iter().map(|stretch| stretch.end - stretch.start).sum();
        let answers = format!("answers come from the {object_count} objects that could be read");
        let warnings = [
            (self.is_cut, format!("the core is cut short; {answers}")),
            (
                self.is_collecting,
                format!(
                    "a garbage collection was under way, so objects may be missing or there twice, \
                     and references may be stale; {answers}"
                ),
            ),
            (*missing_bytes > 0, format!("{missing_bytes} bytes of the heap are not in the snapshot; {answers}")),
            (
                places > 0,
                format!("{unreadable_bytes} bytes in {places} places of the heap hold no sound object; {answers}"),
            ),
            (
                *abandoned > 0,
                format!(
                    "{abandoned} large structures that only a stack or a weak reference leads to are broken, \
                     and are left out as garbage; {answers}"
                ),
            ),
            (*classes > 0, format!("{classes} classes could not be read, and their instances are left out")),
            (
                *stacks > 0,
                format!("the stacks of {stacks} threads could not be followed to the end, so frames are missing"),
            ),
            (self.lacks_globals, "the JNI global references could not be read, so roots are missing".into()),
        ];
        let of_frames = self.lack_for_frames.iter().map(|lack| format!("{lack}, so frames or their lines are missing"));
        warnings.into_iter().filter_map(|(applies, warning)| applies.then_some(warning)).chain(of_frames).collect()
    }
}
