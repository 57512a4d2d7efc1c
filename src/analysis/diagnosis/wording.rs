//! Puts the finding on a structure into words.

use super::candidate::Candidate;
use super::finding::{Evidence, Finding, Kind, Verdict};
use super::signs::{self, Weight};
use super::structure::{Form, Structure};
use crate::analysis::case::{Case, Size};
use crate::analysis::code::Origin;
use crate::analysis::holders::Holder;
use crate::analysis::survey::{Short, Survey};
use crate::analysis::words::{bytes, listed, number, simple_name, source_class, stable_name};
use crate::heap::CollectionKind;

pub(super) fn size(size: Size) -> String {
    match size.native {
        native if native > size.heap / 10 => {
            format!("{} in the heap and {} outside it", bytes(size.heap), bytes(native))
        }
        _ => bytes(size.heap),
    }
}

pub(super) fn sentence(fact: &str) -> String {
    let mut letters = fact.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).chain(['.']).collect()
}

/// Which of them leads must not depend on their sizes, which differ between JDKs.
fn members<'s, 'a>(all: &[Candidate<'s, 'a>], at: usize) -> Vec<&'s Structure<'a>> {
    let mut members: Vec<_> = [at].iter().chain(&all[at].partners).map(|&member| all[member].structure).collect();
    members.sort_by_cached_key(|member| {
        (member.place.origin != Origin::Application, stable_name(&member.place.anchor.to_string()).into_owned())
    });
    members
}

/// Where only the JDK holds the memory, the application's class below it is the one to look at.
pub(super) fn culprit<'a>(case: &Case<'a>, all: &[Candidate<'_, 'a>], at: usize) -> String {
    let (proof, first) = (all[at].signs.first().filter(|sign| sign.weight == Weight::Proof), members(all, at)[0]);
    let below = || {
        let (example, _) = first.sample.typical(case).filter(|_| first.place.origin == Origin::Jdk)?;
        case.code.is_application(example.object.class).then(|| source_class(case.name(example.object.class)))
    };
    proof.and_then(|sign| sign.culprit.clone()).or_else(below).unwrap_or_else(|| first.place.name())
}

pub(super) fn finding<'a>(survey: &Survey<'_, 'a>, all: &[Candidate<'_, 'a>], at: usize, verdict: Verdict) -> Finding {
    let (case, candidate) = (survey.case, &all[at]);
    let mut members = members(all, at);
    let alone: Size = members.iter().map(|member| member.size).max_by_key(|size| size.total()).unwrap_or_default();
    members.dedup_by_key(|member| member.place.anchor);
    let (structure, sign) = (candidate.structure, candidate.signs.first());
    let names: Vec<String> = members.iter().map(|member| Short(member.place.culprit()).to_string()).collect();
    let verb = if members.len() > 1 { "together keep" } else { "keeps" };
    let kept = format!("{} ({}){}", contents(case, structure), size(candidate.size), whereabouts(survey, all, at));
    let mut summary = format!("{} {verb} {kept}. ", listed(&names));
    if summary.starts_with("the ") {
        summary.replace_range(..1, "T");
    }
    summary += &match sign {
        Some(sign) => sentence(&sign.evidence.fact),
        None => "The snapshot shows no bound on it.".into(),
    };
    let top = |member: &Structure| case.numbered(member.tops[0]);
    let measure = |member: &&Structure<'a>| {
        let fact = format!(
            "{} has {}, and alone retains {}",
            Short(member.place.field),
            contents(case, member),
            size(member.size)
        );
        Some(Evidence::new(fact, signs::size_query(case, &top(member)?)))
    };
    let mut evidence: Vec<Evidence> = candidate
        .signs
        .iter()
        .filter(|other| sign.is_some_and(|first| first.weight == other.weight))
        .map(|sign| sign.evidence.clone())
        .collect();
    evidence.extend(members.iter().filter_map(measure));
    if members.len() > 1 {
        let which = if members.len() == 2 { "either" } else { "any one" };
        summary += &format!(" Emptying {which} alone frees at most {}.", bytes(alone.total()));
    }
    let kind = kind(case, candidate, members.iter().all(|member| signs::is_of_listeners(case, member)));
    let proof = sign.filter(|sign| sign.weight == Weight::Proof);
    Finding {
        verdict,
        kind,
        culprit: culprit(case, all, at),
        summary,
        size: candidate.size,
        entries: None,
        holders: members.iter().map(|member| member.place.name()).collect(),
        evidence,
        address: top(members[0]).map(|top| top.object.address),
        paths: members.iter().map(|member| survey.path(member.example)).collect(),
        fix: proof.and_then(|sign| sign.fix.clone()).unwrap_or_else(|| kind.usual_fix().into()),
    }
}

