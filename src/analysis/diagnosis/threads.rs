//! Threads that are started and never end. Their stacks are outside the heap.

use foldhash::{HashMap, HashSet};

use super::Baseline;
use super::candidate::Explained;
use super::finding::{Evidence, Finding, Kind, Verdict};
use super::sample::spread;
use super::state::States;
use super::wording::sentence;
use crate::analysis::case::{Case, Found, Size};
use crate::analysis::code::Origin;
use crate::analysis::survey::{Survey, VisitId};
use crate::analysis::words::{bytes, number, simple_name, source_class, stable_name, start_of_name};
use crate::graph::{Edge, Via};
use crate::heap::{Object, Thread, is_of_jdk};

/// An estimate of the pages that a waiting thread has touched. It reserves far more.
const STACK_BYTES: u64 = 64 << 10;
/// So many alike are a leak, where there is evidence.
const MANY: usize = 30;
/// So many are suspect without any.
const VERY_MANY: usize = 200;
const NEAR_OBJECTS: usize = 48;
/// The methods in which a pool's thread waits for work.
const WAITING: [&str; 7] = ["getTask", "awaitWork", "mainLoop", "idleJobPoll", "takeTask", "select", "epollWait"];
/// The fields of a pool that bound its threads.
const POOL_BOUNDS: [&str; 4] = ["maximumPoolSize", "_maxThreads", "maxThreads", "parallelism"];

struct Member<'a> {
    thread: &'a Thread,
    found: Found<'a>,
}

pub(super) fn is_idle(case: &Case, thread: &Thread) -> bool {
    case.heap.frames(thread).any(|frame| frame.method.as_deref().is_some_and(|method| WAITING.contains(&method)))
}

/// Such as ` named "smtp-sender-…"`, unless names are withheld.
pub(super) fn label(case: &Case, thread: &Object) -> String {
    let name = case.lookup.thread_facts(thread).name.filter(|_| !case.hides_thread_names);
    name.map(|name| format!(" named \"{}\"", start_of_name(&name))).unwrap_or_default()
}

/// Threads are alike if their names start alike, and they are in the same method outside the JDK.
fn groups<'a>(case: &Case<'a>) -> HashMap<String, Vec<Member<'a>>> {
    let mut groups: HashMap<String, Vec<Member>> = HashMap::default();
    for thread in case.heap.threads() {
        let Some(found) = thread.object.and_then(|address| case.found(address)) else { continue };
        let facts = case.lookup.thread_facts(&found.object);
        let frame =
            case.heap.frames(thread).find(|frame| frame.class_name.as_deref().is_some_and(|class| !is_of_jdk(class)));
        let frame = frame.map(|frame| (frame.class_name.as_deref().map(stable_name), &frame.method));
        let name = facts.name.unwrap_or_default();
        let key = format!(
            "{} {frame:?}",
            name.split(|letter: char| !letter.is_alphabetic() && letter != '-').next().unwrap_or_default()
        );
        if !facts.is_virtual {
            groups.entry(key).or_default().push(Member { thread, found });
        }
    }
    groups
}

pub(super) fn counts(case: &Case) -> HashMap<String, usize> {
    groups(case).into_iter().map(|(key, members)| (key, members.len())).collect()
}

pub(super) fn findings(survey: &Survey, baseline: Option<&Baseline>, explained: &mut Explained) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (key, mut members) in groups(survey.case) {
        members.retain(|member| !explained.objects.contains(&member.found.number));
        let before = baseline.map(|baseline| baseline.threads.get(&key).copied().unwrap_or(0));
        if let Some(finding) = (members.len() >= MANY).then(|| finding(survey, &members, before)).flatten() {
            explained.objects.extend(members.iter().map(|member| member.found.number));
            findings.push(finding);
        }
    }
    findings
}

fn task<'a>(case: &Case<'a>, thread: &Found<'a>) -> Option<Found<'a>> {
    case.follow(&thread.object, "target")
        .or_else(|| case.follow(&case.follow(&thread.object, "holder")?.object, "task"))
}

/// The executor or the timer's queue that the thread works for.
fn pool<'a>(case: &Case<'a>, thread: &Found<'a>) -> Option<Found<'a>> {
    let is_timer = case.name(thread.object.class) == "java.util.TimerThread";
    let of_task = || {
        let worker =
            task(case, thread).filter(|worker| case.code.origin(worker.object.class) != Origin::Application)?;
        case.follow(&worker.object, "this$0")
    };
    case.follow(&thread.object, if is_timer { "queue" } else { "pool" }).or_else(of_task)
}

/// The objects that the thread runs and works for, nearest first.
fn surroundings<'a>(case: &Case<'a>, thread: &Found<'a>) -> Vec<Found<'a>> {
    let mut all: Vec<Found> = [Some(*thread), task(case, thread), pool(case, thread)].into_iter().flatten().collect();
    let mut next = 0;
    while let Some(&found) = all.get(next).filter(|_| all.len() < NEAR_OBJECTS) {
        next += 1;
        let edges = case.references(&found.object).into_iter().take(NEAR_OBJECTS);
        let is_wanted = |edge: &Edge| match edge.via {
            Via::Field(slot) => case.name(slot.declared_in) != "java.lang.Thread",
            _ => true,
        };
        for child in edges.filter(is_wanted).filter_map(|edge| case.found(edge.target)) {
            let is_lock = case.name(child.object.class).starts_with("java.util.concurrent.locks.");
            if !case.code.is_hub(&child.object) && !is_lock && all.iter().all(|known| known.number != child.number) {
                all.push(child);
            }
        }
    }
    all
}

