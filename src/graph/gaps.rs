//! Tells which roots a snapshot lacks, so that objects may be alive although no recorded root leads to them.

use foldhash::HashSet;

use super::{Graph, RetentionRule};
use crate::error::Result;
use crate::heap::{Address, Facet, Lookup, Object, ThreadState};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Gap {
    /// The snapshot is cut off or damaged, so some holders and roots are not in it.
    Partial,
    /// The snapshot is whole, and has no roots at all.
    NoRoots,
    /// JDK 21 dumps no locals of a virtual thread that is off its carrier.
    VirtualStacks,
}

impl Graph<'_> {
    fn gap(&self) -> Result<Option<Gap>> {
        let find = |graph: Graph| match (graph.heap().why_partial().is_some(), graph.heap().roots().is_empty()) {
            (true, _) => Ok(Some(Gap::Partial)),
            (_, true) => Ok(Some(Gap::NoRoots)),
            _ => Ok(graph.has_unrecorded_stacks()?.then_some(Gap::VirtualStacks)),
        };
        self.part(&self.parts.gap, find).copied()
    }

    /// The gap that inferred roots make up for. MAT does that only for OpenJ9's dumps, which have no values.
    pub(super) fn gap_to_fill(&self) -> Result<Option<Gap>> {
        Ok(self.gap()?.filter(|_| self.rule() == RetentionRule::Collector || !self.heap().offers(Facet::FieldValues)))
    }

    /// Each query that depends on the roots comes here, whether or not it builds a part.
    pub(super) fn warn_of_missing_roots(&self) -> Result<()> {
        let Some(gap) = self.gap()? else { return Ok(()) };
        let lack = match gap {
            Gap::Partial => "part of its heap",
            Gap::NoRoots => "GC roots",
            Gap::VirtualStacks => "the locals of parked virtual threads, which JDK 21 does not dump",
        };
        let outcome = match self.gap_to_fill()? {
            Some(_) => "roots are inferred: every object counts as reachable, and retained sizes are estimates",
            None => "some live objects look unreachable, as they do in MAT, and retained sizes are estimates",
        };
        self.heap().monitor().warn_each_query(format!("the snapshot lacks {lack}, so {outcome}"));
        Ok(())
    }

    fn has_unrecorded_stacks(&self) -> Result<bool> {
        let classes = self.heap().classes_named("java.lang.VirtualThread").iter().copied().collect();
        let recorded: HashSet<Address> = self.heap().roots().iter().filter_map(|root| root.thread).collect();
        let lookup = self.lookup;
        let by_chunk = lookup.heap().par_scan("Reading threads", &classes, |threads| {
            threads.iter().any(|thread| !recorded.contains(&thread.address) && is_suspended(&lookup, thread))
        })?;
        Ok(by_chunk.contains(&true))
    }
}

/// A thread that waits for a carrier has its frames in the heap, just as a parked one has.
fn is_suspended(lookup: &Lookup, thread: &Object) -> bool {
    let has_frames = || lookup.follow(thread, "cont").and_then(|stack| lookup.follow(&stack, "tail")).is_some();
    match lookup.thread_facts(thread).state {
        Some(ThreadState::Waiting | ThreadState::TimedWaiting) => true,
        Some(ThreadState::New | ThreadState::Terminated) => false,
        _ => lookup.follow(thread, "carrierThread").is_none() && has_frames(),
    }
}
