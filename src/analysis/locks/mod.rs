//! Which thread waits for which lock, who holds it, and which waits form a cycle.

mod inference;

use foldhash::{HashMap, HashSet};

use crate::error::Result;
use crate::heap::{Address, Facet, Format, Lookup, Object, ThreadState};

const THREAD: &str = "java.lang.Thread";
const OWNABLE_LOCK: &str = "java.util.concurrent.locks.AbstractOwnableSynchronizer";

pub(crate) struct LockWait {
    pub thread: Address,
    pub lock: Option<Address>,
    pub holder: Option<Address>,
    /// The lock and its holder were told from local variables, since HPROF does not record monitors.
    pub is_inferred: bool,
    /// The number of the cycle that the thread is in, from 1.
    pub deadlock: Option<u32>,
}

/// One for each thread that waits for a monitor, or for a lock that has an owner.
pub(crate) fn lock_waits(lookup: Lookup) -> Result<Vec<LockWait>> {
    let heap = lookup.heap();
    heap.require(Facet::FieldValues)?;
    let recorded: HashMap<_, _> = heap.threads().iter().map(|thread| (thread.object, thread)).collect();
    let wait = |thread: &Object| {
        let known =
            |lock, holder| LockWait { thread: thread.address, lock, holder, is_inferred: false, deadlock: None };
        if let Some((lock, holder)) = owned_blocker(lookup, thread) {
            return Some(known(Some(lock), Some(holder)));
        }
        (lookup.thread_facts(thread).state == Some(ThreadState::Blocked)).then_some(())?;
        let monitor = recorded.get(&Some(thread.address)).and_then(|thread| thread.monitor);
        Some(monitor.map_or(known(None, None), |monitor| known(Some(monitor.lock), monitor.owner)))
    };
    let found = heap.par_scan("Reading threads", &heap.subtypes(THREAD), |threads| {
        threads.iter().filter_map(wait).collect::<Vec<_>>()
    })?;
    let mut waits: Vec<LockWait> = found.into_iter().flatten().collect();
    waits.sort_by_key(|wait| wait.thread);
    if heap.info().format == Format::Hprof {
        inference::fill_in(lookup, &mut waits);
    }
    number_cycles(&mut waits);
    let others: Vec<_> = waits.iter().filter(|wait| wait.deadlock.is_none()).collect();
    let is_unsure = others.len() > 1 && others.iter().any(|wait| wait.is_inferred || wait.holder.is_none());
    let has_no_state = |thread: Object| lookup.thread_facts(&thread).state.is_none();
    let lacks_states = heap.threads().iter().filter_map(|thread| lookup.object(thread.object?)).any(has_no_state);
    if lacks_states || heap.info().contents.withheld().is_some() || is_unsure {
        heap.monitor().warn("the snapshot does not record who holds each monitor, so a deadlock may be missed");
    }
    Ok(waits)
}

/// The lock of `java.util.concurrent` that the thread is parked at, and its owner.
fn owned_blocker(lookup: Lookup, thread: &Object) -> Option<(Address, Address)> {
    let lock =
        lookup.follow(thread, "parkBlocker").filter(|lock| lookup.heap().descends_from(lock.class, OWNABLE_LOCK))?;
    Some((lock.address, lookup.heap().get(&lock, "exclusiveOwnerThread")?.address()?))
}

fn number_cycles(waits: &mut [LockWait]) {
    let positions: HashMap<Address, usize> = waits.iter().enumerate().map(|(at, wait)| (wait.thread, at)).collect();
    let (mut seen, mut cycles) = (HashSet::default(), 0);
    for start in 0..waits.len() {
        let (mut trail, mut next) = (Vec::new(), Some(start));
        while let Some(at) = next.filter(|&at| seen.insert(at)) {
            trail.push(at);
            next = waits[at].holder.and_then(|holder| positions.get(&holder)).copied();
        }
        if let Some(first) = trail.iter().position(|&at| Some(at) == next) {
            cycles += 1;
            trail[first..].iter().for_each(|&at| waits[at].deadlock = Some(cycles));
        }
    }
}
