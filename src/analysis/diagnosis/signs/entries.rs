//! The signs that the entries themselves show.

use foldhash::HashMap;

use super::{Sign, Subject, object_query, size_query};
use crate::analysis::case::Found;

use crate::analysis::diagnosis::entry::{Entry, Near};
use crate::analysis::diagnosis::finding::{Kind, quoted};
use crate::analysis::diagnosis::sample::CROWD;
use crate::analysis::diagnosis::state::{Ending, States};
use crate::analysis::diagnosis::structure::{Form, is_ring};
use crate::analysis::knowledge::mentions;
use crate::analysis::words::{number, share, simple_name, stable_name};
use crate::heap::Value;

/// Fewer open resources in one place may all be in use.
const MANY_RESOURCES: u64 = 500;
/// A view shows less than one part in so many of what it keeps.
const VIEW_SHARE: u64 = 8;

impl<'a> Subject<'_, '_, 'a> {
    fn is_named(&self, words: &[String]) -> bool {
        self.structure.place.field_names().any(|name| mentions(name, words))
    }

    /// Entries that are closed, cancelled or stopped.
    pub(super) fn finished(&self) -> Option<Sign<'a>> {
        let (case, sample, mut states) = (self.case, &self.structure.sample, States::new(self.case));
        let mut ended: Vec<(&Entry, Near, Ending)> = Vec::new();
        for entry in &sample.entries {
            // A small part that has ended, such as a stream that was read, says little of the whole.
            let weighty = entry.near.iter().filter(|near| {
                let is_part = || {
                    near.is_wrapped
                        || entry.parts.iter().flatten().any(|part| case.is_within(near.found.number, part.number))
                };
                near.depth == 0 || (near.bytes >= entry.bytes() / 3 && is_part())
            });
            let endings = weighty.filter_map(|near| Some((entry, *near, states.ending(&near.found.object)?)));
            ended.extend(endings.min_by_key(|(_, _, ending)| ending.is_mild));
        }
        let mut by_word: HashMap<(bool, &str), usize> = HashMap::default();
        ended.iter().for_each(|(_, _, ending)| *by_word.entry((!ending.is_mild, &ending.word)).or_default() += 1);
        let (_, (_, word)) = by_word.into_iter().map(|(word, count)| (count, word)).max()?;
        let (_, example, ending) = ended.iter().find(|(_, _, ending)| ending.word == word)?;
        let part = ended.iter().map(|(entry, ..)| entry.weight).sum::<f64>() / sample.count();
        let is_of_threads = self.structure.form == Form::Values;
        if part < if ending.is_mild { 0.75 } else { 0.5 } || (self.structure.count < CROWD && !is_of_threads) {
            return None;
        }
        let names = &case.knowledge.names;
        let class = case.name(example.found.object.class);
        let is_in_use = self.is_named(&names.in_progress)
            || super::is_of_listeners(case, self.structure)
            || self.structure.place.rule.is_some();
        let is_record = self.is_named(&names.records) || mentions(&simple_name(class), &names.documents);
        let is_resource =
            mentions(&simple_name(class), &names.in_progress) || case.size(example.found.number).native > 0;
        let is_proof = match (is_in_use && !self.is_named(&names.records), ending.is_mild) {
            (true, _) => true,
            (false, true) => is_resource && !is_record && part >= 0.9,
            (false, false) => !is_record && part >= 0.75,
        };
        let bytes = |entry: &Entry| entry.weight * entry.bytes() as f64;
        let all_bytes = sample.entries.iter().map(bytes).sum::<f64>().max(1.0);
        let fact = format!("{} of the {} objects are {word}", share(part), simple_name(class));
        let sign = Sign {
            share: if is_proof { ended.iter().map(|(entry, ..)| bytes(entry)).sum::<f64>() / all_bytes } else { 1.0 },
            subjects: ended.iter().map(|(_, near, _)| near.found).collect(),
            ..Sign::new(is_proof, fact, ending.query(class))
        };
        Some(
            match class.contains("ScheduledFutureTask")
                || case.heap.descends_from(example.found.object.class, "java.util.TimerTask")
            {
                true => sign.fixed_by("Call setRemoveOnCancelPolicy(true) on the executor, or purge on the timer."),
                false => sign,
            },
        )
    }

    /// Statements and streams that are open, and that only their owner's list remembers.
    pub(super) fn unclosed(&self) -> Option<Sign<'a>> {
        let (case, structure) = (self.case, self.structure);
        let (example, part) = structure.sample.typical(case)?;
        let name = simple_name(case.name(example.object.class));
        let stem = name.trim_end_matches(['I', 'm', 'p', 'l']).to_lowercase();
        let is_resource = case
            .knowledge
            .names
            .resources
            .iter()
            .any(|word| stem.ends_with(word) || name.to_lowercase().ends_with(word));
        let mut states = States::new(case);
        let is_open = states.can_end(&example.object) && states.ending(&example.object).is_none();
        let is_alone = structure.shared.total() < structure.size.total();
        (is_resource && is_open && is_alone && part > 0.9 && structure.mean_count() >= MANY_RESOURCES).then(|| {
            let fact = format!("each {name} is still open, and nothing else refers to it");
            Sign::new(true, fact, object_query(example.object.address))
                .fixed_by("Close each one, as try-with-resources does.")
        })
    }

    /// Weak or soft references that have lost their objects, and that nobody sweeps.
    pub(super) fn cleared_references(&self) -> Option<Sign<'a>> {
        let case = self.case;
        let is_cleared = |part: &&Found| {
            let is_loose = ["java.lang.ref.WeakReference", "java.lang.ref.SoftReference"]
                .iter()
                .any(|name| case.heap.descends_from(part.object.class, name));
            is_loose && matches!(case.heap.get(&part.object, "referent"), Some(Value::Object(None)))
        };
        let sample = &self.structure.sample;
        let part = sample.share(|entry| entry.parts.iter().flatten().any(|part| is_cleared(&part)));
        let example = sample.entries.iter().flat_map(|entry| entry.parts.iter().flatten()).find(is_cleared)?;
        let query = format!(
            "select count(*) - count(referent) as cleared, count(*) as objects from {}",
            quoted(case.name(example.object.class))
        );
        (part >= 0.75 && self.structure.mean_count() >= 1000 && !sample.collections.is_empty()).then(|| {
            let sign =
                Sign::new(true, format!("{} of the entries are references whose objects are gone", share(part)), query);
            Sign {
                share: part,
                ..sign.fixed_by("Remove an entry when its reference is cleared, by way of a ReferenceQueue.")
            }
        })
    }

    /// Small objects of an inner class, each of which keeps a large outer object that nothing else needs.
    pub(super) fn outer_objects(&self) -> Option<Sign<'a>> {
        let (case, sample) = (self.case, &self.structure.sample);
        let outer = |entry: &Entry<'a>| {
            let inners = entry.parts.iter().flatten().copied().chain(entry.near.iter().map(|near| near.found));
            inners
                .filter(|inner| case.code.is_application(inner.object.class) && inner.object.length().is_none())
                .find_map(|inner| {
                    let edges = case.references(&inner.object);
                    let mut captured = edges.iter().filter_map(|edge| {
                        Some((
                            edge.via.name(case.heap).filter(|name| name.starts_with("this$") || *name == "$outer")?,
                            case.found(edge.target)?,
                        ))
                    });
                    let (field, outer) = captured.find(|(_, outer)| {
                        case.code.is_application(outer.object.class)
                            && case.retention.dominator(outer.number) == Some(inner.number)
                            && case.weight(outer.number) >= (entry.bytes() / 4 * 3).max(1024)
                    })?;
                    Some((inner, field, outer))
                })
        };
        let (inner, field, example) = sample.entries.iter().find_map(outer)?;
        let part = sample.share(|entry| outer(entry).is_some());
        if part < 0.5 || self.structure.count < CROWD / 2 {
            return None;
        }
        let (class, outer_class) = (case.name(inner.object.class), simple_name(case.name(example.object.class)));
        let fact = format!(
            "each {outer_class} is kept whole only because a {} has it as its outer object",
            simple_name(class)
        );
        let sign = Sign::new(true, fact, object_query(example.object.address));
        // A task needs its outer object when it runs.
        let is_task =
            self.structure.place.rule.is_some() || case.heap.descends_from(inner.object.class, "java.util.TimerTask");
        (!is_task).then(|| Sign {
            kind: Some(Kind::InnerClass),
            culprit: Some(format!("{}.{field}", stable_name(class))),
            ..sign
        })
    }

    /// Short sublists, each of which keeps the long list that it was cut from.
    pub(super) fn views(&self) -> Option<Sign<'a>> {
        let (case, collections) = (self.case, &self.structure.sample.collections);
        let whole = |&(view, size): &(Found<'a>, u64)| {
            let whole = case.found(case.lookup.collection(&view.object)?.wraps()?)?;
            let length = case.entries(&whole.object)?;
            (length >= size.max(1).saturating_mul(VIEW_SHARE) && case.is_within(whole.number, view.number))
                .then_some((whole, size, length))
        };
        let views: Vec<_> = collections.iter().filter_map(whole).collect();
        let &(example, size, length) = views.first().filter(|_| 2 * views.len() >= collections.len())?;
        let fact = format!(
            "its lists are views: one shows {} entries and keeps all {} of the list that it was cut from",
            number(size),
            number(length)
        );
        let sign =
            Sign::new(true, fact, size_query(case, &example)).fixed_by("Copy each sublist into a list of its own.");
        Some(Sign { share: 1.0 - size as f64 / length as f64, ..sign })
    }

    /// Elements beyond the count of an array that is used as a stack.
    pub(super) fn stale_slots(&self) -> Option<Sign<'a>> {
        let Form::Array { used: Some(used) } = self.structure.form else { return None };
        let (case, survey, array) = (self.case, self.survey, &self.top.object);
        let owner = case.lookup.numbered(survey.visit(survey.visit(self.structure.example).parent?).object)?;
        let elements = || case.heap.elements(array, 0..u32::MAX).map(Value::address);
        // A hash table has gaps all over, and a stack has none below its high-water mark.
        let filled = elements().take_while(Option::is_some).count();
        let (used, has_gaps) = (used as usize + 1, elements().skip(filled).any(|element| element.is_some()));
        if is_ring(case, &owner) || !case.code.is_application(owner.class) || has_gaps || filled < used + CROWD as usize
        {
            return None;
        }
        let stale = elements().take(filled).skip(used).filter_map(|element| case.lookup.index_of(element?));
        let stale = stale.filter(|&element| case.retention.dominator(element) == Some(self.top.number));
        let bytes = stale.map(|element| case.weight(element)).fold(0, u64::saturating_add);
        // Objects that were made ahead fill the whole array.
        let is_proof = Some(filled as u32) < array.length() || case.name(owner.class).contains("Stack");
        let fact = format!(
            "only {} places are in use, and {} beyond them were never cleared",
            number(used as u64 - 1),
            number((filled - used + 1) as u64)
        );
        let query = format!(
            "select count(*) as filled from unnest(items({})) as t(element) where element is not null",
            array.address
        );
        let sign = Sign::new(is_proof, fact, query).fixed_by("Set each place to null when its element is taken out.");
        Some(Sign { share: bytes as f64 / case.weight(self.top.number).max(1) as f64, ..sign })
    }
}
