//! The signs that come from where a structure is, and from what it was before.

use foldhash::HashSet;

use super::keys::fingerprint;
use super::{Sign, Subject, object_query, size_query};
use crate::analysis::case::{Case, Found};
use crate::analysis::diagnosis::Baseline;

use crate::analysis::diagnosis::finding::Kind;
use crate::analysis::diagnosis::limits::Limits;
use crate::analysis::diagnosis::sample::spread;
use crate::analysis::diagnosis::structure::{Form, Structure};
use crate::analysis::diagnosis::threads::is_idle;
use crate::analysis::holders::Holder;
use crate::analysis::knowledge::{HolderRole, mentions};
use crate::analysis::words::{bytes, number, plain, simple_name};
use crate::heap::{CollectionKind, Thread};

/// The entries that make a backlog, or a known leak that does not say otherwise.
const MANY: u64 = 1000;
const MANY_LISTENERS: u64 = 200;
/// No thread has a use for so many values of one thread local.
const MANY_VALUES: usize = 32;

pub(in crate::analysis::diagnosis) fn is_of_listeners<'a>(case: &Case<'a>, structure: &Structure<'a>) -> bool {
    let words = &case.knowledge.names.listeners;
    let parts = structure.sample.entries.first().into_iter().flat_map(|entry| entry.parts.iter().flatten());
    let mut classes =
        parts.chain(structure.sample.collections.first().map(|(found, _)| found)).map(|part| part.object.class);
    let top = case.lookup.numbered(structure.tops[0]).map(|top| case.name(top.class));
    structure.place.field_names().any(|name| mentions(name, words))
        || structure.rule(case).is_some_and(|rule| rule.role == HolderRole::Listeners)
        || (structure.sample.is_endless && top == Some("java.util.concurrent.CompletableFuture"))
        || classes.any(|class| mentions(&simple_name(case.name(class)), words))
        || top.is_some_and(|top| top.ends_with("ChangeSupport") || mentions(&simple_name(top), words))
}

