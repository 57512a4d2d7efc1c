//! Objects that are garbage, but wait for their `finalize` method to run.

use foldhash::HashMap;

use super::finding::{Evidence, Finding, Kind, Verdict};
use super::limits::Limits;
use super::wording;
use crate::analysis::case::{Case, Found, Size};
use crate::analysis::words::{number, simple_name, stable_name};
use crate::error::Result;
use crate::heap::ThreadState;

/// A collection, such as the one before a dump, puts fewer in the queue of a healthy program.
const BACKLOG: usize = 200;
const QUERY: &str = "select class_name(referent) as class_name, count(*) as objects from \"java.lang.ref.Finalizer\" \
                     where reachability(referent) = 'final' group by 1 order by 2 desc";

pub(super) fn findings<'a>(case: &Case<'a>, limits: Limits) -> Result<Option<Finding>> {
    let classes = case.heap.classes_where(|class| {
        matches!(class.name.as_str(), "java.lang.ref.Finalizer" | "java.lang.ref.FinalizerReference")
    });
    // When it is time, HotSpot changes the reference's queue, and Android moves the object to `zombie`.
    let waiting = case.scan(&classes, |reference: Found<'a>| {
        let is_queued = case
            .follow(&reference.object, "queue")
            .is_some_and(|queue| case.name(queue.object.class).ends_with("$Null"));
        let object = case
            .follow(&reference.object, "zombie")
            .or_else(|| case.follow(&reference.object, "referent").filter(|_| is_queued))?;
        Some((object, case.size(object.number) + Size { heap: reference.object.size, native: 0 }))
    })?;
    let size: Size = waiting.iter().map(|&(_, size)| size).sum();
    let mut by_class: HashMap<&str, (u64, Found)> = HashMap::default();
    for &(object, size) in &waiting {
        by_class.entry(case.name(object.object.class)).or_insert((0, object)).0 += size.total();
    }
    let Some((class, (_, example))) = by_class.into_iter().max_by_key(|&(class, (bytes, _))| (bytes, class)) else {
        return Ok(None);
    };
    let running = case.heap.threads().iter().find_map(|thread| {
        let frames = case.heap.frames(thread).filter(|frame| frame.method.as_deref() == Some("finalize"));
        let class = frames.last()?.class_name.as_deref()?;
        let state = case.lookup.thread_facts(&case.lookup.object(thread.object?)?).state;
        Some((class, matches!(state, Some(ThreadState::Blocked | ThreadState::Waiting | ThreadState::TimedWaiting))))
    });
    let is_proven = running.is_some_and(|(_, is_stuck)| is_stuck || size.total() >= limits.without_evidence);
    if waiting.len() < BACKLOG || size.total() < if is_proven { limits.with_proof } else { limits.without_evidence } {
        return Ok(None);
    }
    let kept =
        format!("{} objects, mostly {}, wait for finalize to run", number(waiting.len() as u64), simple_name(class));
    let mut evidence = vec![Evidence::new(&kept, QUERY)];
    let mut summary = format!("{kept} ({}).", wording::size(size));
    if let Some((class, is_stuck)) = running {
        let fact = format!(
            "the finalizer thread is {} in {}.finalize",
            if is_stuck { "stuck" } else { "busy" },
            simple_name(class)
        );
        summary += &format!(" {}", wording::sentence(&fact));
        evidence.push(Evidence::new(
            fact,
            "select * from stack_frames where thread in (select thread from stack_frames where method = 'finalize')",
        ));
    }
    let culprit = running.filter(|&(_, is_stuck)| is_stuck).map_or(class, |(class, _)| class);
    Ok(Some(Finding {
        verdict: if is_proven { Verdict::Leak } else { Verdict::Suspect },
        kind: Kind::Finalizer,
        culprit: format!("{}.finalize", stable_name(culprit)),
        summary,
        size,
        entries: Some((class.into(), waiting.len() as u64)),
        holders: Vec::new(),
        evidence,
        address: Some(example.object.address),
        paths: Vec::new(),
        fix: Kind::Finalizer.usual_fix().into(),
    }))
}
