//! Threads: their stacks from the snapshot, and the rest from their Java objects.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Facet, Frame, FrameId, Heap, Lookup, Object, Thread};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub(crate) enum ThreadState {
    New,
    Runnable,
    Blocked,
    Waiting,
    TimedWaiting,
    Terminated,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct ThreadFacts {
    pub id: Option<i64>,
    pub name: Option<String>,
    pub daemon: Option<bool>,
    pub state: Option<ThreadState>,
    pub is_virtual: bool,
}

impl Heap {
    /// The threads that the snapshot records as running.
    pub fn threads(&self) -> &[Thread] {
        &self.model.threads
    }

    /// Gives the threads at these positions their stacks, in a snapshot that does not say which is whose.
    /// `None` means that they could not be matched.
    pub fn assign_stacks(&mut self, stacks: Option<Vec<(usize, Vec<FrameId>)>>) {
        let model = &mut Arc::get_mut(&mut self.data).expect("a heap that is being opened has one handle").model;
        match stacks {
            Some(stacks) => stacks.into_iter().for_each(|(thread, frames)| model.threads[thread].frames = frames),
            None => model.info.offers.retain(|&facet| facet != Facet::Stacks),
        }
    }

    pub fn frames(&self, thread: &Thread) -> impl Iterator<Item = &Frame> {
        thread.frames.iter().filter_map(|frame| self.model.frames.get(frame.0 as usize))
    }

    /// The JVM adds this frame to the thread whose failure made it dump.
    pub fn threw_out_of_memory(&self, thread: &Thread) -> bool {
        thread.threw_oom
            || self.frames(thread).next().is_some_and(|top| {
                top.class_name.as_deref() == Some("java.lang.OutOfMemoryError")
                    && top.method.as_deref() == Some("<init>")
            })
    }
}

impl Lookup<'_> {
    pub fn thread_facts(&self, thread: &Object) -> ThreadFacts {
        // A subclass may hide any of these names with a field of its own.
        let inherited = |class: &str, name: &str| {
            let class =
                self.heap().lineage(thread.class).find(|&ancestor| self.heap().class(ancestor).name == class)?;
            self.heap().read(thread, self.heap().find_field(class, name)?)
        };
        let own = |name: &str| inherited("java.lang.Thread", name);
        let holder = own("holder").and_then(|holder| self.object(holder.address()?));
        let held = |name: &str| own(name).or_else(|| self.heap().get(holder.as_ref()?, name));
        let is_virtual = self.heap().descends_from(thread.class, "java.lang.BaseVirtualThread");
        let name = own("name").and_then(|name| self.object(name.address()?));
        let state = match inherited("java.lang.VirtualThread", "state") {
            Some(state) => state.integer().and_then(|state| self.virtual_state(thread, state)),
            // ART never sets `threadStatus`, and has the state of a live thread in native memory.
            None if own("nativePeer").is_some() => {
                let has_no_peer = own("nativePeer").and_then(|peer| peer.integer()) == Some(0);
                let started = own("started").or_else(|| own("hasBeenStarted")).and_then(|started| started.boolean());
                started
                    .filter(|_| has_no_peer)
                    .map(|started| if started { ThreadState::Terminated } else { ThreadState::New })
            }
            None => held("threadStatus").and_then(|status| status.integer()).map(platform_state),
        };
        ThreadFacts {
            id: own("tid").or_else(|| own("id")).and_then(|id| id.integer()),
            name: name
                .and_then(|name| self.string(&name).or_else(|| self.heap().array_text(&name, None)))
                .map(|name| name.to_string()),
            daemon: held("daemon").and_then(|daemon| daemon.boolean()).or(is_virtual.then_some(true)),
            state,
            is_virtual,
        }
    }

    /// The numbers differ between JDKs, but the class's own constants name them.
    fn virtual_state(&self, thread: &Object, state: i64) -> Option<ThreadState> {
        use ThreadState::*;
        const STATES: &[(ThreadState, &[&str])] = &[
            (New, &["NEW"]),
            (
                Runnable,
                &["STARTED", "RUNNABLE", "RUNNING", "PARKING", "TIMED_PARKING", "UNPARKED", "YIELDING", "YIELDED"],
            ),
            (Runnable, &["UNBLOCKED", "WAITING", "TIMED_WAITING"]),
            (Blocked, &["BLOCKING", "BLOCKED"]),
            (Waiting, &["PARKED", "PINNED", "WAIT"]),
            (TimedWaiting, &["TIMED_PARKED", "TIMED_PINNED", "TIMED_WAIT"]),
            (Terminated, &["TERMINATED"]),
        ];
        let constant = |name: &str| self.heap().class(thread.class).static_value(name)?.integer();
        let state = Some(state & !constant("SUSPENDED").unwrap_or(0));
        // A mounted thread that blocks in the JVM is still marked as running: its carrier has the state.
        let carrier = self.follow(thread, "carrierThread").filter(|_| state == constant("RUNNING"));
        if let Some(status) =
            carrier.and_then(|carrier| self.heap().get(&self.follow(&carrier, "holder")?, "threadStatus"))
        {
            return status.integer().map(platform_state);
        }
        STATES.iter().find(|(_, names)| names.iter().any(|name| constant(name) == state)).map(|&(named, _)| named)
    }
}

/// Decodes JVMTI's thread state bits.
fn platform_state(status: i64) -> ThreadState {
    const BITS: [(i64, ThreadState); 6] = [
        (0x4, ThreadState::Runnable),
        (0x400, ThreadState::Blocked),
        (0x10, ThreadState::Waiting),
        (0x20, ThreadState::TimedWaiting),
        (0x2, ThreadState::Terminated),
        (0x1, ThreadState::Runnable),
    ];
    BITS.iter().find(|(bit, _)| status & bit != 0).map_or(ThreadState::New, |&(_, state)| state)
}
