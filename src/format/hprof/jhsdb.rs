//! Matches stacks to threads in a dump by `jhsdb`.
//!
//! It lists both in the JVM's order, but joins them by nothing: the threads include those that the JVM hides from
//! Java code, and the stacks leave those out.

use crate::error::Result;
use crate::heap::{FrameId, Heap};

/// How the names of hidden threads start.
const HIDDEN: [&str; 10] = [
    "C1 CompilerThread",
    "C2 CompilerThread",
    "JVMCI CompilerThread",
    "JVMCI-native CompilerThread",
    "Sweeper thread",
    "Service Thread",
    "Monitor Deflation Thread",
    "TrainingReplayThread",
    "StringDedupThread",
    "DeoptimizeObjectsALotThread",
];

pub(super) fn assign_stacks(heap: &mut Heap, stacks: Vec<Vec<FrameId>>) -> Result<()> {
    let lookup = heap.lookup()?;
    let mut visible = Vec::new();
    for (position, thread) in heap.threads().iter().enumerate() {
        let name = thread.object.and_then(|address| lookup.thread_facts(&lookup.object(address)?).name);
        if !name.is_some_and(|name| HIDDEN.iter().any(|hidden| name.starts_with(hidden))) {
            visible.push(position);
        }
    }
    heap.assign_stacks((visible.len() == stacks.len()).then(|| visible.into_iter().zip(stacks).collect()));
    Ok(())
}