fn kind<'a>(case: &Case<'a>, candidate: &Candidate<'_, 'a>, are_listeners: bool) -> Kind {
    let structure = candidate.structure;
    let is_queue = || {
        let top = case.lookup.numbered(structure.tops[0]);
        top.is_some_and(|top| {
            case.name(top.class).contains("Queue")
                || case.lookup.collection(&top).is_some_and(|top| top.kind() == CollectionKind::Queue)
        }) || matches!(structure.place.field, Holder::Field { class: "java.util.TaskQueue", .. })
    };
    let proven = candidate.signs.iter().filter(|sign| sign.weight == Weight::Proof).find_map(|sign| sign.kind);
    let by_form = match structure.form {
        Form::Chain => Kind::Chain,
        _ if matches!(structure.place.anchor, Holder::Stack(_)) => Kind::Stack,
        Form::Buffer { .. } => Kind::Buffer,
        _ if is_queue() => Kind::Queue,
        _ => Kind::Collection,
    };
    match () {
        _ if candidate.size.native > candidate.size.heap => Kind::Native,
        _ if structure.place.is_thread_local => Kind::ThreadLocal,
        _ if are_listeners => Kind::Listener,
        _ => proven.unwrap_or(by_form),
    }
}

/// Such as `1,200 ChartPanel`.
fn contents<'a>(case: &Case<'a>, structure: &Structure<'a>) -> String {
    let typical = structure.sample.typical(case);
    let class = typical.map_or("entries".into(), |(example, _)| simple_name(case.name(example.object.class)));
    let count = match (structure.is_exact, typical) {
        (true, _) => number(structure.count),
        // The walk gave up, but a class of the application is rarely in two such structures.
        (false, _) if structure.sample.is_endless || matches!(structure.form, Form::Chain | Form::Tree) => {
            let own =
                typical.map(|(example, _)| example.object).filter(|example| case.code.is_application(example.class));
            let all = own.map(|own| (case.heap.class(own.class).instances.count, own.size));
            match all
                .filter(|&(count, each)| count > structure.count && count.saturating_mul(each) <= structure.size.heap)
            {
                Some((count, _)) => format!("up to {}", number(count)),
                None => format!("over {}", number(rounded(structure.count))),
            }
        }
        (false, typical) => format!(
            "about {}",
            number(rounded((structure.count as f64 * typical.map_or(1.0, |(_, part)| part)) as u64))
        ),
    };
    match (structure.form, structure.tops.len()) {
        (Form::Buffer { .. }, 1) => "a buffer that grows as it is written to".into(),
        (Form::Buffer { .. }, buffers) => {
            format!("{} buffers that grow as they are written to", number(buffers as u64))
        }
        (Form::Chain, 1) => format!("a chain of {count} {class}"),
        (Form::Chain, chains) => format!("{count} {class} in {} chains", number(chains as u64)),
        _ if structure.count == 0 => "its contents".into(),
        _ if structure.is_exact && typical.is_some_and(|(_, part)| part < 0.9) => {
            format!("{count} entries such as {class}")
        }
        _ => format!("{count} {class}"),
    }
}

/// Down to two digits.
fn rounded(count: u64) -> u64 {
    let unit = 10_u64.pow(count.max(1).ilog10().saturating_sub(1));
    count / unit * unit
}

/// The fields below and above the culprit that a reader needs to find the memory.
fn whereabouts<'a>(survey: &Survey<'_, 'a>, all: &[Candidate<'_, 'a>], at: usize) -> String {
    let (candidate, structure) = (&all[at], all[at].structure);
    let (place, mut text) = (structure.place, String::new());
    if candidate.partners.iter().any(|&partner| all[partner].structure.place.anchor != place.anchor) {
        return text;
    }
    let is_of_jdk = matches!(place.field, Holder::Field { class, .. } if crate::heap::is_of_jdk(class));
    if place.is_thread_local {
        text += " in thread locals";
    } else if place.field != place.culprit() && !is_of_jdk {
        text += &format!(" in {}", Short(place.field));
    } else if structure.tops.len() > 1 && matches!(structure.form, Form::Collection | Form::Array { .. }) {
        text += &format!(" across {} owners", number(structure.tops.len() as u64));
    }
    let above = survey
        .above(structure.example)
        .map(|visit| survey.place(visit).anchor)
        .find(|&anchor| anchor != place.culprit());
    let is_telling =
        structure.tops.len() > 1 || place.culprit() != place.anchor || !matches!(structure.form, Form::Collection);
    if let Some(above @ Holder::Field { .. }) = above.filter(|_| is_telling && !place.is_thread_local) {
        text += &format!(", under {}", Short(above));
    }
    let is_bulk = |inner: &&Candidate| {
        let Structure { place: own, size, .. } = inner.structure;
        let is_named = own.origin == Origin::Application && own.depth == 0 && own.anchor != place.anchor;
        inner.outers.first() == Some(&at) && is_named && size.total() > structure.size.total() / 2
    };
    if let Some(inner) = all.iter().find(is_bulk) {
        text += &format!(", mostly in {}", Short(inner.structure.place.culprit()));
    }
    text
}
