//! The signs that a structure leaks.

mod entries;
mod keys;
mod place;

use super::Baseline;
use super::finding::{Evidence, Kind};
use super::structure::Structure;
use crate::analysis::case::{Case, Found};
use crate::analysis::survey::Survey;
use crate::heap::Address;
pub(super) use place::is_of_listeners;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Weight {
    /// Healthy programs show it too, so it only makes less memory suspect.
    Hint,
    Proof,
}

pub(super) struct Sign<'a> {
    pub weight: Weight,
    /// Its fact is a sentence without its capital and its full stop.
    pub evidence: Evidence,
    pub kind: Option<Kind>,
    pub fix: Option<String>,
    /// The share of the structure's bytes that the fix would free.
    pub share: f64,
    /// The place to change, if it is not the structure's own.
    pub culprit: Option<String>,
    /// Some of the objects that should be gone.
    pub subjects: Vec<Found<'a>>,
    /// A cache that is still filling shows it too.
    pub is_growth: bool,
}

impl Sign<'_> {
    fn new(is_proof: bool, fact: impl Into<String>, query: impl Into<String>) -> Self {
        let weight = if is_proof { Weight::Proof } else { Weight::Hint };
        Self {
            weight,
            evidence: Evidence::new(fact, query),
            kind: None,
            fix: None,
            share: 1.0,
            culprit: None,
            subjects: Vec::new(),
            is_growth: false,
        }
    }

    fn fixed_by(self, fix: &str) -> Self {
        Self { fix: Some(fix.into()), ..self }
    }
}

/// A structure with what it takes to examine it.
struct Subject<'s, 'c, 'a> {
    survey: &'s Survey<'c, 'a>,
    case: &'c Case<'a>,
    structure: &'s Structure<'a>,
    top: Found<'a>,
}

/// Proofs first, and of those the one that explains best.
pub(super) fn of<'a>(survey: &Survey<'_, 'a>, structure: &Structure<'a>, baseline: Option<&Baseline>) -> Vec<Sign<'a>> {
    let Some(top) = survey.case.numbered(structure.tops[0]) else { return Vec::new() };
    let subject = Subject { survey, case: survey.case, structure, top };
    let signs = [
        subject.stale_slots(),
        subject.views(),
        subject.weak_keys(),
        subject.finished(),
        subject.alike_keys(),
        subject.known(),
        subject.backlog(),
        subject.unclosed(),
        subject.cleared_references(),
        subject.listeners(),
        subject.outer_objects(),
        subject.thread_local(),
        subject.history(),
        baseline.and_then(|baseline| subject.growth(baseline)),
    ];
    let mut signs: Vec<Sign> = signs.into_iter().flatten().collect();
    signs.sort_by_key(|sign| std::cmp::Reverse(sign.weight));
    signs
}

/// SQL for the size and the bytes of a container.
pub(super) fn size_query<'a>(case: &Case<'a>, container: &Found<'a>) -> String {
    let address = container.object.address;
    let entries = container
        .object
        .length()
        .map(u64::from)
        .or_else(|| case.entries(&container.object))
        .map(|_| format!("size({address}) as entries, "));
    format!("select {}retained_size({address}) as retained_size", entries.unwrap_or_default())
}

fn object_query(address: Address) -> String {
    format!(
        "select class_name({address}) as class_name, retained_size({address}) as retained_size, all_paths({address}) as paths"
    )
}