fn finding<'a>(survey: &Survey<'_, 'a>, members: &[Member<'a>], before: Option<usize>) -> Option<Finding> {
    let (case, first) = (survey.case, &members[members.len() / 2]);
    let pools: HashSet<_> = members.iter().filter_map(|member| Some(pool(case, &member.found)?.number)).collect();
    let own_pool = pool(case, &first.found);
    let bound =
        own_pool.and_then(|pool| POOL_BOUNDS.iter().find_map(|field| case.heap.get(&pool.object, field)?.integer()));
    let has_many_pools =
        pools.len() >= MANY * 2 / 3 && own_pool.is_some_and(|pool| is_of_jdk(case.name(pool.object.class)));
    if !has_many_pools && bound.is_some_and(|bound| bound < i64::from(i32::MAX)) {
        return None;
    }
    // The survey reaches a pool through its own thread only if nothing else leads to it.
    let own: HashSet<_> = members.iter().map(|member| member.found.object.address).collect();
    let is_held = |&visit: &VisitId| {
        let start = survey.visit(survey.above(visit).last().unwrap_or(visit));
        let thread =
            if let Some(Via::Local(local)) = start.via { local.thread } else { case.graph.address_of(start.object) };
        thread.is_none_or(|thread| !own.contains(&thread))
    };
    let mut held: Vec<VisitId> = pools.iter().filter_map(|&pool| survey.visit_of(pool)).filter(is_held).collect();
    held.sort_unstable();
    let holder = held.get(held.len() / 2).copied().filter(|_| 2 * held.len() > pools.len());
    let mut states = States::new(case);
    let sampled = spread(&members.iter().collect::<Vec<_>>(), 16);
    let mut ending = |member: &&Member<'a>| {
        let near = surroundings(case, &member.found);
        let own = near.iter().filter(|found| case.code.is_application(found.object.class));
        own.filter_map(|found| Some((*found, states.ending(&found.object).filter(|ending| !ending.is_mild)?))).next()
    };
    let endings: Vec<_> = sampled.iter().filter_map(&mut ending).collect();
    let count = number(members.len() as u64);
    let all_threads = "select regexp_replace(name, '[0-9]+', '#', 'g') as name, count(*) as threads from threads group by 1 order by 2 desc limit 10";
    let mut evidence = Vec::new();
    if let Some((owner, ending)) = endings.first().filter(|_| 2 * endings.len() > sampled.len()) {
        let class = case.name(owner.object.class);
        evidence.push(Evidence::new(
            format!("the {} that each works for is {}", simple_name(class), ending.word),
            ending.query(class),
        ));
    }
    if has_many_pools && holder.is_none() {
        let what = if case.name(first.found.object.class) == "java.util.TimerThread" {
            "timers that were never cancelled"
        } else {
            "pools that were never shut down"
        };
        let query = format!("select all_paths({}) as paths", own_pool?.object.address);
        evidence.push(Evidence::new(
            format!("they belong to {} {what}, and that nothing else refers to", number(pools.len() as u64)),
            query,
        ));
    }
    if let Some(before) = before.filter(|&before| members.len() >= before + MANY) {
        evidence.push(Evidence::new(format!("the baseline had {}", number(before as u64)), all_threads));
    }
    let verdict = if evidence.is_empty() { Verdict::Suspect } else { Verdict::Leak };
    if verdict == Verdict::Suspect && (members.len() < VERY_MANY || before.is_some()) {
        return None;
    }
    let why =
        evidence.first().map_or("The snapshot shows no bound on their number.".into(), |first| sentence(&first.fact));
    evidence.push(Evidence::new(
        format!("{count} threads are alike, and each stack is taken to use {}", bytes(STACK_BYTES)),
        all_threads,
    ));
    let owners = members.iter().map(|member| member.found.number);
    let pools = pools.iter().copied().filter(|&pool| holder.is_some() || case.retention.dominator(pool).is_none());
    let heap: Size = owners.chain(pools.filter(|_| has_many_pools)).map(|owner| case.size(owner)).sum();
    let size = heap + Size { heap: 0, native: STACK_BYTES * members.len() as u64 };
    let frames = || case.heap.frames(first.thread).filter_map(|frame| frame.class_name.as_deref());
    let is_own = |class: &&str| case.heap.classes_named(class).iter().any(|&class| case.code.is_application(class));
    let near: Vec<&str> = surroundings(case, &first.found).iter().map(|found| case.name(found.object.class)).collect();
    let classes = || frames().chain(near.iter().copied());
    let maker = classes().find(is_own).or_else(|| classes().find(|class| !is_of_jdk(class) && !class.ends_with("[]")));
    let maker = maker.map(source_class);
    let field = holder.map(|visit| survey.place(visit).name());
    let fallback = || case.name(own_pool.unwrap_or(first.found).object.class).to_owned();
    let of = maker.as_deref().map(|maker| format!(" of {}", simple_name(maker))).unwrap_or_default();
    Some(Finding {
        verdict,
        kind: Kind::Threads,
        culprit: field.clone().or(maker).unwrap_or_else(fallback),
        summary: format!(
            "{count} threads{of}{} take about {} for their stacks, and keep {} of heap. {why}",
            label(case, &first.found.object),
            bytes(size.native),
            bytes(size.heap)
        ),
        size,
        entries: Some((case.name(first.found.object.class).into(), members.len() as u64)),
        holders: field.into_iter().collect(),
        evidence,
        address: Some(first.found.object.address),
        paths: holder.map(|visit| survey.path(visit)).into_iter().collect(),
        fix: Kind::Threads.usual_fix().into(),
    })
}