impl<'a> Subject<'_, '_, 'a> {
    pub(super) fn known(&self) -> Option<Sign<'a>> {
        let rule = self.structure.rule(self.case).filter(|rule| rule.role == HolderRole::Leak)?;
        let why = rule.why.as_deref().unwrap_or("this field is known to leak");
        (self.structure.mean_count() >= rule.entries.unwrap_or(MANY)
            && !matches!(self.structure.form, Form::Buffer { .. }))
        .then(|| Sign { fix: rule.fix.clone(), ..Sign::new(true, why, size_query(self.case, &self.top)) })
    }

    /// Work that waits, in a queue without a bound.
    pub(super) fn backlog(&self) -> Option<Sign<'a>> {
        let (case, structure) = (self.case, self.structure);
        let rule = structure.rule(case).filter(|rule| rule.role == HolderRole::Backlog);
        let queue = case.lookup.collection(&self.top.object).filter(|queue| queue.kind() == CollectionKind::Queue);
        let is = |word: &str| case.heap.lineage(self.top.object.class).any(|class| case.name(class).contains(word));
        // What is scheduled for later is meant to wait.
        if (rule.is_none() && queue.is_none())
            || is("Delay")
            || structure.mean_count() < rule.and_then(|rule| rule.entries).unwrap_or(MANY)
        {
            return None;
        }
        let is_of_pool = structure.place.field_names().any(|name| mentions(name, &case.knowledge.names.pools));
        let fact = match rule {
            None if is_of_pool || self.has_spares() => return None,
            Some(_) => "they are tasks that wait in a queue without a bound, faster than its threads take them",
            None => "they wait in a queue without a bound",
        };
        let is_proof = rule.is_some() || is("Blocking") || is("Transfer");
        Some(Sign { kind: Some(Kind::Queue), ..Sign::new(is_proof, fact, size_query(case, &self.top)) })
    }

    /// Whether the entries are unused buffers, or all alike, as those of a free list are. Messages differ.
    fn has_spares(&self) -> bool {
        let (case, entries) = (self.case, &self.structure.sample.entries);
        let is_clear = |found: &Found| {
            let number = |field| case.heap.get(&found.object, field)?.integer();
            case.heap.descends_from(found.object.class, "java.nio.Buffer")
                && number("position") == Some(0)
                && number("limit") == number("capacity")
        };
        let used = entries
            .iter()
            .filter(|entry| !entry.near.iter().any(|near| near.bytes >= entry.bytes() / 2 && is_clear(&near.found)));
        let contents: HashSet<u64> = used.filter_map(|entry| Some(fingerprint(case, &entry.parts[0]?))).collect();
        let is_message =
            |part: Found| mentions(&simple_name(case.name(part.object.class)), &case.knowledge.names.messages);
        let is_pending = self.structure.place.field_names().any(|name| mentions(name, &case.knowledge.names.messages));
        contents.len() <= 1 && !is_pending && !entries.first().and_then(|entry| entry.parts[0]).is_some_and(is_message)
    }

    /// Many listeners of one class, which nothing but their source keeps.
    pub(super) fn listeners(&self) -> Option<Sign<'a>> {
        let (case, structure) = (self.case, self.structure);
        let (example, part) = structure.sample.typical(case)?;
        (is_of_listeners(case, structure) && structure.mean_count() >= MANY_LISTENERS && part >= 0.5).then(|| {
            let is_alone = structure.shared.total() < structure.size.total();
            let fact =
                if is_alone { "they are listeners, and nothing else refers to them" } else { "they are listeners" };
            Sign { kind: Some(Kind::Listener), ..Sign::new(is_alone, fact, object_query(example.object.address)) }
        })
    }

    /// Values that outlive their task, on threads that wait for the next.
    pub(super) fn thread_local(&self) -> Option<Sign<'a>> {
        let (case, survey, structure) = (self.case, self.survey, self.structure);
        structure.place.is_thread_local.then_some(())?;
        let thread_of = |visit| {
            let start = case.graph.address_of(survey.visit(survey.above(visit).last()?).object);
            case.heap.threads().iter().find(|thread| thread.object == start)
        };
        let visits = spread(&survey.site(structure.site).tops, 4 * MANY_VALUES);
        let mut threads: Vec<&Thread> = visits.iter().filter_map(|&visit| thread_of(visit)).collect();
        threads.sort_by_key(|thread| thread.object);
        threads.dedup_by_key(|thread| thread.object);
        let idle = threads.iter().filter(|thread| is_idle(case, thread)).count();
        let query = size_query(case, &self.top);
        if structure.place.depth == 0
            && structure.tops.len() >= MANY_VALUES * threads.len().max(1)
            && threads.len() < visits.len() / 2
        {
            let fact = "each thread has many of them, so a new ThreadLocal is made for each use";
            return Some(
                Sign::new(true, fact, query)
                    .fixed_by("Make the ThreadLocal static, or call remove when its owner is done with."),
            );
        }
        // A buffer or a formatter for each thread is what thread locals are for.
        let is_crowd = matches!(structure.form, Form::Collection) && structure.mean_count() >= MANY / 10;
        let is_own = structure.form == Form::Values && case.code.is_application(self.top.object.class);
        let is_cache = structure.place.field_names().any(|name| plain(name).contains("cache"));
        (idle > 0 && 2 * idle >= threads.len() && (is_crowd || is_own)).then(|| {
            Sign::new(
                is_crowd && !is_cache,
                "the threads are idle in their pool, so the tasks that left these have ended",
                query,
            )
        })
    }

    /// A chain in which each link keeps the one before it.
    pub(super) fn history(&self) -> Option<Sign<'a>> {
        let Holder::Field { name: Some(name), .. } = self.structure.place.field else { return None };
        let leads_back = ["prev", "parent", "prior", "last", "cause", "older", "before"]
            .iter()
            .any(|word| plain(name).contains(word));
        (self.structure.form == Form::Chain && leads_back)
            .then(|| Sign::new(false, "each link keeps all that came before it", size_query(self.case, &self.top)))
    }

    pub(super) fn growth(&self, baseline: &Baseline) -> Option<Sign<'a>> {
        let (count, size) = baseline.structures.get(&self.structure.key()).copied().unwrap_or_default();
        let added = self.structure.gross().less(size).total();
        // An estimate must be well clear of its error.
        let least = if self.structure.is_exact { count } else { count.saturating_add(count / 5) };
        (self.structure.count > least && added >= Limits::new(self.case).with_proof / 2).then(|| {
            let fact = format!("it has grown by {} since the baseline, from {} entries", bytes(added), number(count));
            Sign { is_growth: true, ..Sign::new(true, fact, size_query(self.case, &self.top)) }
        })
    }
}
