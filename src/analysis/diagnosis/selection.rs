//! Gives each structure its verdict, and keeps one finding for each cause.

use super::bounds::Bound;
use super::candidate::{Candidate, Explained, accounted, candidates, is_growing, leader};
use super::finding::{Finding, Verdict};
use super::limits::Limits;
use super::sample::CROWD;
use super::signs::Weight;
use super::structure::{Form, Structure};
use super::{Baseline, wording};
use crate::analysis::knowledge::HolderRole;
use crate::analysis::survey::{Short, Survey};
use crate::analysis::words;
use crate::error::Result;

const MAX_CLEARED: usize = 3;
/// No cache has more segments.
const MOST_SEGMENTS: u64 = 256;

pub(super) struct Outcome {
    pub findings: Vec<Finding>,
    /// The suspects that keep data by design.
    pub stores: Vec<Finding>,
    /// A few words on each of the largest structures that have a bound.
    pub cleared: Vec<String>,
}

pub(super) fn select<'a>(
    survey: &Survey<'_, 'a>,
    structures: &[Structure<'a>],
    limits: Limits,
    baseline: Option<&Baseline>,
    explained: &Explained,
) -> Result<Outcome> {
    let mut all = candidates(survey, structures, limits, baseline, explained)?;
    let limits = limits.beside(accounted(survey.case, &all));
    for candidate in &mut all {
        candidate.size = candidate.size.times(candidate.share());
        candidate.verdict = match candidate.weight() {
            _ if !candidate.is_open(candidate.size.total(), limits) => None,
            Some(Weight::Proof) => Some(Verdict::Leak),
            // It has not grown, or growth would be its proof.
            _ if baseline.is_some() => None,
            weight => (weight.is_some() && candidate.structure.form == Form::Values
                || is_growing(survey.case, candidate.structure))
            .then_some(Verdict::Suspect),
        };
    }
    resolve_nesting(&mut all, limits);
    let (mut findings, mut stores) = (Vec::new(), Vec::new());
    for (at, candidate) in all.iter().enumerate() {
        let Some(verdict) = candidate.verdict else { continue };
        let is_store = candidate.structure.rule(survey.case).is_some_and(|rule| rule.role == HolderRole::Store);
        let list = if is_store && verdict == Verdict::Suspect { &mut stores } else { &mut findings };
        list.push(wording::finding(survey, &all, at, verdict));
    }
    Ok(Outcome { findings, stores, cleared: cleared(&all, limits) })
}

/// Evidence decides between a structure and one inside it. Without any, the inner wins if it has most of the bytes.
fn resolve_nesting(all: &mut [Candidate], limits: Limits) {
    let mut order: Vec<usize> = (0..all.len()).collect();
    order.sort_by_key(|&at| all[at].outers.len());
    for inner in order {
        for outer in all[inner]
            .outers
            .iter()
            .map(|&outer| leader(all, outer))
            .filter(|&outer| outer != inner)
            .collect::<Vec<_>>()
        {
            let (Some(own), Some(other)) = (all[inner].verdict, all[outer].verdict) else { continue };
            let rest = all[outer].size.less(all[inner].size);
            let has_most = rest.total() <= all[inner].size.total();
            match (own, other) {
                (Verdict::Leak, Verdict::Suspect) if rest.total() >= all[outer].limit(limits) && !has_most => {
                    all[outer].size = rest
                }
                (Verdict::Leak, Verdict::Suspect) => all[outer].verdict = None,
                (Verdict::Suspect, Verdict::Suspect)
                    if has_most
                        && all[outer].weight() <= all[inner].weight()
                        && all[inner].structure.form != Form::Tree =>
                {
                    all[outer].verdict = None;
                }
                _ => all[inner].verdict = None,
            }
        }
    }
}

fn cleared(all: &[Candidate], limits: Limits) -> Vec<String> {
    let is_outermost = |candidate: &&Candidate| {
        let is_payload = candidate.structure.tops.len() as u64 > CROWD && candidate.bound == Some(Bound::Fixed);
        let is_part = |&outer: &usize| all[outer].bound.is_some() || all[leader(all, outer)].verdict.is_some();
        !is_payload && !candidate.is_explained && !candidate.outers.iter().any(is_part)
    };
    let large = all
        .iter()
        .filter(|candidate| candidate.verdict.is_none() && candidate.structure.size.total() >= limits.without_evidence);
    let words = |candidate: &Candidate| {
        let Structure { place, size, tops, .. } = candidate.structure;
        // A bound in each of many owners says nothing of the field that has those owners.
        let name = if tops.len() as u64 > MOST_SEGMENTS { place.field } else { place.culprit() };
        Some(format!("{} has {}, and is {}", Short(name), words::bytes(size.total()), candidate.bound?.words()))
    };
    large.filter(is_outermost).filter_map(words).take(MAX_CLEARED).collect()
}
