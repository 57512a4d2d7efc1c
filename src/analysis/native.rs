//! The memory outside the heap that objects keep: direct buffers, and what the knowledge adds.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use foldhash::HashMap;

use super::case::Settings;
use super::knowledge::{Allocation, Knowledge};
use crate::error::Result;
use crate::graph::Graph;
use crate::heap::{ClassSet, Heap, Lookup, Object, ObjectIndex};

const PHASE: &str = "Finding memory outside the heap";
const DIRECT: &str = "java.nio.DirectByteBuffer";

#[derive(Default)]
pub(crate) struct Native {
    /// For each object that retains any.
    retained: HashMap<ObjectIndex, u64>,
    pub(super) total: u64,
    /// The bytes of mapped files. The system can drop those, so they are in no other figure.
    pub(super) mapped: u64,
}

struct Buffer {
    object: ObjectIndex,
    start: u64,
    bytes: u64,
    is_mapped: bool,
}

impl Native {
    pub(super) fn new(graph: Graph, knowledge: &Knowledge) -> Result<Self> {
        let (lookup, retention, mut native) = (graph.lookup(), graph.retention()?, Self::default());
        let buffers = graph.heap().par_scan(PHASE, &graph.heap().subtypes(DIRECT), |buffers| {
            let buffers = buffers.iter().filter_map(|object| buffer(lookup, object));
            buffers.filter(|buffer| retention.is_reachable(buffer.object)).collect::<Vec<_>>()
        })?;
        let mut buffers: Vec<Buffer> = buffers.into_iter().flatten().collect();
        // Buffers that were made from an address may show the same memory.
        buffers.sort_unstable_by_key(|buffer| (buffer.start, Reverse(buffer.bytes), buffer.object));
        let (mut covered, modules) = (0, starts_of_modules(lookup)?);
        for Buffer { object, start, bytes, is_mapped } in buffers {
            let end = start.saturating_add(bytes);
            let new = if start == 0 { bytes } else { end.saturating_sub(start.max(covered)) };
            covered = covered.max(end);
            match is_mapped {
                _ if modules.contains(&start) => {}
                true => native.mapped = native.mapped.saturating_add(new),
                false => native.add(object, new),
            }
        }
        knowledge.native.iter().try_for_each(|rule| native.add_described(graph, rule))?;
        native.total = native.retained.values().copied().fold(0, u64::saturating_add);
        native.sum_up(graph).map(|()| native)
    }

    pub fn under(graph: Graph, settings: &Settings) -> Result<Self> {
        Self::new(graph, &settings.knowledge.with_built_in())
    }

    #[inline]
    pub fn retained(&self, object: ObjectIndex) -> u64 {
        self.retained.get(&object).copied().unwrap_or(0)
    }

    fn add(&mut self, object: ObjectIndex, bytes: u64) {
        let known = self.retained.entry(object).or_default();
        *known = known.saturating_add(bytes);
    }

    fn add_described(&mut self, graph: Graph, rule: &Allocation) -> Result<()> {
        let (lookup, retention) = (graph.lookup(), graph.retention()?);
        let read = |object: &Object| {
            let target = |path: &crate::heap::Path| lookup.index_of(path.reference(lookup, object)??);
            let owner = rule.owner.as_ref().map_or_else(|| lookup.index_of(object.address), target)?;
            let whole = rule.from.as_ref().map_or(Some(None), |path| target(path).map(Some))?;
            let bytes = u64::try_from(rule.bytes.read(lookup, object)?.integer()?).ok()?;
            retention.is_reachable(owner).then_some((owner, bytes, whole))
        };
        let classes = subtypes_of_any(graph.heap(), &rule.classes);
        let found =
            graph.heap().par_scan(PHASE, &classes, |objects| objects.iter().filter_map(read).collect::<Vec<_>>())?;
        for (owner, mut bytes, whole) in found.into_iter().flatten() {
            if let Some(whole) = whole {
                let Some(rest) = self.retained.get_mut(&whole) else { continue };
                bytes = bytes.min(*rest);
                *rest -= bytes;
            }
            self.add(owner, bytes);
        }
        Ok(())
    }

    /// A dominator retains more of the heap than what it dominates, so in that order each object is passed once.
    fn sum_up(&mut self, graph: Graph) -> Result<()> {
        let retention = graph.retention()?;
        let ranked = |object| Reverse((retention.size(object), object));
        let mut pending: BinaryHeap<_> = self.retained.keys().copied().map(ranked).collect();
        while let Some(Reverse((_, object))) = pending.pop() {
            graph.heap().monitor().check()?;
            let Some(dominator) = retention.dominator(object) else { continue };
            if !self.retained.contains_key(&dominator) {
                pending.push(ranked(dominator));
            }
            self.add(dominator, self.retained(object));
        }
        Ok(())
    }
}

pub(super) fn subtypes_of_any(heap: &Heap, names: &[String]) -> ClassSet {
    let present: Vec<_> = names.iter().filter(|name| !heap.classes_named(name).is_empty()).collect();
    heap.classes().map(|(id, _)| id).filter(|&id| present.iter().any(|name| heap.descends_from(id, name))).collect()
}

/// `None` for a view of another buffer, and for one whose memory is freed or is in the heap.
fn buffer(lookup: Lookup, object: &Object) -> Option<Buffer> {
    let heap = lookup.heap();
    let follow = |fields: &[&str]| fields.iter().try_fold(*object, |object, field| lookup.follow(&object, field));
    let viewed = follow(&["att"]).or_else(|| follow(&["viewedBuffer"]));
    let is_view = viewed.is_some_and(|viewed| heap.class(viewed.class).name.starts_with("java.nio.Direct"));
    // A cleaner that has run points to itself.
    let cleaners = follow(&["cleaner"]).zip(follow(&["cleaner", "next"]));
    let state = follow(&["segment", "scope"]).and_then(|scope| heap.get(&scope, "state")?.integer());
    let is_freed =
        cleaners.is_some_and(|(cleaner, next)| cleaner.address == next.address) || state.is_some_and(|state| state < 0);
    if is_view || is_freed || follow(&["hb"]).or_else(|| follow(&["block", "array"])).is_some() {
        return None;
    }
    let number = |field| u64::try_from(heap.get(object, field)?.integer()?).ok();
    let (start, bytes) = (number("address").or_else(|| number("effectiveDirectAddress"))?, number("capacity")?);
    let is_mapped = follow(&["fd"]).or_else(|| follow(&["mapMode"])).is_some();
    Some(Buffer { object: lookup.index_of(object.address)?, start, bytes, is_mapped })
}

/// Where the JVM has mapped the JDK's own `modules` file. The buffer of it has no descriptor.
fn starts_of_modules(lookup: Lookup) -> Result<Vec<u64>> {
    let heap = lookup.heap();
    let start =
        |reader: &Object| u64::try_from(heap.get(&lookup.follow(reader, "memoryMap")?, "address")?.integer()?).ok();
    let readers = heap.classes_where(|class| class.name.starts_with("jdk.internal.jimage."));
    Ok(heap.par_scan(PHASE, &readers, |readers| readers.iter().filter_map(start).collect::<Vec<_>>())?.concat())
}
