//! Where traversals start: the roots that the snapshot records, and those that it leaves to infer.

use foldhash::{HashMap, HashSet};

use super::Graph;
use super::edges::holding_thread;
use crate::error::Result;
use crate::heap::{Address, Heap, ObjectIndex, Root, RootKind, ThreadState};
use crate::index::Flat;

pub(super) struct Roots {
    /// Each object once, in the order of their numbers.
    recorded: Vec<(u32, RootKind)>,
    /// None of them is recorded.
    inferred: Flat<u32>,
}

impl Roots {
    pub fn iter(&self) -> impl Iterator<Item = u32> {
        self.recorded.iter().map(|&(root, _)| root).chain(self.inferred.iter().copied())
    }

    pub fn kind(&self, root: ObjectIndex) -> RootKind {
        let found = self.recorded.binary_search_by_key(&root.0, |&(root, _)| root);
        found.map_or(RootKind::Inferred, |at| self.recorded[at].1)
    }
}

/// Whether objects may be alive although no recorded root leads to them.
pub(super) fn is_incomplete(heap: &Heap) -> bool {
    heap.info().truncated || heap.roots().is_empty()
}

pub(super) fn has_class_roots(heap: &Heap) -> bool {
    heap.roots().iter().any(|root| root.kind == RootKind::StickyClass)
}

impl<'a> Graph<'a> {
    pub(super) fn root_set(&self) -> Result<&'a Roots> {
        self.parts.roots.get_or_build(|| {
            let recorded = self.recorded_roots();
            let [inferred] = self.store().arrays("roots", || {
                Ok([self.infer_roots(recorded.iter().map(|&(root, _)| root).collect())?.freeze()])
            })?;
            Ok(Roots { recorded, inferred: inferred.into() })
        })
    }

    fn recorded_roots(&self) -> Vec<(u32, RootKind)> {
        let mut kinds: HashMap<u32, RootKind> = HashMap::default();
        for root in self.roots() {
            let (address, kind) = match holding_thread(self, root) {
                Some(thread) => (thread.address, RootKind::ThreadObject),
                None => (root.address, root.kind),
            };
            if let Some(object) = self.index_of(address) {
                let known = kinds.entry(object.0).or_insert(kind);
                *known = if kind == RootKind::ThreadObject { kind } else { *known };
            }
        }
        let mut roots: Vec<_> = kinds.into_iter().collect();
        roots.sort_unstable_by_key(|&(root, _)| root);
        roots
    }

    /// Whether `inferred_roots` may have any.
    pub fn infers_roots(heap: &Heap) -> bool {
        is_incomplete(heap) || !has_class_roots(heap)
    }

    pub fn inferred_roots(&self) -> Result<impl Iterator<Item = Root>> {
        let objects = self.root_set()?.inferred.iter().filter_map(|&root| self.numbered(ObjectIndex(root)));
        Ok(objects.map(|root| Root {
            address: root.address,
            kind: RootKind::Inferred,
            thread: None,
            frame_depth: None,
        }))
    }

    /// Says what makes reachability less than certain in this snapshot.
    pub(super) fn warn_of_missing_roots(&self) -> Result<()> {
        if is_incomplete(self) {
            self.monitor().warn(
                "the snapshot lacks some or all of its GC roots, so roots are inferred: \
                 every object counts as reachable, and retained sizes are estimates",
            );
        } else if self.has_unrecorded_stacks()? {
            self.monitor().warn(
                "the snapshot lacks the locals of parked virtual threads, which JDK 21 does not dump: \
                 what only they hold looks unreachable",
            );
        }
        Ok(())
    }

    fn has_unrecorded_stacks(&self) -> Result<bool> {
        let classes = self.classes_named("java.lang.VirtualThread").iter().copied().collect();
        let recorded: HashSet<Address> = self.roots().iter().filter_map(|root| root.thread).collect();
        let lookup = self.lookup;
        let by_chunk = lookup.par_scan("Reading threads", &classes, |threads| {
            threads.iter().filter(|thread| !recorded.contains(&thread.address)).any(|thread| {
                matches!(lookup.thread_facts(thread).state, Some(ThreadState::Waiting | ThreadState::TimedWaiting))
            })
        })?;
        Ok(by_chunk.contains(&true))
    }
}
